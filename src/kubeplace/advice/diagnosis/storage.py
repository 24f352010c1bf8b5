"""The part that a pod's claims have in its being Pending: each is named with its volume, and where that is."""

from collections.abc import Iterator

from kubeplace.advice.diagnosis.evidence import domain_list
from kubeplace.advice.diagnosis.funnel import Barrier
from kubeplace.advice.locations import some_nodes
from kubeplace.advice.spelling import label_keys
from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Mask
from kubeplace.model.labels import HOSTNAME, ZONE
from kubeplace.model.meta import Expression
from kubeplace.model.quantity import approximate, milli
from kubeplace.model.selectors import describe, describe_term
from kubeplace.model.storage import SELECTED_NODE, PersistentVolume, PersistentVolumeClaim, StorageClass
from kubeplace.model.words import domain_noun, listed, nearest, some
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import Rejection, Rule
from kubeplace.scheduler.plugins.volume_binding import ClaimRule, ReachRule, capacities, is_delayed, requested
from kubeplace.scheduler.plugins.volume_zone import VolumeZoneRule

Bound = ReachRule | VolumeZoneRule


def title(rule: Bound) -> str:
    """As `volume pv-1 (claim data, in zone-a)`."""
    return f"volume {rule.volume.name} (claim {rule.claim.name}, {_place(rule)})"


def pins(volume: PersistentVolume) -> list[Expression]:
    """The labels that its node affinity asks for, of whichever term."""
    required = volume.spec.node_affinity.required
    terms = required.node_selector_terms if required else ()
    return [each for term in terms for each in term.match_expressions if each.operator == "In"]


def _place(rule: Bound) -> str:
    if isinstance(rule, VolumeZoneRule):
        return f"in {listed(rule.zones, last='or')}"
    for noun, preposition in (("node", "on"), ("zone", "in")):
        if values := {value: None for pin in pins(rule.volume) if domain_noun(pin.key) == noun for value in pin.values}:
            return f"{preposition} {listed(list(values), last='or')}"
    return f"at {listed([describe_term(term) for term in rule.terms], last='or')}"


def successor(cluster: Cluster, pin: Expression) -> tuple[str, Mask] | None:
    """Where nodes lack the label of a pin: another under which they have its value, and those nodes."""
    nodes, name = cluster.nodes, pin.key.rpartition("/")[2]
    for key in (ZONE, HOSTNAME, *(key for key in label_keys(cluster) if key.rpartition("/")[2] == name)):
        if (heirs := nodes.meeting(Expression(key, "In", pin.values)) & ~nodes.domains(pin.key).labelled).any():
            return key, heirs
    return None


def out_of_reach(rule: Bound, earlier: list[Rule], clause: str) -> str:
    cluster, nodes = rule.cluster, rule.cluster.nodes
    if earlier and all(isinstance(each, Bound) for each in earlier):
        volumes = [f"its {title(each)}" for each in (*earlier, rule) if isinstance(each, Bound)]
        return f"no node can reach {'all of' if volumes[2:] else 'both'} {listed(volumes, 5)}"
    unmet = [pin for pin in pins(rule.volume) if not nodes.meeting(pin).any()] if isinstance(rule, ReachRule) else []
    if earlier or not unmet:
        return f"no node{clause} can reach its {title(rule)}"
    pin = unmet[0]
    pinned = f"its {title(rule)} is pinned to {describe(pin)}"
    if found := successor(cluster, pin):
        key, heirs = found
        return f"{pinned}, and no node has that label: on {some_nodes(cluster, heirs)} it is called {key}"
    if pin.key == HOSTNAME:
        return f"{pinned}, and that node is not in the cluster"
    values = domain_list(rule, pin.key, nodes.present)
    return f"{pinned}, and {f'the nodes have only {some(values)}' if values else 'no node has that label'}"


