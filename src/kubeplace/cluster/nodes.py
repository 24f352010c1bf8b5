"""Nodes as NumPy columns. A node keeps its row for as long as it exists."""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from typing import Any, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from kubeplace.cluster.images import ImageIndex
from kubeplace.model.affinity import NodeSelector, NodeSelectorTerm, Toleration
from kubeplace.model.labels import HOSTNAME, ZONE
from kubeplace.model.meta import Expression
from kubeplace.model.node import Node, Taint
from kubeplace.model.pod_spec import PodSpec
from kubeplace.model.quantity import units
from kubeplace.model.selectors import equalities, parses, satisfies
from kubeplace.model.taints import tolerates

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Column = NDArray[np.float64]
"""Whole numbers are held as floats: exact up to 9 PB, free of overflow, and several times quicker to divide."""

Aspect = Literal["labels", "taints", "allocatable", "images"]
T = TypeVar("T")
Scalar = TypeVar("Scalar", np.float64, np.bool_)
_VACANT = Node()
_MEMO_SIZE, _FEW_DOMAINS, _MOST_PATCHED = 4096, 32, 8


class Domains:
    """The values of one label key, numbered from 1 as their first nodes come. Domain 0 holds the nodes without it."""

    def __init__(self, key: str, labels: list[str | None]) -> None:
        """`labels`: each node's value."""
        self.key, self.values = key, list(dict.fromkeys([None, *labels]))
        self.ids = dict(zip(self.values, range(len(self.values)), strict=True))
        self.of_row = list(map(self.ids.__getitem__, labels))
        self._derive(np.fromiter(self.of_row, np.intp, len(labels)))

    def grow(self, node: Node) -> None:
        if (value := node.labels.get(self.key)) not in self.ids:
            self.ids[value], self.values = len(self.values), [*self.values, value]
        self.of_row.append(self.ids[value])
        self._derive(np.append(self.of, self.of_row[-1]))

    def shrink(self) -> None:
        if (id := self.of_row.pop()) and id not in self.of[:-1]:
            del self.ids[self.values[-1]]
            self.values = self.values[:-1]
        self._derive(self.of[:-1])

    def relabelled(self, row: int, value: str | None) -> Self | None:
        """With one node's value set, in a copy if it differs. None if the domains would be numbered otherwise."""
        old, new = self.of_row[row], self.ids.get(value)
        if new == old:
            return self
        made = copy(self)
        made.ids, made.of_row = self.ids.copy(), self.of_row.copy()
        if new is None and old and np.count_nonzero(self.of == old) == 1:
            made.values = self.values.copy()
            made.ids[value], made.values[old] = made.ids.pop(self.values[old]), value
        elif new is not None and max(old, new) <= self.of[:row].max(initial=0):
            of = self.of.copy()
            of[row] = made.of_row[row] = new
            made._derive(of)
        else:
            return None
        return made

    def _derive(self, of: Rows) -> None:
        self.of = of
        self._members: Mask | None = None
        self.labelled: Mask = of > 0
        self.universal = bool(self.labelled.all())
        self.one_each = self.universal and len(self.values) == len(of) + 1
        """Whether every node is its own domain, as with the hostname."""

    def count(self, rows: Iterable[int]) -> Column:
        """How many of these rows lie in each domain."""
        return np.bincount(self.of.take(np.fromiter(rows, np.intp)), minlength=len(self.values)).astype(float)

    def among(self, nodes: Mask) -> Mask:
        """For each domain, whether it has one of these nodes."""
        if len(self.values) > _FEW_DOMAINS:
            return np.bincount(self.of[nodes], minlength=len(self.values)) > 0
        if self._members is None:
            self._members = self.of == np.arange(len(self.values))[:, None]
        return np.logical_or.reduce(self._members & nodes, axis=1)  # type: ignore[no-any-return]

    def by_row(self, per_domain: NDArray[Scalar]) -> NDArray[Scalar]:
        """Each node's entry of a table by domain. It may be a view of the table."""
        return per_domain[1:] if self.one_each else per_domain.take(self.of)


