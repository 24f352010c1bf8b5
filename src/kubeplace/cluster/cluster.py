"""A cluster's objects, the indexes over them, and the undo that lets a change be tried."""

from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any, TypeVar, cast

from kubeplace.cluster.nodes import NodeTable
from kubeplace.cluster.owners import OwnerIndex
from kubeplace.cluster.pods import PodIndex, PodInfo, discard
from kubeplace.cluster.precedents import Precedents
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.cluster.shape import Shapes, likeness
from kubeplace.manifests import Document
from kubeplace.model.autoscaling import Autoscaler, HorizontalPodAutoscaler, ScaledObject
from kubeplace.model.devices import ResourceClaim
from kubeplace.model.kinds import KINDS, PLURALS, WORKLOADS
from kubeplace.model.labels import NAMESPACE_NAME, PER_POD_KEYS
from kubeplace.model.meta import Key, Labels, Object, ObjectRef, replace
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.policy import Namespace, PodDisruptionBudget, Service
from kubeplace.model.selectors import Selector, compile_selector, equalities
from kubeplace.model.storage import PersistentVolume
from kubeplace.model.versions import Features, features
from kubeplace.model.workloads import Workload

Kind = TypeVar("Kind", bound=Object)
T = TypeVar("T")
Weigh = Callable[[Any], dict[str, int]]
"""Given an object, or a pod's PodInfo."""
Watcher = Callable[[Object | None, Object | None], None]


