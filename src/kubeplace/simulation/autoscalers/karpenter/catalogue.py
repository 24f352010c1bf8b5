"""The instance types of one node class, and their offerings, as NumPy columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Domains, Mask, Rows
from kubeplace.model import ec2
from kubeplace.model.instance_type import SIZES, InstanceType, InstanceTypeSpec, Offering
from kubeplace.model.karpenter import CAPACITY_TYPE, NODE_POOL, NodeClassRef, NodePool
from kubeplace.model.labels import ARCH, INSTANCE_TYPE, OS, REGION, ZONE
from kubeplace.model.meta import Labels, ObjectMeta, ResourceList
from kubeplace.model.node import Node
from kubeplace.model.quantity import format_units, units
from kubeplace.model.requirements import Requirement, Requirements
from kubeplace.simulation.autoscalers.karpenter import aws

ZONE_ID = "topology.k8s.aws/zone-id"
MARKETS = ("reserved", "spot", "on-demand")
_WELL_KNOWN = {NODE_POOL, CAPACITY_TYPE, ZONE, REGION, INSTANCE_TYPE, ARCH, OS, "node.kubernetes.io/windows-build"}


class LabelTable:
    """Rows of labels. A key that no row has is left open."""

    def __init__(self, rows: Sequence[Labels]) -> None:
        self.rows, self.keys = rows, {key for row in rows for key in row}
        self.domains: Callable[[str], Domains] = cache(self._domains)
        self.meeting: Callable[[str, Requirement], Mask] = cache(self._meeting)

    def meeting_all(self, requirements: Requirements) -> Mask:
        mask = np.ones(len(self.rows), bool)
        for key in self.keys & requirements.keys():
            mask &= self.meeting(key, requirements[key])
        return mask

    def _domains(self, key: str) -> Domains:
        return Domains(key, [row.get(key) for row in self.rows])

    def _meeting(self, key: str, requirement: Requirement) -> Mask:
        return admitted(self.domains(key), requirement.has)


def admitted(domains: Domains, admits: Callable[[str | None], bool]) -> Mask:
    return np.array([admits(value) for value in domains.values]).take(domains.of)


class Catalogue:
    def __init__(self, types: Sequence[InstanceType], zones: Mapping[str, Labels], *, on_aws: bool) -> None:
        """`zones` holds the labels that go with each."""
        self.types, self.on_aws = types, on_aws
        self.estimated = False
        """Whether sizes and prices come from the formula and the table for AWS."""
        self.guessed_zones: list[str] = []
        self.doubts: list[str] = []
        self.offerings = [each for one in types for each in one.spec.offerings]
        self.labels = LabelTable([{**each.labels, INSTANCE_TYPE: each.name} for each in types])
        self.places = LabelTable(
            [
                {**zones.get(each.zone, {}), ZONE: each.zone, CAPACITY_TYPE: each.capacity_type}
                for each in self.offerings
            ]
        )
        self.type_of: Rows = np.repeat(np.arange(len(types)), [len(each.spec.offerings) for each in types])
        self.prices: Column = np.array([np.inf if each.price is None else each.price for each in self.offerings])
        self.well_known = _WELL_KNOWN | self.labels.keys | self.places.keys
        self.allocatable: Callable[[str], Column] = cache(
            lambda name: np.array([t.allocatable(name) for t in types], float)
        )
        self.capacity: Callable[[str], Column] = cache(
            lambda name: np.array([units(name, each.spec.capacity.get(name, 0)) for each in types], float)
        )
        rows = zip(self.type_of.tolist(), self.offerings, strict=True)
        self._prices = {(types[row].name, each.zone, each.capacity_type): each.price for row, each in rows}

    @cached_property
    def rank(self) -> Rows:
        """Of each offering, from the cheapest. Where prices are equal or unknown: spot first, then the smallest."""
        sizes = [self.capacity(name)[self.type_of] for name in ("cpu", "memory")]
        on_demand = [each.capacity_type == "on-demand" for each in self.offerings]
        return np.unique(np.column_stack((self.prices, on_demand, *sizes, self.type_of)), axis=0, return_inverse=True)[
            1
        ].ravel()

    @cached_property
    def plain(self) -> Mask:
        """The offerings that the cloud tries before any other."""
        return np.array([not (self.on_aws and aws.is_exotic(each)) for each in self.types])[self.type_of]

    def types_with(self, offerings: Mask) -> Mask:
        mask = np.zeros(len(self.types), bool)
        mask[self.type_of[offerings]] = True
        return mask

    def offerings_of(self, options: Rows) -> Mask:
        return np.bincount(options, minlength=len(self.types)).astype(bool)[self.type_of]

    def offered(self, requirements: Requirements) -> Mask:
        return self.types_with(self.places.meeting_all(requirements))

    def meeting(self, requirements: Requirements) -> Mask:
        """A type's own labels list its zones and its capacity types, though not which go together."""
        mask = self.labels.meeting_all(requirements)
        for key in self.places.keys & requirements.keys():
            mask &= self.offered({key: requirements[key]})
        return mask

    def too_few(self, options: Rows, requirements: Requirements) -> str:
        """Karpenter's error if these types do not show each key's `minValues`."""
        keys = [
            key
            for key, each in requirements.items()
            if each.min_values and len(self.values(key, options)) < each.min_values
        ]
        return f"minValues requirement is not met for label(s) (label(s)=[{' '.join(keys)}])" if keys else ""

    def values(self, key: str, options: Rows | None = None) -> list[str]:
        """Of a label, among these types or all."""
        domains = (self.places if key in self.places.keys else self.labels).domains(key)
        ids = domains.of
        if options is not None:
            ids = ids[self.offerings_of(options)] if key in self.places.keys else ids[options]
        return [value for id in np.unique(ids).tolist() if (value := domains.values[id]) is not None]

    def price(self, node: Node) -> float | None:
        return self._prices.get((node.labels.get(INSTANCE_TYPE, ""), node.zone, node.labels.get(CAPACITY_TYPE, "")))


