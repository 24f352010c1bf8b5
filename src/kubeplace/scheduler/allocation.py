"""Scores that depend only on how full each node is. Mirrors resourceAllocationScorer."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.scheduler.arguments import CPU_AND_MEMORY, ResourceWeight
from kubeplace.scheduler.framework import LocalScorer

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


Load = tuple[Number, Number, Number]
"""One resource of a node: what would be used with the pod, at most all; the capacity; and the resource's weight.

Where a node has none of the resource it is left out: its weight is 0 there, and its capacity 1 so that it can divide.
"""
Formula = Callable[[Sequence[Load], Arithmetic], Number]


class AllocationScorer(LocalScorer):
    dynamic = True

    def __init__(
        self,
        cluster: Cluster,
        resources: Sequence[ResourceWeight],
        requests: Mapping[str, float],
        formula: Formula,
        columns: Mapping[str, str],
    ) -> None:
        self._formula = formula
        self._resources: list[tuple[str, Number, float, Number, Number]] = []
        for each in resources or CPU_AND_MEMORY:
            column, request = columns.get(each.name, each.name), float(requests.get(each.name, 0))
            if request or each.name in ("cpu", "memory", "ephemeral-storage"):
                self._resources.append((column, cluster.pods.usage(column), request, *_capacity(cluster, each)))
        scores = self.after({}, 0, None)
        self.column = scores if self._resources else np.full(cluster.nodes.size, float(scores))

    def rescore(self, row: int) -> float:
        score: float = self.after({}, 0, row)
        self.column[row] = score
        return score

    def after(self, usage: Mapping[str, int], replicas: int, row: int | None) -> Number:
        loads, do = [], ALL_NODES if row is None and self._resources else ONE_NODE
        for column, used, request, capacity, weight in self._resources:
            if row is not None:
                used, capacity = used.item(row), capacity.item(row)
                weight = weight if type(weight) is float else weight.item(row)
            loads.append((do.min(used + (request + replicas * usage.get(column, 0)), capacity), capacity, weight))
        return self._formula(loads, do)


def _capacity(cluster: Cluster, resource: ResourceWeight) -> tuple[Number, Number]:
    def build() -> tuple[Number, Number]:
        allocatable, weight = cluster.nodes.allocatable(resource.name), float(resource.weight or 1)
        counted = allocatable > 0
        if counted.all():
            return allocatable, weight
        return np.maximum(allocatable, 1), weight if counted[cluster.nodes.present].all() else counted * weight

    return cluster.nodes.memo("allocatable", resource, build)
