"""What a fix does to a cluster, carried out as the API server and the controllers would."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from kubeplace.advice.draft import Draft, Start
from kubeplace.advice.fixes.patching import Patch, Revision, kubectl
from kubeplace.advice.notes.subject import REMOVE, Write, as_data
from kubeplace.cluster.cluster import Cluster
from kubeplace.manifests import Document, require_valid
from kubeplace.model import shell
from kubeplace.model.devices import ResourceClaim, ResourceClaimTemplate
from kubeplace.model.findings import InputError, Path
from kubeplace.model.kinds import TEMPLATE_PATHS
from kubeplace.model.meta import Labels, Object, ObjectMeta, ObjectRef
from kubeplace.model.node import Node
from kubeplace.model.node_groups import ClusterAutoscaler, ClusterAutoscalerSpec, NodeGroup
from kubeplace.model.pod import Pod, PodStatus
from kubeplace.model.rollout import Rollout
from kubeplace.model.storage import BIND_COMPLETED, SELECTED_NODE, CSIDriver, PersistentVolumeClaim, StorageClass
from kubeplace.model.taints import OUT_OF_SERVICE
from kubeplace.model.workloads import CronJob, Job, Revised, Scalable, StatefulSet, Workload
from kubeplace.results.advice import Change
from kubeplace.simulation.controllers.node_lifecycle import set_cordon
from kubeplace.simulation.inference import template_of
from kubeplace.simulation.kubectl import changes
from kubeplace.simulation.kubectl.apply import apply
from kubeplace.simulation.kubectl.changes import create, update
from kubeplace.simulation.loop import Simulation

_MOST_NAMED = 20
_IMMUTABLE = (Job, Pod, ResourceClaim, ResourceClaimTemplate, StorageClass, PersistentVolumeClaim)
_STORAGE = (CSIDriver, StorageClass, PersistentVolumeClaim)
Writes = dict[ObjectRef, list[Write]]


class Rank(IntEnum):
    """From the least invasive to the most."""

    LEFT_BEHIND = 1
    CORRECTION = 2
    COUNTING = 3
    ROLLOUT = 4
    UNCORDON = 5
    TOLERATION = 6
    STRAY_RULE = 7
    NODE_LABEL = 8
    OWN_RULE = 9
    MADE_UP_LABEL = 10
    PRIORITY = 11
    SMALLER = 12
    BUDGET = 13
    OTHERS = 14
    NEW_NODES = 15
    DRASTIC = 16
    DATA_LOSS = 17


class Labelling(NamedTuple):
    nodes: Sequence[str]
    key: str
    value: str
    selector: str = ""
    """Selects just those nodes, for when they are too many to name."""


class NewNodes(NamedTuple):
    like: str
    number: int
    labels: Labels


@dataclass
class Edit:
    summary: str = field(compare=False, repr=False)
    gives_up: str = field(compare=False, repr=False)
    writes: Writes = field(default_factory=dict)
    uncordoned: Sequence[str] = ()
    labelled: Sequence[Labelling] = ()
    new_nodes: Sequence[NewNodes] = ()
    copied: Writes = field(default_factory=dict)
    """Objects that are created again, with these writes to their name or namespace."""
    groups: Sequence[NodeGroup] = ()
    """Node groups with new limits."""
    moved: Sequence[ObjectRef] = ()
    """Pods that are deleted, to be placed afresh."""
    stale: Sequence[ObjectRef] = field(default=(), compare=False)
    """Pods and Jobs of an earlier template. They are deleted last, so that their heirs get every other change."""
    refused: Sequence[Object] = field(default=(), compare=False, repr=False)
    """Manifests that the API server refused, to be applied again."""
    out_of_service: Sequence[str] = ()
    """Lost nodes that are tainted so. Unlike the rest, this is done after the action, which may be what loses them."""
    emptied: Sequence[ObjectRef] = ()
    """Claims that give up their volumes. This too is done after the action."""


class Candidate(NamedTuple):
    rank: Rank
    sized: Callable[[int], Edit]
    """The edit for a number of nodes or pods, from 1 to `most`: the smallest that works is offered."""
    most: int = 1
    family: str = ""
    """Of the candidates of one family, only the first that works is offered."""

    @property
    def key(self) -> str:
        """Equal for candidates that make the same changes, however they are worded."""
        return repr((self.sized(1), self.sized(self.most)))


def plain(rank: Rank, edit: Edit, family: str = "") -> Candidate:
    return Candidate(rank, lambda _: edit, 1, family)


def in_spec(id: ObjectRef, writes: Sequence[Write]) -> Writes:
    return {id: [((*TEMPLATE_PATHS[id.kind], "spec", *path), value) for path, value in writes]}


@dataclass
class Done:
    """How a person does what was just done to the simulation."""

    commands: dict[str, bool] = field(default_factory=dict)
    """In order, each with whether it can be run. What has no kubectl command stands as a shell comment."""
    recreated: list[str] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    revised: dict[ObjectRef, Object | None] = field(default_factory=dict)
    """The objects whose writes were made in their manifests."""
    stale: list[Object] = field(default_factory=list)
    """What its controller may not replace by itself."""
    overslept: bool = False
    """Whether the real scheduler may miss what was done, and leave a pod Pending until its five-minute sweep."""

    def describe(self, step: str) -> None:
        self.commands[f"# {step}"] = False

    def run(self, command: str) -> None:
        self.commands[command] = True

    def changes(self, simulation: Simulation) -> list[Change]:
        return [change for patch in self.patches for change in patch.changes(simulation.cluster)]


def writes_of(cluster: Cluster, edits: Sequence[Edit]) -> Writes:
    """By the object that holds the field: a Rollout with a workloadRef has its template elsewhere."""
    writes: Writes = {}
    for id, more in (pair for edit in edits for pair in edit.writes.items()):
        source = obj.source if isinstance(obj := cluster.find(id), Rollout) else None
        for write in more:
            writes.setdefault(source if source and write[0][:2] == ("spec", "template") else id, []).append(write)
    return writes


def revisions(cluster: Cluster, draft: Draft, edits: Sequence[Edit]) -> dict[Document, Revision]:
    """The writes that can be made in a manifest. A field that only the live object has is patched there."""
    found = {}
    for id, writes in writes_of(cluster, edits).items():
        if (read := cluster.sources.get(id)) in draft.manifests and read:
            with suppress(LookupError):
                found[read] = Revision(id, writes, draft.manifests[read])
    return found


def apply_afresh(simulation: Simulation, start: Start, revised: dict[Document, Revision], done: Done) -> None:
    """Raises InputError if the API server would refuse the manifests."""
    require_valid([each.document for each in revised.values()], simulation.cluster.features)
    manifests = {read: revised[read].document if read in revised else kept for read, kept in start.manifests}
    done.patches += revised.values()
    done.revised |= {each.id: each.document.object for each in revised.values()}
    for read, edited in manifests.items():
        live = simulation.cluster.find(read.object.ref) if read.object else None
        if live and start.applied:
            changes.delete(simulation.server, live)
        elif live and edited is not read:
            # The steps of a fix that was kept are told with that fix.
            told = done if read in revised else Done(stale=done.stale)
            told.overslept |= isinstance(live, _STORAGE)
            if isinstance(live, _IMMUTABLE):
                changes.delete(simulation.server, live)
                told.run(kubectl("delete", live))
                told.recreated.append(live.title)
            _clear_the_way(simulation, read.object, edited.object, told)
    apply(simulation, manifests.values(), start.pruned)
    simulation.settle()
    if revised:
        done.describe("edit the manifests and apply them")


def carry_out(simulation: Simulation, edits: Sequence[Edit], done: Done) -> None:
    """What is done with kubectl, and settle. Raises LookupError or InputError if it cannot be done."""
    writes = {id: more for id, more in writes_of(simulation.cluster, edits).items() if id not in done.revised}
    told = len(done.commands)
    for edit in edits:
        _change_nodes(simulation, edit, done)
        for id, renaming in edit.copied.items():
            patch = Patch(_existing(simulation, id), renaming)
            create(simulation, patch.result)
            done.run(patch.piped_to("create"))
            done.overslept |= id.kind == "StorageClass"
        for pod in (_existing(simulation, id) for id in edit.moved):
            (_delete if pod.controller else _recreate)(simulation, pod, done)
        # Before an action, a pod that it leaves stuck may still serve.
        found = filter(None, map(simulation.cluster.find, edit.stale))
        done.stale += [obj for obj in found if not (isinstance(obj, Pod) and obj.ready)]
    refused = {obj.ref: obj for edit in edits for obj in edit.refused if not simulation.cluster.find(obj.ref)}
    again = [Patch(done.revised.get(id) or obj, writes.pop(id, [])) for id, obj in refused.items()]
    # The pods of a rollout must find their claims' templates changed already.
    for id, more in sorted(writes.items(), key=lambda pair: pair[0].kind != "ResourceClaimTemplate"):
        _patch(simulation, _existing(simulation, id), more, done)
    for patch in again:
        done.patches.append(patch)
        create(simulation, patch.result)
        done.describe(f"apply {patch.result.title} again")
    # Settling moves the clock, and with it the draws that follow.
    if len(done.commands) > told:
        simulation.settle()
    # A StatefulSet waits for its Pending pod for ever, and a ReplicaSet never replaces one.
    if stale := {obj.ref: obj for obj in done.stale if simulation.cluster.find(obj.ref) is obj}:
        for obj in stale.values():
            _delete(simulation, obj, done)
            if isinstance(owner := simulation.cluster.find(obj.owner), CronJob):
                update(simulation, owner)  # This starts its next run.
        simulation.settle()


def carry_out_afterwards(simulation: Simulation, edits: Sequence[Edit], workload: ObjectRef, done: Done) -> None:
    if names := [name for edit in edits for name in edit.out_of_service]:
        for node in (_node(simulation, name) for name in names):
            simulation.cluster.put(node.with_spec(taints=(*node.spec.taints, OUT_OF_SERVICE)))
        done.run(shell.kubectl("taint", "nodes", *names, str(OUT_OF_SERVICE)))
        simulation.settle()
    for id in (id for edit in edits for id in edit.emptied):
        _empty(simulation, _existing(simulation, id), done)
        simulation.settle()
    if done.overslept and workload.kind != "Pod":
        _tell_retry(simulation.cluster, workload, done)


def _empty(simulation: Simulation, claim: Object, done: Done) -> None:
    """A StatefulSet makes its claims again along with their pod. Any other must be put back."""
    cluster = simulation.cluster
    if not isinstance(claim, PersistentVolumeClaim) or claim.key in cluster.pods.claim_users:
        raise LookupError(claim.ref)  # Its finalizer keeps a claim while a pod on a node mounts it.
    cluster.delete(_existing(simulation, ObjectRef("PersistentVolume", "", claim.spec.volume_name)))
    for namespace, name in cluster.pods.unbound:
        pod = cluster.pods.by_key[namespace, name].pod
        owner = cluster.find(pod.owner) if namespace == claim.namespace else None
        templates = owner.spec.volume_claim_templates if isinstance(owner, StatefulSet) else ()
        if any(claim.name == f"{each.metadata.name}-{name}" for each in templates):
            cluster.delete(claim)
            done.run(_delete_namesake(claim))
            done.overslept = False
            return _delete(simulation, pod, done)
    marks = [key for key in (BIND_COMPLETED, SELECTED_NODE) if key in claim.metadata.annotations]
    paths = [("spec", "volumeName"), *(("metadata", "annotations", key) for key in marks)]
    unbound = Patch(claim, [(path, REMOVE) for path in paths])
    _change_storage(simulation, unbound, done, in_place=False)


def _delete(simulation: Simulation, obj: Object, done: Done) -> None:
    """A name that the simulation generated is not the one that the real pod will have."""
    cluster, workload = simulation.cluster, simulation.cluster.workload_of(obj)
    changes.delete(simulation.server, obj)
    if isinstance(obj, Pod) and not obj.spec.node_name and workload.kind != "StatefulSet":
        _tell_retry(cluster, workload, done, obj)
    elif workload.kind == "StatefulSet":
        done.run(_delete_namesake(obj))
    elif obj.ref in cluster.sources:
        done.run(kubectl("delete", obj))
    else:
        done.describe(f"delete the {obj.kind.lower()} of {workload.title}")


def _delete_namesake(obj: Object) -> str:
    """It comes back under its name at once, and kubectl may then wait for ever for the new one to go."""
    return kubectl("delete", obj, "--wait=false")


def _tell_retry(cluster: Cluster, workload: ObjectRef, done: Done, pod: Pod | None = None) -> None:
    """Deletes its Pending pods. Only their template's labels are sure to be the real ones."""
    obj = cluster.find(workload) or pod
    written = obj.template.metadata.labels if isinstance(obj, Workload) else {}
    if labels := {key: value for key, value in written.items() if pod is None or pod.labels.get(key) == value}:
        done.run(shell.delete_pending(workload.namespace, labels))
    else:
        done.describe(f"delete the Pending pods of {workload.title}")


