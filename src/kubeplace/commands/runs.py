"""Runs an action on a snapshot under several seeds, for `plan` and `whatif`."""

from collections.abc import Callable

from kubeplace.advice.advise import History, advise
from kubeplace.commands.caveats import caveats
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.scope import EVERYTHING, Scope
from kubeplace.model.meta import ObjectRef, replace
from kubeplace.observation.doubts import doubted, moved, unexamined
from kubeplace.observation.heat_map import record_decisions
from kubeplace.observation.outcome import Action, play
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.results.outcome import Outcome, WorkloadResult
from kubeplace.simulation.loop import Simulation


def run(
    simulation: Simulation,
    inputs: Inputs,
    prepare: Callable[[Simulation], object],
    action: Action,
    *,
    scope: Scope,
    runs: int,
    fixes: bool,
    foresight: bool = False,
) -> Outcome:
    """The outcome under the first seed, with the range over all. `prepare` brings the snapshot to rest.

    With `foresight`, a fix is something to do before the action, and not after it.
    """
    acted, others = foresight or bool(inputs.manifests), []
    for offset in range(1, runs):
        with simulation.trial(inputs.seed + offset) as trial:
            prepare(trial)
            other = _with_doubts(_play_in_scope(trial, action, scope, acted), inputs, trial)
            others.append((other.ok, other.workloads))
            simulation.caveats.extend(trial.caveats)
    decisions = record_decisions(simulation) if inputs.drawing else {}
    prepare(simulation)
    history = History(simulation, action) if fixes and foresight else None
    outcome = _play_in_scope(simulation, action, scope, acted)
    outcome = _with_doubts(outcome, inputs, simulation)
    draft = inputs.draft()
    workloads = advise(simulation, outcome.workloads, outcome.drains, fixes=fixes, draft=draft, history=history)
    state = replace(outcome.state, decisions=decisions)
    outcome = replace(outcome, workloads=workloads, patch=draft.patch, state=state)
    return _with_ranges(outcome, [(outcome.ok, workloads), *others]) if others else outcome


def _play_in_scope(simulation: Simulation, action: Action, scope: Scope, acted: bool) -> Outcome:
    """What an action affects is shown whatever its namespace."""
    if scope == EVERYTHING:
        return play(simulation, action)
    # The action may delete the last workload of the namespace.
    before = [] if scope.selector else workload_refs(simulation.cluster)
    outcome = play(simulation, action)
    affected = {each.ref for each in outcome.workloads if acted and each.affected}
    kept = set(scope.narrow(simulation.cluster, [*before, *(each.ref for each in outcome.workloads)], affected))
    return replace(
        outcome,
        workloads=[each for each in outcome.workloads if each.ref in kept],
        pods=[pod for pod in outcome.pods if pod.workload_ref in kept],
        removed=[pod for pod in outcome.removed if (acted and not scope.selector) or pod.workload_ref in kept],
    )


def _with_doubts(outcome: Outcome, inputs: Inputs, simulation: Simulation) -> Outcome:
    failing = {pod.workload_ref for drain in outcome.drains or () for pod in drain.blocked}
    failing.update(each.ref for each in outcome.workloads if each.affected and not each.ok)
    at_stake = failing | moved(simulation)
    unmodelled = caveats(inputs, simulation, [each.ref for each in outcome.workloads if each.ref in at_stake])
    results = {each.ref: each for each in outcome.workloads}
    for ref in at_stake & results.keys() if unmodelled else ():
        touching, pending = simulation.caveats.touching(ref), bool(results[ref].pending)
        results[ref] = doubted(results[ref], touching, failing=ref in failing, pending=pending)
    for ref, text in unexamined(unmodelled, inputs.manifests):
        result = results.get(ref) or standing(simulation, ref)
        results[ref] = replace(result, affected=True, unknown=[*result.unknown, text])
    return replace(outcome, workloads=list(results.values()), unmodelled=unmodelled)


def _with_ranges(outcome: Outcome, runs: list[tuple[bool, list[WorkloadResult]]]) -> Outcome:
    seen: dict[ObjectRef, list[WorkloadResult]] = {}
    for _, workloads in runs:
        for each in workloads:
            seen.setdefault(each.ref, []).append(each)

    def ranged(workload: WorkloadResult) -> WorkloadResult:
        every = seen[workload.ref]
        running, failed = [each.running for each in every], sum(not each.ok for each in every)
        affected = any(each.affected for each in every)
        return replace(workload, running_range=(min(running), max(running)), failed_runs=failed, affected=affected)

    failed = sum(not ok for ok, _ in runs)
    return replace(outcome, workloads=list(map(ranged, outcome.workloads)), runs=len(runs), failed_runs=failed)
