"""Plays one scenario, and says what went wrong for whom."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kubeplace.cluster.cluster import Cluster
from kubeplace.commands.check.headroom import Headroom
from kubeplace.commands.check.parallel import in_parallel
from kubeplace.commands.check.scenarios import Scenario, is_batch
from kubeplace.model.caveats import Caveat
from kubeplace.model.findings import Fault, Path
from kubeplace.model.meta import Key, ObjectRef
from kubeplace.model.policy import PodDisruptionBudget
from kubeplace.model.words import count
from kubeplace.observation.doubts import doubted, moved
from kubeplace.observation.outcome import workload_finder
from kubeplace.observation.skew import Skew, skews
from kubeplace.observation.workloads import standing
from kubeplace.results.outcome import NodeDrainResult, WorkloadResult
from kubeplace.simulation.apiserver.server import MOST_PODS
from kubeplace.simulation.controllers import disruption
from kubeplace.simulation.loop import Simulation

_BEYOND_CURE = ("loss-stops-service", "loss-breaks-budget")
"""These go by where the pods are before the scenario."""


class Judgement(NamedTuple):
    faults: list[tuple[ObjectRef, Fault]]
    """Their paths start at the pod's spec."""
    by_chance: bool = False
    """Whether another seed could end it differently."""
    caveats: tuple[Caveat, ...] = ()
    unknown: Mapping[ObjectRef, list[str]] = {}
    lowest_serving: Mapping[ObjectRef, int] = {}
    """For the workloads that waited for a new node to boot."""


