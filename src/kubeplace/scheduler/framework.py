"""What a plugin hands to the scheduling cycle.

kube-scheduler calls Filter and Score once per node. Here `pre_filter` returns rules and `pre_score` a scorer, each
of which answers for all nodes at once and is then told of every pod that comes or goes. To place many replicas in
one go, `batch.py` also asks what each of them counts.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Domains, Mask, Rows
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.affinity import REQUIRED
from kubeplace.model.findings import Path
from kubeplace.model.meta import Object
from kubeplace.model.words import listed
from kubeplace.scheduler.constraints import Constraint, Only

MAX_SCORE = 100.0
Scores = Column | float
"""One for each feasible node, or one that all share."""


class Reservation(NamedTuple):
    """What a pod's claim takes on the chosen node: an object as it is, and as it must be written before the binding."""

    claim: Object
    before: Object
    after: Object


class Count(NamedTuple):
    """A whole number that a rule or a scorer goes by: one for each of `domains` or, without those, for each node."""

    values: Column
    domains: Domains | None = None
    step: float = 0
    """What a replica adds, where it lands."""
    counted: Mask | None = None
    """The nodes of which that is true, if not of all."""


class Ceiling(NamedTuple):
    """A node passes while its count is at most `slack` above the lowest of `rivals`, which are values of that count."""

    tally: Count
    rivals: Column
    slack: int


class Rule:
    """One reason for which a plugin can refuse a node."""

    plugin = ""
    reason = ""
    """As the scheduler's event words it."""
    path: Path = ()
    """Where in the pod's spec it is written, if it is."""
    unresolvable = True
    """UnschedulableAndUnresolvable: preemption does not try a node that fails it."""
    additive = False
    """Whether the plugin goes on to report its other rules after this one fails."""
    dynamic = False
    """Whether it depends on other pods, and so needs `update`."""
    local = True
    """Whether a pod affects the verdict on its own node only."""

    def __init__(self, cluster: Cluster, mask: Mask | None = None) -> None:
        self.cluster = cluster
        if mask is not None:
            self.mask = mask

    def passes(self) -> Mask:
        return self.mask

    def passes_at(self, row: int) -> bool:
        return bool(self.mask[row])

    def possible(self) -> Mask:
        """The nodes that could pass if other pods came or went."""
        return self.cluster.nodes.present if self.dynamic else self.passes()

    def beyond_preemption(self, failed: Mask) -> Mask | None:
        """Those of the failed nodes whose status is UnschedulableAndUnresolvable."""
        return failed if self.unresolvable else None

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        """AddPod (1) or RemovePod (-1). Returns whether `passes` may now differ."""
        return False

    def suppose(self, other: PodInfo, row: int, delta: int) -> None:
        """`update`, for a victim or a nominated pod that is only imagined to go or come."""
        self.update(other, row, delta)

    def reserve(self, row: int) -> Iterable[Reservation]:
        """Asked of the rules of a `per_pod` plugin, once the node is chosen."""
        return ()

    def error(self, failed: Mask) -> str | None:
        """If the status of one of the failed nodes is Error, which ends the pod's cycle."""
        return None

    def room(self) -> Column | float | None:
        """How many replicas in a row each node that passes would take, or None if that takes placing them."""
        return None if self.dynamic else math.inf

    def ceiling(self) -> Ceiling | None:
        """Where there is no telling the `room`, what replicas in a row must keep to, if it is as simple as this."""
        return None

    def constraints(self) -> Iterator[Constraint]:
        """What it asks of any arrangement. It may ask less than it does of a pod, but never more."""
        possible, nodes = self.possible(), self.cluster.nodes
        if len(refused := np.flatnonzero(nodes.present & ~possible)):
            first, more = nodes.by_row[refused[0]].name, ", or others like it" if len(refused) > 1 else ""
            text = f"may not use {first}, which {self.evidence(refused[0])}{more}"
            yield Only((text, possible.tobytes()), text, possible)

    def reason_at(self, row: int) -> str:
        return self.reason

    def reasons(self, failed: Mask) -> Counter[str]:
        return Counter({self.reason: int(np.count_nonzero(failed))})

    def evidence(self, row: int) -> str:
        """Why this node fails, as a phrase that follows the node's name."""
        raise NotImplementedError

    def parts(self) -> list["Rule"]:
        """Finer rules that together exclude the same nodes, for diagnosis."""
        return [self]


class NamedNodesRule(Rule):
    """A PreFilterResult: only these nodes are looked at by any filter. A plugin returns it as its first rule."""

    def __init__(self, cluster: Cluster, names: list[str], plugin: str = "NodeAffinity") -> None:
        nodes = cluster.nodes
        super().__init__(cluster, nodes.mask_of(nodes.row_of[name] for name in names if name in nodes.row_of))
        self.names, self.plugin = names, plugin
        self.reason = f"node(s) didn't satisfy plugin(s) [{plugin}]"
        self.path = ("affinity", "nodeAffinity", REQUIRED) if plugin == "NodeAffinity" else ("volumes",)

    def evidence(self, row: int) -> str:
        return f"is not {listed(self.names, last='or')}, which the pod is pinned to"


