"""Nodes that are alike for one template, ranked by the scores that depend on a node alone.

A set of nodes is an int with a bit for each row. Joining two, or picking the nth node, then costs less than a call of
NumPy.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from kubeplace.cluster.nodes import Column, Mask
from kubeplace.scheduler.framework import largest, smallest

Traits = tuple[Any, ...]


class NodeClass:
    __slots__ = ("_levels", "_open", "_unopened", "best", "leaders", "size", "traits")

    def __init__(self, traits: Traits) -> None:
        self.traits, self.size = traits, 0
        self.best, self.leaders = -inf, 0
        """The highest score, and the nodes that have it."""
        self._levels: dict[float, int] = {}
        """Other nodes, by score."""
        self._unopened: list[tuple[float, float]] = []

    def hold(self, size: int, levels: list[tuple[float, float]], open: Callable[[float], int]) -> None:
        """Its first nodes: each score, lowest first, with the code that opens its nodes. Most are never needed."""
        self.size, self._unopened, self._open = size, levels, open
        self._promote()

    def add(self, row: int, score: float) -> None:
        self.size += 1
        if score < self.best:
            self._levels[score] = self._levels.get(score, 0) | 1 << row
            return
        if score > self.best:
            if self.leaders:
                self._levels[self.best] = self.leaders
            self.best, self.leaders = score, 0
        self.leaders |= 1 << row

    def take(self, row: int) -> None:
        """It must be among the leaders."""
        self.size -= 1
        self.leaders ^= 1 << row
        if not self.leaders:
            self._promote()

    def _promote(self) -> None:
        self.best = max(self._levels, default=-inf)
        if self._unopened and self._unopened[-1][0] >= self.best:
            self.best, code = self._unopened.pop()
            self.leaders = self._open(code)
        self.leaders |= self._levels.pop(self.best, 0)


def classify(candidates: Mask, traits: Sequence[Column], scores: Column, most: int) -> dict[Traits, NodeClass]:
    """The candidates, by their traits. Empty if that makes more classes than `most`. Every value is a whole number."""
    # A node's code has its score as the last digit, and a digit for each trait.
    lowest = smallest(scores)
    codes = scores - lowest
    place = base = largest(codes) + 1
    for column in traits:
        low, high = smallest(column), largest(column)
        if low < high:
            codes += (column - low) * place
            place *= high - low + 1
    if place > 2**53:
        return {}
    codes[~candidates] = -1
    ordered = np.sort(codes)
    ends = np.append((ordered[1:] != ordered[:-1]).nonzero()[0], len(ordered) - 1)
    distinct = ordered.take(ends)
    kinds, levels = np.divmod(distinct, base)
    cuts = [0, *((kinds[1:] != kinds[:-1]).nonzero()[0] + 1).tolist(), len(distinct)]
    if len(cuts) > most:
        return {}

    def open(code: float) -> int:
        return int.from_bytes(np.packbits(codes == code, bitorder="little").tobytes(), "little")

    pairs, classes, last = list(zip((levels + lowest).tolist(), distinct.tolist(), strict=True)), {}, -1
    for start, stop in pairwise(cuts):
        size, last = ends.item(stop - 1) - last, ends.item(stop - 1)
        if pairs[start][1] >= 0:
            (made := NodeClass(())).hold(size, pairs[start:stop], open)
            row = made.leaders.bit_length() - 1
            made.traits = tuple([column.item(row) for column in traits])
            classes[made.traits] = made
    return classes


def nth(nodes: int, n: int) -> int:
    """The row of the nth of these nodes, from 0."""
    row, width = 0, nodes.bit_length()
    while n > 4:
        width = (width + 1) >> 1
        lower = nodes & ((1 << width) - 1)
        if n < (count := lower.bit_count()):
            nodes = lower
        else:
            nodes, n, row = nodes >> width, n - count, row + width
    for _ in range(n):
        nodes &= nodes - 1
    return row + (nodes & -nodes).bit_length() - 1