def catalogue(cluster: Cluster, ref: NodeClassRef) -> Catalogue:
    """It is learnt from the nodes once, so that it outlasts them."""
    return cluster.derived(ref, (InstanceType, NodePool, *aws.CLASSES.values()), lambda: _learn(cluster, ref))


def _learn(cluster: Cluster, ref: NodeClassRef) -> Catalogue:
    """The InstanceTypes that are given, or else AWS's. The types of the pools' own nodes come on top."""
    pools = {each.name: each for each in cluster.all(NodePool) if each.spec.template.spec.node_class_ref == ref}
    kind, given = aws.CLASSES.get(ref.group), cluster.all(InstanceType)
    node_class = kind and (cluster.get(kind, "", ref.name) or kind())
    subnets = [each for each in node_class.status.subnets if each.zone] if node_class else []
    written = [each for pool in pools.values() for each in pool.spec.template.spec.requirements]
    named = {value for each in written if (each.key, each.operator) == (ZONE, "In") for value in each.values}
    zones = sorted({each.zone for each in subnets} or named | {n.zone for n in cluster.nodes if n.zone} or {"zone-a"})

    typed = [node for node in cluster.nodes if INSTANCE_TYPE in node.labels and node.allocatable.keys() >= SIZES]
    own = [node for node in typed if node.labels.get(NODE_POOL) in pools] or ([] if given or kind else typed)
    seen = {name: _type_of(node, ref, zones) for name, node in {n.labels[INSTANCE_TYPE]: n for n in own}.items()}
    types = dict(seen)
    for each in given if given or not kind else [bare for bare, _ in aws.table().values()]:
        if each.spec.offerings:
            types[each.name] = each
        elif not node_class or ec2.PREFIX + "family" not in each.labels:
            types[each.name] = each.with_spec(offerings=tuple(map(Offering, zones)))
        elif ready := aws.set_up(each, node_class, zones, seen.get(each.name)):
            types[each.name] = ready

    region = next(({REGION: node.labels[REGION]} for node in cluster.nodes if REGION in node.labels), {})
    ids = {node.zone: node.labels[ZONE_ID] for node in cluster.nodes if ZONE_ID in node.labels}
    ids |= {each.zone: each.zone_id for each in subnets if each.zone_id}
    places = {zone: region | ({ZONE_ID: ids[zone]} if zone in ids else {}) for zone in zones}
    found = Catalogue(list(types.values()), places, on_aws=bool(kind))
    if not given or not all(each.spec.offerings for each in given):
        found.estimated, found.guessed_zones = bool(kind), [] if subnets else zones
    if not (given or kind):
        found.doubts.append("only the instance types of the snapshot's nodes are known: give others as InstanceTypes")
    if node_class and node_class.status.capacity_reservations:
        found.doubts.append("its capacity reservations are not modelled")
    return found


def _type_of(node: Node, ref: NodeClassRef, zones: Sequence[str]) -> InstanceType:
    prefixes = (ARCH, OS, f"{ref.group}/instance-", f"{ref.group}/sku-")
    labels = {key: value for key, value in node.labels.items() if key.startswith(prefixes)}
    capacity = node.allocatable | node.status.capacity
    held = {name: units(name, capacity[name]) - units(name, amount) for name, amount in node.allocatable.items()}
    overhead: ResourceList = {name: format_units(name, amount) for name, amount in held.items()}
    offerings = tuple(Offering(zone, market) for market in MARKETS[1:] for zone in zones)
    metadata = ObjectMeta(node.labels[INSTANCE_TYPE], labels=labels)
    return InstanceType(metadata, spec=InstanceTypeSpec(capacity, overhead, offerings))
