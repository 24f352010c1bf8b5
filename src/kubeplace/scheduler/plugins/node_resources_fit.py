"""Whether a node has room for the pod's requests, and how much it would have left."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Mask
from kubeplace.cluster.pods import PodInfo
from kubeplace.cluster.shape import NON_ZERO_COLUMN
from kubeplace.model.quantity import approximate, format_units
from kubeplace.model.requests import is_extended
from kubeplace.model.words import count
from kubeplace.scheduler.allocation import AllocationScorer, Arithmetic, Formula, Load, Number
from kubeplace.scheduler.arguments import NodeResourcesFitArgs
from kubeplace.scheduler.constraints import Share
from kubeplace.scheduler.framework import MAX_SCORE, Plugin, Rule, Scorer

_NATIVE = ("pods", "cpu", "memory", "ephemeral-storage")


class ResourceRule(Rule):
    plugin = "NodeResourcesFit"
    path = ("containers", 0, "resources")
    unresolvable, additive, dynamic = False, True, True

    def __init__(self, cluster: Cluster, resource: str, request: int) -> None:
        self.cluster, self.resource, self.request = cluster, resource, request
        self.reason = "Too many pods" if resource == "pods" else f"Insufficient {resource}"
        self.allocatable = cluster.nodes.allocatable(resource)
        self.free = self.allocatable - cluster.pods.usage(resource)
        self.mask = self.free >= float(request)
        self._cells: Any = self.free.data

    def possible(self) -> Mask:
        return self.allocatable >= float(self.request)

    def room(self) -> Column:
        return np.floor(self.free / self.request)

    def constraints(self) -> Iterator[Share]:
        yield Share(self.resource, "", self.allocatable, self.request)

    def beyond_preemption(self, failed: Mask) -> Mask | None:
        if self.resource == "pods" or not self.cluster.features.oversized_request_unresolvable:
            return None
        return failed & ~self.possible()

    def passes_at(self, row: int) -> bool:
        return self._cells[row] >= self.request  # type: ignore[no-any-return]

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        before = self._cells[row]
        after = self._cells[row] = before - delta * other.shape.usage.get(self.resource, 0)
        if (before >= self.request) == (after >= self.request):
            return False
        self.mask[row] = after >= self.request
        return True

    def evidence(self, row: int) -> str:
        resource, whole, free = self.resource, int(self.allocatable[row]), max(int(self.free[row]), 0)
        if not self.cluster.nodes.by_row[row].allocatable:
            return "has neither status.allocatable nor status.capacity"
        if resource == "pods":
            return f"already runs its limit of {count(whole, 'pod')}" if whole else "has no `pods` in its allocatable"
        wanted = f"the pod needs {format_units(resource, self.request)}"
        if not whole:
            return f"has no {resource} ({wanted})"
        if whole < self.request:
            return f"has only {approximate(resource, whole)} {resource} in all ({wanted})"
        return f"has {approximate(resource, free)} of {approximate(resource, whole)} {resource} free ({wanted})"


class NodeResourcesFit(Plugin):
    def __init__(self, args: NodeResourcesFitArgs) -> None:
        self._args = args
        strategy = args.scoring_strategy
        self._points = [(each.utilization, each.score * 10) for each in strategy.requested_to_capacity_ratio.shape]
        formulas: dict[str, Formula] = {
            "LeastAllocated": partial(_allocated, least=True),
            "MostAllocated": _allocated,
            "RequestedToCapacityRatio": self._ratio,
        }
        self._formula = formulas[strategy.type]

    def pre_filter(self, info: PodInfo, cluster: Cluster) -> list[Rule]:
        usage = info.shape.usage
        names = [*_NATIVE, *[name for name in info.shape.requests if name not in _NATIVE and self._tracks(name)]]
        return [ResourceRule(cluster, name, usage[name]) for name in names if usage.get(name, 0) > 0]

    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer:
        resources = self._args.scoring_strategy.resources
        return AllocationScorer(cluster, resources, info.shape.scored_requests, self._formula, NON_ZERO_COLUMN)

    def _tracks(self, name: str) -> bool:
        if is_extended(name):
            group = name.split("/")[0]
            return name not in self._args.ignored_resources and group not in self._args.ignored_resource_groups
        return "/" in name or name.startswith(("hugepages-", "attachable-volumes-"))

    def _ratio(self, loads: Sequence[Load], do: Arithmetic) -> Number:
        total = weights = 0
        for used, capacity, weight in loads:
            utilization = do.floor(used * MAX_SCORE / capacity)
            # A broken line, as the sum of how far along each segment the utilization is.
            score = self._points[0][1] + 0 * utilization
            for (u0, s0), (u1, s1) in pairwise(self._points):
                score = score + do.trunc((s1 - s0) * (do.min(do.max(utilization, u0), u1) - u0) / (u1 - u0))
            total, weights = total + score * weight, weights + weight * (score > 0)
        return do.floor(total / do.max(weights, 1) + 0.5)


def _allocated(loads: Sequence[Load], do: Arithmetic, *, least: bool = False) -> Number:
    """The weighted mean of the percentages used or, for LeastAllocated, left."""
    total: Number = None
    weights = 0.0
    for used, capacity, weight in loads:
        share = capacity - used if least else used
        share *= MAX_SCORE
        share /= capacity
        score = do.floor(share)
        if type(weight) is not float or weight != 1:
            score = score * weight
        total, weights = score if total is None else total + score, weights + weight
    return do.floor(total / do.max(weights, 1.0)) if loads else 0
