"""The rules and scorers of one pod template, kept current while its replicas are placed."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from kubeplace.scheduler.cluster import Cluster
from kubeplace.scheduler.framework import Feasible, NamedNodesRule, Plugin, Rejection, Rule, Scorer, Scores
from kubeplace.scheduler.nodes import Mask
from kubeplace.scheduler.pods import PodInfo
from kubeplace.scheduler.profile import Profile

# Past this many changes, building a new evaluation is cheaper than replaying them.
_MOST_REPLAYED = 48

Prefiltered = dict[str, Any]
"""By plugin name, what its `pre_filter` returned."""


def pre_filter(profile: Profile, info: PodInfo, cluster: Cluster, *, per_pod: bool) -> Prefiltered:
    plugins = dict.fromkeys(profile.filters + profile.pre_filters)
    return {plugin.name: plugin.pre_filter(info, cluster) for plugin in plugins if plugin.per_pod == per_pod}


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
        self._scorers: list[tuple[Plugin, int, Scorer]] | None = None
        self._score_error: Rejection | None = None
        self.victims: dict[int, Any] = {}
        """Preemption's findings by row, dropped when a change could alter them."""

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
            for _, _, scorer in self._scorers or ():
                scorer.update(other, row, delta)
            self.victims.pop(row, None)

    def feasible(self) -> Feasible:
        if self._stale or self._feasible is None:
            mask = self._static
            for rule in self._dynamic:
                mask = mask & rule.passes()
            self._feasible, self._stale = self.narrowed(mask), False
        return self._feasible

    def narrowed(self, mask: Mask) -> Feasible:
        """The same object as last time if the nodes are the same, so that scorers keep what they cached."""
        if self._feasible is not None and self._feasible.mask.tobytes() == mask.tobytes():
            return self._feasible
        return Feasible(mask)

    def score_error(self) -> Rejection | None:
        if self._scorers is None:
            self._scorers = []
            for plugin, weight in self.profile.scorers:
                scorer = plugin.pre_score(self._info, self._cluster)
                if isinstance(scorer, Rejection):
                    self._score_error = scorer
                elif scorer is not None:
                    self._scorers.append((plugin, weight, scorer))
        return self._score_error

    def scores(self, feasible: Feasible) -> Iterator[tuple[str, int, Scores]]:
        """(plugin, weight, unweighted scores) for each plugin that does not skip the pod."""
        self.score_error()
        return ((plugin.name, weight, scorer.score(feasible)) for plugin, weight, scorer in self._scorers or ())

    def best(self, feasible: Feasible) -> Any:
        """The rows that share the highest total."""
        total = None
        for _, weight, scorer in self._scorers or ():
            scores = scorer.score(feasible)
            if isinstance(scores, np.ndarray):
                weighted = scores if weight == 1 else scores * float(weight)
                total = weighted if total is None else total + weighted
        if total is None:
            return feasible.rows
        top = (total == total[total.argmax()]).nonzero()[0]
        return top if feasible.everything else feasible.rows.take(top)
