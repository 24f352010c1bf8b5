"""Keeps a ReplicaSet's, or a ReplicationController's, active pods at its replicas."""

import heapq
from collections import Counter
from operator import attrgetter

from kubeplace.model.meta import find_condition
from kubeplace.model.pod import DELETION_COST, Pod
from kubeplace.model.selectors import parse_int64
from kubeplace.model.workloads import ReplicaSet, ReplicationController
from kubeplace.scheduler.owners import owner_of
from kubeplace.simulation.server import Server, seconds

_node_of = attrgetter("spec.node_name")
_Tier = tuple[bool, int, bool, int]


def sync(server: Server, owner: ReplicaSet | ReplicationController) -> None:
    missing = owner.spec.wanted - len(server.cluster.owned[owner].active)
    if missing < 0:
        _scale_down(server, owner, -missing)
    elif missing and (draft := server.draft(owner, owner.spec.template)):
        like = None
        for _ in range(missing):
            if (like := server.create(draft, like=like)) is None:
                break


def _scale_down(server: Server, owner: ReplicaSet | ReplicationController, surplus: int) -> None:
    """Mirrors getPodsToDelete. All of its order but the crowding of nodes is kept from one step to the next."""
    owned = server.cluster.owned[owner]
    writes, pods, tiers = server.remembered("scale-down order", owner) or (None, [], [])
    if writes != (owned, owned.writes):
        pods = _by_age(server, list(owned.active.values()))
        tiers = [_tier(pod) for pod in pods]
    crowding = _crowding(server, owner)
    keys = list(zip(tiers, map(crowding.__getitem__, map(_node_of, pods)), strict=True))
    first = heapq.nsmallest(surplus, range(len(pods)), key=keys.__getitem__)
    for position in first:
        server.delete(pods[position], "scaled down")
    for position in sorted(first, reverse=True):
        del pods[position], tiers[position]
    server.remember("scale-down order", owner, ((owned, owned.writes), pods, tiers))


def _tier(pod: Pod) -> _Tier:
    phase = {"Pending": 0, "Unknown": 1}.get(pod.status.phase, 2)
    cost = parse_int64(pod.metadata.annotations.get(DELETION_COST, "0")) or 0
    return bool(pod.spec.node_name), phase, pod.ready, cost


def _crowding(server: Server, owner: ReplicaSet | ReplicationController) -> Counter[str]:
    """Minus the number of pods on each node, over all ReplicaSets that share the owner's controller."""
    owned, counts = server.cluster.owned, Counter[str]()
    if parent := owner_of(owner):
        for sibling in owned.by_id[parent].objects.values():
            counts.update(map(_node_of, owned[sibling].active.values()))
    return Counter(dict(zip(counts, map(int.__neg__, counts.values()), strict=True)))


def _by_age(server: Server, pods: list[Pod]) -> list[Pod]:
    """Youngest first, by the log2 of the age. Within one power of two the UID decides, which is chance."""

    def bucket(timestamp: str | None) -> int:
        return max(server.clock - seconds(timestamp), 0).bit_length()

    def ready_since(pod: Pod) -> str | None:
        condition = find_condition(pod.status.conditions, "Ready")
        return condition.last_transition_time if condition and pod.ready else None

    pods.sort(key=lambda pod: pod.name)
    if all(pod.metadata.uid for pod in pods) and len({ready_since(pod) for pod in pods} - {None}) == len(pods):
        return sorted(pods, key=lambda pod: (bucket(ready_since(pod)), pod.metadata.uid))
    return sorted(
        pods,
        key=lambda pod: (
            bucket(ready_since(pod)),
            -max((each.restart_count for each in pod.status.container_statuses), default=0),
            bucket(pod.metadata.creation_timestamp),
            server.chance(),
        ),
    )
