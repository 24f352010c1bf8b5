"""Whether a node can reach a pod's bound volumes, and find or provision those that wait for their first consumer."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Literal

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Mask, NodeTable, Rows
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.affinity import NodeSelector, NodeSelectorTerm
from kubeplace.model.labels import HOSTNAME
from kubeplace.model.meta import Expression
from kubeplace.model.quantity import milli
from kubeplace.model.selectors import compile_selector, describe_term
from kubeplace.model.storage import (
    NO_PROVISIONER,
    SELECTED_NODE,
    ClaimReference,
    CSIDriver,
    CSIStorageCapacity,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from kubeplace.scheduler.framework import NamedNodesRule, Plugin, Rejection, Reservation, Rule

Fault = Literal["missing", "selected", "static", "topology", "capacity"]


class _BindingRule(Rule):
    plugin = "VolumeBinding"
    path = ("volumes",)


class ReachRule(_BindingRule):
    """The node affinity of one bound volume."""

    def __init__(self, cluster: Cluster, claim: PersistentVolumeClaim, volume: PersistentVolume) -> None:
        super().__init__(cluster, _reach(volume, cluster.nodes))
        self.claim, self.volume, required = claim, volume, volume.spec.node_affinity.required
        self.terms = required.node_selector_terms if required else ()

    def evidence(self, row: int) -> str:
        where = " or ".join(map(describe_term, self.terms))
        return f"cannot reach the volume {self.volume.name} of the claim {self.claim.name}, which needs {where}"


class ClaimRule(_BindingRule):
    """One reason for which one claim gets no volume on some nodes."""

    def __init__(self, cluster: Cluster, claim: PersistentVolumeClaim, fault: Fault, mask: Mask) -> None:
        super().__init__(cluster, mask)
        self.claim, self.fault = claim, fault

    def evidence(self, row: int) -> str:
        claim, of_class = f"the claim {self.claim.name}", f"of the class {self.claim.class_name}"
        node = self.claim.metadata.annotations.get(SELECTED_NODE)
        size = self.claim.spec.resources.requests.get("storage")
        return {
            "missing": f"cannot mount {claim}: its volume {self.claim.spec.volume_name} is missing",
            "selected": f"is not {node}, where {claim} is being provisioned",
            "static": f"has no free volume {of_class} for {claim}",
            "topology": f"is outside the allowedTopologies {of_class} for {claim}",
            "capacity": f"has no CSIStorageCapacity {of_class} with room for the {size} of {claim}",
        }[self.fault]


class VolumeRule(_BindingRule):
    """One of the plugin's four reasons."""

    additive = True

    def __init__(self, cluster: Cluster, reason: str) -> None:
        super().__init__(cluster, cluster.nodes.present)
        self.reason = reason
        self.causes: list[Rule] = []

    def refuse(self, cause: Rule, undecided: Mask) -> None:
        """The plugin stops at the first claim that fails on a node, so a cause is reported only for `undecided`."""
        self.mask = self.mask & (cause.mask | ~undecided)
        self.causes.append(cause)

    def evidence(self, row: int) -> str:
        return next(each.evidence(row) for each in self.causes if not each.passes_at(row))

    def parts(self) -> list[Rule]:
        return self.causes


