"""Places replicas in a row, each on the very node that its own cycle would choose, without a pass over the nodes.

Nodes that agree in every count of the template's rules and scorers fare alike, but for the scores that depend on a node
alone. So a replica compares the best of each of a few classes. Then one node changes its class, and one domain its
count. The cluster is not touched.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from operator import add, attrgetter, eq, itemgetter, mul
from typing import Any

import numpy as np

from kubeplace import progress
from kubeplace.cluster.nodes import Column
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.labels import COPIED_TOPOLOGY
from kubeplace.model.selectors import compile_selector
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.classes import NodeClass, Traits, classify, nth
from kubeplace.scheduler.evaluation import Evaluation
from kubeplace.scheduler.framework import Ceiling, Count, Scorer

_BEST = attrgetter("best")
_MOST_CLASSES = 100
"""With more, NumPy's passes over all nodes are quicker."""
_WHOLE_COLUMN = 8
"""Scoring every node takes as long as scoring so many, one at a time."""


def place(attempt: Attempt, replicas: Iterable[PodInfo], chance: Chance) -> Iterator[tuple[PodInfo, int]]:
    """Each with its row. It ends before one that fits nowhere, or of which only a cycle of its own can tell."""
    evaluation, bounds = attempt.evaluation, None
    if evaluation.batches and not (attempt.cluster.features.binding_copies_topology and _heeds_topology(attempt.info)):
        bounds = attempt.bounds()
    if bounds is None:
        return
    batch = _Batch(evaluation, attempt.info, *bounds)
    evaluation.batches = bool(batch.classes)
    for replica in replicas:
        progress.tick("placing pods")
        if len(batch.classes) > _MOST_CLASSES or not (winners := batch.winners()):
            return
        tied = 0
        for winner in winners:
            tied |= winner.leaders
        ties = tied.bit_count()
        row = nth(tied, int(chance.draw(replica.name, "node") * ties)) if ties > 1 else tied.bit_length() - 1
        for winner in winners:
            if winner is winners[-1] or winner.leaders >> row & 1:
                batch.bind(winner, row)
                break
        yield replica, row


def _heeds_topology(info: PodInfo) -> bool:
    """Whether the labels that a binding adds could decide if one replica selects another."""
    selectors = [term.selector for term in info.shape.terms]
    selectors += [compile_selector(each.label_selector) for each in info.shape.spec.topology_spread_constraints]
    keys = [expression.key for selector in selectors if selector for expression in selector.expressions]
    return not COPIED_TOPOLOGY.isdisjoint([*keys, *info.group.labels])


class _Counter:
    """A Count as replicas come. A class has its domain as a trait or, where each node has its own, its value."""

    def __init__(self, count: Count, position: int) -> None:
        self.count, self.position = count, position
        self.trait: Any = count.values
        self.by_domain: list[float] = []
        if count.domains and count.domains.one_each:
            self.trait = count.domains.by_row(count.values)
        elif count.domains:
            self.trait, self.by_domain = count.domains.of, count.values.tolist()

    def of(self, traits: Traits) -> float:
        return self.by_domain[traits[self.position]] if self.by_domain else traits[self.position]


class _Limit:
    """A Ceiling as replicas come."""

    def __init__(self, ceiling: Ceiling, counter: _Counter) -> None:
        self._counter, self._slack = counter, ceiling.slack
        rivals = np.bincount(ceiling.rivals.astype(np.intp))
        self._rivals = Counter[float]({value: rivals.item(value) for value in rivals.nonzero()[0].tolist()})
        """How many domains have each count."""
        self._lowest = min(self._rivals, default=0)

    def passing(self, classes: list[NodeClass]) -> list[NodeClass]:
        # `_Counter.of`, written out: this runs for every class before every replica.
        most, at, by_domain = self._lowest + self._slack, self._counter.position, self._counter.by_domain
        return [each for each in classes if (by_domain[each.traits[at]] if by_domain else each.traits[at]) <= most]

    def count(self, traits: Traits) -> None:
        value = self._counter.of(traits)
        self._rivals[value] -= 1
        self._rivals[value + self._counter.count.step] += 1
        if not self._rivals[self._lowest]:
            self._lowest += 1


