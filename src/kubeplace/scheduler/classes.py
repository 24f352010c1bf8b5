"""Nodes that are alike for one template, ranked by the scores that depend on a node alone.

A set of nodes is an int with a bit for each row. Joining two, or picking the nth node, then costs less than a call of
NumPy.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from math import inf
from typing import Any

import numpy as np

from kubeplace.cluster.nodes import Column, Mask
from kubeplace.scheduler.framework import largest, smallest

Traits = tuple[Any, ...]
Level = tuple[float, Callable[[], int]]
"""A score, and a way to get the nodes that have it. Most are never needed."""
_NO_LEVEL: Level = -inf, int


class NodeClass:
    __slots__ = ("_added", "_levels", "_next", "best", "leaders", "size", "traits")

    def __init__(self, traits: Traits, levels: Iterator[Level] | None = None, size: int = 0) -> None:
        """`levels`: its nodes, best first."""
        self.traits, self.size = traits, size
        self.best, self.leaders = -inf, 0
        """The highest score, and the nodes that have it."""
        self._levels = levels or iter(())
        self._next = next(self._levels, _NO_LEVEL)
        self._added: dict[float, int] = {}
        """Nodes that are neither leaders nor among the levels, by score."""
        if size:
            self._promote()

    def add(self, row: int, score: float) -> None:
        self.size += 1
        if score < self.best:
            self._added[score] = self._added.get(score, 0) | 1 << row
            return
        if score > self.best and self.leaders:
            self._added[self.best], self.leaders = self.leaders, 0
        self.best = score
        self.leaders |= 1 << row

    def take(self, row: int) -> None:
        """It must be among the leaders."""
        self.size -= 1
        self.leaders ^= 1 << row
        if not self.leaders:
            self._promote()

    def _promote(self) -> None:
        score, nodes = self._next
        self.best = max(score, *self._added) if self._added else score
        self.leaders = self._added.pop(self.best, 0)
        if score == self.best:
            self.leaders |= nodes()
            self._next = next(self._levels, _NO_LEVEL)


def classify(candidates: Mask, traits: Sequence[Column], scores: Column, most: int) -> dict[Traits, NodeClass]:
    """The candidates, by their traits. Empty if that makes more classes than `most`. Every value is a whole number."""
    # A node's code has a digit for each trait, and a last one for its score. Other nodes' is 0.
    lowest, sums = smallest(scores), scores
    place = base = int(largest(scores) - lowest) + 1
    offset = base - lowest
    for column in traits:
        low, high = smallest(column), largest(column)
        if low < high:
            sums, offset = sums + column * place, offset - low * place
            place *= int(high - low) + 1
    if place + base >= 2**31:
        return {}
    codes = (sums + offset).astype(np.int32) * candidates
    ordered: Any = np.sort(codes).data

    def levels(start: int, stop: int) -> Iterator[Level]:
        while stop > start:
            code = ordered[stop - 1]
            yield code % base + lowest, partial(_nodes_with, codes, code)
            stop = bisect_left(ordered, code, start, stop)

    classes: dict[Traits, NodeClass] = {}
    stop = len(ordered)
    while stop and (top := ordered[stop - 1]):
        if len(classes) == most:
            return {}
        start = bisect_left(ordered, top - top % base, 0, stop)
        made = NodeClass((), levels(start, stop), stop - start)
        row = made.leaders.bit_length() - 1
        made.traits = tuple([column.item(row) for column in traits])
        classes[made.traits], stop = made, start
    return classes


def nth(nodes: int, n: int) -> int:
    """The row of the nth of these nodes, from 0."""
    row = 0
    for width, mask in _halves(nodes.bit_length().bit_length()):
        if n < 3:
            break
        lower = nodes & mask
        if n < (count := lower.bit_count()):
            nodes = lower
        else:
            nodes, n, row = nodes >> width, n - count, row + width
    for _ in range(n):
        nodes &= nodes - 1
    return row + (nodes ^ nodes - 1).bit_length() - 1


@cache
def _halves(levels: int) -> list[tuple[int, int]]:
    return [(2**level, 2**2**level - 1) for level in reversed(range(levels))]


def _nodes_with(codes: Any, code: int) -> int:
    return int.from_bytes(np.packbits(codes == code, bitorder="little").tobytes(), "little")