class DelayedBindingRule(VolumeRule):
    """Mirrors findMatchingVolumes and checkVolumeProvisions."""

    def __init__(self, cluster: Cluster, claims: list[PersistentVolumeClaim], storage: VolumeRule) -> None:
        super().__init__(cluster, "node(s) didn't find available persistent volumes to bind")
        nodes = cluster.nodes
        self._volumes: list[PersistentVolume] = []
        self._chosen: list[tuple[PersistentVolumeClaim, Rows]] = []
        """For each claim, the index in `_volumes` of what it takes on each node, or -1 to provision."""
        for claim in claims:
            if (node := claim.metadata.annotations.get(SELECTED_NODE)) is not None:
                selected = nodes.mask_of([nodes.row_of[node]] if node in nodes.row_of else [])
                self.refuse(ClaimRule(cluster, claim, "selected", selected), nodes.present)
                self._chosen.append((claim, np.full(nodes.size, -1)))
        for claim in sorted(claims, key=requested):
            if SELECTED_NODE not in claim.metadata.annotations:
                self._chosen.append((claim, self._match(claim, len(claims))))
        for claim, chosen in self._chosen:
            self._provision(claim, chosen >= 0, storage)

    def reserve(self, row: int) -> Iterator[Reservation]:
        """Mirrors AssumePodVolumes. An earlier attempt, or a pod that shares the claim, may have done it already."""
        for claim, chosen in self._chosen:
            if chosen[row] >= 0:
                volume, held = self._volumes[chosen[row]], ClaimReference(*claim.key, claim.metadata.uid)
                yield Reservation(claim, volume, volume if volume.spec.claim_ref else volume.with_spec(claim_ref=held))
            elif SELECTED_NODE in (annotations := claim.metadata.annotations):
                yield Reservation(claim, claim, claim)
            else:
                selected = annotations | {SELECTED_NODE: self.cluster.nodes.by_row[row].name}
                yield Reservation(claim, claim, claim.with_metadata(annotations=selected))

    def _match(self, claim: PersistentVolumeClaim, claims: int) -> Rows:
        nodes = self.cluster.nodes
        chosen = np.full(nodes.size, -1)
        alike: Counter[NodeSelector | None] = Counter()
        for volume in matching_volumes(claim, self.cluster):
            # Of the volumes that reach the same nodes, the pod's claims can use only the few smallest.
            alike[volume.spec.node_affinity.required] += 1
            if alike[volume.spec.node_affinity.required] > claims:
                continue
            rows = _reach(volume, nodes).nonzero()[0]
            index = next((i for i, seen in enumerate(self._volumes) if seen is volume), None) if self._chosen else None
            if index is None:
                index = len(self._volumes)
                self._volumes.append(volume)
            for _, earlier in self._chosen:
                rows = rows[earlier[rows] != index]
            chosen[rows[chosen[rows] < 0]] = index
        return chosen

    def _provision(self, claim: PersistentVolumeClaim, matched: Mask, storage: VolumeRule) -> None:
        cluster, undecided = self.cluster, self.mask & storage.mask
        storage_class = cluster.get(StorageClass, "", claim.class_name)
        assert storage_class is not None
        if storage_class.provisioner in ("", NO_PROVISIONER):
            self.refuse(ClaimRule(cluster, claim, "static", matched), undecided)
            return
        if allowed := allowed_topology(storage_class):
            self.refuse(ClaimRule(cluster, claim, "topology", matched | cluster.nodes.selected_by(allowed)), undecided)
        driver = cluster.get(CSIDriver, "", storage_class.provisioner)
        if driver and driver.spec.storage_capacity and "storage" in claim.spec.resources.requests:
            roomy = (mask for room, mask in capacities(claim, cluster) if room >= requested(claim))
            storage.refuse(ClaimRule(cluster, claim, "capacity", reduce(or_, roomy, matched)), undecided & self.mask)


class VolumeBinding(Plugin):
    per_pod = True

    def pre_filter(self, info: PodInfo, cluster: Cluster) -> list[Rule] | Rejection:
        claims = _claims(info, cluster)
        if isinstance(claims, str):
            return Rejection(self.name, claims)
        waiting = [claim for claim in claims if not claim.bound]
        if not all(is_delayed(claim, cluster) for claim in waiting):
            return Rejection(self.name, "pod has unbound immediate PersistentVolumeClaims", "UnboundImmediateClaim")

        reworded = cluster.features.volume_affinity_reworded
        reason = "didn't match PersistentVolume's node affinity" if reworded else "had volume node affinity conflict"
        affinity = VolumeRule(cluster, f"node(s) {reason}")
        missing = VolumeRule(cluster, "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)")
        storage = VolumeRule(cluster, "node(s) did not have enough free storage")
        for claim in (claim for claim in claims if claim.bound):
            volume, undecided = cluster.get(PersistentVolume, "", claim.spec.volume_name), affinity.mask & missing.mask
            if volume is None:
                missing.refuse(ClaimRule(cluster, claim, "missing", cluster.nodes.mask_of(())), undecided)
            elif volume.spec.node_affinity.required:
                affinity.refuse(ReachRule(cluster, claim, volume), undecided)
        delayed = [DelayedBindingRule(cluster, waiting, storage)] if waiting else []
        rules: list[Rule] = [r for r in (affinity, *delayed, storage, missing) if r.causes or r in delayed]
        if not cluster.features.local_volumes_filter_only and not missing.causes:
            hosts = [named for claim in claims if claim.bound and (named := _hosts(claim, cluster))]
            rules[:0] = [NamedNodesRule(cluster, sorted(set.intersection(*hosts)), self.name)] if hosts else []
        return rules


def is_delayed(claim: PersistentVolumeClaim, cluster: Cluster) -> bool:
    storage_class = cluster.get(StorageClass, "", claim.class_name)
    return not claim.spec.volume_name and storage_class is not None and storage_class.delayed


