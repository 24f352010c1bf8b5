"""Scores that depend only on how full each node is. Mirrors resourceAllocationScorer."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kubeplace.scheduler.arguments import CPU_AND_MEMORY, ResourceWeight
from kubeplace.scheduler.cluster import Cluster
from kubeplace.scheduler.framework import Feasible, Scorer, Scores
from kubeplace.scheduler.pods import PodInfo

Number = Any
"""A float for one node, or a column for all: each formula is written once and serves both."""


class Arithmetic(NamedTuple):
    floor: Callable[[Number], Number]
    trunc: Callable[[Number], Number]
    sqrt: Callable[[Number], Number]
    min: Callable[[Number, Number], Number]
    max: Callable[[Number, Number], Number]


ONE_NODE = Arithmetic(math.floor, math.trunc, math.sqrt, min, max)
ALL_NODES = Arithmetic(np.floor, np.trunc, np.sqrt, np.minimum, np.maximum)


class Load(NamedTuple):
    """One resource of a node."""

    used: Number
    request: float
    capacity: Number
    """At least 1, so that it can divide."""
    counted: Number
    """1, or 0 where the node has none of the resource and it is left out."""
    weight: int


Formula = Callable[[Sequence[Load], Arithmetic], Number]


class AllocationScorer(Scorer):
    def __init__(
        self,
        cluster: Cluster,
        resources: Sequence[ResourceWeight],
        requests: Mapping[str, int],
        formula: Formula,
        columns: Mapping[str, str],
    ) -> None:
        self._formula = formula
        self._loads = [
            Load(cluster.pods.usage(columns.get(name, name)), requests.get(name, 0), *_capacity(cluster, name), weight)
            for name, weight in ((each.name, each.weight or 1) for each in resources or CPU_AND_MEMORY)
            if name in ("cpu", "memory", "ephemeral-storage") or requests.get(name)
        ]
        self._scores = formula(self._loads, ALL_NODES) if self._loads else None
        self._stale: set[int] = set()

    def update(self, other: PodInfo, row: int, delta: int) -> None:
        self._stale.add(row)

    def score(self, feasible: Feasible) -> Scores:
        if self._scores is None:
            return float(self._formula([], ONE_NODE))
        while self._stale:
            row = self._stale.pop()
            loads = [
                Load(used.item(row), request, capacity.item(row), 1 if type(counted) is int else counted[row], weight)
                for used, request, capacity, counted, weight in self._loads
            ]
            self._scores[row] = self._formula(loads, ONE_NODE)
        return feasible.pick(self._scores)


def _capacity(cluster: Cluster, resource: str) -> tuple[Number, Number]:
    def build() -> tuple[Number, Number]:
        allocatable = cluster.nodes.allocatable(resource)
        counted = allocatable > 0
        return np.maximum(allocatable, 1), 1 if counted[cluster.nodes.present].all() else counted.astype(float)

    return cluster.nodes.memo("allocatable", ("capacity", resource), build)
