"""How each workload stands in a simulation."""

from collections import Counter
from collections.abc import Hashable

from kubeplace.cluster.cluster import Cluster
from kubeplace.model.devices import DeviceObject
from kubeplace.model.findings import Why
from kubeplace.model.kinds import WORKLOADS
from kubeplace.model.meta import ObjectRef, listing_order, replace
from kubeplace.model.pod import Pod
from kubeplace.model.words import listed, natural
from kubeplace.model.workloads import Workload
from kubeplace.results.outcome import Progress, Status, WorkloadResult
from kubeplace.simulation.apiserver.attachments import first_wait
from kubeplace.simulation.controllers.controller import Outdated
from kubeplace.simulation.loop import Simulation


def workload_refs(cluster: Cluster) -> list[ObjectRef]:
    """Every top-level workload. A pod with no controller is its own."""
    ids = [cluster.workload_of(obj) for kind in WORKLOADS if kind is not Pod for obj in cluster.all(kind)]
    for owned in cluster.owned.by_id.values():
        if first := next((each for each in owned.objects.values() if not isinstance(each, DeviceObject)), None):
            ids.append(cluster.workload_of(first))
    for key, info in cluster.pods.by_key.items():
        if (not info.owner or info.pod.metadata.owner_references[0].kind == "Node") and not info.pod.finished:
            ids.append(ObjectRef("Pod", *key))
    # Not a set: a dump's order is nearly this one, which makes the sort quick.
    return sorted(dict.fromkeys(ids), key=listing_order)


class Events:
    """Why each Pending pod is, as the cluster now stands. Replicas share one."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._known: dict[Hashable, Why | None] = {}

    def of(self, pod: Pod) -> Why | None:
        if pod.spec.node_name:
            return None
        scheduler = self._simulation.scheduler
        info = scheduler.cluster.pods.by_key[pod.key]
        id = scheduler.template_of(info) if info.is_replica else info.key
        if id not in self._known:
            self._known[id] = scheduler.holds_back(info) or scheduler.decide(info).why
        return self._known[id]


def standing(simulation: Simulation, ref: ObjectRef, events: Events | None = None) -> WorkloadResult:
    """Without `events`, the scheduler is not asked why a pod is Pending, which is quicker."""
    cluster, server = simulation.cluster, simulation.server
    obj, growth = cluster.find(ref), simulation.growth
    # A cluster may have as many of these as pods.
    if type(obj) is Pod and obj.ready and not (growth or server.loops or cluster.nodes.unreachable):
        return WorkloadResult(ref, 1, 1, 0, 1, {obj.spec.node_name: 1}, "running")
    pods = cluster.pods_of(ref)
    nodes = Counter([pod.spec.node_name for pod in pods])
    pending = nodes.pop("", 0)
    for name in nodes.keys() & cluster.nodes.unreachable:
        del nodes[name]
    serving, desired, rollout = sum([pod.ready for pod in pods]), len(pods), None
    if isinstance(obj, Workload):
        controller = simulation.controller_of(obj)
        desired, outdated = controller.desired(obj), controller.outdated(obj, pods)
        rollout = _rollout(outdated, serving, pending) if outdated else None
    elif obj is None and (owned := cluster.owned.by_id.get(ref)) and not owned.pods:
        # An operator that works through StatefulSets or the like wants what they want.
        parts = [each for each in owned.objects.values() if isinstance(each, Workload)]
        desired = sum(simulation.controller_of(each).desired(each) for each in parts)
    status: Status = "running"
    why = None
    if ref in server.loops:
        status, why = "looping", Why("NeverSettles", server.loops[ref])
    elif ref in server.refusals and (len(pods) < max(desired, 1) or rollout):
        status, why = "refused", server.refusals[ref].why
    elif rollout and not rollout.held:
        status = "stuck"
    elif pending:
        status = "pending"
    elif serving < desired:
        status, why = "down", Why("NotServing", _why_down(cluster, ref, pods))
    if status in ("stuck", "down") and not pending and (wait := first_wait(cluster, pods)):
        why = wait.why
    if pending and events and why is None:
        why = events.of(min((pod for pod in pods if not pod.spec.node_name), key=lambda pod: natural(pod.name)))
    result = WorkloadResult(ref, desired, len(pods) - pending, pending, serving, dict(nodes), status, rollout, why=why)
    if growth:
        refusal = next(filter(None, (growth.refusals.get(pod.key) for pod in pods)), None) if pending else None
        return replace(result, autoscaler_message=refusal, lowest_serving=growth.lowest_serving.get(ref))
    return result


def _rollout(outdated: Outdated, serving: int, pending: int) -> Progress:
    old_serving = sum(pod.ready for pod in outdated.pods)
    new_pending = pending - sum(not pod.spec.node_name for pod in outdated.pods)
    return Progress(old_serving, serving - old_serving, new_pending, outdated.waits_for, outdated.held)


def _why_down(cluster: Cluster, id: ObjectRef, pods: list[Pod]) -> str:
    owned = cluster.owned.by_id.get(id)
    everyone = owned.pods if owned and id.kind == "StatefulSet" else pods
    if id.kind == "Pod" and (pod := cluster.get(Pod, id.namespace, id.name)):
        everyone = [pod]
    if lost := [pod for pod in everyone if pod.spec.node_name in cluster.nodes.unreachable]:
        lost.sort(key=lambda pod: natural(pod.name))
        names, verb = listed([pod.name for pod in lost]), "stays" if len(lost) == 1 else "stay"
        where = listed(sorted({pod.spec.node_name for pod in lost}, key=natural))
        if id.kind == "StatefulSet" and lost[0].terminating:
            return (
                f"{names} {verb} Terminating on the unreachable {where}, and a StatefulSet replaces a pod only once "
                "it is gone: that takes deleting the node, or its out-of-service taint"
            )
        return f"{names} {verb} on the unreachable {where}, and nothing replaces {'it' if len(lost) == 1 else 'them'}"
    if unready := [pod.name for pod in pods if not pod.ready]:
        return f"{listed(unready)} {'is' if len(unready) == 1 else 'are'} not Ready in the snapshot"
    return "its controller creates no more pods"
