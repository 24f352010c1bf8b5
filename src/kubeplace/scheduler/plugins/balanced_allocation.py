"""Prefers nodes whose resources would be used in equal proportion."""

from collections.abc import Mapping, Sequence
from sys import float_info

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.pods import PodInfo
from kubeplace.scheduler.allocation import AllocationScorer, Arithmetic, Load, Number
from kubeplace.scheduler.arguments import CPU_AND_MEMORY, BalancedAllocationArgs
from kubeplace.scheduler.framework import MAX_SCORE, LocalScorer, Plugin, Scorer


class NodeResourcesBalancedAllocation(Plugin):
    def __init__(self, args: BalancedAllocationArgs) -> None:
        self._resources = args.resources or CPU_AND_MEMORY

    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer | None:
        requests, features = info.shape.requests, cluster.features
        if features.balance_skips_best_effort and not any(requests.get(each.name) for each in self._resources):
            return None
        scorer = AllocationScorer(cluster, self._resources, requests, _balance, {})
        if not features.balance_scores_change:
            return scorer
        # The same resources, less the pod: a request too small to show keeps an extended resource in.
        without = dict.fromkeys((name for name, amount in requests.items() if amount), float_info.min)
        return _ChangeScorer(scorer, AllocationScorer(cluster, self._resources, without, _balance, {}))


class _ChangeScorer(LocalScorer):
    dynamic = True

    def __init__(self, with_pod: LocalScorer, without: LocalScorer) -> None:
        self._with, self._without = with_pod, without
        self.column = _change(with_pod.column, without.column)

    def rescore(self, row: int) -> float:
        self.column[row] = _change(self._with.rescore(row), self._without.rescore(row))
        return self.column.item(row)

    def after(self, usage: Mapping[str, int], replicas: int, row: int | None) -> Number:
        return _change(self._with.after(usage, replicas, row), self._without.after(usage, replicas, row))


def _change(with_pod: Number, without: Number) -> Number:
    return MAX_SCORE / 2 + np.trunc((MAX_SCORE / 2 + with_pod - without) / 2)


def _balance(loads: Sequence[Load], do: Arithmetic) -> Number:
    """Float error is part of the answer, so the operations are in upstream's order."""
    if len(loads) == 2:
        (used_a, capacity_a, weight_a), (used_b, capacity_b, weight_b) = loads
        gap = abs(used_a / capacity_a - used_b / capacity_b)
        deviation = gap * (0.5 * (weight_a * weight_b > 0))
    else:
        pairs = [(used / capacity, (weight > 0) * 1.0) for used, capacity, weight in loads]
        count = sum(counted for _, counted in pairs)
        mean = sum(fraction * counted for fraction, counted in pairs) / do.max(count, 1)
        spread = do.sqrt(sum((f - mean) * (f - mean) * counted for f, counted in pairs) / do.max(count, 1))
        high = low = mean
        for fraction, counted in pairs:
            level = fraction * counted + mean * (1 - counted)
            high, low = do.max(high, level), do.min(low, level)
        deviation = spread * (count > 2) + (high - low) / 2 * (count == 2)
    return do.floor((1.0 - deviation) * MAX_SCORE)
