"""The rules and scorers of one pod template, kept current while its replicas are placed."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Mask, Rows
from kubeplace.cluster.pods import PodInfo
from kubeplace.scheduler.framework import Feasible, LocalScorer, NamedNodesRule, Plugin, Rejection, Rule, Scorer, Scores
from kubeplace.scheduler.profile import Profile

# Past this many changes, building a new evaluation is cheaper than replaying them.
_MOST_REPLAYED = 48

Prefiltered = dict[str, Any]
"""By plugin name, what its `pre_filter` returned."""


def pre_filter(profile: Profile, info: PodInfo, cluster: Cluster, *, per_pod: bool) -> Prefiltered:
    return {plugin.name: plugin.pre_filter(info, cluster) for plugin in profile.filtering[per_pod]}


def in_order(profile: Profile, results: Prefiltered) -> tuple[list[Rule], Rejection | None]:
    """The rules in the order that a node meets them, and the first rejection of the whole pod."""
    rejection = None
    rules: list[Rule] = []
    for plugin in profile.pre_filters:
        result = results.get(plugin.name)
        if isinstance(result, Rejection):
            rejection = rejection or result
        elif result and isinstance(result[0], NamedNodesRule):
            rules.append(result[0])
    for plugin in profile.filters:
        result = results.get(plugin.name)
        if result and not isinstance(result, Rejection):
            rules += result[1:] if isinstance(result[0], NamedNodesRule) else result
    return rules, rejection


class Evaluation:
    def __init__(self, cluster: Cluster, profile: Profile, info: PodInfo) -> None:
        self._cluster, self.profile, self._info = cluster, profile, info
        self._epoch, self._clock = cluster.epoch, cluster.pods.clock
        self.results = pre_filter(profile, info, cluster, per_pod=False)
        self.rules, self.rejection = in_order(profile, self.results)
        self._dynamic = [rule for rule in self.rules if rule.dynamic]
        self._static = cluster.nodes.present
        for rule in self.rules:
            if not rule.dynamic:
                self._static = self._static & rule.passes()
        self._feasible: Feasible | None = None
        self._stale = True
        self._scorers: list[tuple[Plugin, float, Scorer]] | None = None
        self._locals: list[tuple[float, LocalScorer]] = []
        self._local: Column | None = None
        """The weighted sum of the local scorers, but for the rows in `_rescored`."""
        self._rescored: set[int] = set()
        self.normalised: list[tuple[float, Scorer]] = []
        """The scorers that compare nodes with each other, with their weights."""
        self._updated: list[Scorer] = []
        self._score_error: Rejection | None = None
        self.victims: dict[int, Any] = {}
        """Preemption's findings by row, dropped when a change could alter them."""
        self.batches = True
        """False once its nodes have proved too unlike for a batch."""

    def catch_up(self) -> bool:
        """Replay the pods that came and went since the last call. False if a new evaluation is needed instead."""
        cluster = self._cluster
        if self._epoch != cluster.epoch or cluster.pods.clock - self._clock > _MOST_REPLAYED:
            return False
        self.replay(cluster.pods.changes_since(self._clock) or ())
        self._clock = cluster.pods.clock
        return True

    def replay(self, changes: Iterable[tuple[PodInfo, int, int]]) -> None:
        for other, row, delta in changes:
            for rule in self._dynamic:
                if rule.update(other, row, delta):
                    self._stale = True
                    if not rule.local:
                        self.victims.clear()
            for scorer in self._updated:
                scorer.update(other, row, delta)
            if self._local is not None:
                self._rescored.add(row)
            if self.victims:
                self.victims.pop(row, None)

    def feasible(self) -> Feasible:
        if self._stale or self._feasible is None:
            mask, present = self._static, self._cluster.nodes.present
            for rule in self._dynamic:
                if (passes := rule.passes()) is not present:
                    mask = mask & passes
            self._feasible, self._stale = self.narrowed(mask), False
        return self._feasible

    def narrowed(self, mask: Mask) -> Feasible:
        """The same object as last time if the nodes are the same, so that scorers keep what they cached."""
        if self._feasible is not None and self._feasible.mask.tobytes() == mask.tobytes():
            return self._feasible
        return Feasible(mask)

    def score_error(self) -> Rejection | None:
        """Runs PreScore, the first time."""
        if self._scorers is None:
            self._scorers = []
            for plugin, weight in self.profile.scorers:
                scorer = plugin.pre_score(self._info, self._cluster)
                if isinstance(scorer, Rejection):
                    self._score_error = scorer
                elif scorer is not None:
                    self._add_scorer(plugin, float(weight), scorer)
        return self._score_error

    def scores(self, feasible: Feasible) -> Iterator[tuple[str, float, Scores]]:
        """(plugin, weight, unweighted scores) for each plugin that does not skip the pod."""
        self.score_error()
        self._rescore()
        return ((plugin.name, weight, scorer.score(feasible)) for plugin, weight, scorer in self._scorers or ())

    def best(self, feasible: Feasible) -> Rows:
        """The positions in `feasible.rows` that share the highest total. Call `score_error` first."""
        self._rescore()
        total = None if self._local is None else feasible.pick(self._local)
        for weight, scorer in self.normalised:
            scores = scorer.score(feasible)
            if type(scores) is np.ndarray:
                weighted = scores * weight
                total = weighted if total is None else np.add(weighted, total, weighted)
        if total is None:
            return np.arange(len(feasible.rows))
        top: Mask = total == total.item(total.argmax())
        return top.nonzero()[0]

    def local(self) -> Column:
        """Each node's weighted sum of the scores that depend on it alone. Call `score_error` first."""
        self._rescore()
        return np.zeros(self._cluster.nodes.size) if self._local is None else self._local

    def local_after(self, replicas: int, row: int | None) -> Scores:
        """`local`, of one node or of each, if it had so many more replicas."""
        total: Scores = np.zeros(self._cluster.nodes.size) if row is None else 0.0
        for weight, scorer in self._locals:
            total += weight * scorer.after(self._info.shape.usage, replicas, row)
        return total

    def _add_scorer(self, plugin: Plugin, weight: float, scorer: Scorer) -> None:
        assert self._scorers is not None
        self._scorers.append((plugin, weight, scorer))
        if isinstance(scorer, LocalScorer):
            self._locals.append((weight, scorer))
            weighted = scorer.column if weight == 1 and self._local is not None else scorer.column * weight
            self._local = weighted if self._local is None else np.add(self._local, weighted, self._local)
        elif type(scorer) is not Scorer:
            self.normalised.append((weight, scorer))
            if scorer.dynamic:
                self._updated.append(scorer)

    def _rescore(self) -> None:
        while self._rescored and self._local is not None:
            row, total = self._rescored.pop(), 0.0
            for weight, scorer in self._locals:
                total += weight * scorer.rescore(row)
            self._local[row] = total
