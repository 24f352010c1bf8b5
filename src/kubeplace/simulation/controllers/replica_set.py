"""Keeps a ReplicaSet's, or a ReplicationController's, active pods at its replicas."""

import heapq
from collections import Counter
from typing import ClassVar

from kubeplace.model.meta import Object, ObjectRef, find_condition
from kubeplace.model.pod import DELETION_COST, Pod
from kubeplace.model.selectors import parse_int64
from kubeplace.model.workloads import ReplicaSet, ReplicationController, Scalable
from kubeplace.simulation.apiserver.server import Server, seconds
from kubeplace.simulation.controllers.adoption import adopt_orphans
from kubeplace.simulation.controllers.controller import WorkloadController

_Tier = tuple[bool, int, bool, int]


class ReplicaSetController(WorkloadController[Scalable]):
    kind: ClassVar[type[Scalable]] = ReplicaSet

    def set_up(self) -> None:
        self._orders: dict[ObjectRef, _Order] = {}

    def start(self) -> None:
        for each in self.cluster.all(self.kind):
            adopt_orphans(self.cluster, each)
        super().start()

    def reconcile(self, owner: Scalable) -> None:
        parent = owner.owner
        if parent and (parent.kind != "Deployment" or len(self.cluster.owned.by_id[parent].objects) > 1):
            self.wake(parent)  # A rollout goes by the status of its ReplicaSets.
        missing = owner.replicas - len(self.cluster.owned[owner].active)
        if missing < 0:
            order = self._orders.get(owner.ref)
            if order is None or not order.catch_up():
                order = self._orders[owner.ref] = _Order(self.server, owner)
            order.delete(-missing)
        elif missing and (draft := self.draft(owner)):
            self.server.create_replicas(draft, missing)


class ReplicationManager(ReplicaSetController):
    kind = ReplicationController


class _Order:
    """Mirrors getPodsToDelete, as a heap that is kept from one step of a rollout to the next."""

    def __init__(self, server: Server, owner: Scalable) -> None:
        self._server, self._owner = server, owner
        cluster = server.cluster
        self._owned, self._parent = cluster.owned[owner], owner.owner
        pods = _by_age(server, list(self._owned.active.values()))
        self._ages = {pod.name: age for age, pod in enumerate(pods)}
        siblings = cluster.owned.by_id[self._parent].objects.values() if self._parent else ()
        crowds = Counter(pod.spec.node_name for each in siblings for pod in cluster.owned[each].active.values())
        self._entries = {pod.name: self._entry(pod, crowds[pod.spec.node_name]) for pod in pods}
        self._heap = sorted(self._entries.values())
        self._writes, self._clock = self._owned.writes, cluster.pods.clock

    def catch_up(self) -> bool:
        """Rank again the pods of nodes that have changed. False if something else has touched the owner's pods."""
        cluster = self._server.cluster
        changes = cluster.pods.changes_since(self._clock)
        if changes is None or cluster.owned[self._owner] is not self._owned or self._owned.writes != self._writes:
            return False
        self._clock = cluster.pods.clock
        for node in {info.pod.spec.node_name for info, _, _ in changes} if self._parent else ():
            related = [i.pod for i in cluster.pods.on(node) if i.pod.active and self._is_sibling(cluster.find(i.owner))]
            for pod in related:
                if pod.name in self._entries:
                    self._entries[pod.name] = self._entry(pod, len(related))
                    heapq.heappush(self._heap, self._entries[pod.name])
        return True

    def delete(self, number: int) -> None:
        while number:
            entry = heapq.heappop(self._heap)
            if self._entries.get(name := entry[-1]) is entry:
                del self._entries[name]
                self._server.delete(self._owned.active[name], "scaled down")
                number -= 1
        self._writes = self._owned.writes

    def _entry(self, pod: Pod, crowd: int) -> tuple[_Tier, int, int, str]:
        """`crowd`: the pods on its node, over all ReplicaSets that share the owner's controller."""
        return _tier(pod), -crowd, self._ages[pod.name], pod.name

    def _is_sibling(self, owner: Object | None) -> bool:
        return owner is not None and owner.owner == self._parent


def _tier(pod: Pod) -> _Tier:
    phase = {"Pending": 0, "Unknown": 1}.get(pod.status.phase, 2)
    cost = parse_int64(pod.metadata.annotations.get(DELETION_COST, "0")) or 0
    return bool(pod.spec.node_name), phase, pod.ready, cost


def _by_age(server: Server, pods: list[Pod]) -> list[Pod]:
    """Youngest first, by the log2 of the age. Within one power of two the UID decides, which is chance."""

    def bucket(timestamp: str | None) -> int:
        return max(server.clock - seconds(timestamp), 0).bit_length()

    def ready_since(pod: Pod) -> str | None:
        condition = find_condition(pod.status.conditions, "Ready")
        return condition.last_transition_time if condition and pod.ready else None

    def rank(pod: Pod) -> tuple[int, int, int, float]:
        restarts = max((each.restart_count for each in pod.status.container_statuses), default=0)
        chance = server.chance.draw(f"{pod.namespace}/{pod.name}", "scale-down")
        return bucket(ready_since(pod)), -restarts, bucket(pod.metadata.creation_timestamp), chance

    pods.sort(key=lambda pod: pod.name)
    if all(pod.metadata.uid for pod in pods) and len({ready_since(pod) for pod in pods} - {None}) == len(pods):
        return sorted(pods, key=lambda pod: (bucket(ready_since(pod)), pod.metadata.uid))
    return sorted(pods, key=rank)