def _existing(simulation: Simulation, id: ObjectRef) -> Object:
    obj = simulation.cluster.find(id)
    if obj is None:
        raise LookupError(id)
    return obj


def _node(simulation: Simulation, name: str) -> Node:
    node = _existing(simulation, ObjectRef("Node", "", name))
    assert isinstance(node, Node)
    return node


def _change_nodes(simulation: Simulation, edit: Edit, done: Done) -> None:
    cluster = simulation.cluster
    if edit.uncordoned:
        for node in (_node(simulation, name) for name in edit.uncordoned):
            if not node.spec.unschedulable:
                raise LookupError(node.name)
            set_cordon(simulation.server, node, cordoned=False)
        done.run(shell.kubectl("uncordon", *edit.uncordoned))
    for names, key, value, selector in edit.labelled:
        for node in (_node(simulation, name) for name in names):
            cluster.put(node.with_metadata(labels=node.labels | {key: value}))
        which = ["-l", selector] if selector and len(names) > _MOST_NAMED else names
        done.run(shell.kubectl("label", "nodes", *which, f"{key}={value}"))
    for like, number, labels in edit.new_nodes:
        added = changes.add_nodes(simulation.server, _node(simulation, like), number, labels)
        simulation.boot({node.name for node in added})
    if edit.new_nodes:
        done.describe("add the nodes")
    for group in edit.groups:
        cluster.put(ClusterAutoscaler(ObjectMeta(f"fix of {group.name}"), ClusterAutoscalerSpec(node_groups=(group,))))
        done.describe("change the node group's limits in the cloud")


