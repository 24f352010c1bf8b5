"""Why a workload of a settled simulation is Pending, stuck in its rollout, or holds up a drain."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from kubeplace.advice.diagnosis.pending import diagnose, leading_to
from kubeplace.advice.diagnosis.revisions import left_behind
from kubeplace.advice.locations import locate
from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.findings import Why
from kubeplace.model.meta import ObjectRef, replace
from kubeplace.model.pod import Pod
from kubeplace.model.policy import PodDisruptionBudget
from kubeplace.model.words import count, listed, sentence, some
from kubeplace.model.workloads import Revised
from kubeplace.results.advice import Diagnosis
from kubeplace.results.outcome import BlockedPod, NodeDrainResult, WorkloadResult
from kubeplace.simulation.controllers import disruption
from kubeplace.simulation.controllers.operator import is_operator
from kubeplace.simulation.loop import Simulation

_PODS_LOOKED_AT = 20
_ONE_NODE = (
    "The scheduler does not check this: the pod shows ContainerCreating, with a FailedAttachVolume event. "
    "Pods that use a volume at the same time need one node, or else ReadWriteMany."
)
_BUDGET_SWITCHES = {"Cluster.postgresql.cnpg.io": "set instances: 2 or more in its spec, or else enablePDB: false"}


def diagnose_workload(
    simulation: Simulation, workload: WorkloadResult, drains: Sequence[NodeDrainResult] | None = None
) -> Diagnosis | None:
    """None if nothing is wrong with it."""
    blocked = workload.blocked(drains)
    if workload.ok and not blocked:
        return None
    cluster, info = simulation.cluster, waiting_pod(simulation.cluster, workload.ref)
    if workload.why and workload.waits_for_disk:
        diagnosis = Diagnosis(sentence(workload.why.message), notes=[_ONE_NODE])
        if blocked and blocked[0].budgets:
            return _blocked(cluster, blocked, diagnosis)
        return _stuck(cluster, workload, diagnosis) if workload.status == "stuck" else diagnosis
    if info is None or workload.status in ("refused", "looping"):
        if blocked and blocked[0].budgets:
            return _blocked(cluster, blocked, None)
        waits_for = workload.rollout.waits_for if workload.rollout else blocked[0].message if blocked else ""
        return diagnose_refusal(workload.why or Why("Waiting", waits_for))
    if held := simulation.scheduler.holds_back(info):
        gates = listed([gate.name for gate in info.pod.spec.scheduling_gates])
        cause = f"It waits until its scheduling gates are removed: {gates}." if gates else sentence(held.message)
        return Diagnosis(cause)
    diagnosis = diagnose(simulation.scheduler.attempt(info))
    if blocked and blocked[0].budgets:
        return _blocked(cluster, blocked, diagnosis)
    if left_behind(cluster, info.pod):
        waits = [sentence(f"the change does not reach it: {workload.rollout.waits_for}")] if workload.rollout else []
        return replace(diagnosis, notes=[*waits, *diagnosis.notes])
    if workload.status == "stuck":
        return _stuck(cluster, workload, diagnosis)
    if workload.kind == "StatefulSet" and (behind := workload.desired - workload.running - workload.pending) > 0:
        note = f"Its pods start in order, so {behind:,} more {'waits' if behind == 1 else 'wait'} for {info.key[1]}."
        return replace(diagnosis, notes=[*diagnosis.notes, note])
    return diagnosis


def diagnose_refusal(why: Why) -> Diagnosis:
    """For trouble that the scheduler has no part in."""
    return Diagnosis(sentence(why.plainly or why.message), notes=[sentence(why.message)] if why.plainly else [])


def waiting_pod(cluster: Cluster, id: ObjectRef) -> PodInfo | None:
    """The newest Pending pod, of today's template if there is one: an old revision also replaces what it loses."""
    waiting = [pod for pod in cluster.pods_of(id) if not pod.spec.node_name]
    newest = nlargest(_PODS_LOOKED_AT, waiting, key=lambda pod: pod.metadata.creation_timestamp or "")
    current = (pod for pod in newest if not left_behind(cluster, pod))
    return cluster.pods.by_key[next(current, newest[0]).key] if newest else None


def _stuck(cluster: Cluster, workload: WorkloadResult, diagnosis: Diagnosis) -> Diagnosis:
    rollout, obj = workload.rollout, cluster.find(workload.ref)
    assert rollout is not None
    if not isinstance(obj, Revised) or not rollout.old_serving or obj.strategy.type != "RollingUpdate":
        return leading_to(diagnosis, "The new pod cannot run", sentence(rollout.waits_for))
    written, allowed = obj.strategy.rolling_update.max_unavailable, obj.fenceposts[1]
    limit = f"maxUnavailable is {allowed}"
    if not isinstance(written, int):
        share = f"{written or 'the default 25%'} of {count(obj.replicas, 'replica')}"
        limit += f" ({share}, rounded down)"
    serving = f"{rollout.old_serving:,} old and {rollout.new_serving:,} new pods serve"
    note = f"{serving}. {limit}, so no {'more pods' if allowed else 'old pod'} may leave first."
    return leading_to(diagnosis, "The old pods wait for a new one to be Ready, and it cannot run", note)


def _blocked(cluster: Cluster, blocked: list[BlockedPod], replacement: Diagnosis | None) -> Diagnosis:
    first, names = blocked[0], some([pod.name for pod in blocked])
    budget = cluster.get(PodDisruptionBudget, first.namespace, first.budgets[0])
    if len(first.budgets) > 1 or budget is None:
        return Diagnosis(f"{names} can never be evicted, because several budgets cover it: {listed(first.budgets)}.")
    status, spec = disruption.status(cluster, budget), budget.spec
    field = "maxUnavailable" if spec.max_unavailable is not None else "minAvailable"
    limit = f"{field}: {spec.min_available if spec.max_unavailable is None else spec.max_unavailable}"
    where = locate(cluster, budget.ref, ("spec", field))
    title = f"The budget {budget.name} ({limit}{f', {where}' if where else ''})"
    notes = [*_budget_remarks(cluster, budget, blocked)]
    if status.problem:
        return Diagnosis(f"{title} allows no eviction at all: {status.problem}.", notes=notes)
    if status.desired >= status.expected:
        needs = f"needs {status.desired:,} healthy of {count(status.expected, 'pod')}"
        return Diagnosis(f"{title} {needs}, so none can ever be evicted.", notes=notes)
    if replacement is None:
        needs = f"needs {count(status.desired, 'healthy pod')} and has {status.healthy:,}"
        return Diagnosis(f"{title} {needs}, so it keeps {names}.", notes=notes)
    opening = f"The budget {budget.name} waits for a replacement that cannot run"
    return leading_to(replacement, opening, f"{title} keeps {names} until then.", *notes)


def unready(cluster: Cluster, blocked: list[BlockedPod]) -> list[str]:
    return [each.name for each in blocked if (pod := cluster.get(Pod, each.namespace, each.name)) and not pod.ready]


def _budget_remarks(cluster: Cluster, budget: PodDisruptionBudget, blocked: list[BlockedPod]) -> Iterator[str]:
    if names := unready(cluster, blocked):
        yield (
            f"{some(names)} {'are' if names[1:] else 'is'} not Ready, but a budget that is not met keeps such pods "
            "too, unless it has unhealthyPodEvictionPolicy: AlwaysAllow."
        )
    if (owner := budget.owner) and is_operator(owner):
        way = _BUDGET_SWITCHES.get(owner.kind, "run more replicas or loosen the budget in its spec")
        yield f"The budget belongs to {owner.title}, whose operator would undo an edit to it. Not tried: {way}."
