"""Gives a DaemonSet one pod on each node that its template admits."""

from collections import deque
from collections.abc import Iterator
from typing import Self

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Mask
from kubeplace.model.affinity import NodeSelector, NodeSelectorTerm, Toleration
from kubeplace.model.labels import POD_TEMPLATE_GENERATION, REVISION_HASH
from kubeplace.model.meta import Expression, ObjectRef, replace
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.pod_spec import PodTemplate
from kubeplace.model.policy import Namespace
from kubeplace.model.selectors import equalities
from kubeplace.model.snapshot import UPDATE_REVISION
from kubeplace.model.taints import NOT_READY, UNREACHABLE, tolerates
from kubeplace.model.templates import same_template, template_hash
from kubeplace.model.words import count
from kubeplace.model.workloads import TEMPLATE_GENERATION, DaemonSet, scaled
from kubeplace.simulation.apiserver.admission.node_selector import of_project
from kubeplace.simulation.apiserver.server import Server
from kubeplace.simulation.controllers.controller import ON_DELETE, Changed, Event, Outdated, WorkloadController

_CONDITIONS = ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
_ADDED = (
    *(Toleration(key, "Exists", "", "NoExecute") for key in (NOT_READY, UNREACHABLE)),
    *(Toleration(f"node.kubernetes.io/{key}", "Exists", "", "NoSchedule") for key in _CONDITIONS),
)
_HOST_NETWORK = Toleration("node.kubernetes.io/network-unavailable", "Exists", "", "NoSchedule")


