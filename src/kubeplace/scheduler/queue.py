"""Which pod is tried next, and which change wakes one that did not fit.

Upstream also retries every parked pod after five minutes, so a pod here wakes on any change that could help it.
"""

from collections import deque
from collections.abc import Hashable, Iterator

from kubeplace.cluster.pods import PodInfo, discard
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.model.devices import DeviceObject, ResourceClaim
from kubeplace.model.meta import Key, Object
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.policy import Namespace, Service
from kubeplace.model.selectors import Selector
from kubeplace.model.storage import PersistentVolume, PersistentVolumeClaim, StorageObject
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule


class _Parked:
    """Replicas that would all fare the same, so that only the first is tried when they wake."""

    def __init__(self, id: Hashable, attempt: Attempt) -> None:
        self.id = id
        self.keys: deque[Key] = deque()
        self.events: list[Hashable] = ["node"]
        self.selectors: list[Selector] = []
        info = attempt.info
        if info.claims:
            self.events += ["storage", *((info.key[0], claim) for claim in info.claims)]
        if info.pod.spec.resource_claims:
            # A filter's error is retried without end, and may cease when another claim takes the device at fault.
            self.events += ["devices", "reserved"] if attempt.error() else ["devices"]
        if attempt.hopeless():
            return
        local = info.pin and all(rule.local for rule in attempt.rules if rule.dynamic and not rule.passes().all())
        self.events.append(("room", info.pin if local else None))
        for rule in attempt.rules:
            selector = rule.spread.selector if isinstance(rule, SkewRule) else None
            selector = rule.terms[0].selector if isinstance(rule, AffinityRule) else selector
            if selector is not None:
                self.selectors.append(selector)


