"""What the scheduler reads from a pod spec, worked out once for all pods that share it."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

import msgspec

from kubeplace.model.affinity import PodAffinityTerm
from kubeplace.model.labels import PER_POD_KEYS
from kubeplace.model.meta import find_condition, replace
from kubeplace.model.pod import Pod, PodStatus
from kubeplace.model.pod_spec import PodSpec
from kubeplace.model.requests import NON_ZERO, early_scored_usage, is_pod_level, pod_requests
from kubeplace.model.selectors import Selector, compile_selector
from kubeplace.model.versions import Features

Role = Literal["affinity", "anti-affinity", "preferred"]
ANY_IP = "0.0.0.0"
NON_ZERO_COLUMN = {"cpu": "cpu, at least", "memory": "memory, at least"}
"""Usage columns that count a container without a request as NON_ZERO. No resource can have these names."""

_encode = msgspec.json.Encoder().encode


class HostPort(NamedTuple):
    protocol: str
    port: int
    ip: str

    def clashes(self, other: "HostPort") -> bool:
        return self[:2] == other[:2] and (self.ip == other.ip or ANY_IP in (self.ip, other.ip))

    def __str__(self) -> str:
        return f"{'' if self.ip == ANY_IP else self.ip + ':'}{self.port}/{self.protocol}"


class Term(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    """A pod affinity term with its owner's namespace filled in. A preferred anti-affinity has a negative weight."""

    role: Role
    selector: Selector | None
    topology_key: str
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None
    weight: int
    position: int
    """Its index in the list that it is written in. It also keeps a term that is written twice as two."""


class Shape:
    """A pod but for its name, labels, node and volumes. Equal shapes are one object."""

    def __init__(self, namespace: str, spec: PodSpec, resized: PodStatus | None, features: Features) -> None:
        self.namespace = namespace
        self.spec = spec
        self.priority = spec.priority or 0
        pod_level = features.pod_level_resources and spec.resources is not None
        requests = partial(pod_requests, spec, status=resized, by_totals=features.resize_by_totals)
        self.requests = requests(pod_level=pod_level)
        self.usage = {**self.requests, "pods": 1}

        # PodInfo.CalculateResource, and for the incoming pod calculatePodResourceRequestList.
        self.scored_requests = at_least = self.requests
        containers = spec.containers + spec.init_containers
        if pod_level or not all(c.resources.requests.keys() >= NON_ZERO.keys() for c in containers):
            self.scored_requests = at_least = requests(pod_level=False, defaults=NON_ZERO)
            if pod_level and spec.resources and any(map(is_pod_level, spec.resources.requests)):
                missing = {name: amount for name, amount in NON_ZERO.items() if name not in self.requests}
                at_least = requests(defaults=missing)
        if not features.sidecars_in_scored_usage:
            at_least = early_scored_usage(spec)
        for resource, column in NON_ZERO_COLUMN.items():
            self.usage[column] = at_least.get(resource, 0)

        self.ports = tuple(_host_ports(spec, features))
        near, apart = spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity
        self.affinity = _terms("affinity", namespace, [(term, 0) for term in near.required])
        self.anti_affinity = _terms("anti-affinity", namespace, [(term, 0) for term in apart.required])
        self.preferred = _terms("preferred", namespace, [(w.pod_affinity_term, w.weight) for w in near.preferred])
        self.preferred += _terms("preferred", namespace, [(w.pod_affinity_term, -w.weight) for w in apart.preferred])
        self.terms = self.affinity + self.anti_affinity + self.preferred


class Shapes:
    """Interns shapes."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._known: WeakValueDictionary[tuple[str, bytes], Shape] = WeakValueDictionary()
        self.per_pod_labels_matter = False
        """Whether any selector can tell one replica of a StatefulSet or an indexed Job from another."""

    def of(self, pod: Pod) -> tuple[Shape, str]:
        """The pod's shape, and the node that it is pinned to as a DaemonSet's pods are, if any."""
        spec = pod.spec
        pin = _pinned_node(spec) if spec.affinity.node_affinity.required else ""
        if pin:
            node_affinity = replace(spec.affinity.node_affinity, required=None)
            spec = replace(spec, affinity=replace(spec.affinity, node_affinity=node_affinity))
        volumes = tuple([volume for volume in spec.volumes if volume.image]) if spec.volumes else ()
        spec = replace(spec, node_name="", volumes=volumes)
        resized = _resized(pod) if pod.status.container_statuses and self._features.in_place_resize else None
        key = pod.metadata.namespace, _encode((spec, resized))
        shape = self._known.get(key)
        if shape is None:
            shape = self._known[key] = Shape(key[0], spec, resized, self._features)
            if shape.terms or spec.topology_spread_constraints:
                self.per_pod_labels_matter |= any(label.encode() in key[1] for label in PER_POD_KEYS)
        return shape, pin


def likeness(pod: Pod) -> tuple[object, ...]:
    """Equal for pods that the indexes tell apart only by their names, nodes and status."""
    metadata, spec = pod.metadata, pod.spec
    volumes = spec.volumes and [(v, pod.claim_name(v)) for v in spec.volumes if pod.claim_name(v) or v.image or v.disk]
    return (
        metadata.labels,
        metadata.namespace,
        metadata.owner_references,
        metadata.deletion_timestamp,
        replace(spec, node_name="", volumes=volumes),
        pod.status.container_statuses and _resized(pod),
    )


def _pinned_node(spec: PodSpec) -> str:
    required = spec.affinity.node_affinity.required
    # Spread counts only nodes that the affinity admits, so with constraints the pin is part of the shape.
    if required is None or len(required.node_selector_terms) != 1 or spec.topology_spread_constraints:
        return ""
    term = required.node_selector_terms[0]
    if term.match_expressions or len(term.match_fields) != 1:
        return ""
    field = term.match_fields[0]
    return field.values[0] if (field.key, field.operator, len(field.values)) == ("metadata.name", "In", 1) else ""


def _resized(pod: Pod) -> PodStatus | None:
    """The part of the status that can change what the pod holds."""
    status = pod.status
    every = status.container_statuses + status.init_container_statuses
    held = tuple([replace(each, restart_count=0) for each in every if each.resources])
    if not held:
        return None
    pending = find_condition(status.conditions, "PodResizePending")
    conditions = (replace(pending, last_transition_time=None),) if pending else ()
    return PodStatus(conditions=conditions, container_statuses=held)


def _host_ports(spec: PodSpec, features: Features) -> Iterator[HostPort]:
    sidecars = [c for c in spec.init_containers if c.sidecar] if features.sidecar_host_ports else []
    for container in (*sidecars, *spec.containers):
        for port in container.ports:
            if port.host_port > 0:
                yield HostPort(port.protocol or "TCP", port.host_port, port.host_ip or ANY_IP)


def _terms(role: Role, namespace: str, weighted: list[tuple[PodAffinityTerm, int]]) -> tuple[Term, ...]:
    terms = []
    for position, (term, weight) in enumerate(weighted):
        listed = tuple(dict.fromkeys(term.namespaces)) if term.namespaces or term.namespace_selector else (namespace,)
        pods, namespaces = compile_selector(term.label_selector), compile_selector(term.namespace_selector)
        terms.append(Term(role, pods, term.topology_key, listed, namespaces, weight, position))
    return tuple(terms)
