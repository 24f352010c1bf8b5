"""Pods that a change to their workload's template has not reached."""

from kubeplace.advice.locations import locate
from kubeplace.cluster.cluster import Cluster
from kubeplace.model.labels import POD_TEMPLATE_GENERATION, REVISION_HASH
from kubeplace.model.pod import Pod
from kubeplace.model.requests import pod_requests
from kubeplace.model.templates import same_template
from kubeplace.model.workloads import TEMPLATE_GENERATION, DaemonSet, StatefulSet, Workload
from kubeplace.simulation.apiserver import admission
from kubeplace.simulation.apiserver.admission.plugin import Forbidden
from kubeplace.simulation.inference import template_of


def left_behind(cluster: Cluster, pod: Pod) -> bool:
    """Whether it is of an earlier template, and today's asks something else of a node."""
    workload = cluster.find(cluster.workload_of(pod))
    if not pod.owner or not isinstance(workload, Workload) or not _is_older(cluster, pod, workload):
        return False
    try:
        fresh = admission.mutate(Pod(pod.metadata, workload.template.spec), cluster, [])
    except Forbidden:
        return True
    return _demands(fresh) != _demands(pod)


def awaits_manifest(cluster: Cluster, pod: Pod) -> bool:
    """Whether its workload has a manifest that asks something else, and is not applied yet."""
    live = cluster.find(workload := cluster.workload_of(pod))
    written = source.object if pod.owner and (source := cluster.sources.get(workload)) else None
    if not isinstance(written, Workload) or not isinstance(live, Workload):
        return False
    return _demands(Pod(pod.metadata, written.template.spec)) != _demands(Pod(pod.metadata, live.template.spec))


def _is_older(cluster: Cluster, pod: Pod, workload: Workload) -> bool:
    """That a pod differs from its template does not tell, since a webhook may have changed it."""
    if isinstance(workload, StatefulSet):
        return workload.status.update_revision not in ("", pod.labels.get(REVISION_HASH))
    if isinstance(workload, DaemonSet):
        generation = workload.metadata.annotations.get(TEMPLATE_GENERATION, "1")
        return pod.labels.get(POD_TEMPLATE_GENERATION, generation) != generation
    if isinstance(owner := cluster.find(pod.owner), Workload) and owner is not workload:
        return not same_template(owner.template, workload.template)
    # The rest keep no revisions, so it takes a manifest to suggest a change.
    return locate(cluster, workload.ref, ("spec",)) is not None


def _demands(pod: Pod) -> object:
    spec = template_of(pod).spec
    # A StatefulSet adds the claims that are named after the pod.
    claims = {name for each in spec.volumes if not (name := pod.claim_name(each)).endswith(pod.name)} - {""}
    ports = {port for each in spec.containers for port in each.ports if port.host_port}
    nodes = spec.node_selector, spec.affinity, spec.topology_spread_constraints, set(spec.tolerations)
    return nodes, pod_requests(spec), ports, claims, spec.resource_claims, spec.priority or 0
