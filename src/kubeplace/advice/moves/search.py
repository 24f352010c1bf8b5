"""Takes the most promising evictions that the simulation confirms, one mending after another.

It never goes back on a choice, so in a small cluster `shortest` then tries to do better.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kubeplace.advice.moves.choices import broken_among, cures, is_original, kind_of, may_return, room_for
from kubeplace.advice.moves.eviction import NoUse, move, told
from kubeplace.advice.moves.shortest import OTHER_SEEDS, Path, Wanted, shortest
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.model import shell
from kubeplace.model.meta import Key, ObjectRef, listing_order
from kubeplace.model.pod import Pod
from kubeplace.model.selectors import Selector, compile_selector
from kubeplace.observation.violations import Violation
from kubeplace.results.rebalance import Move
from kubeplace.simulation.loop import Simulation

# Work is counted, not timed, so that one input always gives one answer. A unit is about one simulated eviction.
_WORK, _WORK_FOR_ROOM, _WORK_WITH_TIES = 4_000, 40, 200
_MOST_TRIED = 12
_NOT_SEARCHED = "no move was sought, to keep this quick: make the others, and ask again"
_NO_ROOM = "no pods were found that may move elsewhere and so make room for it; `{}` says what it lacks"
_TIES = "under other ties its moves end differently, and some do not help: ask again after each"


class Mending(NamedTuple):
    """Evictions that help only together."""

    subject: Pod
    """It breaks a rule, or is Pending."""
    pods: Sequence[Pod]
    cordoned: str = ""
    """A node that is closed while each of its pods is replaced."""

    def carry_out(self, simulation: Simulation) -> Iterator[tuple[Pod, Pod]]:
        return ((pod, move(simulation, pod, cordon=pod.spec.node_name == self.cordoned)) for pod in self.pods)


class Found(NamedTuple):
    moves: list[Move]
    left: list[tuple[Pod, ObjectRef, Violation | None, str]]
    """Each pod that is still in trouble, with its workload, and why no move helps."""


def find_moves(start: Simulation, wanted: Wanted) -> Found:
    """`start` is at rest, and is left as it was but for its caveats."""

    def after(path: Path) -> tuple[_Search, Found, int]:
        with start.trial() as simulation:
            search = _Search(simulation, wanted)
            search.follow(path)
            found = search.run()
            start.caveats.extend(simulation.caveats)
            return search, found, len(start.cluster.pods.unbound)

    search, found, pending = after(())
    if better := shortest(start, wanted, len(found.left), len(found.moves)):
        search, found, pending = after(better)
    # Each mending was chosen after one run's ties in those before it.
    if len(search.made) > 1:
        with start.trial(start.chance.seed + 1) as trial:
            failed = []
            for mending in search.made:
                try:
                    list(mending.carry_out(trial))
                except NoUse:
                    failed.append(mending.subject)
            failed += [each.pod for key, each in search.around(trial).items() if each and key not in search.broken]
            if len(start.cluster.pods.unbound) > pending:
                failed += [each.subject for each in search.made if not each.subject.spec.node_name]
            if failed:
                start.caveats.add("Ties", _TIES, map(start.cluster.workload_of, failed))
    return found


class _Search:
    def __init__(self, simulation: Simulation, wanted: Wanted) -> None:
        self._simulation, self._cluster, self._wanted, self._spent = simulation, simulation.cluster, wanted, 0
        self._spreading: SelectorIndex[tuple[ObjectRef, Selector]] = SelectorIndex()
        """The owners of pods that have a hard spread constraint, by the pods that it counts."""
        infos = self._cluster.pods.by_key
        for pod in {(info.owner or info.key, info.shape): info.pod for info in infos.values()}.values():
            for each in pod.spec.topology_spread_constraints:
                if each.hard and (selector := compile_selector(each.label_selector)):
                    self._spreading.add((pod.owner or pod.ref, selector), selector, [pod.namespace])
        self.broken = broken_among(simulation.scheduler, list(infos))
        self.made: list[Mending] = []
        self._moves: list[Move] = []
        self._reasons: dict[Key, str] = {}

    def follow(self, path: Path) -> None:
        """Make moves that are confirmed already. One of a pod that breaks no rule is for the first that they mend."""
        simulation, troubled = self._simulation, [pod for pod, _ in self._troubled()]
        with simulation.trial() as trial:
            for pod, cordon in path:
                move(trial, pod, cordon=cordon)
            judged, moved = self.around(trial), [pod for pod, _ in path]
            mended = [p for p in troubled if not judged.get(p.key, True) and p.key not in self._cluster.pods.unbound]
        for pod, cordon in path:
            subject = pod if pod.key in self.broken else min(mended, key=moved.__contains__, default=pod)
            self._record(Mending(subject, [pod], pod.spec.node_name if cordon else ""))
        self._note(judged)

    def run(self) -> Found:
        """One mending may open the way to another that failed, so it goes round until none is made."""
        cluster, pods, made = self._cluster, self._cluster.pods, -1
        while made < len(self.made):
            made = len(self.made)
            for keys in self._by_workload(pod for pod, broken in self._troubled() if broken):
                while (left := [key for key in keys if key in self.broken]) and self._restore(left):
                    pass
            for keys in self._by_workload(pod for pod, broken in self._troubled() if not broken):
                while (left := [key for key in keys if key in pods.unbound]) and self._let_in(left):
                    pass
        left_over = [
            (pod, cluster.workload_of(pod), broken, self._reasons.get(pod.key, _NOT_SEARCHED))
            for pod, broken in self._troubled()
        ]
        return Found(self._moves, left_over)

    def around(self, simulation: Simulation) -> dict[Key, Violation | None]:
        """The pods that have changed in it, and those whose rules count them, each with what it now breaks."""
        cluster, keys = self._cluster, set(simulation.originals)
        changed = [*simulation.originals.values(), *(cluster.get(Pod, *key) for key in keys)]
        for (namespace, _), pod in {(p.namespace, tuple(p.labels.items())): p for p in changed if p}.items():
            for term in cluster.pods.terms.matching(namespace, pod.labels):
                keys.update(() if term.role == "preferred" else cluster.pods.term_owners[term])
            for owner, _ in self._spreading.matching(namespace, pod.labels):
                keys.update(each.key for each in cluster.pods_of(owner))
        return dict.fromkeys(keys) | broken_among(self._simulation.scheduler, sorted(keys))

    def _troubled(self) -> list[tuple[Pod, Violation | None]]:
        pods = self._cluster.pods
        every = ((pods.by_key[key].pod, self.broken.get(key)) for key in sorted((*self.broken, *pods.unbound)))
        return [each for each in every if self._wanted(*each)]

    def _by_workload(self, pods: Iterable[Pod]) -> list[list[Key]]:
        groups: dict[ObjectRef, list[Key]] = {}
        for pod in pods:
            groups.setdefault(self._cluster.workload_of(pod), []).append(pod.key)
        return [groups[ref] for ref in sorted(groups, key=listing_order)]

    def _restore(self, keys: list[Key]) -> bool:
        """If no eviction helps by itself, room is made for a replacement first."""
        tried, alone = dict[object, str](), list[Pod]()
        for subject, pods in cures(self._cluster, keys, self.broken):
            first = self._cluster.pods.by_key[pods[0].key]
            if (kind := (kind_of(first), len(pods))) not in tried:
                if self._spent > _WORK:
                    return False
                if not (why := self._make(Mending(subject, pods))):
                    return True
                tried[kind] = why
            if pods == [subject]:
                self._reasons[subject.key] = f"no eviction helps: {tried[kind]}"
                alone += [subject] if first.owner and not first.pin else []
        return any(self._make_room(pod, [pod]) for pod in alone[:1])

    def _let_in(self, keys: list[Key]) -> bool:
        scheduler, infos = self._simulation.scheduler, [self._cluster.pods.by_key[key] for key in keys]
        for info in {info.shape if info.is_replica else info.key: info for info in reversed(infos)}.values():
            if not scheduler.holds_back(info) and self._make_room(info.pod, []):
                return True
        for info in infos if self._spent <= _WORK else ():
            # A name that the simulation generated would mean nothing to `explain`.
            named = info.pod.ref if info.pod.ref in self._cluster.sources else self._cluster.workload_of(info.pod)
            held = scheduler.holds_back(info)
            self._reasons[info.key] = held.message if held else _NO_ROOM.format(shell.explain(named))
        return False

    def _make_room(self, subject: Pod, then: list[Pod]) -> bool:
        scheduler = self._simulation.scheduler
        self._spent += _WORK_FOR_ROOM
        for pods in room_for(scheduler, subject)[:_MOST_TRIED] if self._spent <= _WORK else ():
            node = pods[0].spec.node_name
            cordons = [node] if any(may_return(scheduler, pod) for pod in pods) else ["", node]
            if any(not self._make(Mending(subject, [*pods, *then], each)) for each in cordons):
                return True
        return False

    def _make(self, mending: Mending) -> str:
        """Returns why not, if it does not help. While work is plentiful, it must help under several seeds."""
        simulation = self._simulation
        try:
            judged = self._tried(mending, None)
            for offset in range(OTHER_SEEDS) if self._spent < _WORK_WITH_TIES else ():
                self._tried(mending, simulation.chance.seed + 1 + offset)
        except NoUse as why:
            return str(why)
        self._record(mending)
        self._note(judged)
        return ""

    def _record(self, mending: Mending) -> None:
        simulation, subject = self._simulation, mending.subject
        for pod, new in mending.carry_out(simulation):
            reason = self.broken[pod.key].faults[0].rule if pod.key == subject.key else f"gives way to {subject.name}"
            cordon = pod.spec.node_name == mending.cordoned
            self._moves.append(told(simulation, pod, new, subject, reason, cordon=cordon))
        self.made.append(mending)

    def _note(self, judged: dict[Key, Violation | None]) -> None:
        for key, violation in judged.items():
            self.broken.pop(key, None)
            self.broken |= {key: violation} if violation else {}

    def _tried(self, mending: Mending, seed: int | None) -> dict[Key, Violation | None]:
        """Raises NoUse unless the subject is mended, and no other pod is the worse for it."""
        cluster, subject = self._cluster, mending.subject
        if not all(is_original(cluster, pod) for pod in mending.pods):
            raise NoUse("the snapshot does not show it there, so no command can name it")
        workload = cluster.workload_of(subject)
        serving = sum(pod.ready for pod in cluster.pods_of(workload))
        self._spent += len(mending.pods) + len(cluster.pods.unbound) // 20
        with self._simulation.trial(seed) as trial:
            list(mending.carry_out(trial))
            judged = self.around(trial)
            if harmed := [key[1] for key, each in judged.items() if each and key not in self.broken]:
                raise NoUse(f"{min(harmed)} would then break a rule")
            if subject.spec.node_name:
                mended = subject.key in judged and not judged[subject.key]
            else:
                mended = sum(pod.ready for pod in cluster.pods_of(workload)) > serving
            if not mended:
                raise NoUse("it would be no better off")
        return judged