class SchedulingQueue:
    """Append `observe` to the cluster's watchers; it then takes in every unbound pod by itself."""

    def __init__(self, scheduler: Scheduler, *, folds: bool = False) -> None:
        self.folds = folds
        """Whether a new replica of a parked template joins it untried. A live pod must be tried, to get its event."""
        self._scheduler, self._cluster = scheduler, scheduler.cluster
        self._active: dict[int, deque[Key]] = {}
        """By priority."""
        self._queued: set[Key] = set()
        self._parked: dict[Hashable, _Parked] = {}
        self._waiting: dict[Hashable, dict[_Parked, None]] = {}
        self._attracted: SelectorIndex[tuple[_Parked, int]] = SelectorIndex()
        self._followers: dict[Key, _Parked] = {}
        self._unclaimed: dict[Key, None] = {}
        """Pods that were held back, perhaps for a resource claim that does not exist."""
        self._last: Key | None = None
        self._epoch = self._cluster.epoch

    def __bool__(self) -> bool:
        return bool(self._active or self._followers)

    def add(self, key: Key, *, first: bool = False) -> None:
        """`first` puts it ahead of the others of its priority."""
        if key not in self._queued and key in self._cluster.pods.unbound:
            self._queued.add(key)
            priority = self._cluster.pods.by_key[key].shape.priority
            line = self._active.get(priority) or self._active.setdefault(priority, deque())
            (line.appendleft if first else line.append)(key)

    def pop(self) -> PodInfo | None:
        """The next pod to try. If it fits nowhere, call `park` before the next `pop`."""
        pods = self._cluster.pods
        while True:
            if self._followers and self._last in self._followers:
                self._lead(self._followers.pop(self._last))
            if not self._active:
                return None
            priority = max(self._active)
            key = self._last = self._active[priority].popleft()
            if not self._active[priority]:
                del self._active[priority]
            self._queued.remove(key)
            if key not in pods.unbound:
                continue
            if self._scheduler.holds_back(info := pods.by_key[key]):
                if info.pod.spec.resource_claims:
                    self._unclaimed[key] = None
                continue
            if not (self.folds and self._parked and info.is_replica):
                return info
            parked = self._parked.get(self._scheduler.template_of(info))
            if parked is None:
                return info
            parked.keys.append(key)

    def replicas_behind(self, info: PodInfo) -> Iterator[PodInfo]:
        """Those that `pop` would give next if each were placed, as long as they are like this one. They stay queued."""
        pods, group = self._cluster.pods, info.group
        if self._parked and self._attracted.matching(group.namespace, group.labels):
            return  # A pod that a binding wakes may come first.
        for key in self._active.get(info.shape.priority, ()):
            other = pods.by_key[key] if key in pods.unbound else None
            if not (
                other
                and other.shape is info.shape
                and other.group is group
                and other.owner == info.owner
                and other.is_replica
            ):
                return
            yield other

    def park(self, attempt: Attempt) -> None:
        info = attempt.info
        id = self._scheduler.template_of(info) if info.is_replica else info.key
        parked = self._parked.get(id)
        if parked is None:
            parked = self._parked[id] = _Parked(id, attempt)
            for event in parked.events:
                self._waiting.setdefault(event, {})[parked] = None
            for position, selector in enumerate(parked.selectors):
                self._attracted.add((parked, position), selector, [None])
        followers = self._followers.get(info.key)
        if followers and followers.id == id:
            del self._followers[info.key]
            followers.keys.appendleft(info.key)
            parked.keys, earlier = followers.keys, parked.keys
            parked.keys.extend(earlier)
        else:
            parked.keys.append(info.key)

    def observe(self, old: Object | None, new: Object | None) -> None:
        obj = new or old
        if isinstance(obj, Pod):
            self._pod_changed(old, new)  # type: ignore[arg-type]
        elif isinstance(obj, DeviceObject):
            self._devices_changed(old, new)
        elif not self._parked:
            self._epoch = self._cluster.epoch
        elif isinstance(obj, Node | Namespace | Service):
            if self._epoch != self._cluster.epoch:
                self._epoch = self._cluster.epoch
                self._wake("node")
        elif isinstance(obj, PersistentVolumeClaim):
            self._wake(obj.key)
        elif isinstance(obj, PersistentVolume) and (claim := obj.spec.claim_ref):
            self._wake((claim.namespace, claim.name))
        elif isinstance(obj, PersistentVolume | StorageObject):
            self._wake("storage")

    def _devices_changed(self, old: Object | None, new: Object | None) -> None:
        before, after = (len(each.status.reserved_for) if isinstance(each, ResourceClaim) else 0 for each in (old, new))
        # A reservation frees nothing.
        if after <= before:
            self._wake("devices")
            unclaimed, self._unclaimed = self._unclaimed, {}
            for key in unclaimed:
                self.add(key)
        else:
            self._wake("reserved")

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        if new and not new.spec.node_name and (not old or old.spec != new.spec or old.labels != new.labels):
            self.add(new.key)
        if not self._parked:
            return
        before, after = _presence(old), _presence(new)
        if before == after:
            return
        # A binding that fulfils a nomination frees nothing.
        if old and before and not (after and new and not old.spec.node_name and new.spec.node_name == before[0]):
            self._wake(("room", None))
            self._wake(("room", before[0]))
        if new and after:
            for parked, _ in self._attracted.matching(new.namespace, new.labels):
                self._release(parked)

    def _wake(self, event: Hashable) -> None:
        for parked in list(self._waiting.get(event, ())):
            self._release(parked)

    def _release(self, parked: _Parked) -> None:
        if self._parked.get(parked.id) is parked:
            del self._parked[parked.id]
            for event in parked.events:
                discard(self._waiting, event, parked)
            for position in range(len(parked.selectors)):
                self._attracted.discard((parked, position))
            self._lead(parked)

    def _lead(self, parked: _Parked) -> None:
        """Queue the first of the replicas; the rest follow unless it is parked again."""
        while parked.keys:
            key = parked.keys.popleft()
            if key in self._cluster.pods.unbound and key not in self._queued:
                self.add(key)
                if parked.keys and self._followers.setdefault(key, parked) is not parked:
                    continue
                return


def _presence(pod: Pod | None) -> tuple[object, ...] | None:
    """Everything about a pod that other pods' filters can see, starting with its node."""
    if pod is None or pod.finished or not (node := pod.spec.node_name or pod.status.nominated_node_name):
        return None
    held = [(each.resources, each.allocated_resources) for each in pod.status.container_statuses if each.resources]
    return node, bool(pod.spec.node_name), pod.labels, pod.terminating, pod.spec.containers, held
