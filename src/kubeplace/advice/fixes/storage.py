"""Candidates for a pod that its claims keep Pending."""

from collections.abc import Iterator

from kubeplace.advice.diagnosis.storage import Bound, bound_blindly, pins, successor, zone_pin
from kubeplace.advice.fixes.case import Case
from kubeplace.advice.fixes.edits import Candidate, Edit, Labelling, NewNodes, Rank, Writes, plain
from kubeplace.advice.notes.subject import REMOVE, Write
from kubeplace.cluster.cluster import Cluster
from kubeplace.model.meta import ObjectRef
from kubeplace.model.pod import Pod
from kubeplace.model.selectors import describe
from kubeplace.model.storage import (
    DEFAULT_CLASS,
    NO_PROVISIONER,
    SELECTED_NODE,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from kubeplace.model.words import count, listed, nearest, some
from kubeplace.model.workloads import StatefulSet
from kubeplace.scheduler.plugins.volume_binding import ClaimRule, ReachRule, capacities


def candidates(case: Case) -> Iterator[Candidate]:
    cluster = case.cluster
    for rule in (each.rule for each in case.suspects):
        if isinstance(rule, ReachRule) and not rule.passes().any():
            yield from _labels_restored(cluster, rule.claim.namespace)
            yield from _zone_restored(case, rule)
        # Nobody should give up data for a node that is only full, or cordoned.
        if isinstance(rule, Bound) and not case.suitable().any() and not rule.claim.controller:
            yield _started_anew(cluster, rule.claim)
        if isinstance(rule, ClaimRule):
            yield from _provisioned(case, rule)


def _labels_restored(cluster: Cluster, namespace: str) -> Iterator[Candidate]:
    """For all the volumes of the namespace at once, because the next replica's is most likely pinned alike."""
    claims = cluster.in_namespace(PersistentVolumeClaim, namespace)
    volumes = filter(None, (cluster.get(PersistentVolume, "", claim.spec.volume_name) for claim in claims))
    labellings = []
    for pin in dict.fromkeys(pin for volume in volumes for pin in pins(volume)):
        if len(pin.values) == 1 and not cluster.nodes.meeting(pin).any() and (found := successor(cluster, pin)):
            selector = f"{found[0]}={pin.values[0]},!{pin.key}"
            labellings.append(Labelling(cluster.nodes.names(found[1]), pin.key, pin.values[0], selector))
    if labellings:
        names, keys = {name for each in labellings for name in each.nodes}, {each.key for each in labellings}
        summary = f"Give {some(sorted(names))} the label{'s' if len(keys) > 1 else ''} {listed(sorted(keys))}"
        yield plain(Rank.NODE_LABEL, Edit(summary, "each new node needs the same", labelled=labellings))


def _zone_restored(case: Case, rule: ReachRule) -> Iterator[Candidate]:
    nodes, suitable = case.cluster.nodes, case.suitable(volumes_aside=True)
    if (pin := zone_pin(rule)) and (suitable := suitable & nodes.domains(pin.key).labelled).any():
        like = nodes.by_row[int(suitable.argmax())]
        # A node names its zone under several keys.
        labels = {key: pin.values[0] for key, value in like.labels.items() if value == like.labels[pin.key]}

        def edit(number: int) -> Edit:
            summary = f"Add {count(number, 'node')} like {like.name}, but with {describe(pin)}"
            return Edit(summary, "the price of the nodes", new_nodes=[NewNodes(like.name, number, labels)])

        yield Candidate(Rank.NEW_NODES, edit, max(case.missing, 1), "nodes")


def _started_anew(cluster: Cluster, claim: PersistentVolumeClaim) -> Candidate:
    """The class comes first: one that does not wait could put the new volume where the old one is."""
    if blind := bound_blindly(cluster, claim):
        summary = f"Give the StorageClass {blind.name} volumeBindingMode: WaitForFirstConsumer"
        return plain(
            Rank.CORRECTION, Edit(summary, "", {blind.ref: [(("volumeBindingMode",), "WaitForFirstConsumer")]})
        )
    loss = f"its data stays behind on {claim.spec.volume_name}, and is deleted unless the reclaim policy is Retain"
    edit = Edit(f"Start the claim {claim.name} anew, with an empty volume", loss, emptied=[claim.ref])
    return plain(Rank.DATA_LOSS, edit)


def _provisioned(case: Case, rule: ClaimRule) -> Iterator[Candidate]:
    cluster, claim = case.cluster, rule.claim
    storage_class = cluster.get(StorageClass, "", claim.class_name)
    if rule.fault == "selected" and not rule.passes().any():
        summary = f"Remove the annotation {SELECTED_NODE} from the claim {claim.name}"
        yield plain(
            Rank.CORRECTION, Edit(summary, "", {claim.ref: [(("metadata", "annotations", SELECTED_NODE), REMOVE)]})
        )
    elif rule.fault == "capacity" and storage_class and not any(capacities(claim, cluster)):
        driver = ObjectRef("CSIDriver", "", storage_class.provisioner)
        summary = f"Set storageCapacity: false in the CSIDriver {driver.name}"
        gives_up = "the scheduler may choose a node whose storage is full"
        yield plain(Rank.OTHERS, Edit(summary, gives_up, {driver: [(("spec", "storageCapacity"), False)]}))


def for_unbound(cluster: Cluster, pod: Pod) -> Iterator[Candidate]:
    """For each claim whose class is not there."""
    classes = sorted(cluster.all(StorageClass), key=lambda each: (not each.is_default, each.name))
    usable = {each.name: each for each in classes if each.provisioner != NO_PROVISIONER}
    for volume in pod.spec.volumes if usable else ():
        claim = cluster.get(PersistentVolumeClaim, pod.namespace, pod.claim_name(volume))
        if claim and not claim.spec.volume_name and not cluster.get(StorageClass, "", claim.class_name):
            other = usable[next(iter(nearest(claim.class_name, usable, 1) or usable))]
            yield from _other_class(cluster, pod, claim, other)


def _other_class(cluster: Cluster, pod: Pod, claim: PersistentVolumeClaim, other: StorageClass) -> Iterator[Candidate]:
    """The last two are for a StatefulSet that exists, whose claim templates cannot change."""
    guess = f"right only if {other.name} is the kind of storage that it needs"
    field = "spec", "storageClassName"
    # The claim of an ephemeral volume has a generated name.
    in_claim: Writes = {} if claim.controller else {claim.ref: [(field, other.name)]}
    writes = in_claim
    if isinstance(owner := cluster.find(pod.owner), StatefulSet):
        for position, each in enumerate(owner.spec.volume_claim_templates):
            if claim.name == f"{each.metadata.name}-{pod.name}":
                writes = {owner.ref: [(("spec", "volumeClaimTemplates", position, *field), other.name)]}
    if writes:
        yield plain(Rank.CORRECTION, Edit(f"Give the claim the StorageClass {other.name}", guess, writes), "class")
    if claim.class_name:
        renamed: list[Write] = [(("metadata", "name"), claim.class_name)]
        renamed += [(("metadata", "annotations"), REMOVE)] if other.is_default else []
        summary = f"Create the StorageClass {claim.class_name} as a copy of {other.name}"
        yield plain(Rank.OTHERS, Edit(summary, guess, copied={other.ref: renamed}), "class")
    elif claim.spec.storage_class_name is None:
        # Left to itself, the claim would get the class only after its pod's next try.
        writes = {other.ref: [(("metadata", "annotations", DEFAULT_CLASS), "true")], **in_claim}
        edit = Edit(f"Make {other.name} the default StorageClass", "every claim that names none gets it", writes)
        yield plain(Rank.OTHERS, edit, "class")