class Rejection(NamedTuple):
    """A plugin's refusal of the whole pod, before any node is looked at."""

    plugin: str
    message: str
    reason: str = ""
    """A code, where the diagnosis has more to say."""


class Feasible:
    """The nodes that passed every filter. Scorers may cache on its identity."""

    __slots__ = ("everything", "mask", "rows")

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.rows: Rows = mask.nonzero()[0]
        self.everything = len(self.rows) == len(mask)

    def pick(self, column: Column) -> Column:
        return column if self.everything else column.take(self.rows)


class Scorer:
    """Scores every node the same; subclasses do better."""

    dynamic = False
    """Whether it depends on other pods, and so needs `update`."""

    def __init__(self, constant: float = 0.0) -> None:
        self._constant = constant

    def score(self, feasible: Feasible) -> Scores:
        """Normalised, from 0 to MAX_SCORE, before the plugin's weight. The caller does not write to it."""
        return self._constant

    def update(self, other: PodInfo, row: int, delta: int) -> None:
        """Another pod took (1) or left (-1) a place."""

    def counts(self, replica: PodInfo) -> list[Count] | None:
        """All that a node's raw score rests on, or None if that is more than counts."""
        return None

    def score_classes(self, values: Sequence[Sequence[float]], sizes: list[int]) -> Sequence[float]:
        """`score`, for a few classes of feasible nodes, where NumPy's calls would cost more than they save.

        For each of `counts`: its value in each class, and how many of its domains or nodes are feasible.
        """
        raise NotImplementedError


class LocalScorer(Scorer):
    """Its score for a node depends on that node alone, so the cycle keeps the sum of all such in one column."""

    def __init__(self, column: Column) -> None:
        self.column = column

    def rescore(self, row: int) -> float:
        """Bring one node's score up to date, after pods came to it or left, and return it."""
        return self.column.item(row)

    def after(self, usage: Mapping[str, int], replicas: int, row: int | None) -> Scores:
        """The score of one node, or of each, if it had so many more pods of this usage."""
        return self.column if row is None else self.column.item(row)

    def score(self, feasible: Feasible) -> Scores:
        return feasible.pick(self.column)


class RelativeScorer(Scorer):
    """Fixed raw scores, scaled to the highest among the feasible nodes. Mirrors DefaultNormalizeScore."""

    def __init__(self, raw: Column, *, reverse: bool = False) -> None:
        self._raw, self._reverse = raw, reverse
        self._scaled: dict[float, Column] = {}
        self._last: tuple[Feasible, Column] | None = None

    def score(self, feasible: Feasible) -> Scores:
        if self._last is None or self._last[0] is not feasible:
            highest = largest(feasible.pick(self._raw))
            if highest not in self._scaled:
                scaled = np.floor(MAX_SCORE * self._raw / (highest or 1))
                self._scaled[highest] = MAX_SCORE - scaled if self._reverse else scaled
            self._last = feasible, feasible.pick(self._scaled[highest])
        return self._last[1]

    def counts(self, replica: PodInfo) -> list[Count]:
        return [Count(self._raw)]

    def score_classes(self, values: Sequence[Sequence[float]], sizes: list[int]) -> Sequence[float]:
        highest = max(values[0]) or 1
        scaled = [math.floor(MAX_SCORE * raw / highest) for raw in values[0]]
        return [MAX_SCORE - each for each in scaled] if self._reverse else scaled


class Plugin:
    name: ClassVar[str]
    """That of its class, which is upstream's."""
    per_pod: ClassVar[bool] = False
    """Whether its rules depend on the pod's volumes or claims, and so cannot be shared among replicas."""

    def __init_subclass__(cls) -> None:
        cls.name = cls.__name__

    def pre_filter(self, info: PodInfo, cluster: Cluster) -> Sequence[Rule] | Rejection:
        """The rules that apply to this pod, in the order that the plugin tests them."""
        return ()

    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer | Rejection | None:
        """None is upstream's Skip; a rejection is its Error."""
        return None


# argmax and a look-up take a third of the time of ndarray.max, which is called for every pod.
def largest(column: Column) -> float:
    return column.item(column.argmax())


def smallest(column: Column) -> float:
    return column.item(column.argmin())


def pod_names(others: Sequence[PodInfo], namespace: str) -> str:
    names = [other.key[1] if other.key[0] == namespace else other.name for other in others[:2]]
    return listed(names) if len(others) <= 2 else f"{names[0]} and {len(others) - 1:,} more"