class NodeTable:
    """Masks and columns are cached and shared: callers never write to them.

    What is read off the nodes one by one is patched when a node changes. What is worked out from that is quick to
    work out again, and is forgotten.
    """

    def __init__(self) -> None:
        self.by_row: list[Node] = []
        self.row_of: dict[str, int] = {}
        self.unreachable: set[str] = set()
        self.evicting: set[str] = set()
        """The nodes with a NoExecute taint."""
        self.images = ImageIndex()
        self._tainted: dict[Taint, list[int]] = {}
        self._vacant: list[int] = []
        self._columns: dict[Hashable, tuple[Any, Callable[[Node], object]]] = {}
        self._labels: dict[str, list[str | None]] = {}
        self._domains: dict[str, Domains] = {}
        self._outdated: dict[str, tuple[Domains, set[int]]] = {}
        """Those that are wrong in a few rows. They are patched late, since a vacated row is often taken again."""
        self._memos: dict[Aspect, dict[Hashable, Any]] = {"labels": {}, "taints": {}, "allocatable": {}, "images": {}}

    def __len__(self) -> int:
        return len(self.row_of)

    def __iter__(self) -> Iterator[Node]:
        return (node for node in self.by_row if node is not _VACANT)

    @property
    def size(self) -> int:
        """The length of every column. Rows of deleted nodes count until they are reused."""
        return len(self.by_row)

    def put(self, node: Node) -> bool:
        """Add or update a node. Returns whether anything that the scheduler reads has changed."""
        if node.name not in self.row_of:
            # Last vacated, first reused: undoing changes in reverse gives every node its old row.
            self.row_of[node.name] = self._vacant.pop() if self._vacant else len(self.by_row)
        return self._write(self.row_of[node.name], node.name, node)

    def remove(self, name: str) -> None:
        row = self.row_of.pop(name)
        if self._vacant or row < self.size - 1:
            self._vacant.append(row)
        self._write(row, name, _VACANT)

    def prepare(self) -> None:
        """Build the columns that every pod is judged on. That is quickest while the nodes are in the CPU's cache."""
        for resource in ("pods", "cpu", "memory"):
            self.allocatable(resource)
        for key in (HOSTNAME, ZONE):
            self.domains(key)
        _ = self.present, self.cordoned, self.taints

    def memo(self, aspect: Aspect, key: Hashable, build: Callable[[], T]) -> T:
        """A value that holds until that aspect of some node changes."""
        memo = self._memos[aspect]
        value: T | None = memo.get(key)
        if value is None:
            if len(memo) > _MEMO_SIZE:
                memo.clear()
            value = memo[key] = build()
        return value

    def names(self, mask: Mask) -> list[str]:
        return [self.by_row[row].name for row in np.flatnonzero(mask).tolist()]

    def mask_of(self, rows: Iterable[int]) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[list(rows)] = True
        return mask

    @property
    def present(self) -> Mask:
        return self._column("present", lambda node: node is not _VACANT, np.bool_)

    @property
    def cordoned(self) -> Mask:
        return self._column("cordoned", lambda node: node.spec.unschedulable, np.bool_)

    def allocatable(self, resource: str) -> Column:
        return self._column((resource,), lambda node: units(resource, node.allocatable.get(resource, 0)), np.float64)

    def domains(self, key: str) -> Domains:
        if key not in self._domains:
            if len(self._labels) > _MEMO_SIZE:
                self._labels, self._domains, self._outdated = {}, {}, {}
            if key not in self._labels:
                self._labels[key] = [node.metadata.labels.get(key) for node in self.by_row]
            labels, (patched, rows) = self._labels[key], self._outdated.pop(key, (None, ()))
            for row in rows:
                patched = patched and patched.relabelled(row, labels[row])
            self._domains[key] = patched or Domains(key, labels)
        return self._domains[key]

    def meeting(self, expression: Expression) -> Mask:
        def build() -> Mask:
            domains = self.domains(expression.key)
            if expression.operator not in ("In", "NotIn"):
                return np.array([satisfies(expression, value) for value in domains.values]).take(domains.of)
            wanted = np.zeros(len(domains.values), bool)
            wanted[[domains.ids[value] for value in expression.values if value in domains.ids]] = True
            return (wanted if expression.operator == "In" else ~wanted).take(domains.of)

        return self.memo("labels", expression, build)

    def meeting_all(self, expressions: Iterable[Expression]) -> Mask:
        mask = self.present
        for expression in expressions:
            mask = mask & self.meeting(expression)
        return mask

    def meeting_term(self, term: NodeSelectorTerm) -> Mask:
        """An empty term, or one that does not parse, matches no node."""

        def build() -> Mask:
            if term == NodeSelectorTerm() or not all(map(parses, term.match_expressions)):
                return self.mask_of(())
            mask = self.meeting_all(term.match_expressions)
            for field in term.match_fields:
                named = self.mask_of(self.row_of[name] for name in field.values if name in self.row_of)
                mask = mask & (named if field.operator == "In" else ~named)
            return mask

        return self.memo("labels", term, build)

    def selected_by(self, selector: NodeSelector | None) -> Mask:
        if selector is None:
            return self.present
        masks = [self.meeting_term(term) for term in selector.node_selector_terms] or [self.mask_of(())]
        return masks[0] if len(masks) == 1 else np.logical_or.reduce(masks)

    def wanted_by(self, spec: PodSpec) -> Mask:
        """nodeSelector and required node affinity together. Mirrors GetRequiredNodeAffinity."""
        if not spec.node_selector and not spec.affinity.node_affinity.required:
            return self.present
        selected = self.selected_by(spec.affinity.node_affinity.required)
        return selected & self.meeting_all(equalities(spec.node_selector)) if spec.node_selector else selected

    @property
    def taints(self) -> dict[Taint, list[int]]:
        """The rows of each, in the order in which the nodes list them."""

        def first(taint: Taint) -> tuple[int, int]:
            return (row := self._tainted[taint][0]), self.by_row[row].spec.taints.index(taint)

        return self.memo("taints", "rows", lambda: {t: self._tainted[t] for t in sorted(self._tainted, key=first)})

    def repelling(self, tolerations: tuple[Toleration, ...]) -> list[Taint]:
        """The cluster's NoSchedule and NoExecute taints that are not tolerated."""
        hard = ("NoSchedule", "NoExecute")
        return self.memo(
            "taints",
            ("repelling", tolerations),
            lambda: [taint for taint in self.taints if taint.effect in hard and not tolerates(tolerations, taint)],
        )

    def tolerated_by(self, tolerations: tuple[Toleration, ...]) -> Mask:
        return self.memo(
            "taints",
            ("tolerated", tolerations),
            lambda: ~self.mask_of(row for taint in self.repelling(tolerations) for row in self.taints[taint]),
        )

    def _column(self, key: Hashable, read: Callable[[Node], object], dtype: type[Scalar]) -> NDArray[Scalar]:
        if key not in self._columns:
            self._columns[key] = np.fromiter(map(read, self.by_row), dtype, self.size), read
        return self._columns[key][0]  # type: ignore[no-any-return]

    def _write(self, row: int, name: str, node: Node) -> bool:
        grows, shrinks = row == self.size, node is _VACANT and not self._vacant
        old, written = _VACANT if grows else self.by_row[row], [] if shrinks else [node]
        self.by_row[row : row + 1] = written
        evicts = any(taint.effect == "NoExecute" for taint in node.spec.taints)
        for names, member in (self.unreachable, node.unreachable), (self.evicting, evicts):
            (names.add if member else names.discard)(name)

        came_or_went = old is _VACANT or node is _VACANT
        changed: dict[Aspect, bool] = {
            "labels": came_or_went or old.labels != node.labels,
            "taints": came_or_went or old.spec != node.spec,
            "allocatable": came_or_went or old.allocatable != node.allocatable,
            "images": old.status.images != node.status.images,
        }
        if changed["taints"]:
            self._retaint(row, old, node)
        if changed["images"]:
            self.images.note(row, old.status.images, node.status.images)
        for aspect, differs in changed.items():
            if differs:
                self._memos[aspect].clear()
        for key, (column, read) in self._columns.items():
            if grows or shrinks or read(node) != read(old):
                cells = np.array([read(each) for each in written], column.dtype)
                self._columns[key] = np.concatenate((column[:row], cells, column[row + 1 :])), read
        for key, labels in self._labels.items():
            labels[row : row + 1] = [each.labels.get(key) for each in written]
        for key, (_, rows) in list(self._outdated.items()):
            rows.add(row)
            if grows or shrinks or len(rows) > _MOST_PATCHED:
                del self._outdated[key]
        for key, domains in list(self._domains.items()):
            if grows:
                domains.grow(node)
            elif shrinks:
                domains.shrink()
            elif old.labels.get(key) != node.labels.get(key):
                self._outdated[key] = self._domains.pop(key), {row}
        return any(changed.values())

    def _retaint(self, row: int, old: Node, new: Node) -> None:
        for taint in old.spec.taints:
            del self._tainted[taint][bisect_left(self._tainted[taint], row)]
            if not self._tainted[taint]:
                del self._tainted[taint]
        for taint in new.spec.taints:
            insort(self._tainted.setdefault(taint, []), row)