def unprovided(rule: ClaimRule, nodes: Mask, clause: str) -> str:
    """Why a claim gets no volume on these nodes."""
    cluster, claim = rule.cluster, rule.claim
    if rule.fault == "missing":
        return f"its claim {claim.name} is bound to the volume {claim.spec.volume_name}, which does not exist"
    if rule.fault == "selected":
        node = claim.metadata.annotations[SELECTED_NODE]
        why = f"is not a node{clause}" if cluster.node(node) else "is not in the cluster"
        return f"its claim {claim.name} waits for a volume on {node} (the annotation {SELECTED_NODE}), which {why}"
    storage_class = cluster.get(StorageClass, "", claim.class_name)
    assert storage_class is not None
    start, name = f"no node{clause} can get a volume for its claim {claim.name}", storage_class.name
    if rule.fault == "static":
        return (
            f"{start}: the class {name} provisions none, and {_none_suits(claim, cluster, 'there ' if clause else '')}"
        )
    if rule.fault == "topology":
        terms = (term.match_label_expressions for term in storage_class.allowed_topologies)
        allowed = [" and ".join(describe(Expression(e.key, "In", e.values)) for e in term) for term in terms]
        return f"{start}: the allowedTopologies of the class {name} ask for {listed(allowed, last='or')}"
    driver = f"the driver {storage_class.provisioner}"
    if rooms := [room for room, mask in capacities(claim, cluster) if (mask & nodes).any()]:
        asked, most = (approximate("storage", each // 1000) for each in (requested(claim), max(rooms)))
        return f"{start}: it asks for {asked}, and the CSIStorageCapacity of {driver} offers at most {most}"
    lacking = f"CSIStorageCapacity of the class {name}{' for those nodes' if any(capacities(claim, cluster)) else ''}"
    return f"{start}: {driver} has storageCapacity: true, but publishes no {lacking}"


def rejected(attempt: Attempt, rejection: Rejection) -> str:
    cluster, namespace = attempt.cluster, attempt.info.key[0]
    for name in attempt.info.claims:
        claim = cluster.get(PersistentVolumeClaim, namespace, name)
        if claim is None:
            near = nearest(name, [each.name for each in cluster.in_namespace(PersistentVolumeClaim, namespace)], 1, 0.8)
            hint = f" (did you mean {near[0]}?)" if near else ""
            return f"it mounts the claim {name}, which does not exist in the namespace {namespace}{hint}"
        if rejection.reason == "UnboundImmediateClaim" and not claim.bound and not is_delayed(claim, cluster):
            return f"its claim {name} has no volume: {_unbound(claim, cluster)}"
    return f"one of its volumes cannot be used on any node: {rejection.message}"


def _unbound(claim: PersistentVolumeClaim, cluster: Cluster) -> str:
    classes = [each.name for each in cluster.all(StorageClass)]
    known = f"the cluster has {some(classes)}" if classes else "the cluster has none"
    if claim.spec.volume_name:
        return f"it asks for the PersistentVolume {claim.spec.volume_name}, which is not bound to it"
    if claim.spec.storage_class_name == "":
        return f'storageClassName: "" turns provisioning off, and {_none_suits(claim, cluster)}'
    if not claim.class_name:
        return f"it names no StorageClass, and {'none is the default (' + known + ')' if classes else known}"
    if claim.class_name not in classes:
        return f"its StorageClass {claim.class_name} does not exist ({known})"
    return f"the StorageClass {claim.class_name} has not provisioned one, and {_none_suits(claim, cluster)}"


def _none_suits(claim: PersistentVolumeClaim, cluster: Cluster, where: str = "") -> str:
    misses = [f"{volume.name} {miss}" for volume in cluster.all(PersistentVolume) if (miss := _miss(volume, claim))]
    return f"no free PersistentVolume {where}suits it" + (f" ({listed(misses)})" if misses else "")


def _miss(volume: PersistentVolume, claim: PersistentVolumeClaim) -> str:
    """What is wrong with an unused volume of the claim's class, which its owner may have meant for it."""
    spec = volume.spec
    if volume.class_name != claim.class_name or (spec.claim_ref and volume.status.phase != "Released"):
        return ""
    if spec.claim_ref:
        return "is Released, and not free until its claimRef is removed"
    if milli(size := spec.capacity.get("storage", 0)) < requested(claim):
        return f"has only {size}"
    if modes := sorted(set(claim.spec.access_modes) - set(spec.access_modes)):
        return f"lacks {listed(modes)}"
    return f"has volumeMode: {spec.volume_mode}" if spec.volume_mode != claim.spec.volume_mode else ""


def bound_blindly(cluster: Cluster, claim: PersistentVolumeClaim) -> StorageClass | None:
    """Its class, if that does not wait for a pod."""
    found = cluster.get(StorageClass, "", claim.class_name)
    return found if found and not found.delayed else None


def zone_pin(rule: Bound) -> Expression | None:
    return next((pin for pin in pins(rule.volume) if domain_noun(pin.key) == "zone" and pin.values), None)


def remarks(cluster: Cluster, chosen: list[Barrier]) -> Iterator[str]:
    rules = [each.rule for each in chosen if not each.passing_state]
    bound = [each for each in rules if isinstance(each, Bound)]
    blind = {found.name for each in bound if (found := bound_blindly(cluster, each.claim))}
    # A node or a label that has gone since is no fault of the class.
    pin = zone_pin(bound[0]) if bound and len(chosen) == 1 else None
    if blind and (rules[1:] or (pin and not successor(cluster, pin))):
        yield (
            f"The StorageClass {some(sorted(blind))} has volumeBindingMode: Immediate, so a claim gets its volume with "
            "no regard to where its pod can run. WaitForFirstConsumer prevents that, but moves no volume."
        )
    short = (each for each in rules if isinstance(each, ClaimRule) and each.fault == "capacity")
    if any(not any(capacities(each.claim, cluster)) for each in short):
        yield (
            "No disk is known to be full. Not tried: have the driver publish its capacity, "
            "which takes a running external-provisioner with --enable-capacity."
        )