class DaemonSetController(WorkloadController[DaemonSet]):
    kind = DaemonSet
    watches = (Node, DaemonSet, Namespace, Pod)

    def set_up(self) -> None:
        self._eligible: dict[ObjectRef, bytes] = {}
        self._stale = False
        self._touched: dict[ObjectRef, set[str]] = {}
        """For each whose last sync left nothing to do: the nodes that have changed since, or whose pod has."""

    def start(self) -> None:
        super().start()
        self._stale = True

    def inherit(self, earlier: Self) -> None:
        self._eligible |= earlier._eligible
        self._touched = {ref: set(nodes) for ref, nodes in earlier._touched.items()}

    def observe(self, event: Event) -> None:
        assert isinstance(event, Changed)
        if isinstance(obj := event.new or event.old, Pod):
            for pod in (event.old, event.new) if self._touched else ():
                if isinstance(pod, Pod) and (owner := pod.owner) in self._touched:
                    self._touched[owner].add(_node_of(pod))
            return
        self._stale = True
        if isinstance(obj, Node):
            for nodes in self._touched.values():
                nodes.add(obj.name)
        else:
            self._touched.clear()

    def sweep(self) -> None:
        for each in self.cluster.all(DaemonSet) if self._stale else ():
            nodes = b"".join(mask.tobytes() for mask in eligible(self.cluster, each))
            if self._eligible.get(each.ref) != nodes:
                self._eligible[each.ref] = nodes
                self.wake(each.ref)
        self._stale = False

    def store(self, daemon_set: DaemonSet, live: DaemonSet | None) -> None:
        if live and not same_template(daemon_set.template, live.template):
            last = _generation(live)
            marks = {TEMPLATE_GENERATION: str(int(last) + 1 if last.isdecimal() else 2)}
            marks[UPDATE_REVISION] = template_hash(daemon_set.template)
            daemon_set = daemon_set.with_metadata(annotations=daemon_set.metadata.annotations | marks)
        self.cluster.put(daemon_set)

    def reconcile(self, daemon_set: DaemonSet) -> Iterator[None]:
        server, cluster, hash = self.server, self.cluster, _revision(daemon_set)
        (should_run, may_stay), owned = eligible(cluster, daemon_set), cluster.owned[daemon_set]
        if (touched := self._touched.pop(daemon_set.ref, None)) is None:
            pods = owned.pods
        else:
            scope = cluster.nodes.mask_of(
                cluster.nodes.row_of[name] for name in touched if name in cluster.nodes.row_of
            )
            should_run, may_stay = should_run & scope, may_stay & scope
            bound = (cluster.pods.by_key[key] for name in sorted(touched) for key in cluster.pods.by_node.get(name, ()))
            pods = [info.pod for info in bound if info.owner == daemon_set.ref]
            pods += [pod for pod in owned.unready.values() if not pod.spec.node_name and _node_of(pod) in touched]
        wanted, staying = cluster.nodes.names(should_run), set(cluster.nodes.names(may_stay))
        old: dict[str, Pod] = {}
        new: dict[str, Pod] = {}
        occupied: set[str | None] = set()
        # A node keeps one old and one new pod: the bound one, or else the oldest.
        for pod in sorted(pods, key=_seniority):
            node = _node_of(pod)
            revision_pods = new if _is_updated(daemon_set, pod, hash) else old
            if node in staying and pod.active and node not in revision_pods:
                revision_pods[node] = pod
            elif not pod.terminating and (node in cluster.nodes.row_of or not pod.spec.node_name):
                server.delete(pod, "scaled down")
            occupied.add(node if cluster.get(Pod, *pod.key) else None)
        missing = [node for node in wanted if node not in occupied]
        draft = self.draft(daemon_set) if missing or old else None
        for node in missing:
            if draft is None or not _create(server, draft, node):
                return  # A failed creation ends the sync, but the deletions that left these nodes empty came first.
        if not old or daemon_set.spec.update_strategy.type == "OnDelete":
            self._touched[daemon_set.ref] = set()
        elif touched is not None:
            yield from self.reconcile(daemon_set)  # A rollout's limits go by all the nodes.
        else:
            yield from _roll(server, daemon_set, draft, set(wanted), old, new)

    def desired(self, daemon_set: DaemonSet) -> int:
        return int(eligible(self.cluster, daemon_set)[0].sum())

    def outdated(self, daemon_set: DaemonSet, pods: list[Pod]) -> Outdated | None:
        hash = _revision(daemon_set)
        if not (old := [pod for pod in pods if not _is_updated(daemon_set, pod, hash)]):
            return None
        if daemon_set.strategy.type == "OnDelete":
            return Outdated(old, ON_DELETE, held=True)
        unready = count(sum(not pod.ready for pod in self.cluster.owned[daemon_set].pods), "pod")
        waits = f"no more nodes are updated while its limit of unavailable or surge pods is used up by {unready}"
        return Outdated(old, waits)

    def draft(self, daemon_set: DaemonSet, after: int = -1) -> Pod | None:
        """Not yet pinned to a node."""
        labels = {REVISION_HASH: _revision(daemon_set), POD_TEMPLATE_GENERATION: _generation(daemon_set)}
        return self.server.draft(daemon_set, template(daemon_set), labels)


def template(daemon_set: DaemonSet) -> PodTemplate:
    """With the tolerations that the controller adds. Mirrors AddOrUpdateDaemonPodTolerations."""
    written = daemon_set.spec.template
    added = (*_ADDED, _HOST_NETWORK) if written.spec.host_network else _ADDED
    kept = [each for each in written.spec.tolerations if replace(each, toleration_seconds=None) not in added]
    return replace(written, spec=replace(written.spec, tolerations=(*kept, *added)))


def eligible(cluster: Cluster, daemon_set: DaemonSet) -> tuple[Mask, Mask]:
    """The nodes that should get a pod, and those where one may stay. Mirrors NodeShouldRunDaemonPod."""
    nodes, spec = cluster.nodes, template(daemon_set).spec
    wanted = nodes.wanted_by(spec)
    if project := of_project(cluster, daemon_set.namespace):
        wanted = wanted & nodes.meeting_all(equalities(project))
    if spec.node_name:
        wanted = wanted & nodes.mask_of([nodes.row_of[spec.node_name]] if spec.node_name in nodes.row_of else [])
    evicting = [t for t in nodes.taints if t.effect == "NoExecute" and not tolerates(spec.tolerations, t)]
    may_stay = wanted & ~nodes.mask_of(row for taint in evicting for row in nodes.taints[taint])
    return wanted & nodes.tolerated_by(spec.tolerations), may_stay


