"""Every change that may cure a workload, the least invasive first. None is believed until it has been tried."""

from collections.abc import Iterator, Sequence

from kubeplace.advice.diagnosis.funnel import is_rejected
from kubeplace.advice.diagnosis.revisions import left_behind
from kubeplace.advice.diagnosis.workloads import unready, waiting_pod
from kubeplace.advice.fixes import admission, devices, own_rules, storage, surroundings
from kubeplace.advice.fixes.case import Case, shortfall
from kubeplace.advice.fixes.edits import Candidate, Edit, Rank, Writes, in_spec, plain
from kubeplace.advice.fixes.patching import RECREATE
from kubeplace.advice.notes.subject import REMOVE, Write, respelt
from kubeplace.cluster.cluster import Cluster
from kubeplace.model.autoscaling import Autoscaler
from kubeplace.model.karpenter import NodePool
from kubeplace.model.kinds import TEMPLATE_PATHS
from kubeplace.model.node_groups import ClusterAutoscaler
from kubeplace.model.policy import PodDisruptionBudget, PriorityClass
from kubeplace.model.words import count, listed, nearest, some
from kubeplace.model.workloads import DaemonSet, Deployment, Revised, Scalable, StatefulSet, Workload
from kubeplace.results.outcome import BlockedPod, NodeDrainResult, WorkloadResult
from kubeplace.scheduler.plugins.dynamic_resources import sees_devices
from kubeplace.scheduler.plugins.volume_restrictions import DiskRule, SingleWriterRule
from kubeplace.simulation.apiserver.attachments import wait_of
from kubeplace.simulation.controllers import disruption
from kubeplace.simulation.controllers.operator import is_operator
from kubeplace.simulation.loop import Simulation

_MOST_ADDED, _MOST_DELETED = 9, 20


def candidates(
    simulation: Simulation, workload: WorkloadResult, drains: Sequence[NodeDrainResult] | None
) -> list[Candidate]:
    cluster = simulation.cluster
    found = [*budget_candidates(cluster, workload, workload.blocked(drains)), *_priority_class(cluster, workload)]
    found += admission.candidates(simulation, workload)
    found += (*_left_behind(simulation, workload), *_lost(cluster, workload))
    if workload.rollout and workload.why and workload.why.reason == "QuotaExceeded":
        found += _rollout(cluster, workload)
    info = waiting_pod(cluster, workload.ref)
    if info and info.pod.spec.scheduling_gates and workload.kind in TEMPLATE_PATHS:
        writes = in_spec(workload.ref, [(("schedulingGates",), REMOVE)])
        edit = Edit("Remove its scheduling gates", "it starts before whatever set them is ready", writes)
        found.append(plain(Rank.DRASTIC, edit))
    elif info and not simulation.scheduler.holds_back(info):
        found += _rollout(cluster, workload)
        attempt = simulation.scheduler.attempt(info)
        if not attempt.rejection and simulation.autoscaled and cluster.has(ClusterAutoscaler):
            from kubeplace.advice.fixes.node_groups import raise_maximum

            found += raise_maximum(attempt, max(shortfall(workload), 1))
        if not attempt.rejection and simulation.autoscaled and cluster.has(NodePool):
            from kubeplace.advice.fixes.node_pools import raise_limits

            found += raise_limits(cluster, info, max(shortfall(workload), 1))
        if is_rejected(attempt):
            found += storage.for_unbound(cluster, info.pod)
        elif len(cluster.nodes):
            case = Case(attempt, workload)
            if any(isinstance(each.rule, DiskRule | SingleWriterRule) for each in case.suspects):
                found[:0] = _recreate(cluster, workload)
            # The rules of a pod that was left behind are no longer the template's.
            own = isinstance(case.obj, Revised) or (case.obj and not left_behind(cluster, info.pod))
            for barrier in case.suspects:
                found += own_rules.candidates(case, barrier) if own else ()
                found += surroundings.candidates(case, barrier)
            found += (*storage.candidates(case), *surroundings.priority(case), *surroundings.new_nodes(case))
    elif workload.waits_for_disk:
        found += (*_recreate(cluster, workload), *_rollout(cluster, workload))
    if info and sees_devices(cluster):
        found += devices.candidates(cluster, info.pod, workload.ref)
    unique: dict[str, Candidate] = {}
    for each in found:
        unique.setdefault(each.key, each)
    return sorted(unique.values(), key=lambda each: each.rank)


