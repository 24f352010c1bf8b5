"""Goes from what the solver proposes to what the scheduler really manages."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil, inf
from time import monotonic

import numpy as np

from kubeplace import progress
from kubeplace.advice.packing.groups import Group
from kubeplace.cluster.nodes import Column, Mask
from kubeplace.commands.check.run import RUNS, SMALL
from kubeplace.commands.size.bound import Bound, Counts
from kubeplace.commands.size.fit import alone, rooms_of
from kubeplace.commands.size.site import Failure, Site
from kubeplace.model.meta import Key, ObjectRef
from kubeplace.model.words import count
from kubeplace.simulation.autoscalers.interface import MOST_NODES

_MOST_TYPES, _MOST_PROPOSALS, _MOST_ITERATIONS = 6, 24, 20_000
_MOST_WORK, _WORK_OF_A_RUN = 80_000, 150
"""In pods placed. A count, so that a slower machine gives the same answer."""


class Search:
    def __init__(self, site: Site, prices: Column, groups: Sequence[Group], deadline: float) -> None:
        self._site, self._prices, self._deadline = site, prices, deadline
        rooms = rooms_of(groups)
        loose = {group: room for group, room in rooms.items() if not group.fixed}
        self._rooms: dict[Key | ObjectRef, Column] = {group.workload: room for group, room in loose.items()}
        self._rooms |= {group.pods[0].key: room for group, room in loose.items()}
        self._alone = prices * alone(rooms)
        self._uses = np.array([room > 0 for room in loose.values()]).reshape(-1, len(prices))
        self._pods, self._work = sum(len(group.pods) for group in loose), 0
        self._cpu = np.array([each.node.capacity("cpu") for each in site.offers])
        self._types = np.array([each.type for each in site.offers])
        self._zones = np.array([each.node.zone for each in site.offers])
        self._tried: dict[tuple[int, ...], Failure | None] = {}
        self.runs = RUNS if self._pods <= SMALL else 3
        self.bound = 0.0
        self.best: Counts | None = None

    def run(self, model: Bound, start: Counts | None, bound: float) -> None:
        """`start` is the model's cheapest."""
        self.bound, start = bound, np.zeros(len(self._prices), np.intp) if start is None else start
        self.grow(self._evened(start))
        # A scheduler makes little of a clever mix, so the best types are tried as nearly alone as they can be.
        for name in islice(dict.fromkeys(self._types[self._alone.argsort(kind="stable")]), _MOST_TYPES):
            favoured = self._prices * np.where(self._types == name, 1, 3)
            if self._open and (counts := model.cheapest(self._deadline, favoured)[1]) is not None:
                self.grow(self._evened(counts))
        self._trim()
        for _ in range(_MOST_PROPOSALS if model.small else 0):
            proposing = self._open and model.program.work < _MOST_ITERATIONS
            if not proposing or (counts := model.cheapest(self._deadline)[1]) is None or not self._promising(counts):
                break
            self._attempt(counts)
            model.exceed(counts)

    def nearest_miss(self) -> str | None:
        """Why the dearest of what costs less than the best fails. With no best, an incurable failure says most."""
        failed = {key: each for key, each in self._tried.items() if each and self.cost(key) < self.cost(self.best)}
        key = max(failed, key=lambda key: (self.best is None and not failed[key].curable, self.cost(key)), default=None)
        opening = "A cheaper set" if self.best is not None else "Even a set" if key and failed[key].curable else "A set"
        return None if key is None else f"{opening} of {count(sum(key), 'node')} fails: {failed[key].text}"

    @property
    def _open(self) -> bool:
        return self.cost(self.best) > self.bound and self._affordable

    @property
    def _affordable(self) -> bool:
        return self._work < _MOST_WORK and monotonic() < self._deadline

    def cost(self, counts: Counts | tuple[int, ...] | None) -> float:
        return inf if counts is None else round(float(self._prices @ counts), 6)

    def _promising(self, counts: Counts) -> bool:
        """Of equal costs, the smaller nodes win. The search goes on without limit until something works."""
        if self.best is None:
            return True
        better = (self.cost(counts), counts @ self._cpu) < (self.cost(self.best), self.best @ self._cpu)
        return better and self._affordable

    def _attempt(self, counts: Counts) -> Failure | None:
        if (key := tuple(counts.tolist())) not in self._tried:
            for run in range(self.runs):
                self._work += self._pods + _WORK_OF_A_RUN
                with progress.stage(self._so_far), self._site.built(key, self._site.inputs.seed + run) as simulation:
                    self._tried[key] = self._site.failure(simulation)
                if self._tried[key]:
                    break
            else:
                self.best = counts
        return self._tried[key]

    def _so_far(self) -> str:
        best = "none works yet" if self.best is None else f"best so far {self.cost(self.best):g}"
        return f"{count(len(self._tried), 'size')} tried: {best}, lower bound {self.bound:g}"

    def grow(self, counts: Counts) -> None:
        """Add nodes for the pods that find none, ever more while that does not help, and then take back the excess."""
        stalls, fewest, failed = 0, inf, counts
        while self._promising(counts) and (failure := self._attempt(counts)):
            if not (failure.curable and failure.pods) or counts.sum() > min(3 * self._pods + 6, MOST_NODES):
                return
            stalls += len(failure.pods) > fewest / 2
            fewest, failed = min(fewest, len(failure.pods)), counts
            counts = counts + self._more(counts, failure, stalls)
        while self.best is not None and (half := _half(counts - failed)).any():
            if self._promising(failed + half) and self._attempt(failed + half):
                failed = failed + half
            else:
                counts = failed + half

    def _more(self, counts: Counts, failure: Failure, stalls: int) -> Counts:
        """The types in use are preferred, and every other time their zones."""
        unused, need = ~np.isin(self._types, self._types[counts > 0]), dict[tuple[bool, ...], float]()
        elsewhere = ~np.isin(self._zones, self._zones[counts > 0]) & (stalls % 2 == 0)
        for key, workload in failure.pods.items():
            room = self._rooms.get(key, self._rooms.get(workload, np.ones(len(counts))))
            row = np.lexsort((self._prices / room.clip(1), elsewhere, unused, room < 1))[0]
            homes = self._alike(row) & (room >= room[row]) & (elsewhere == elsewhere[row])
            need[tuple(homes)] = need.get(tuple(homes), 0) + 1 / room.clip(1)[row]
        more = np.zeros_like(counts)
        for among, nodes in need.items():
            more += self._dealt(counts + more, np.array(among), ceil(nodes) * 2 ** max(stalls - 1, 0))
        return more

    def _evened(self, counts: Counts) -> Counts:
        """Over the zones, of which the solver takes any and a scheduler takes all."""
        evened = np.zeros_like(counts)
        for row in np.flatnonzero(counts):
            evened += self._dealt(evened, self._alike(row), counts[row])
        return evened

    def _alike(self, row: int | np.intp) -> Mask:
        """The same offer in each zone."""
        alike: Mask = (self._types == self._types[row]) & (self._prices == self._prices[row])
        alike &= (self._uses == self._uses[:, row, None]).all(0)
        return alike

    def _dealt(self, counts: Counts, among: Mask, number: int) -> Counts:
        """So many more nodes, each for the zone that has the least."""
        more, rows = np.zeros_like(counts), np.flatnonzero(among)
        together = self._zones[rows, None] == self._zones
        for _ in range(number):
            more[rows[np.lexsort(((counts + more)[rows], together @ ((counts + more) * self._cpu)))[0]]] += 1
        return more

    def _trim(self) -> None:
        """Drop many of the commonest nodes, then any one, or swap it for a cheaper one, for as long as that works."""
        step = 0 if self.best is None else int(self.best.sum() * (1 - self.bound / (self.cost(self.best) or 1)) / 2)
        while step > 1 and self.best is not None:
            fewer = self.best.copy()
            for _ in range(min(step, fewer.sum())):
                fewer[fewer.argmax()] -= 1
            if self.cost(fewer) < self.bound or not self._promising(fewer) or self._attempt(fewer):
                step //= 2
        while any(self._promising(each) and not self._attempt(each) for each in self._neighbours()):
            pass

    def _neighbours(self) -> Iterator[Counts]:
        if (best := self.best) is None:
            return
        one, order = np.eye(len(best), dtype=np.intp), np.lexsort((-best, self._cpu, self._prices))
        used = [row for row in order if best[row]]
        # Among many nodes, which zone gives one up hardly matters.
        used = used if self._pods <= SMALL else [*{self._types[row]: row for row in used[::-1]}.values()][::-1]
        fewer = [best - one[row] for row in used]
        same_zone = ((row, new) for new in order[::-1] for row in used if self._zones[new] == self._zones[row])
        swaps = [best - one[row] + one[new] for row, new in same_zone]
        yield from (each for each in fewer + swaps if self.cost(each) >= self.bound)


def _half(counts: Counts) -> Counts:
    return np.diff(np.cumsum(counts) // 2, prepend=0)