class Cluster:
    """Every index is brought up to date by `put` and `delete`; nothing is ever rebuilt from the objects."""

    def __init__(self, objects: Iterable[Object] = (), version: Features | None = None) -> None:
        self.features = version or features()
        self.nodes = NodeTable()
        self.pods = PodIndex(self.nodes)
        self.owned = OwnerIndex()
        self.shapes = Shapes(self.features)
        self.precedents = Precedents()
        self.volumes_by_claim: dict[Key | None, dict[str, PersistentVolume]] = {}
        """By their claimRef; under None, those without one."""
        self.held_devices: dict[str, dict[Key, None]] = {}
        """The claims that each allocated device is for."""
        self.sources: MutableMapping[ObjectRef, Document] = {}
        """Where objects were last written, by their ref."""
        self.watchers: list[Watcher] = []
        """Called with (old, new) after each change, but not while one is undone."""
        self.epoch = 0
        """Moves when anything but a pod changes in a way that could alter a cached evaluation."""
        self._objects: dict[type[Object], dict[Key, Object]] = {cls: {} for cls in PLURALS}
        self._services: SelectorIndex[Key] = SelectorIndex()
        self._budgets: SelectorIndex[Key] = SelectorIndex()
        self._writes: Counter[type[Object]] = Counter()
        self._totals: dict[tuple[type[Object], str], dict[Hashable, tuple[Weigh, Counter[str]]]] = {}
        self._derived: dict[Hashable, tuple[list[int], Any]] = {}
        self._journal: list[tuple[Object | None, Object | None, PodInfo | None]] | None = None
        for obj in sorted(objects, key=lambda obj: type(obj) is not Node):
            self.put(obj)

    def __iter__(self) -> Iterator[Object]:
        for objects in self._objects.values():
            yield from objects.values()

    def all(self, kind: type[Kind]) -> list[Kind]:
        return cast("list[Kind]", list(self._objects[kind].values()))

    def in_namespace(self, kind: type[Kind], namespace: str) -> Sequence[Kind]:
        """By name. For kinds that seldom change."""

        def build() -> dict[str, list[Kind]]:
            ordered = sorted(self.all(kind), key=lambda obj: obj.key)
            return {each: list(group) for each, group in groupby(ordered, lambda obj: obj.namespace)}

        return self.derived(kind, (kind,), build).get(namespace, ()) if self._objects[kind] else ()

    def has(self, kind: type[Object]) -> bool:
        return bool(self._objects[kind])

    def get(self, kind: type[Kind], namespace: str, name: str) -> Kind | None:
        return self._objects[kind].get((namespace, name))  # type: ignore[return-value]

    def find(self, id: ObjectRef | None) -> Object | None:
        return self._objects[KINDS[id.kind]].get((id.namespace, id.name)) if id and id.kind in KINDS else None

    def node(self, name: str) -> Node | None:
        return self.get(Node, "", name)

    def workload_of(self, obj: Object) -> ObjectRef:
        """The top of an object's chain of controllers, which need not be in the cluster. A bare pod is its own."""
        id = obj.ref
        current: Object | None = obj
        for _ in range(8):  # Bounded, because hand-written owners may form a ring.
            if current is None or (owner := current.owner) is None or owner.kind == "Node":
                break
            id, current = owner, self.find(owner)
        return id

    def pods_of(self, workload: ObjectRef) -> list[Pod]:
        """Its active pods, across revisions."""
        if workload.kind == "Pod":
            pod = self.get(Pod, workload.namespace, workload.name)
            return [pod] if pod and pod.active else []
        pods: list[Pod] = []
        owners = [workload]
        for owner in owners:
            if owned := self.owned.by_id.get(owner):
                pods += owned.active.values()
                if len(owned.active) < len(owned.objects):
                    owners += [o.ref for o in owned.objects.values() if type(o) is not Pod and o.ref not in owners]
        return pods

    def namespace_labels(self, name: str) -> Labels:
        namespace = self.get(Namespace, "", name)
        return {**(namespace.labels if namespace else {}), NAMESPACE_NAME: name}

    def services_of(self, pod: Pod) -> list[Service]:
        keys = self._services.matching(pod.namespace, pod.labels)
        return cast("list[Service]", [self._objects[Service][key] for key in keys])

    def budgets_of(self, pod: Pod) -> list[PodDisruptionBudget]:
        keys = sorted(self._budgets.matching(pod.namespace, pod.labels))
        return cast("list[PodDisruptionBudget]", [self._objects[PodDisruptionBudget][key] for key in keys])

    def autoscaler_of(self, workload: ObjectRef) -> Autoscaler | None:
        """KEDA makes a HorizontalPodAutoscaler for each of its objects, and then has the last word."""
        kinds = HorizontalPodAutoscaler, ScaledObject
        if not (self._objects[HorizontalPodAutoscaler] or self._objects[ScaledObject]):
            return None

        def build() -> dict[ObjectRef, Autoscaler]:
            return {each.target: each for kind in kinds for each in cast("list[Autoscaler]", self.all(kind))}

        return self.derived("autoscalers", kinds, build).get(workload)

    def keep_precedents(self, pods: Sequence[Pod]) -> None:
        owners = (obj for kind in WORKLOADS if kind is not Pod for obj in self.all(kind))
        self.precedents = Precedents(pods, (*self.all(Namespace), *owners))
        self._writes[Namespace] += 1  # What is derived from them is kept with the namespaces.

    def derived(self, key: Hashable, kinds: tuple[type[Object], ...], build: Callable[[], T]) -> T:
        """A value that holds until an object of one of these kinds changes."""
        writes = [self._writes[kind] for kind in kinds]
        entry = self._derived.get(key)
        if entry is None or entry[0] != writes:
            entry = self._derived[key] = writes, build()
        return cast("T", entry[1])

    def total(self, key: Hashable, kind: type[Object], namespace: str, weigh: Weigh) -> Counter[str]:
        """The sum over a namespace's objects of one kind, kept current in place. `key` stands for `weigh`."""
        totals = self._totals.setdefault((kind, namespace), {})
        if key not in totals:
            total = Counter[str]()
            members = self.pods.matching(Selector(), namespace) if kind is Pod else self.in_namespace(kind, namespace)
            for each in members:
                total.update(weigh(each))
            totals[key] = weigh, total
        return totals[key][1]

    def describe(self, pod: Pod, like: PodInfo | None = None) -> PodInfo:
        """The scheduler's record of a pod, which need not be in the cluster.

        `like` saves working out the shape: it must be a pod whose spec differs at most in its node and volumes.
        """
        shape, pin = (like.shape, like.pin) if like else self.shapes.of(pod)
        return self.pods.describe(pod, shape, pin)

    def put(self, obj: Object, like: PodInfo | None = None) -> None:
        metadata = obj.metadata
        self._change(self._objects[type(obj)].get((metadata.namespace, metadata.name)), obj, like)

    def put_pods(self, pods: Iterable[Pod]) -> None:
        """`put` for each, but quicker where replicas follow each other, as they do in a dump."""
        for _, replicas in groupby(pods, likeness):
            self.put_replicas(list(replicas))

    def put_replicas(self, pods: Sequence[Pod], like: PodInfo | None = None) -> None:
        """`put` for pods of one `likeness`."""
        if len(pods) == 1:
            return self.put(pods[0], like)
        like, index = self.describe(pods[0], like), self.pods
        stored = {(like.key[0], pod.metadata.name): pod for pod in pods}
        befores = list(map(index.by_key.get, stored))
        moved = (old.group is not like.group or old.owner != like.owner for old in befores if old)
        if self._totals or len(stored) < len(pods) or any(moved):
            for pod in pods:
                self.put(pod, like)
            return
        self._objects[Pod].update(stored)
        for old in filter(None, befores):
            index.leave(old)
        shared = like.shape, like.pin, like.group, like.claims, like.has_disks, like.owner
        index.enter([PodInfo(pod, key, *shared) for key, pod in stored.items()])
        if like.owner:
            self.owned.add(like.owner, pods)
        if self._journal is not None or self.watchers:
            changes = [(old.pod if old else None, pod, old) for old, pod in zip(befores, pods, strict=True)]
            if self._journal is not None:
                self._journal += changes
            for watcher in self.watchers:
                for before, after, _ in changes:
                    watcher(before, after)

    def delete(self, obj: Object) -> None:
        if old := self._objects[type(obj)].get(obj.key):
            self._change(old, None, None)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Undo, on leaving, every change made inside. Trials nest. Watchers from outside hear nothing of them."""
        outer, watchers, sources = self._journal, self.watchers, self.sources
        journal = self._journal = []
        self.watchers, self.sources = [], ChainMap({}, sources)
        try:
            yield
        finally:
            self._journal, self.watchers = None, []
            for old, new, info in reversed(journal):
                self._change(new, old, info)
            self._journal, self.watchers, self.sources = outer, watchers, sources

    def _change(self, old: Object | None, new: Object | None, like: PodInfo | None) -> None:
        obj = new or old
        assert obj is not None
        kind, key, before, after = type(obj), (obj.metadata.namespace, obj.metadata.name), None, None
        if new is None:
            del self._objects[kind][key]
        else:
            self._objects[kind][key] = new
        if kind is Pod:
            before = self.pods.by_key.get(key)
            if (
                before
                and like is before
                and type(new) is Pod
                and new.metadata is before.pod.metadata
                and new.spec.volumes is before.pod.spec.volumes
            ):
                after = replace(before, pod=new)
            elif type(new) is Pod:
                after = self.describe(new, like)
            self.pods.replace(before, after)
            was, now = before.owner if before else None, after.owner if after else None
        else:
            self._writes[kind] += 1
            self._index(key, old, new)
            was, now = old.owner if old else None, new.owner if new else None
        if self._totals:
            left, came = (before, after) if kind is Pod else (old, new)
            for weigh, total in self._totals.get((kind, key[0]), {}).values():
                total.subtract(weigh(left) if left else {})
                total.update(weigh(came) if came else {})
        if was and was != now:
            self.owned.remove(was, key[1])
        if now and new:
            self.owned.add(now, (new,))
        if self._journal is not None:
            self._journal.append((old, new, before))
        for watcher in self.watchers:
            watcher(old, new)

    def _index(self, key: Key, old: Object | None, new: Object | None) -> None:
        if isinstance(new or old, Workload):
            return
        if isinstance(new, Node):
            self.epoch += self.nodes.put(new)
            if old is None:
                self.pods.node_changed(new.name, 1)
        elif isinstance(old, Node):
            self.pods.node_changed(old.name, -1)
            self.nodes.remove(old.name)
            self.epoch += 1
        elif isinstance(new or old, Namespace | Service):
            self.epoch += 1
        elif isinstance(new or old, PodDisruptionBudget):
            self.epoch += getattr(old, "spec", None) != getattr(new, "spec", None)

        if isinstance(old, Service):
            self._services.discard(key)
        if isinstance(new, Service) and new.spec.selector:
            self._services.add(key, Selector(equalities(new.spec.selector)), key[:1])
            self.shapes.per_pod_labels_matter |= not PER_POD_KEYS.isdisjoint(new.spec.selector)

        if isinstance(old, PodDisruptionBudget):
            self._budgets.discard(key)
        if isinstance(new, PodDisruptionBudget) and (selector := compile_selector(new.spec.selector)) is not None:
            self._budgets.add(key, selector, key[:1])

        for device in old.held if isinstance(old, ResourceClaim) else ():
            discard(self.held_devices, device, key)
        for device in new.held if isinstance(new, ResourceClaim) else ():
            self.held_devices.setdefault(device, {})[key] = None

        if isinstance(old, PersistentVolume):
            discard(self.volumes_by_claim, _claim_of(old), old.name)
        if isinstance(new, PersistentVolume):
            self.volumes_by_claim.setdefault(_claim_of(new), {})[new.name] = new


def _claim_of(volume: PersistentVolume) -> Key | None:
    claim = volume.spec.claim_ref
    return (claim.namespace, claim.name) if claim else None
