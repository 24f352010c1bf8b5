"""Pods, indexed by everything that a scheduling cycle asks about them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np

from kubeplace.cluster.nodes import Column, NodeTable
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.cluster.shape import NON_ZERO_COLUMN, HostPort, Shape, Term
from kubeplace.model.labels import PER_POD_KEYS
from kubeplace.model.meta import Key, ObjectRef
from kubeplace.model.pod import FINISHED, Pod
from kubeplace.model.selectors import Selector

K = TypeVar("K")
V = TypeVar("V")
_LOG_SIZE = 512
_ANY = None, None
"""The label that every group is filed under."""


class LabelGroup:
    """The pods of one namespace that have the same labels, and that all are or all are not terminating."""

    __slots__ = ("id", "labels", "members", "namespace", "rows", "template_labels", "terminating")

    def __init__(self, id: tuple[str, tuple[tuple[str, str], ...], bool], labels: dict[str, str]) -> None:
        self.id = id
        self.namespace, items, self.terminating = id
        self.labels = labels
        self.template_labels = items
        if not PER_POD_KEYS.isdisjoint(labels):
            self.template_labels = tuple([item for item in items if item[0] not in PER_POD_KEYS])
        self.members: dict[Key, None] = {}
        self.rows: dict[Key, int] = {}
        """The members that hold a place on a node."""


class PodInfo(msgspec.Struct, frozen=True, eq=False, gc=False):
    pod: Pod
    key: Key
    shape: Shape
    pin: str
    """The one node that its required node affinity names; the shape then leaves that affinity out."""
    group: LabelGroup
    claims: tuple[str, ...]
    has_disks: bool
    owner: ObjectRef | None

    @property
    def name(self) -> str:
        return f"{self.key[0]}/{self.key[1]}"

    @property
    def is_replica(self) -> bool:
        """Whether it has nothing of its own that could make it fare differently from others of its template."""
        holds = self.claims or self.has_disks or self.pod.spec.resource_claims
        return not (self.pin or holds or self.pod.status.nominated_node_name)


_Bucket = dict[LabelGroup, None]
Change = tuple[PodInfo, int, int]
"""A pod, its node's row, and whether it took (1) or left (-1) its place there."""


