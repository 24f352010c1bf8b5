"""Running pods that no longer meet their rules, and whether evicting them would help."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from kubeplace import progress
from kubeplace.advice.moves.eviction import NoUse, replacement
from kubeplace.advice.moves.search import find_moves
from kubeplace.advice.moves.shortest import Wanted
from kubeplace.cluster.cluster import Cluster
from kubeplace.commands.caveats import caveats
from kubeplace.commands.device_caveats import device_caveats
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.scope import EVERYTHING, Scope
from kubeplace.commands.waivers import is_waived
from kubeplace.model.findings import Finding
from kubeplace.model.meta import ObjectRef, listing_order
from kubeplace.model.pod import MIRROR, Pod
from kubeplace.model.words import natural
from kubeplace.observation.outcome import state_of
from kubeplace.observation.violations import Violation, preference_weight, violations
from kubeplace.results.audit import Audit
from kubeplace.results.rebalance import Move
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.profile import SchedulerConfig
from kubeplace.simulation.apiserver import eviction
from kubeplace.simulation.apiserver.admission import take_stock
from kubeplace.simulation.inference import infer_controllers
from kubeplace.simulation.loop import Simulation


class Outlook(NamedTuple):
    """What would follow if one pod, and no other, were evicted now."""

    outcome: str
    better_node: str = ""
    """Where its replacement would land, if evicting it helps."""
    budget: str = ""
    """What its budgets say, if it has any."""
    blocked: bool = False

    @property
    def helps(self) -> bool:
        return bool(self.better_node)

    def __str__(self) -> str:
        verdict = f"evicting it would {'help' if self.helps else 'not help'}: {self.outcome}"
        return f"{verdict}{', but' if self.helps and self.blocked else ';'} {self.budget}" if self.budget else verdict


def audit(inputs: Inputs, scope: Scope = EVERYTHING) -> Audit:
    """Judge the running pods as they stand or, if there are manifests, as they would once those are applied."""
    simulation = inputs.simulation()
    if inputs.manifests:
        inputs.come_to_rest(simulation)
    cluster = simulation.cluster
    scope.require_workloads(cluster)
    pods = list(filter(scope.holds, running_pods(cluster)))
    rows, waived, moves = list[tuple[Finding, ObjectRef]](), list[Finding](), list[Move]()
    if found := violations(simulation.scheduler, pods, preferences=True):
        with evictions(cluster, [each.pod for each in found], inputs.config, inputs.seed) as trials:
            for each in progress.counted(found, "trying evictions"):
                outlook, workload = trials.outlook(each), cluster.workload_of(each.pod)
                for finding in findings_of(cluster, each, str(outlook)):
                    if is_waived(cluster, finding.rule, workload, each.pod.ref):
                        waived.append(finding)
                    else:
                        rows.append((finding, workload))
            if any(finding.severity == "warning" for finding, _ in rows):
                moves = trials.moves(lambda pod, broken: bool(broken) and is_sought(cluster, scope, pod, broken))
            simulation.caveats.extend(trials.caveats)
    rows.sort(key=lambda row: (row[0].severity == "info", listing_order(row[1]), row[0].rule, natural(row[0].object)))
    findings, workloads = [row[0] for row in rows], [row[1] for row in rows]
    unmodelled = caveats(inputs, simulation, [*workloads, *(each.workload_ref for each in moves)])
    return Audit(findings, waived, workloads, len(pods), state_of(simulation), moves, unmodelled=unmodelled)


def is_sought(cluster: Cluster, scope: Scope, pod: Pod, broken: Violation | None) -> bool:
    """Whether a move is to be sought for the pod."""
    workload = cluster.workload_of(pod)
    waived = broken and all(is_waived(cluster, each.rule, workload, pod.ref) for each in broken.faults)
    return scope.holds(pod) and not waived


def running_pods(cluster: Cluster) -> list[Pod]:
    """Static pods are left out: their kubelet runs them whatever the rules say."""
    nodes = cluster.nodes.row_of
    return [
        pod
        for pod in cluster.all(Pod)
        if pod.active and pod.spec.node_name in nodes and MIRROR not in pod.metadata.annotations
    ]


@contextmanager
def evictions(
    cluster: Cluster, pods: Iterable[Pod], config: SchedulerConfig | None, seed: int = 0
) -> Iterator["_Trials"]:
    """Within the block the cluster is at rest, and the eviction of each of these pods can be tried."""
    with cluster.trial():
        yield _Trials(cluster, pods, config, seed)


class _Trials:
    def __init__(self, cluster: Cluster, pods: Iterable[Pod], config: SchedulerConfig | None, seed: int) -> None:
        self._cluster = cluster
        take_stock(cluster)
        self._simulation = Simulation(cluster, config, Chance(seed))
        self.caveats = self._simulation.caveats
        infer_controllers(cluster, self.caveats)
        # Budgets answer for the pods as they are now, not as they will be once all have started.
        self._budgets = {pod.key: _budget_words(cluster, pod) if pod.controller else ("", False) for pod in pods}
        self._simulation.start()
        self._removed = {removal.pod.key for removal in self._simulation.server.removals}

    def moves(self, wanted: Wanted) -> list[Move]:
        return find_moves(self._simulation, wanted).moves

    def outlook(self, violation: Violation) -> Outlook:
        pod = self._cluster.get(Pod, *violation.pod.key)
        if pod is None or pod.key in self._removed:
            return Outlook("Kubernetes is about to remove it anyway")
        with self._simulation.trial() as simulation:
            budget, blocked = self._budgets[pod.key]
            return _try_eviction(simulation, pod, violation)._replace(budget=budget, blocked=blocked)


def _try_eviction(simulation: Simulation, pod: Pod, violation: Violation) -> Outlook:
    cluster, scheduler, workload = simulation.cluster, simulation.scheduler, simulation.cluster.workload_of(pod)
    try:
        new = replacement(simulation, pod, by_its_rules=violation.hard)
    except NoUse as why:
        return Outlook(str(why))
    node = new.spec.node_name
    if unsure := device_caveats(cluster, {workload: new.spec}, cluster):
        return Outlook(f"there is no telling where its replacement would land ({unsure[0].text})")
    if not violation.hard:
        cluster.delete(new)
        before, after = (preference_weight(scheduler, pod, name) for name in (pod.spec.node_name, node))
        if after <= before:
            return Outlook(f"its replacement would land on {node}, which suits it no better")
    if doubts := [each.text for each in simulation.caveats.touching(workload) if each.casts_doubt(failing=False)]:
        return Outlook(f"there is no telling where its replacement would land ({doubts[0]})")
    return Outlook(f"its replacement would land on {node}", node)


def _budget_words(cluster: Cluster, pod: Pod) -> tuple[str, bool]:
    if refusal := eviction.refusal(cluster, pod):
        return refusal.message[0].lower() + refusal.message[1:].rstrip("."), True
    budgets = cluster.budgets_of(pod)
    return f"the disruption budget {budgets[0].name} allows it" if budgets else "no disruption budget covers it", False


def findings_of(cluster: Cluster, violation: Violation, help: str) -> Iterator[Finding]:
    pod = violation.pod
    source = cluster.sources.get(pod.ref)
    for fault in violation.faults:
        yield Finding(
            fault.rule,
            "warning" if violation.hard else "info",
            fault.message,
            help,
            pod.title,
            pod.namespace,
            source.locate(("spec", *fault.path)) if source and not source.file.startswith("<") else None,
        )