class Judge:
    """Tries scenarios on a simulation at rest, and leaves it as it was."""

    def __init__(
        self,
        simulation: Simulation,
        before: dict[ObjectRef, WorkloadResult],
        *,
        recovery: bool = True,
        thorough: bool = False,
    ) -> None:
        """Without `recovery`, a loss is not played: it fails, or not, by where the pods are when it strikes.

        If `thorough`, a scenario is played even where headroom shows how it ends.
        """
        self._headroom = None if thorough else Headroom(simulation)
        self._simulation, self._cluster, self._before = simulation, simulation.cluster, before
        self._recovery, self._workload_of = recovery, workload_finder(simulation.cluster, {})
        self._moved = moved(simulation)
        self._budgets: dict[Key, disruption.Status] = {}

    def each(self, scenarios: Sequence[Scenario], processes: int, doing: str) -> dict[Scenario, Judgement]:
        if self._headroom:
            self._headroom.prepare(scenarios, processes)
        return dict(zip(scenarios, in_parallel(self, scenarios, processes, doing), strict=True))

    def __call__(self, scenario: Scenario) -> Judgement:
        first = scenario.workloads[0]
        if scenario.kind == "fit":
            result = self._before[first]
            at_stake = first in self._moved or not result.ok
            return self._judgement([(result, list(_fit(result)))], self._simulation) if at_stake else Judgement([])
        if scenario.ceiling > MOST_PODS:
            message = f"its autoscaler's maxReplicas of {scenario.ceiling:,} is no ceiling, so there is none to try"
            return Judgement([(first, Fault("autoscale-does-not-fit", (), message, minor=True))])
        lost, broken = self._struck(scenario) if scenario.kind.endswith("-loss") else (Counter[ObjectRef](), {})
        unplayed = scenario.kind.endswith("-loss") and not self._recovery
        if unplayed or (self._headroom and self._headroom.suffices(scenario)):
            results = [self._before[ref] for ref in scenario.workloads]
            ends = [(each, list(_loss(scenario, lost[each.ref], broken.get(each.ref), each, each))) for each in results]
            if unplayed:
                return Judgement([(each.ref, fault) for each, faults in ends for fault in faults])
            # A wait for a new node before the scenario is no part of it.
            return self._judgement(ends, self._simulation)._replace(lowest_serving={})
        uneven = {skew.path for skew in _skews(self._cluster, first)} if scenario.kind == "rollout" else set()
        with self._simulation.trial() as trial:
            if trial.growth and not any(self._before[ref].pending for ref in scenario.workloads):
                # Asking again for other workloads' Pending pods would take longer than the scenario.
                trial.growth.beyond_help = set(self._cluster.pods.unbound)
            played = scenario.action(trial)

            def faults(before: WorkloadResult, after: WorkloadResult) -> Iterator[Fault]:
                if scenario.kind == "rollout":
                    return _rollout(trial.cluster, after, uneven)
                if scenario.kind == "autoscale":
                    return _autoscale(after, scenario)
                if scenario.kind == "drain":
                    return _drain(scenario.target, (played.drains or [])[0], before, after)
                return _loss(scenario, lost[after.ref], broken.get(after.ref), before, after)

            results = [standing(trial, ref) for ref in scenario.workloads]
            judgement = self._judgement([(each, list(faults(self._before[each.ref], each))) for each in results], trial)
            return judgement._replace(by_chance=trial.chance.draws > 0, caveats=tuple(trial.caveats))

    def _judgement(self, results: list[tuple[WorkloadResult, list[Fault]]], trial: Simulation) -> Judgement:
        """A failure that what is unknown may well cure is only worth knowing."""
        found, unknown = [], {}
        for result, faults in results:
            touching = self._simulation.caveats.touching(result.ref) + trial.caveats.touching(result.ref)
            failing = not result.ok or not all(fault.minor for fault in faults)
            result = doubted(result, touching, failing=failing, pending=bool(result.pending))
            if result.unknown:
                unknown[result.ref] = result.unknown
            for fault in faults:
                if result.excused and not fault.minor and fault.rule not in _BEYOND_CURE:
                    fault = fault._replace(minor=True, message=f"unknown, but as far as is modelled {fault.message}")
                found.append((result.ref, fault))
        waited = {each.ref: each.lowest_serving for each, _ in results if each.lowest_serving is not None}
        return Judgement(found, unknown=unknown, lowest_serving=waited)

    def _struck(self, scenario: Scenario) -> tuple[Counter[ObjectRef], dict[ObjectRef, str]]:
        """How many serving pods each workload loses; and for each whose budget then ceases to hold, by how much."""
        cluster, lost = self._cluster, Counter[ObjectRef]()
        key, _, value = scenario.target.partition("=")
        down = [node.name for node in cluster.nodes if node.labels.get(key) == value] if value else [key]
        hit: dict[Key, list[ObjectRef]] = {}
        for pod in (info.pod for node in down for info in cluster.pods.on(node) if info.pod.ready):
            lost[workload := self._workload_of(pod)] += 1
            for budget in cluster.budgets_of(pod) if cluster.has(PodDisruptionBudget) else ():
                hit.setdefault(budget.key, []).append(workload)
                if budget.key not in self._budgets:
                    self._budgets[budget.key] = disruption.status(cluster, budget)
        broken: dict[ObjectRef, str] = {}
        for name, losers in hit.items():
            status = self._budgets[name]
            if status.healthy >= status.desired > (left := status.healthy - len(losers)):
                broken |= dict.fromkeys(losers, f"{left} serving, and the budget {name[1]} needs {status.desired}")
        return lost, broken


def _fit(workload: WorkloadResult) -> Iterator[Fault]:
    if workload.status == "stuck":
        yield Fault("does-not-fit", (), f"its rollout is stuck {_progress(workload)}")
    elif workload.status == "pending":
        pods = count(max(workload.desired, workload.pending), "pod")
        missing = max(workload.desired - workload.running, workload.pending)
        yield Fault("does-not-fit", (), f"{missing:,} of its {pods} cannot run")
    elif not workload.ok:
        # Whether a pod turns Ready is its own affair, and no matter of placement.
        minor = workload.status == "down" and not workload.waits_for_disk
        yield Fault("does-not-fit", (), workload.message or workload.status, minor=minor)


def _rollout(cluster: Cluster, after: WorkloadResult, uneven_before: set[Path]) -> Iterator[Fault]:
    if after.status == "stuck" or (after.status == "refused" and after.rollout):
        yield Fault("rollout-stuck", (), f"its next rollout sticks {_progress(after)}")
    elif not after.ok:
        message = f"its next rollout ends with {after.serving} of {after.desired} serving"
        yield Fault("rollout-stuck", (), f"{message}: {after.message}" if after.message else message)
    for path, constraint, extremes in _skews(cluster, after.ref) if after.ok else ():
        if path not in uneven_before:
            cure = "the constraint counts the outgoing pods too: add `matchLabelKeys: [pod-template-hash]` to it"
            help = cure if after.kind == "Deployment" and not constraint.match_label_keys else ""
            message = f"its next rollout ends with {extremes}, though maxSkew is {constraint.max_skew}"
            yield Fault("rollout-unbalances", path, message, help, minor=not constraint.hard)


