"""PreFilter and Filter. A filter answers None, or (code, reasons)."""

from tests.slow_scheduler import topology, volumes
from tests.slow_scheduler.basics import (
    REQUIRED,
    allocatable,
    any_term_matches,
    get,
    is_sidecar,
    name,
    priority,
    requests,
    tolerates,
    untolerated,
    wants_node,
)
from tests.slow_scheduler.world import Trial


def narrowed_names(pod):
    """The only node names that the pod's matchFields allow, or None if they allow any."""
    terms = get(pod, "spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=[])
    named = [[set(f["values"]) for f in term.get("matchFields") or [] if f["operator"] == "In"] for term in terms]
    return set().union(*(set.intersection(*sets) for sets in named)) if named and all(named) else None


def _node_affinity_prefilter(world, pod):
    return "pod affinity terms conflict" if narrowed_names(pod) == set() else None


def _cordon(world, pod, trial):
    taint = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
    if get(trial.node, "spec", "unschedulable") and not tolerates(pod, taint):
        return "unresolvable", ["node(s) were unschedulable"]
    return None


def _taints(world, pod, trial):
    return ("unresolvable", ["node(s) had untolerated taint(s)"]) if untolerated(pod, trial.node) else None


def _node_affinity(world, pod, trial):
    if not any_term_matches(get(world.profile.args["NodeAffinity"], "addedAffinity", REQUIRED), trial.node):
        return "unresolvable", ["node(s) didn't match scheduler-enforced node affinity"]
    if not wants_node(pod, trial.node):
        return "unresolvable", ["node(s) didn't match Pod's node affinity/selector"]
    return None


def _host_ports(pod):
    containers = [*filter(is_sidecar, pod["spec"].get("initContainers") or []), *pod["spec"]["containers"]]
    return [
        (port.get("hostIP") or "0.0.0.0", (port.get("protocol") or "TCP", port["hostPort"]))
        for container in containers
        for port in container.get("ports") or []
        if port.get("hostPort")
    ]


def _ports(world, pod, trial):
    for address, port in _host_ports(pod):
        for their_address, their_port in (each for other in trial.pods for each in _host_ports(other)):
            if port == their_port and (address == their_address or "0.0.0.0" in (address, their_address)):
                return "unschedulable", ["node(s) didn't have free ports for the requested pod ports"]
    return None


def _ignored(args, resource):
    listed = resource in args.get("ignoredResources", []) or resource.split("/")[0] in args.get(
        "ignoredResourceGroups", []
    )
    return listed and "/" in resource and "kubernetes.io/" not in resource


def _resources(world, pod, trial):
    code, reasons = "unschedulable", []
    if len(trial.pods) + 1 > allocatable(trial.node, "pods"):
        reasons.append("Too many pods")
    used = [requests(other) for other in trial.pods]
    for resource, wanted in requests(pod).items():
        has = allocatable(trial.node, resource)
        free = has - sum(each.get(resource, 0) for each in used)
        if wanted and wanted > free and not _ignored(world.profile.args["NodeResourcesFit"], resource):
            reasons.append(f"Insufficient {resource}")
            if wanted > has:
                code = "unresolvable"
    return (code, reasons) if reasons else None


PREFILTERS = {
    "NodeAffinity": _node_affinity_prefilter,
    "VolumeRestrictions": volumes.restrictions_prefilter,
    "VolumeBinding": volumes.binding_prefilter,
    "VolumeZone": volumes.zone_prefilter,
}
FILTERS = {
    "NodeUnschedulable": _cordon,
    "TaintToleration": _taints,
    "NodeAffinity": _node_affinity,
    "NodePorts": _ports,
    "NodeResourcesFit": _resources,
    "VolumeRestrictions": volumes.restrictions_filter,
    "NodeVolumeLimits": volumes.limits_filter,
    "VolumeBinding": volumes.binding_filter,
    "VolumeZone": volumes.zone_filter,
    "PodTopologySpread": topology.spread_filter,
    "InterPodAffinity": topology.affinity_filter,
}


def rejection(world, pod, node, removed=()):
    """The first filter's (code, reasons, plugin) for a node: with the pods nominated to it, and then without."""
    nominated = [other for other in world.nominated_on[name(node)] if priority(other) >= priority(pod)]
    for added in [nominated, []] if nominated else [[]]:
        trial = Trial(world, node, removed, added)
        for plugin in world.profile.at("filter"):
            if plugin in FILTERS and (refusal := FILTERS[plugin](world, pod, trial)):
                return *refusal, plugin
    return None
