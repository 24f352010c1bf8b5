"""Prefers nodes whose resources would be used in equal proportion."""

from collections.abc import Sequence

from kubeplace.scheduler.allocation import AllocationScorer, Arithmetic, Load, Number
from kubeplace.scheduler.arguments import CPU_AND_MEMORY, BalancedAllocationArgs
from kubeplace.scheduler.cluster import Cluster
from kubeplace.scheduler.framework import MAX_SCORE, Plugin, Scorer
from kubeplace.scheduler.pods import PodInfo


class NodeResourcesBalancedAllocation(Plugin):
    name = "NodeResourcesBalancedAllocation"

    def __init__(self, args: BalancedAllocationArgs) -> None:
        self._resources = args.resources or CPU_AND_MEMORY

    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer | None:
        requests, features = info.shape.requests, cluster.features
        if features.balance_skips_best_effort and not any(requests.get(each.name) for each in self._resources):
            return None
        formula = _improvement if features.balance_scores_change else _balance
        return AllocationScorer(cluster, self._resources, requests, formula, {})


def _balance(loads: Sequence[Load], do: Arithmetic) -> Number:
    """Float error is part of the answer, so the operations are in upstream's order."""
    fractions = [do.min((load.used + load.request) / load.capacity, 1.0) for load in loads]
    if len(loads) == 2:
        deviation = abs(fractions[0] - fractions[1]) * (0.5 * loads[0].counted * loads[1].counted)
    else:
        pairs = [(fraction, load.counted) for fraction, load in zip(fractions, loads, strict=True)]
        count = sum(counted for _, counted in pairs)
        mean = sum(fraction * counted for fraction, counted in pairs) / do.max(count, 1)
        spread = do.sqrt(sum((f - mean) * (f - mean) * counted for f, counted in pairs) / do.max(count, 1))
        high = low = mean
        for fraction, counted in pairs:
            level = fraction * counted + mean * (1 - counted)
            high, low = do.max(high, level), do.min(low, level)
        deviation = spread * (count > 2) + (high - low) / 2 * (count == 2)
    return do.floor((1 - deviation) * MAX_SCORE)


def _improvement(loads: Sequence[Load], do: Arithmetic) -> Number:
    before = _balance([load._replace(request=0) for load in loads], do)
    return MAX_SCORE // 2 + do.trunc((MAX_SCORE // 2 + _balance(loads, do) - before) / 2)
