"""The fixes that only an upgrade has. Each is tried by playing the whole upgrade again."""

from collections.abc import Callable

from kubeplace.advice.fixes.candidates import bounds_below
from kubeplace.advice.fixes.patching import Patch, kubectl
from kubeplace.model.meta import ObjectMeta, ObjectRef, replace
from kubeplace.model.policy import BudgetSpec, PodDisruptionBudget
from kubeplace.model.selectors import compile_selector
from kubeplace.model.words import count
from kubeplace.model.workloads import Deployment, StatefulSet
from kubeplace.observation.outcome import Played, play
from kubeplace.results.advice import Fix
from kubeplace.results.outcome import WorkloadResult
from kubeplace.results.upgrade import Upgrade
from kubeplace.simulation.kubectl.changes import update
from kubeplace.simulation.kubectl.upgrade import Pace
from kubeplace.simulation.loop import Simulation

Replay = Callable[[Simulation, Pace, dict[ObjectRef, int]], Played]
"""Plays the upgrade, and notes the fewest serving."""
_MOST_PODS_REPLAYED, _MOST_SURGE, _SEEDS, _MOST_ROUNDS = 10_000, 8, 3, 3


def with_fixes(result: Upgrade, before: Simulation, pace: Pace, replay: Replay) -> Upgrade:
    replays = _MOST_PODS_REPLAYED // max(len(before.cluster.pods.by_key), 1)
    seeds = range(before.chance.seed, before.chance.seed + min(replays, _SEEDS))
    if not seeds:
        return result
    if result.ok:
        fixes = _guards(before, [each.ref for each in result.interrupted], pace, replay, seeds)
        workloads = [
            replace(w, notes=[replace(w.notes[0], fixes=[fixes[w.ref]]), *w.notes[1:]]) if w.ref in fixes else w
            for w in result.workloads
        ]
        return replace(result, workloads=workloads)
    paces = [Pace(surge, 0) for surge in range(1, min(replays, len(result.drains or ()), _MOST_SURGE) + 1)]
    for other in (each for each in paces if each != pace):
        if all(_ends_well(before, other, replay, seed) for seed in seeds):
            summary = f"Upgrade with --max-surge {other.surge} --max-unavailable 0, the smallest surge that works"
            cost = f"{count(int(other.surge), 'more node')} in a pool while it is upgraded"
            fix = Fix(summary, cost, "every node is replaced, and the pods that moved all run")
            return replace(result, workloads=[_led_by(fix, each) for each in result.workloads])
    return result


def _led_by(fix: Fix, workload: WorkloadResult) -> WorkloadResult:
    return replace(workload, fixes=[fix, *workload.fixes], fixes_note="") if workload.diagnosis else workload


def _ends_well(before: Simulation, pace: Pace, replay: Replay, seed: int) -> bool:
    with before.trial(seed) as trial:
        return play(trial, lambda simulation: replay(simulation, pace, {}), everything=False).ok


def _guards(
    before: Simulation, down: list[ObjectRef], pace: Pace, replay: Replay, seeds: range
) -> dict[ObjectRef, Fix]:
    """A second replica and a budget, tried on all the workloads together. Those that they do not help drop out."""
    fixes, lowest = dict[ObjectRef, Fix](), dict[ObjectRef, int]()

    def action(trial: Simulation) -> Played:
        fixes.update({ref: fix for ref in down if (fix := _guard(trial, ref))})
        trial.settle()
        return replay(trial, pace, lowest) if fixes else Played()

    def failing(seed: int) -> set[ObjectRef]:
        with before.trial(seed) as trial:
            outcome = play(trial, action, everything=False)
        return {w.ref for w in outcome.workloads if not w.ok or w.blocked(outcome.drains)}

    for _ in range(_MOST_ROUNDS):
        if not (failed := next(filter(None, map(failing, seeds)), None)):
            helped = {ref: fix for ref, fix in fixes.items() if lowest.get(ref)}
            return {
                ref: replace(fix, result=f"{lowest[ref]:,} or more serve throughout") for ref, fix in helped.items()
            }
        if failed.isdisjoint(down):
            break
        down, fixes, lowest = [ref for ref in down if ref not in failed], {}, {}
    return {}


def _guard(trial: Simulation, ref: ObjectRef) -> Fix | None:
    cluster, parts, steps, cost = trial.cluster, [], [], "the upgrade waits for each replacement"
    obj, pods = cluster.find(ref), cluster.pods_of(ref)
    if not isinstance(obj, Deployment | StatefulSet) or not pods or ref not in cluster.sources:
        return None
    if obj.replicas == 1:
        cost = "right only if two of it may run at once"
        if autoscaler := cluster.autoscaler_of(ref):
            patch = Patch(autoscaler, [(("spec", field), 2) for field in bounds_below(autoscaler, 2)])
            update(trial, patch.result)
            parts.append(f"at least 2 replicas in {autoscaler.title}")
            steps.append(patch.command)
        else:
            update(trial, obj.with_spec(replicas=2))
            parts.append("2 replicas")
            steps.append(kubectl("scale", obj, "--replicas=2"))
    if not cluster.budgets_of(pods[0]) and not cluster.get(PodDisruptionBudget, *obj.key):
        spec = BudgetSpec(selector=obj.spec.selector, max_unavailable=1)
        cluster.put(budget := PodDisruptionBudget(ObjectMeta(obj.name, namespace=obj.namespace), spec))
        parts.append("a budget with maxUnavailable: 1")
        steps.append(kubectl("create", budget, f"--selector={compile_selector(spec.selector)}", "--max-unavailable=1"))
    command = steps.pop() if len(steps) == 1 else None
    return Fix(f"Give it {' and '.join(parts)}", cost, "", command, steps) if parts else None