class PodIndex:
    """A pod is *placed* while it is bound to a node that exists and has not finished."""

    def __init__(self, nodes: NodeTable) -> None:
        self._nodes = nodes
        self.by_key: dict[Key, PodInfo] = {}
        self.by_node: dict[str, dict[Key, None]] = {}
        """Every bound pod, finished or not, whether or not its node exists."""
        self.unbound: dict[Key, None] = {}
        self.nominated: dict[str, dict[Key, None]] = {}
        self.term_owners: dict[Term, dict[Key, int]] = {}
        self.terms: SelectorIndex[Term] = SelectorIndex()
        self.port_users: dict[tuple[str, int], dict[tuple[Key, HostPort], int]] = {}
        self.claim_users: dict[Key, dict[Key, int]] = {}
        self.disk_users: dict[Key, int] = {}
        self.priorities: Counter[int] = Counter()
        self.clock = 0
        """How many times a pod has taken or left a place."""
        self._log: list[Change] = []
        self._groups: dict[object, LabelGroup] = {}
        self._by_label: dict[tuple[str | None, str | None], dict[str, _Bucket]] = {}
        self._usage: dict[str, Column] = {}
        self._cells: list[tuple[str, Any]] = []
        """The same columns as memoryviews, whose single items are three times quicker to reach."""
        # Every pod is judged on these. Any other column is summed when it is first asked for.
        for column in ("pods", *NON_ZERO_COLUMN, *NON_ZERO_COLUMN.values()):
            self._keep(column, np.zeros(0))

    def describe(self, pod: Pod, shape: Shape, pin: str) -> PodInfo:
        """The pod's record. Nothing is indexed until `replace` is called with it."""
        metadata, volumes = pod.metadata, pod.spec.volumes
        id = metadata.namespace, tuple(metadata.labels.items()), metadata.deletion_timestamp is not None
        group = self._groups.get(id) or LabelGroup(id, metadata.labels)
        claims = tuple(filter(None, map(pod.claim_name, volumes))) if volumes else ()
        has_disks = bool(volumes) and any(volume.disk for volume in volumes)
        return PodInfo(pod, (metadata.namespace, metadata.name), shape, pin, group, claims, has_disks, pod.owner)

    def replace(self, old: PodInfo | None, new: PodInfo | None) -> None:
        if old and new and old.pod.spec.node_name == new.pod.spec.node_name and _same_footprint(old, new):
            self.by_key[new.key] = new
            return
        if old:
            self.leave(old)
            if not new or new.group is not old.group:
                self._ungroup(old)
        if new:
            self.enter((new,))

    def enter(self, infos: Sequence[PodInfo]) -> None:
        """They share a shape, a group and their claims."""
        group, row_of, by_node, placed = infos[0].group, self._nodes.row_of, self.by_node, []
        if not group.members:
            self._groups[group.id] = group
            for label in (_ANY, *group.labels.items()):
                self._by_label.setdefault(label, {}).setdefault(group.namespace, {})[group] = None
        for info in infos:
            key, pod = info.key, info.pod
            self.by_key[key], group.members[key] = info, None
            if node := pod.spec.node_name:
                (by_node.get(node) or by_node.setdefault(node, {}))[key] = None
                if node in row_of and pod.status.phase not in FINISHED:
                    placed.append((info, row_of[node], 1))
            elif pod.active:
                self.unbound[key] = None
                if pod.status.nominated_node_name:
                    self.nominated.setdefault(pod.status.nominated_node_name, {})[key] = None
        if placed:
            self._place(placed)

    def leave(self, info: PodInfo) -> None:
        """It stays a member of its group."""
        key, pod = info.key, info.pod
        del self.by_key[key]
        if node := pod.spec.node_name:
            discard(self.by_node, node, key)
            if key in info.group.rows:
                self._lift(info, info.group.rows[key])
        elif key in self.unbound:
            del self.unbound[key]
            if pod.status.nominated_node_name:
                discard(self.nominated, pod.status.nominated_node_name, key)

    def node_changed(self, name: str, delta: int) -> None:
        """Call with 1 after a node is added and with -1 before it is removed."""
        if len(self._usage["pods"]) < self._nodes.size:
            for column, used in self._usage.items():
                self._keep(column, np.append(used, np.zeros(self._nodes.size)))
        for info in self.on(name):
            if delta > 0:
                self._place([(info, self._nodes.row_of[name], 1)])
            else:
                self._lift(info, self._nodes.row_of[name])

    def on(self, node: str) -> list[PodInfo]:
        """The unfinished pods that are bound to a node."""
        infos = map(self.by_key.__getitem__, self.by_node.get(node, ()))
        return [info for info in infos if not info.pod.finished]

    def usage(self, column: str) -> Column:
        """The sum on each node of a key of Shape.usage, or of "claims". Kept current in place."""
        if column not in self._usage:
            used = np.zeros(len(self._usage["pods"]))
            for group in self._groups.values():
                for key, row in group.rows.items():
                    info = self.by_key[key]
                    if amount := len(info.claims) if column == "claims" else info.shape.usage.get(column):
                        used[row] += amount
            self._keep(column, used)
        return self._usage[column][: self._nodes.size]

    def select(self, selector: Selector | None, namespaces: Iterable[str] | None) -> Iterator[LabelGroup]:
        """The groups that match, in these namespaces or, with None, in all."""
        if selector is None:
            return
        options = [
            self._filed(each.key, each.values, namespaces) for each in selector.expressions if each.operator == "In"
        ]
        if len(options) > 1:
            options.sort(key=lambda buckets: sum(map(len, buckets)))
        for bucket in options[0] if options else self._filed(None, (None,), namespaces):
            for group in bucket:
                if selector.matches(group.labels):
                    yield group

    def matching(self, selector: Selector | None, namespace: str) -> list[PodInfo]:
        return [self.by_key[key] for group in self.select(selector, [namespace]) for key in group.members]

    def changes_since(self, clock: int) -> list[Change] | None:
        """None if that is too long ago."""
        behind = self.clock - clock
        return self._log[len(self._log) - behind :] if behind <= len(self._log) else None

    def _filed(self, key: str | None, values: Iterable[str | None], namespaces: Iterable[str] | None) -> list[_Bucket]:
        buckets: list[_Bucket] = []
        for value in dict.fromkeys(values):
            if filed := self._by_label.get((key, value)):
                buckets += filter(None, map(filed.get, namespaces or filed))
        return buckets

    def _keep(self, column: str, used: Column) -> None:
        self._usage[column] = used
        self._cells = [(name, each.data) for name, each in self._usage.items()]

    def _ungroup(self, info: PodInfo) -> None:
        group = info.group
        del group.members[info.key]
        if not group.members:
            del self._groups[group.id]
            for label in (_ANY, *group.labels.items()):
                discard(self._by_label[label], group.namespace, group)
                if not self._by_label[label]:
                    del self._by_label[label]

    def _place(self, changes: Sequence[Change]) -> None:
        like, rows = changes[0][0], {info.key: row for info, row, _ in changes}
        like.group.rows.update(rows)
        for term in like.shape.terms:
            owners = self.term_owners.get(term)
            if owners is None:
                owners = self.term_owners[term] = {}
                if term.selector is not None:
                    self.terms.add(term, term.selector, term.namespaces if term.namespace_selector is None else [None])
            owners.update(rows)
        for port in like.shape.ports:
            users = self.port_users.setdefault((port.protocol, port.port), {})
            users.update({(key, port): row for key, row in rows.items()})
        for claim in like.claims:
            self.claim_users.setdefault((like.key[0], claim), {}).update(rows)
        if like.has_disks:
            self.disk_users.update(rows)
        self._count(changes, rows.values())

    def _lift(self, info: PodInfo, row: int) -> None:
        key, shape = info.key, info.shape
        del info.group.rows[key]
        for term in shape.terms:
            if discard(self.term_owners, term, key):
                self.terms.discard(term)
        for port in shape.ports:
            discard(self.port_users, (port.protocol, port.port), (key, port))
        for claim in info.claims:
            discard(self.claim_users, (key[0], claim), key)
        self.disk_users.pop(key, None)
        self._count([(info, row, -1)], (row,))

    def _count(self, changes: Sequence[Change], rows: Collection[int]) -> None:
        like, _, delta = changes[0]
        usage = like.shape.usage
        for column, used in self._cells:
            if amount := delta * (len(like.claims) if column == "claims" else usage.get(column, 0)):
                for row in rows:
                    used[row] += amount
        self.priorities[like.shape.priority] += delta * len(rows)
        self.clock += len(rows)
        self._log += changes
        if len(self._log) > 2 * _LOG_SIZE:
            del self._log[:-_LOG_SIZE]


def discard(index: dict[K, dict[V, Any]], slot: K, member: V) -> bool:
    """Take a member out of a slot, and the slot out of the index once it is empty. Returns whether it was."""
    members = index.get(slot)
    if members is None:
        return False
    members.pop(member, None)
    if not members:
        del index[slot]
    return not members


def _same_footprint(old: PodInfo, new: PodInfo) -> bool:
    a, b = old.pod, new.pod
    return (
        old.shape is new.shape
        and old.group is new.group
        and a.finished == b.finished
        and a.status.nominated_node_name == b.status.nominated_node_name
        and a.spec.volumes == b.spec.volumes
    )