def _skews(cluster: Cluster, workload: ObjectRef) -> list[Skew]:
    return [skew for pod in cluster.pods_of(workload)[:1] for skew in skews(cluster, pod)]


def _autoscale(after: WorkloadResult, scenario: Scenario) -> Iterator[Fault]:
    ceiling = f"its autoscaler's {scenario.ceiling:,} maxReplicas"
    if not after.ok:
        yield Fault("autoscale-does-not-fit", (), f"only {after.running:,} of {ceiling} fit")
    elif scenario.replicas < scenario.ceiling:
        yield Fault("autoscale-does-not-fit", (), f"{after.running:,} of {ceiling} fit; no more were tried", minor=True)


def _drain(node: str, result: NodeDrainResult, before: WorkloadResult, after: WorkloadResult) -> Iterator[Fault]:
    if blocked := before.blocked([result]):
        waits = ", as the replacement is Pending" if after.pending > before.pending else ""
        reason = blocked[0].message[0].lower() + blocked[0].message[1:].rstrip(".")
        yield Fault("drain-blocked", (), f"the drain of {node} hangs: {reason}{waits}")
    elif any(pod.workload_ref == before.ref for pod in result.returned):
        message = f"the drain does not empty {node}: the replacement tolerates the cordon and returns"
        help = "tolerate only the taints that the pod needs: a toleration with no key covers the cordon too"
        yield Fault("drain-not-empty", ("tolerations",), message, help)
    elif after.serving >= before.serving:
        return
    elif after.waits_for_disk:
        rule = "drain-leaves-pending" if after.serving or is_batch(before.ref) else "drain-stops-service"
        message = f"while {node} is drained, {after.serving} of {after.desired} serve: {after.message}"
        yield Fault(rule, (), message, minor=rule == "drain-leaves-pending")
    elif after.pending <= before.pending:
        why = after.message if after.status == "refused" else "nothing brings it back"
        yield Fault("drain-loses-pod", (), f"the drain of {node} deletes its pod there, and {why}", minor=True)
    elif not after.serving and not is_batch(before.ref):
        yield Fault("drain-stops-service", (), f"the drain of {node} takes it down: no other node takes its pods")
    else:
        message = f"while {node} is drained, {after.serving} of {after.desired} serve: no other node takes the rest"
        yield Fault("drain-leaves-pending", (), message, minor=True)


def _loss(
    scenario: Scenario, lost: int, broken: str | None, before: WorkloadResult, after: WorkloadResult
) -> Iterator[Fault]:
    place, unit = scenario.target.rpartition("=")[2], scenario.kind.partition("-")[0]
    if not lost:
        return
    disk = f": {after.message}" if after.waits_for_disk else ""
    if before.desired <= 1:
        back = "until it is replaced" if after.serving else "until that is back"
        yield Fault("lone-replica", (), f"its only replica is down with {place}, {back}{disk}", minor=True)
    elif lost == before.serving:
        held = f"all {lost} of its serving pods" if lost > 1 else "its only serving pod"
        help = f"spread it over {unit}s, with topologySpreadConstraints or anti-affinity"
        yield Fault("loss-stops-service", (), f"the loss of {place} takes it down: that {unit} holds {held}", help)
    elif broken:
        help = f"add replicas, spread them more evenly over {unit}s, or loosen the budget"
        yield Fault("loss-breaks-budget", (), f"the loss of {place} leaves {broken}", help)
    elif after.serving < before.serving:
        message = f"{after.serving} of {after.desired} serve for as long as {place} is away{disk}"
        yield Fault("loss-not-recovered", (), message, minor=True)


def _progress(workload: WorkloadResult) -> str:
    assert workload.rollout is not None
    rollout = workload.rollout
    rest = f": {workload.message}" if workload.waits_for_disk else f", and {rollout.new_pending} Pending"
    return f"with {rollout.old_serving} old and {rollout.new_serving} new pods serving{rest}"