class _Scoring:
    """A scorer that compares nodes, and the feasible classes as it sees them."""

    def __init__(self, weight: float, scorer: Scorer, counters: list[_Counter]) -> None:
        self.weight, self.scorer, self._counters = weight, scorer, counters
        self.moves = any(each.count.step and each.by_domain for each in counters)
        """Whether a binding changes the scores of classes other than the two between which its node moves."""

    def look_at(self, traits: Sequence[Sequence[Any]], nodes: int) -> None:
        """`traits`: each of them, by class."""
        self._values = [traits[each.position] for each in self._counters]
        self._sizes, self._lookups = [nodes] * len(self._values), []
        for at, counter in enumerate(self._counters):
            if counter.by_domain:
                self._sizes[at] = len(set(self._values[at]))
                self._lookups.append((at, itemgetter(*self._values[at]), counter.by_domain))

    def added_to(self, totals: Iterable[float]) -> Iterator[float]:
        for at, pick, by_domain in self._lookups:
            self._values[at] = pick(by_domain)
        return map(add, totals, map(mul, self.scorer.score_classes(self._values, self._sizes), repeat(self.weight)))


class _Batch:
    def __init__(self, evaluation: Evaluation, replica: PodInfo, room: Column, ceilings: Sequence[Ceiling]) -> None:
        self._evaluation, self._room = evaluation, room
        counters: list[_Counter] = []

        def follow(count: Count) -> _Counter:
            counters.append(_Counter(count, len(counters)))
            return counters[-1]

        self._limits = [_Limit(each, follow(each.tally)) for each in ceilings]
        scorers = [(weight, scorer, scorer.counts(replica)) for weight, scorer in evaluation.normalised]
        self._scorings = [
            _Scoring(weight, each, list(map(follow, counts))) for weight, each, counts in scorers if counts
        ]
        self._moving = [(each.position, each.count.step, each.by_domain) for each in counters if each.count.step]
        self._taken: dict[int, int] = {}
        """Replicas by row."""
        self._asked: Counter[int] = Counter()
        self._later: dict[int, Any] = {}
        """By the replicas on a node: how often its local score was asked for, and then that of every node."""
        self._feasible: list[NodeClass] | None = None
        self._settled: list[float] = []
        """For each feasible class, the sum of the scores that do not move."""
        self.classes: dict[Traits, NodeClass] = {}
        """Empty if the nodes are too unlike, some lack a key that is counted, or a scorer goes by more than counts."""
        candidates = room > 0
        uncounted = ((candidates > each.count.counted).any() for each in counters if each.count.counted is not None)
        if candidates.any() and not any(uncounted) and all(counts is not None for _, _, counts in scorers):
            self.classes = classify(candidates, [each.trait for each in counters], evaluation.local(), _MOST_CLASSES)

    def winners(self) -> list[NodeClass]:
        """The feasible classes whose leaders have the highest total."""
        feasible = self._feasible or self._filter()
        if len(feasible) < 2:
            return feasible
        sums: Iterable[float] = map(add, map(_BEST, feasible), self._settled)
        for scoring in self._scorings:
            if scoring.moves:
                sums = scoring.added_to(sums)
        totals = list(sums)
        return list(compress(feasible, map(eq, totals, repeat(max(totals)))))

    def bind(self, winner: NodeClass, row: int) -> None:
        for limit in self._limits:
            limit.count(winner.traits)
            self._feasible = None
        traits = list(winner.traits)
        for position, step, by_domain in self._moving:
            if by_domain:
                by_domain[traits[position]] += step
            else:
                traits[position] += step
        winner.take(row)
        replicas = self._taken[row] = self._taken.get(row, 0) + 1
        if replicas < self._room.item(row):
            if (joined := self.classes.get(key := tuple(traits))) is None:
                joined, self._feasible = self.classes.setdefault(key, NodeClass(key)), None
            joined.add(row, self._local_after(replicas, row))
        else:
            self._feasible = None
        if not winner.size:
            del self.classes[winner.traits]
            self._feasible = None

    def _filter(self) -> list[NodeClass]:
        feasible = list(self.classes.values())
        for limit in self._limits:
            feasible = limit.passing(feasible)
        self._feasible, self._settled = feasible, [0.0] * len(feasible)
        if len(feasible) > 1:
            traits = list(zip(*[each.traits for each in feasible], strict=False))
            nodes = sum([each.size for each in feasible])
            for scoring in self._scorings:
                scoring.look_at(traits, nodes)
                if not scoring.moves:
                    self._settled = list(scoring.added_to(self._settled))
        return feasible

    def _local_after(self, replicas: int, row: int) -> float:
        if replicas in self._later:
            return self._later[replicas].item(row)  # type: ignore[no-any-return]
        self._asked[replicas] += 1
        if self._asked[replicas] == _WHOLE_COLUMN:
            self._later[replicas] = self._evaluation.local_after(replicas, None)
        return float(self._evaluation.local_after(replicas, row))