def _left_behind(simulation: Simulation, workload: WorkloadResult) -> Iterator[Candidate]:
    """Pods of an earlier template that do not serve, and that their controller waits for instead of replacing them."""
    cluster, obj = simulation.cluster, simulation.cluster.find(workload.ref)
    if isinstance(obj, Revised):
        return  # Their ReplicaSet would make the same pods again.
    pods = [pod for pod in cluster.pods_of(workload.ref) if not pod.ready][:_MOST_DELETED]
    stuck, gives_up = [pod for pod in pods if not pod.spec.node_name and left_behind(cluster, pod)], ""
    if not stuck and isinstance(obj, StatefulSet) and (outdated := simulation.controller_of(obj).outdated(obj, pods)):
        stuck = [pod for pod in outdated.pods if pod.spec.node_name in cluster.nodes.row_of]
        gives_up = "right only if the new template mends what keeps it from being Ready"
    # A CronJob's run would only make the same pod again.
    if doomed := sorted({pod.owner if pod.owner and workload.kind == "CronJob" else pod.ref for pod in stuck}):
        summary = f"Delete {some([each.title for each in doomed])}, so that today's template takes over"
        yield plain(Rank.LEFT_BEHIND, Edit(summary, gives_up, stale=doomed))


def _lost(cluster: Cluster, workload: WorkloadResult) -> Iterator[Candidate]:
    """A pod on a lost node keeps its disks and, in a StatefulSet, its name."""
    if not cluster.nodes.unreachable:
        return
    waits = [wait_of(cluster, pod) for pod in cluster.pods_of(workload.ref)]
    holders = [wait.holder for wait in waits if wait]
    if isinstance(obj := cluster.find(workload.ref), StatefulSet):
        holders += [pod for pod in cluster.owned[obj].pods if pod.terminating]
    if lost := sorted({pod.spec.node_name for pod in holders} & set(cluster.nodes.unreachable)):
        summary = f"Once sure of the loss, taint {some(lost)} out-of-service"
        gives_up = "a machine that is still on, and writes to the disk, corrupts it"
        yield plain(Rank.CORRECTION, Edit(summary, gives_up, out_of_service=lost))


def _recreate(cluster: Cluster, workload: WorkloadResult) -> Iterator[Candidate]:
    obj = cluster.find(workload.ref)
    if isinstance(obj, Deployment) and workload.status == "stuck" and obj.strategy.type != "Recreate":
        writes: list[Write] = [(("spec", "strategy"), RECREATE)]
        summary = "Stop the old pods first, with the strategy Recreate"
        yield plain(Rank.ROLLOUT, Edit(summary, "nothing serves for a while during a rollout", {obj.ref: writes}))


def _rollout(cluster: Cluster, workload: WorkloadResult) -> Iterator[Candidate]:
    obj = cluster.find(workload.ref)
    if workload.status not in ("stuck", "refused") or not isinstance(obj, Revised | DaemonSet):
        return
    if obj.strategy.type != "RollingUpdate":
        return
    update, path = obj.strategy.rolling_update, obj.limits_path
    now = obj.fenceposts[1] if isinstance(obj, Revised) else 0

    def edit(more: int, surge: bool) -> Edit:
        writes: list[Write] = [((*path, "maxUnavailable"), now + more)]
        writes += [] if surge else [((*path, "maxSurge"), 0)]
        summary = f"Let old pods leave first, with {'' if surge else 'maxSurge: 0 and '}maxUnavailable: {now + more}"
        left = workload.desired - now - more
        gives_up = f"only {left:,} of {workload.desired:,} may serve" if left > 0 else "nothing may serve for a while"
        return Edit(summary, f"{gives_up} during a rollout", {workload.ref: writes})

    most = max(workload.desired - now, 1)
    if isinstance(obj, Revised):
        yield Candidate(Rank.ROLLOUT, lambda more: edit(more, True), most, "rollout")
    if isinstance(obj, Revised) or update.max_surge not in (None, 0):
        yield Candidate(Rank.ROLLOUT, lambda more: edit(more, False), 1, "rollout")


