"""Which pod is tried next, and which change wakes one that did not fit.

Upstream also retries every parked pod after five minutes, so a pod here wakes on any change that could help it.
"""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from typing import NamedTuple, Self

from kubeplace.cluster.pods import PodInfo
from kubeplace.model.devices import DeviceObject, ResourceClaim
from kubeplace.model.meta import Key, Object
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.policy import Namespace, Service
from kubeplace.model.storage import PersistentVolume, PersistentVolumeClaim, StorageObject
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.scheduler.parking import Parked, Parking


class SchedulingQueue:
    """Append `observe` to the cluster's watchers; it then takes in every unbound pod by itself."""

    def __init__(self, scheduler: Scheduler, *, folds: bool = False) -> None:
        self.folds = folds
        """Whether a new replica of a parked template joins it untried. A live pod must be tried, to get its event."""
        self._scheduler, self._cluster = scheduler, scheduler.cluster
        self._active: dict[int, deque[Key]] = {}
        """By priority."""
        self._queued: set[Key] = set()
        self._parking = Parking(self._cluster)
        self._parked = self._parking.by_id
        self._parkings = [self._parking]
        """With those of the queues that this one goes on from, which it leaves as they are."""
        self._taken_over: set[Parked] = set()
        self._followers: dict[Key, Parked] = {}
        self._unclaimed: dict[Key, None] = {}
        """Pods that were held back, perhaps for a resource claim that does not exist."""
        self._last: Key | None = None
        self._epoch = self._cluster.epoch

    def __bool__(self) -> bool:
        return bool(self._active or self._followers)

    def take_in(self, earlier: Self | None = None) -> None:
        """Queue the unbound pods, oldest first. Those that `earlier` has parked sleep on, at no cost for each.

        `earlier` must have observed every change up to now.
        """
        pods = self._cluster.pods
        keys: Iterable[Key] = pods.unbound
        if earlier is not None and not earlier and not pods.nominated:
            self._parkings += [each for each in earlier._parkings if each.by_id]
            self._taken_over, keys = set(earlier._taken_over), earlier._unclaimed.keys() & pods.unbound.keys()
        for key in sorted(keys, key=lambda key: (pods.by_key[key].pod.metadata.creation_timestamp or "", key)):
            self.add(key)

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
        if any(parked for parking in self._parkings for parked in parking.counting(info.pod)):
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
            self._parking.add(parked := Parked(id, attempt))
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
        elif not self._parked and len(self._parkings) == 1:
            self._epoch = self._cluster.epoch
        elif isinstance(obj, Node | Namespace | Service):
            if self._epoch != self._cluster.epoch:
                self._epoch = self._cluster.epoch
                self._wake("closure" if _only_closes(old, new) else "node")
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
        if not self._parked and len(self._parkings) == 1:
            return
        before, after = _presence(old), _presence(new)
        if before == after:
            return
        helped: list[Parked] = []
        for parking in self._parkings:
            # A binding that fulfils a nomination frees nothing.
            if old and before and not (new and not old.spec.node_name and new.spec.node_name == before.node):
                helped += [*parking.awaiting("departure"), *parking.counting(old)]
                if not after or after != before._replace(terminating=after.terminating):
                    helped += parking.with_room_on(before.node)
                    if old.spec.affinity.pod_anti_affinity.required:
                        terms = self._cluster.describe(old).shape.anti_affinity
                        helped += (parked for term in terms for parked in parking.awaiting(term))
            if new and after:
                helped += parking.counting(new)
        self._release(helped)

    def _wake(self, event: Hashable) -> None:
        self._release(parked for parking in self._parkings for parked in parking.awaiting(event))

    def _release(self, helped: Iterable[Parked]) -> None:
        for parked in sorted(set(helped) - self._taken_over, key=lambda parked: parked.serial):
            if self._parked.get(parked.id) is parked:
                self._parking.remove(parked)
            else:
                self._taken_over.add(parked)
                parked = copy(parked)
                parked.keys = parked.keys.copy()
            self._lead(parked)

    def _lead(self, parked: Parked) -> None:
        """Queue the first of the replicas; the rest follow unless it is parked again."""
        while parked.keys:
            key = parked.keys.popleft()
            if key in self._cluster.pods.unbound and key not in self._queued:
                self.add(key)
                if parked.keys and self._followers.setdefault(key, parked) is not parked:
                    continue
                return


class _Presence(NamedTuple):
    """Everything about a pod that other pods' filters can see."""

    node: str
    terminating: bool
    rest: tuple[object, ...]


def _presence(pod: Pod | None) -> _Presence | None:
    if pod is None or pod.finished or not (node := pod.spec.node_name or pod.status.nominated_node_name):
        return None
    held = [(each.resources, each.allocated_resources) for each in pod.status.container_statuses if each.resources]
    return _Presence(node, pod.terminating, (bool(pod.spec.node_name), pod.labels, pod.spec.containers, held))


def _only_closes(old: Object | None, new: Object | None) -> bool:
    """Whether a node was cordoned or tainted, and no more."""
    if not (isinstance(old, Node) and isinstance(new, Node)):
        return False
    stricter = new.spec.unschedulable >= old.spec.unschedulable and set(new.spec.taints) >= set(old.spec.taints)
    return stricter and (old.labels, old.allocatable) == (new.labels, new.allocatable)
