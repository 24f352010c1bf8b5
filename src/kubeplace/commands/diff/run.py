"""Plays both sides under the same seeds, until each difference is shown to be the change's or chance's."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from kubeplace.commands.caveats import caveats
from kubeplace.commands.check.advice import Adviser
from kubeplace.commands.check.run import RUNS, SMALL
from kubeplace.commands.diff.marks import Cell, Mark, Tally, marks
from kubeplace.commands.diff.reach import reach
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.waivers import is_waived
from kubeplace.manifests import Document
from kubeplace.model import meta
from kubeplace.model.caveats import Caveat
from kubeplace.model.findings import Finding
from kubeplace.model.kinds import TEMPLATE_PATHS
from kubeplace.model.meta import ObjectRef, listing_order
from kubeplace.model.words import listed
from kubeplace.model.workloads import Workload
from kubeplace.observation.doubts import moved, unexamined
from kubeplace.observation.new_nodes import nodes_added
from kubeplace.observation.outcome import state_of
from kubeplace.results.answer import AddedNode
from kubeplace.results.check import SCENARIOS, Advice
from kubeplace.results.diff import Diff, Difference
from kubeplace.simulation.loop import Simulation


def diff(
    inputs: Inputs,
    base: Sequence[Document],
    *,
    kinds: Collection[str] = SCENARIOS,
    runs: int | None = None,
    fixes: bool = True,
    processes: int = 1,
) -> Diff:
    """`inputs.manifests` are the change. What is in `base` alone is pruned."""
    comparison = _Comparison(inputs, base)
    comparison.play(kinds, runs, processes)
    return comparison.result(fixes)


class _Comparison:
    def __init__(self, inputs: Inputs, base: Sequence[Document]) -> None:
        old, new = ({(d.kind, d.namespace, d.name): d for d in side} for side in (base, inputs.manifests))
        self._edited = [each for key, each in new.items() if key not in old or old[key].data != each.data]
        self._added = [each for key, each in new.items() if key not in old]
        self._dropped = [each for key, each in old.items() if key not in new]
        self._base, self._head = replace(inputs, manifests=base), replace(inputs, pruned=_refs(self._dropped))
        self._root = inputs.simulation()
        self._root.start()
        self._idle = self._apply_idle([each for key, each in new.items() if key in old and old[key].data == each.data])
        sides = [partial(self._entered, side, inputs.seed) for side in (self._base, self._head)]
        self._touched, exposed = reach(self._root.cluster, sides, _refs(self._edited + self._dropped))
        self._at_risk = sorted(self._touched | exposed, key=listing_order)
        with sides[0]() as simulation:
            self._nodes_before, earlier = nodes_added(simulation), state_of(simulation) if inputs.drawing else None
        with sides[1]() as simulation:
            self._nodes_after, self._state = nodes_added(simulation), state_of(simulation)
            self._state = self._state.since(earlier) if earlier else self._state
            self._small = sum(len(simulation.cluster.pods_of(ref)) for ref in self._at_risk) <= SMALL
            self._caveats = caveats(self._head, simulation, self._touched)
        self._unknown = {ref: [text] for ref, text in unexamined(self._caveats, self._edited)}
        self._tallies: dict[Cell, Tally] = {}
        self._crowded = True
        """Whether the change leaves more pods missing in every run, whichever workloads chance takes them from."""

    def _apply_idle(self, unchanged: list[Document]) -> set[ObjectRef]:
        """Most workloads of a repository already run as written. They are applied once, and not in every run."""
        workloads = {obj.ref: each for each in unchanged if isinstance(obj := each.object, Workload)}
        running = {ref: each for ref, each in workloads.items() if self._root.cluster.find(ref)}
        with self._root.trial() as simulation:
            replace(self._base, manifests=[*running.values()]).apply(simulation)
            idle = running.keys() - moved(simulation) - simulation.server.refusals.keys()
        replace(self._base, manifests=[each for ref, each in running.items() if ref in idle]).apply(self._root)
        return idle

    @contextmanager
    def _entered(self, side: Inputs, seed: int) -> Iterator[Simulation]:
        with self._root.trial(seed) as simulation:
            simulation.caveats.extend(self._root.caveats)
            busy = [each for each in side.manifests if (obj := each.object) and obj.ref not in self._idle]
            replace(side, manifests=busy).apply(simulation)
            yield simulation

    def play(self, kinds: Collection[str], runs: int | None, processes: int) -> None:
        """Everything at risk is played in the first runs, and after those only what has differed."""
        self._tallies = {(ref, kind): Tally() for kind in SCENARIOS if kind in kinds for ref in self._at_risk}
        cells, run, whole_runs = self._tallies, 0, runs or (RUNS if self._small else 1)
        while cells:
            base, head = (self._marks(side, run, cells, processes) for side in (self._base, self._head))
            for cell, tally in cells.items():
                tally.add(cell, base, head)
                before, after = base.get(cell, Mark()), head.get(cell, Mark())
                if after.unknown and (cell[0] in self._touched or len(after.faults) > len(before.faults)):
                    self._unknown[cell[0]] = [*dict.fromkeys([*self._unknown.get(cell[0], ()), *after.unknown])]
            if run < whole_runs:
                was, now = (sum(each.missing for each in side.values() if each.failure) for side in (base, head))
                self._crowded &= now > was
            if (run := run + 1) >= whole_runs:
                cells = {cell: tally for cell, tally in cells.items() if tally.open}

    def _marks(self, side: Inputs, run: int, cells: Collection[Cell], processes: int) -> dict[Cell, Mark]:
        with self._entered(side, side.seed + run) as simulation:
            caveats(side, simulation, dict.fromkeys(ref for ref, _ in cells))
            return marks(simulation, cells, processes)

    def result(self, fixes: bool) -> Diff:
        adviser = Adviser(self._head.draft(), fixes=fixes)
        worse = {cell: tally for cell, tally in self._tallies.items() if tally.shows(tally.worse)}
        if self._crowded and not any(kind == "fit" for _, kind in worse):
            worse = {cell: t for cell, t in self._tallies.items() if cell[1] == "fit" and t.worse} | worse
        differences, waived, advice = list[Difference](), list[Finding](), dict[Finding, Advice]()
        told: dict[tuple[ObjectRef, str], Finding] = {}
        for (ref, kind), tally in worse.items():
            before, after = tally.worse[0]
            assert after and after.failure
            seen = after.failure
            seen.failed = {each.failure.seed for _, each in tally.worse if each and each.failure}
            with self._entered(self._head, seen.seed) as simulation:
                finding = seen.finding(simulation.cluster, tally.runs, self._head.namespace)
                if is_waived(simulation.cluster, finding.rule, ref):
                    waived.append(finding)
                    continue
                differences.append(Difference(ref, kind, before and before.verdict, "fail", finding.message))
                # What the loss of a node does, the loss of its zone does too.
                if (ref, finding.rule) not in told:
                    told[ref, finding.rule] = finding = self._blamed(finding, ref, before, tally)
                    if advised := adviser.advise(simulation, seen.scenario, ref, seen.fault):
                        advice[finding] = advised
        better = [_mended(cell, tally) for cell, tally in self._tallies.items() if tally.shows(tally.better)]
        added, removed = ([d.title for d in some if d.kind in TEMPLATE_PATHS] for some in (self._added, self._dropped))
        return Diff(
            [*told.values()],
            waived,
            differences,
            better,
            advice,
            self._unknown,
            added,
            removed,
            len(self._at_risk),
            *_growth(self._nodes_before, self._nodes_after),
            self._state,
            unmodelled=tuple(filter(self._matters, self._caveats)),
            patch=adviser.draft.patch,
        )

    def _blamed(self, finding: Finding, ref: ObjectRef, before: Mark | None, tally: Tally) -> Finding:
        """One about a workload that the change does not write is shown at the change, where a reviewer looks."""
        notes = ["it is new"] if tally.one_sided else []
        if before and before.failure:
            notes.append(f"before the change it failed too, but with {before.serving:,} serving")
        if ref in _refs(self._edited):
            return meta.replace(finding, notes=(*notes, *finding.notes))
        causes = [each for each in self._edited + self._dropped if each.object]
        notes.append(f"its own manifest is unchanged: this comes of the change to {listed([d.title for d in causes])}")
        location = causes[0].locate(("metadata", "name")) if causes and causes[0] in self._edited else finding.location
        return meta.replace(finding, notes=(*notes, *finding.notes), location=location)

    def _matters(self, caveat: Caveat) -> bool:
        """What holds for both sides alike would be told with every change."""
        if caveat.workloads:
            return any(ref in self._unknown or (ref in self._touched and not caveat.reach) for ref in caveat.workloads)
        return caveat.reason in ("Skipped", "NotBuilt") or (bool(self._at_risk) and not caveat.reach)


def _refs(documents: list[Document]) -> list[ObjectRef]:
    return [obj.ref for each in documents if (obj := each.object)]


def _mended(cell: Cell, tally: Tally) -> Difference:
    (ref, kind), (before, after) = cell, tally.better[0]
    assert before and before.failure
    now = (
        "it is removed" if tally.one_sided else f"{after.serving:,} now serve" if after and after.failure else "mended"
    )
    return Difference(
        ref, kind, "fail", after and after.verdict, f"{ref.title}: {now}. Before, {before.failure.fault.message}"
    )


def _growth(before: list[AddedNode], after: list[AddedNode]) -> tuple[list[AddedNode], float | None]:
    """The new nodes beyond the like ones that the base gets too, and how much more all cost an hour."""
    anyway, added = Counter((each.group, each.instance_type) for each in before), []
    for each in after:
        anyway[each.group, each.instance_type] -= 1
        added += [each] if anyway[each.group, each.instance_type] < 0 else []
    was, now = ([each.price for each in side if each.price is not None] for side in (before, after))
    priced = (before or after) and len(was + now) == len(before + after)
    return added, round(sum(now) - sum(was), 6) if priced else None