def _patch(simulation: Simulation, obj: Object, writes: list[Write], done: Done) -> None:
    patch = Patch(obj, writes if obj.ref in simulation.cluster.sources else _without_appends(obj, writes))
    done.patches.append(patch)
    in_place = not isinstance(obj, _IMMUTABLE) or all(_is_mutable(obj, path) for path, _ in writes)
    if isinstance(obj, _STORAGE):
        _change_storage(simulation, patch, done, in_place=in_place)
    elif not in_place:
        _recreate(simulation, patch.result, done)
        _clear_the_way(simulation, obj, patch.result, done)
    elif isinstance(obj, Workload) and (fault := simulation.controller_of(obj).immutable(obj, patch.result)):
        raise InputError(fault.message)
    else:
        done.run(patch.command)
        _clear_the_way(simulation, obj, patch.result, done)
        update(simulation, patch.result)


def _change_storage(simulation: Simulation, patch: Patch, done: Done, *, in_place: bool) -> None:
    done.run(patch.command if in_place else patch.piped_to("replace", "--force"))
    # The scheduler's queue passes over a change to a CSIDriver, and may hear of a claim's before its cache does.
    done.overslept = True
    # It takes a new object to make the simulation's claims look again.
    simulation.cluster.delete(_existing(simulation, patch.result.ref))
    create(simulation, patch.result)