def allowed_topology(storage_class: StorageClass) -> NodeSelector | None:
    terms = [
        NodeSelectorTerm(tuple(Expression(each.key, "In", each.values) for each in term.match_label_expressions))
        for term in storage_class.allowed_topologies
    ]
    return NodeSelector(tuple(terms)) if terms else None


def matching_volumes(claim: PersistentVolumeClaim, cluster: Cluster) -> list[PersistentVolume]:
    """The volumes that the claim could take, smallest first, or the one reserved for it. Mirrors FindMatchingVolume."""
    spec, selector = claim.spec, compile_selector(claim.spec.selector)

    def suits(volume: PersistentVolume) -> bool:
        return (
            volume.class_name == claim.class_name
            and _size(volume) >= requested(claim)
            and volume.spec.volume_mode == spec.volume_mode
            and volume.spec.volume_attributes_class_name == spec.volume_attributes_class_name
            and not volume.metadata.deletion_timestamp
        )

    for volume in filter(suits, cluster.volumes_by_claim.get(claim.key, {}).values()):
        if volume.spec.claim_ref and volume.spec.claim_ref.uid in ("", claim.metadata.uid):
            return [volume]
    free = [
        volume
        for volume in filter(suits, cluster.volumes_by_claim.get(None, {}).values())
        if volume.status.phase in ("", "Available")
        and (selector is None or selector.matches(volume.labels))
        and set(spec.access_modes) <= set(volume.spec.access_modes)
    ]
    return sorted(free, key=lambda volume: (_size(volume), volume.name))


def _claims(info: PodInfo, cluster: Cluster) -> list[PersistentVolumeClaim] | str:
    """The pod's claims, or why it cannot have them. Mirrors podHasPVCs."""
    pod, claims = info.pod, []
    for volume in pod.spec.volumes:
        if name := pod.claim_name(volume):
            claim = cluster.get(PersistentVolumeClaim, pod.namespace, name)
            if claim is None and volume.ephemeral:
                return f'waiting for ephemeral volume controller to create the persistentvolumeclaim "{name}"'
            if claim is None:
                return f'persistentvolumeclaim "{name}" not found'
            if claim.status.phase == "Lost":
                lost = claim.spec.volume_name
                return f'persistentvolumeclaim "{name}" bound to non-existent persistentvolume "{lost}"'
            if claim.metadata.deletion_timestamp:
                return f'persistentvolumeclaim "{name}" is being deleted'
            owner = claim.controller
            if volume.ephemeral and (owner is None or (owner.name, owner.uid) != (pod.name, pod.metadata.uid)):
                return f"PVC {pod.namespace}/{name} was not created for pod {info.name} (pod is not owner)"
            claims.append(claim)
    return claims


def _reach(volume: PersistentVolume, nodes: NodeTable) -> Mask:
    """A volume's node affinity is tested on labels alone, so its matchFields always hold."""
    required = volume.spec.node_affinity.required
    if required is None or any(t.match_fields and not t.match_expressions for t in required.node_selector_terms):
        return nodes.present
    if any(term.match_fields for term in required.node_selector_terms):
        required = NodeSelector(tuple(NodeSelectorTerm(t.match_expressions) for t in required.node_selector_terms))
    return nodes.selected_by(required)


def _hosts(claim: PersistentVolumeClaim, cluster: Cluster) -> set[str]:
    """Mirrors GetLocalPersistentVolumeNodeNames."""
    volume = cluster.get(PersistentVolume, "", claim.spec.volume_name)
    required = volume.spec.node_affinity.required if volume else None
    hosts: set[str] = set()
    for term in required.node_selector_terms if required else ():
        named = [set(each.values) for each in term.match_expressions if (each.key, each.operator) == (HOSTNAME, "In")]
        hosts |= set.intersection(*named) if named else set()
    return hosts


def capacities(claim: PersistentVolumeClaim, cluster: Cluster) -> Iterator[tuple[int, Mask]]:
    """Each room that is published for its class, with the nodes that reach it."""
    for each in cluster.all(CSIStorageCapacity):
        room = each.capacity if each.maximum_volume_size is None else each.maximum_volume_size
        offered = each.storage_class_name == claim.class_name
        if offered and room is not None and (selector := compile_selector(each.node_topology)) is not None:
            yield milli(room), cluster.nodes.meeting_all(selector.expressions)


def requested(claim: PersistentVolumeClaim) -> int:
    return milli(claim.spec.resources.requests.get("storage", 0))


def _size(volume: PersistentVolume) -> int:
    return milli(volume.spec.capacity.get("storage", 0))
