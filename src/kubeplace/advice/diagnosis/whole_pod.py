"""What stops a pod before any node is judged, and why preemption does not rescue it."""

import numpy as np

from kubeplace.advice.diagnosis import devices, storage
from kubeplace.advice.diagnosis.evidence import pod_list
from kubeplace.advice.locations import locate_in_spec, some_nodes
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import Rejection
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, selected
from kubeplace.scheduler.preemption import failures_without, lower_priority_pods

_NODES_TRIED, _NODES_LOOKED_AT = 20, 200
_DAEMON = (
    "A DaemonSet's pod can use no other node, so more nodes alone do not help. "
    "It takes room from the pods that are there only with a priorityClassName that outranks them."
)


def rejected(attempt: Attempt, rejection: Rejection) -> str:
    if rejection.plugin == "NodeAffinity":
        return "its required node affinity names different nodes in one term, and no node has two names"
    return (devices.rejected if rejection.plugin == "DynamicResources" else storage.rejected)(attempt, rejection)


def unscorable(attempt: Attempt) -> str:
    where = locate_in_spec(attempt.cluster, attempt.cluster.workload_of(attempt.info.pod), ("affinity", "nodeAffinity"))
    return (
        "nodes fit, but the scheduler fails while scoring them: "
        f"a preferred node affinity{f' ({where})' if where else ''} has a value that it cannot read"
    )


def without_preemption(attempt: Attempt) -> str | None:
    """None where nobody would expect preemption, or where it may well work."""
    cluster, info = attempt.cluster, attempt.info
    priority = info.shape.priority
    outranks = any(pods and other < priority for other, pods in cluster.pods.priorities.items())
    if priority <= 0 and not outranks:
        return _DAEMON if cluster.workload_of(info.pod).kind == "DaemonSet" and attempt.resolvable().any() else None
    if info.pod.spec.preemption_policy == "Never":
        return "It does not preempt other pods, because its preemptionPolicy is Never."
    resolvable = attempt.resolvable()
    rows = np.flatnonzero(resolvable).tolist()
    if not rows and any(rule.plugin == "DynamicResources" for rule, _ in attempt.refusals()):
        return "Preemption cannot help: the scheduler never preempts a pod for its devices."
    if not rows:
        return "Preemption cannot help: evicting pods changes none of this."
    reason = f"no pod on {some_nodes(cluster, resolvable)} has a priority below its {priority:,}"
    tried = 0
    for position, row in enumerate(rows if outranks else ()):
        if position == _NODES_LOOKED_AT:
            return None
        if lower := lower_priority_pods(attempt, row):
            failed = failures_without(attempt, lower, row)
            if not failed:
                return None
            partners = selected(failed[0].terms, cluster) if isinstance(failed[0], AffinityRule) else {}
            if (needed := [each for each in lower if each.key in partners]) and failed[0].passes_at(row):
                return (
                    f"Preemption cannot help: {pod_list(needed, info.key[0])}, which its affinity needs, has a lower "
                    f"priority ({max(each.shape.priority for each in needed):,} against {priority:,}), "
                    "and a node is tested with every lower-priority pod gone. With equal priorities it could preempt."
                )
            if not tried:
                node = cluster.nodes.by_row[row].name
                reason = f"even with every lower-priority pod gone, {node} refuses it ({failed[0].reason_at(row)})"
            if (tried := tried + 1) == _NODES_TRIED:
                return None
    return f"Preemption cannot help: {reason}."