def budget_candidates(cluster: Cluster, workload: WorkloadResult, blocked: list[BlockedPod]) -> Iterator[Candidate]:
    if not blocked or len(blocked[0].budgets) != 1:
        return
    budget, obj = (
        cluster.get(PodDisruptionBudget, workload.namespace, blocked[0].budgets[0]),
        cluster.find(workload.ref),
    )
    if budget is None or is_operator(budget.owner):
        return
    if crashing := unready(cluster, blocked):
        summary = (
            f"Let pods that are not Ready go, with unhealthyPodEvictionPolicy: AlwaysAllow in the budget {budget.name}"
        )
        policy: Write = ("spec", "unhealthyPodEvictionPolicy"), "AlwaysAllow"
        yield plain(Rank.COUNTING, Edit(summary, "a pod that is still starting may be evicted", {budget.ref: [policy]}))
    status, minimum = disruption.status(cluster, budget), budget.spec.min_available
    # The simulation's new pods are Ready, where more of those that crash would not be.
    if isinstance(obj, Scalable) and minimum is not None and status.desired >= status.expected and not crashing:

        def scaled_up(more: int) -> Edit:
            replicas, autoscaler = obj.replicas + more, cluster.autoscaler_of(obj.ref)
            writes: Writes
            summary, writes = f"Run {count(replicas, 'replica')}", {obj.ref: [(("spec", "replicas"), replicas)]}
            if autoscaler:
                raised = bounds_below(autoscaler, replicas)
                summary = f"Raise the {listed(raised)} of {autoscaler.title} to {replicas:,}"
                writes = {autoscaler.ref: [(("spec", field), replicas) for field in raised]}
            return Edit(summary, f"room for {more:,} more", writes)

        # A share of the pods grows with their number.
        most = status.desired - status.expected + 1 if isinstance(minimum, int) else _MOST_ADDED
        yield Candidate(Rank.SMALLER, scaled_up, most)

    def loosened(more: int) -> Edit:
        if status.problem or isinstance(minimum, int):
            field, value = "minAvailable", max((status.healthy if status.problem else status.desired) - more, 0)
        else:
            field, value = "maxUnavailable", status.expected - status.desired + more
        other = "maxUnavailable" if minimum is None else "minAvailable"
        writes = respelt(("spec",), other, field, value)
        floor = value if field == "minAvailable" else status.expected - value
        gives_up = f"a drain may leave only {floor:,} serving" if floor > 0 else "a drain may leave none serving"
        return Edit(f"Loosen the budget {budget.name} to {field}: {value}", gives_up, {budget.ref: writes})

    yield Candidate(Rank.BUDGET, loosened, max(status.desired, 1))


def bounds_below(autoscaler: Autoscaler, replicas: int) -> Sequence[str]:
    """The fields to raise for so many replicas. It would undo a change to its workload's own count."""
    return autoscaler.bound_fields if replicas > (autoscaler.ceiling or replicas) else autoscaler.bound_fields[:1]


def _priority_class(cluster: Cluster, workload: WorkloadResult) -> Iterator[Candidate]:
    obj = cluster.find(workload.ref)
    if workload.status == "refused" and isinstance(obj, Workload):
        name = obj.template.spec.priority_class_name
        if name and not cluster.get(PriorityClass, "", name):
            for meant in nearest(name, [each.name for each in cluster.all(PriorityClass)], 1, 0.7):
                writes = in_spec(workload.ref, [(("priorityClassName",), meant)])
                yield plain(Rank.CORRECTION, Edit(f"Correct the priorityClassName to {meant}", "", writes))
            writes = in_spec(workload.ref, [(("priorityClassName",), REMOVE)])
            yield plain(Rank.OWN_RULE, Edit("Remove the priorityClassName", "it gets the default priority", writes))
