"""What a request is made of, and which pods count for more than they seem to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kubeplace.advice.diagnosis.evidence import amount
from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Mask
from kubeplace.cluster.shape import Shape
from kubeplace.model.findings import Path
from kubeplace.model.injectors import SIDECARS
from kubeplace.model.meta import ResourceList, find_condition
from kubeplace.model.pod import Pod
from kubeplace.model.pod_spec import Container, PodSpec
from kubeplace.model.policy import LimitRange
from kubeplace.model.quantity import approximate, units
from kubeplace.model.requests import is_pod_level
from kubeplace.model.words import listed
from kubeplace.model.workloads import Workload
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule

_MOST_PARTS, _NODES_LOOKED_AT = 6, 50


class Part(NamedTuple):
    units: int
    title: str
    path: Path = ()
    """To its `resources`, from the workload's pod spec. Empty for what is not written there."""
    origin: str = ""
    """Where the amount comes from, if no request states it."""


def largest_part(cluster: Cluster, pod: Pod, resource: str) -> Part | None:
    """Of those that the workload can change."""
    return max((each for each in _parts(cluster, pod, resource) if each.path), key=lambda p: p.units, default=None)


def remarks(rule: ResourceRule, pod: Pod, nodes: Mask) -> Iterator[str]:
    """`nodes` are those that the rule refuses, and no other of the diagnosis."""
    resource, parts = rule.resource, _parts(rule.cluster, pod, rule.resource)
    named = [f"{each.title} ({each.origin})" if each.origin else each.title for each in parts]
    whole = amount(resource, rule.request)
    if parts[1:]:
        shares = [f"{approximate(resource, each.units)} for {name}" for each, name in zip(parts, named, strict=True)]
        yield f"Its {whole} is made of {listed(shares, _MOST_PARTS)}."
    elif parts and (parts[0].origin or parts[0].path[:1] != ("containers",) or pod.spec.all_containers[1:]):
        yield f"Its {whole} is all for {named[0]}."
    if parts and parts[0].path != ("resources",) and (surplus := _start_up_surplus(pod.spec, resource)):
        afterwards = approximate(resource, rule.request - surplus)
        yield f"Once started it needs only {afterwards}, but a pod counts for its peak as long as it lives."
    yield from _overcounted(rule, nodes)


def _parts(cluster: Cluster, pod: Pod, resource: str) -> list[Part]:
    spec, written = pod.spec, _written(cluster, pod)
    paths = {
        each.name: (field, position, "resources")
        for field, containers in (("initContainers", written.init_containers), ("containers", written.containers))
        for position, each in enumerate(containers)
    }
    stated = {each.name: each.resources for each in written.all_containers if each.name not in SIDECARS}

    def part(container: Container) -> Part:
        name, size = container.name, _units(container.resources.requests, resource)
        noun = "container" if container in spec.containers else "sidecar" if container.sidecar else "init container"
        if name not in stated:
            return Part(size, f"the injected {noun} {name}")
        origin = ""
        if resource not in stated[name].requests:
            limited = resource in stated[name].limits
            origin = "its limit, as it states no request" if limited else _default(cluster, pod.namespace, resource)
        return Part(size, f"the {noun} {name}", paths[name], origin)

    if spec.resources and resource in spec.resources.requests and is_pod_level(resource):
        parts = [Part(_units(spec.resources.requests, resource), "the pod-level spec.resources", ("resources",))]
    else:
        parts = [*map(part, _at_peak(spec, resource))]
    parts.append(Part(_units(spec.overhead, resource), f"the overhead of the RuntimeClass {spec.runtime_class_name}"))
    return [each for each in parts if each.units]


def _written(cluster: Cluster, pod: Pod) -> PodSpec:
    """The spec before admission, as far as it is at hand."""
    source = cluster.sources.get(pod.ref)
    owners = cluster.find(cluster.workload_of(pod)) if pod.owner else None, source.object if source else None
    return next(each for each in (*owners, pod) if isinstance(each, Workload)).template.spec


def _default(cluster: Cluster, namespace: str, resource: str) -> str:
    for each in cluster.in_namespace(LimitRange, namespace):
        for item in each.spec.limits:
            if item.type == "Container" and resource in item.min | item.max | item.default | item.default_request:
                return f"the default of the LimitRange {each.name}"
    return "set at admission"


def _units(resources: ResourceList, resource: str) -> int:
    return units(resource, resources.get(resource, 0))


def _total(containers: list[Container], resource: str) -> int:
    return sum(_units(each.resources.requests, resource) for each in containers)


def _lasting(spec: PodSpec) -> list[Container]:
    return [*spec.containers, *(each for each in spec.init_containers if each.sidecar)]


def _at_peak(spec: PodSpec, resource: str) -> list[Container]:
    """Those that last, or else an init container and the sidecars that start before it."""
    inits = spec.init_containers
    stages = [[each, *(c for c in inits[:position] if c.sidecar)] for position, each in enumerate(inits)]
    return max([_lasting(spec), *stages], key=lambda stage: _total(stage, resource))


def _start_up_surplus(spec: PodSpec, resource: str) -> int:
    return _total(_at_peak(spec, resource), resource) - _total(_lasting(spec), resource)


def _overcounted(rule: ResourceRule, nodes: Mask) -> Iterator[str]:
    """On a node that would have room but for them: the pods that are being resized, or asked for more to start."""
    cluster, resource, rows = rule.cluster, rule.resource, np.flatnonzero(nodes & rule.possible())
    known: dict[Shape, list[tuple[int, str]]] = {}
    for row in rows[np.argsort(-rule.free[rows], kind="stable")][:_NODES_LOOKED_AT].tolist():
        node = cluster.nodes.by_row[row].name
        found = []
        for info in cluster.pods.on(node):
            if info.shape not in known:
                known[info.shape] = [*_surpluses(info.pod, resource)]
            found += [(surplus, why, info) for surplus, why in known[info.shape]]
        if rule.free[row] + sum(each[0] for each in found) >= rule.request:
            for _, why, info in sorted(found, key=lambda each: -each[0])[:2]:
                yield f"On {node}, {info.name} counts for {amount(resource, info.shape.usage[resource])}: {why}."
            return


def _surpluses(pod: Pod, resource: str) -> Iterator[tuple[int, str]]:
    spec, status = pod.spec, pod.status
    if not spec.resources and (surplus := _start_up_surplus(spec, resource)):
        lasting = approximate(resource, _total(_lasting(spec), resource))
        init = _at_peak(spec, resource)[0]
        yield surplus, f"its init container {init.name} sets that, though the rest ask for {lasting}"
    pending = find_condition(status.conditions, "PodResizePending")
    held = {each.name: each.resources for each in status.container_statuses + status.init_container_statuses}
    for container in () if pending and pending.reason == "Infeasible" else _lasting(spec):
        wanted = _units(container.resources.requests, resource)
        if (now := held.get(container.name)) and (has := _units(now.requests, resource)) not in (0, wanted):
            change = f"from {approximate(resource, has)} to {approximate(resource, wanted)}"
            state = "deferred" if pending else "in progress"
            yield abs(wanted - has), f"the resize of {container.name} {change} is {state}, and the larger size counts"