def _clear_the_way(simulation: Simulation, obj: Object | None, changed: Any, done: Done) -> None:
    """A new template does not reach a CronJob's run, nor every controller's Pending pods."""
    cluster = simulation.cluster
    if isinstance(obj, CronJob):
        for run in list(cluster.owned[obj].objects.values()):
            if cluster.pods_of(run.ref):
                changes.delete(simulation.server, run)
                if run.ref in cluster.sources:
                    done.run(kubectl("delete", run))
    elif isinstance(obj, Scalable) and not isinstance(obj, Revised) and changed.spec.template != obj.spec.template:
        done.stale += [pod for pod in cluster.pods_of(obj.ref) if not pod.spec.node_name]
    elif isinstance(obj, ResourceClaimTemplate):
        # A Pending pod keeps the claim that it was given.
        for pod in (cluster.pods.by_key[key].pod for key in cluster.pods.unbound if key[0] == obj.namespace):
            if pod.controller and obj.name in (each.resource_claim_template_name for each in pod.spec.resource_claims):
                done.stale.append(pod)


def _without_appends(obj: Object, writes: list[Write]) -> list[Write]:
    """A template that was rebuilt from pods has tolerations that the real one may lack, so the list is set whole."""
    appended = [path[:-1] for path, _ in writes if path[-2:] == ("tolerations", "-")]
    if not appended or isinstance(obj, Pod):
        return writes
    whole = Patch(obj, writes).result.template.spec.tolerations
    return [*(w for w in writes if w[0][:-1] != appended[0]), (appended[0], as_data(whole))]


def _is_mutable(obj: Object, path: Path) -> bool:
    if isinstance(obj, PersistentVolumeClaim) and path == ("spec", "storageClassName"):
        return obj.spec.storage_class_name is None
    return path[0] == "metadata" or path in (("spec", "tolerations", "-"), ("spec", "schedulingGates"))


def _recreate(simulation: Simulation, obj: Object, done: Done) -> None:
    changes.delete(simulation.server, _existing(simulation, obj.ref))
    if isinstance(obj, Pod):
        obj = Pod(obj.metadata, template_of(obj).spec, PodStatus())
    create(simulation, obj)
    done.describe(f"delete {obj.title} and create it again")
    done.recreated.append(obj.title)