def _generation(daemon_set: DaemonSet) -> str:
    return daemon_set.metadata.annotations.get(TEMPLATE_GENERATION, "1")


def _revision(daemon_set: DaemonSet) -> str:
    return daemon_set.metadata.annotations.get(UPDATE_REVISION) or template_hash(daemon_set.spec.template)


def _is_updated(daemon_set: DaemonSet, pod: Pod, hash: str) -> bool:
    """Mirrors IsPodUpdated."""
    labels = pod.metadata.labels
    return labels.get(POD_TEMPLATE_GENERATION, "1") == _generation(daemon_set) or labels.get(REVISION_HASH) == hash


def _roll(
    server: Server, daemon_set: DaemonSet, draft: Pod | None, wanted: set[str], old: dict[str, Pod], new: dict[str, Pod]
) -> Iterator[None]:
    """Mirrors rollingUpdate. An old pod that does not serve is replaced at once, outside the limits."""
    cluster, update = server.cluster, daemon_set.spec.update_strategy.rolling_update
    surge = scaled(update.max_surge or 0, len(wanted), up=True)
    unavailable = scaled(1 if update.max_unavailable is None else update.max_unavailable, len(wanted), up=True)
    surging = {node: pod.key for node, pod in new.items() if node in old}
    name = f"{daemon_set.namespace}/{daemon_set.name}"
    chances = {node: server.chance.draw(name, f"update {node}") for node in old if node not in surging}
    waiting = deque(sorted(chances, key=lambda node: (old[node].ready, chances[node])))
    # A node whose only pod stays Terminating counts as unavailable.
    lost = {pod.spec.node_name for pod in cluster.owned[daemon_set].pods if pod.terminating} - {*old, *new}
    while True:
        for node, key in list(surging.items()):
            successor = cluster.get(Pod, *key)
            if successor is None or successor.ready or not old[node].ready:
                del surging[node]
                if successor and (pod := cluster.get(Pod, *old[node].key)):
                    server.delete(pod, "updated")
        unready = cluster.owned[daemon_set].unready
        room = surge - len(surging) if surge else (unavailable or 1) - len(unready) - len(lost)
        if not waiting or (surge and not draft) or (room <= 0 and old[waiting[0]].ready):
            return
        while waiting and (room > 0 or not old[waiting[0]].ready):
            node = waiting.popleft()
            room -= old[node].ready
            if (not surge or not old[node].ready or node not in wanted) and (pod := cluster.get(Pod, *old[node].key)):
                server.delete(pod, "updated")
            if not surge and cluster.get(Pod, *old[node].key):
                lost.add(node)
            elif draft and node in wanted:
                if (created := _create(server, draft, node)) is None:
                    draft = None
                elif surge:
                    surging[node] = created.key
        if draft is None:
            return
        yield


def _create(server: Server, draft: Pod, node: str) -> Pod | None:
    """Mirrors ReplaceDaemonSetPodNodeNameNodeAffinity."""
    affinity = draft.spec.affinity
    pin = NodeSelector((NodeSelectorTerm((), (Expression("metadata.name", "In", (node,)),)),))
    affinity = replace(affinity, node_affinity=replace(affinity.node_affinity, required=pin))
    info = server.create(Pod(draft.metadata, replace(draft.spec, affinity=affinity), draft.status))
    return info.pod if info else None


def _seniority(pod: Pod) -> tuple[bool, str]:
    return not pod.spec.node_name, pod.metadata.creation_timestamp or ""


def _node_of(pod: Pod) -> str:
    if pod.spec.node_name:
        return pod.spec.node_name
    required = pod.spec.affinity.node_affinity.required
    fields = [field for term in required.node_selector_terms for field in term.match_fields] if required else []
    return next((field.values[0] for field in fields if field.operator == "In" and field.values), "")
