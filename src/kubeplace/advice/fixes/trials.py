"""Tries edits on a cluster, with limited effort, and judges what comes of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from kubeplace import progress
from kubeplace.advice.draft import Draft, Edited, Start
from kubeplace.advice.fixes.candidates import candidates
from kubeplace.advice.fixes.case import shortfall
from kubeplace.advice.fixes.edits import (
    Candidate,
    Done,
    Edit,
    Rank,
    apply_afresh,
    carry_out,
    carry_out_afterwards,
    in_spec,
    plain,
    revisions,
)
from kubeplace.advice.fixes.patching import Revision
from kubeplace.advice.notes import notes_on
from kubeplace.manifests import Document
from kubeplace.model.caveats import OVERSLEEP
from kubeplace.model.findings import InputError
from kubeplace.model.gitops import hook_phase
from kubeplace.model.meta import ObjectRef
from kubeplace.model.words import listed, spread_over
from kubeplace.model.workloads import DaemonSet
from kubeplace.observation.outcome import Action, Played, play
from kubeplace.observation.workloads import standing
from kubeplace.results.advice import Fix
from kubeplace.results.outcome import NodeDrainResult, Outcome, WorkloadResult
from kubeplace.scheduler.cycle import Decision
from kubeplace.simulation.loop import Simulation

# Work is counted, not timed, so that one input always gives one answer. A unit is about one write to the cluster.
_PER_COMMAND, _PER_WORKLOAD = 50_000, 20_000
_CHEAP, _MOST_SEEDS = 600, 5
"""A trial that costs less than this, and leaves something to chance, is repeated under other seeds."""


class Effort:
    """How much searching one command has left."""

    def __init__(self, units: int = _PER_COMMAND) -> None:
        self.left = units


class TooMuchWork(Exception):
    pass


class Tried(NamedTuple):
    fix: Fix | None = None
    shortfall: int = 0
    follow_ups: Sequence[Candidate] = ()
    """For whatever is still wrong."""
    edited: Edited = {}


class Trials:
    """`note_rule` names the note that a fix must get rid of, for a workload that already runs.

    `before` has the draft applied. An edit to the draft is tried afresh, on a cluster that does not have it yet.
    """

    def __init__(
        self, before: Simulation, action: Action | None, id: ObjectRef, effort: Effort, note_rule: str, draft: Draft
    ) -> None:
        self._before, self._action, self._id, self._effort, self._note_rule = before, action, id, effort, note_rule
        self._draft = draft
        self._left = min(effort.left, _PER_WORKLOAD)
        self._baselines: dict[tuple[int, Start], Outcome] = {}
        self._first_seed = 0
        self._was: WorkloadResult | None = None
        self._drains: list[NodeDrainResult] | None = None

    def untouched(self, seeds: int = _MOST_SEEDS) -> Tried | None:
        """The trouble as it is, or None if it does not come about again."""
        start = self._draft.start(self._before)
        for seed in range(seeds if self._action else 1):
            with self._trial(seed, start) as trial:
                outcome, workload, _ = self._play(trial, start)
                if not self._cured(trial, workload, outcome):
                    self._first_seed, self._baselines[seed, start], self._was = seed, outcome, workload
                    self._drains = outcome.drains
                    return self._failure(trial, workload, outcome)
        return None

    def judge(self, edits: Sequence[Edit]) -> Tried:
        """Raises TooMuchWork."""
        cluster = self._before.cluster
        rolled = [id for edit in edits for id, writes in edit.writes.items() if any("template" in w[0] for w in writes)]
        if sum(standing(self._before, id).running for id in rolled) * (self._per_decision + 5) > self._left * 0.6:
            raise TooMuchWork
        fix, revised = None, revisions(cluster, self._draft, edits)
        start = self._draft.start(self._before, revised)
        for seed in range(self._first_seed, self._first_seed + _MOST_SEEDS):
            baseline, left = self._baseline(seed, start), self._left
            with self._trial(seed, start) as trial:
                if any(edit.new_nodes or edit.labelled for edit in edits):
                    self._spend(len(cluster.nodes) * (1 + len(cluster.all(DaemonSet))) // 20)
                try:
                    outcome, workload, done = self._play(trial, start, edits, revised)
                except (LookupError, InputError):
                    return Tried()
                if not self._cured(trial, workload, outcome):
                    return self._failure(trial, workload, outcome)
                if self._harms(outcome, baseline):
                    return Tried()
                fix = fix or self._fix(edits, done, workload, outcome, trial)
                if not trial.chance.draws or left - self._left > min(_CHEAP, self._left // 8):
                    break
        return Tried(fix, edited={read: each.document for read, each in revised.items()})

    @property
    def _per_decision(self) -> int:
        return 2 + len(self._before.cluster.nodes) // 1500

    def _spend(self, units: int) -> None:
        self._left -= units
        self._effort.left -= units
        if self._left < 0:
            raise TooMuchWork

    @contextmanager
    def _trial(self, seed: int, start: Start) -> Iterator[Simulation]:
        simulation, cluster = start.simulation, start.simulation.cluster
        self._spend(15 + 8 * len(start.manifests) + len(cluster.pods.unbound) // 2 + len(cluster.nodes) // 50)
        lowest = min((priority for priority, pods in self._before.cluster.pods.priorities.items() if pods), default=0)

        def decided(decision: Decision) -> None:
            preempts = not decision.node and decision.attempt.info.shape.priority > lowest
            self._spend(self._per_decision * (1 if decision.node else 3) + (len(cluster.nodes) // 4 if preempts else 0))

        with (
            progress.stage(lambda: "trying fixes"),
            simulation.trial(simulation.chance.seed + seed if seed else None) as trial,
        ):
            trial.on_decision = decided
            cluster.watchers.append(lambda old, new: self._spend(1))
            yield trial

    def _play(
        self,
        trial: Simulation,
        start: Start,
        edits: Sequence[Edit] = (),
        revised: dict[Document, Revision] | None = None,
    ) -> tuple[Outcome, WorkloadResult, Done]:
        done = Done()

        def both(simulation: Simulation) -> Played:
            if start.manifests:
                apply_afresh(simulation, start, revised or {}, done)
            elif edits and simulation.cluster.pods.unbound:
                # What was Pending has had its turn, as in the simulation that this one goes on from.
                simulation.settle()
            carry_out(simulation, edits, done)
            played = self._action(simulation) if self._action else Played()
            carry_out_afterwards(simulation, edits, self._id, done)
            return played

        outcome = play(trial, both, everything=False)
        summed_up = next((each for each in outcome.workloads if each.ref == self._id), None)
        return outcome, summed_up or standing(trial, self._id), done

    def _baseline(self, seed: int, start: Start) -> Outcome | None:
        if (seed, start) not in self._baselines and (self._action or start.manifests):
            with self._trial(seed, start) as trial:
                self._baselines[seed, start] = self._play(trial, start)[0]
        return self._baselines.get((seed, start))

    def _cured(self, trial: Simulation, workload: WorkloadResult, outcome: Outcome) -> bool:
        if workload.ok and not workload.desired and hook_phase(trial.cluster.find(self._id)):
            return True
        # A pod that is not Ready in the snapshot is no matter of placement.
        unready = workload.status == "down" and workload.running >= workload.desired and self._was is not None
        placed = (workload.ok or (unready and not trial.cluster.nodes.unreachable)) and workload.running > 0
        if not placed or workload.waits_for_disk or workload.blocked(outcome.drains):
            return False
        found = notes_on(trial, workload, outcome.drains) if self._note_rule else []
        return all(each.note.rule != self._note_rule for each in found)

    def _failure(self, trial: Simulation, workload: WorkloadResult, outcome: Outcome) -> Tried:
        self._spend(20 + len(trial.cluster.nodes) // 50)
        found = candidates(trial, workload, outcome.drains)
        if self._note_rule:
            # Loosening a rule would undo the point of making it work.
            found = [each for each in found if each.rank in (Rank.ROLLOUT, Rank.NEW_NODES)]
        if self._note_rule and not found:
            noted = notes_on(trial, workload, outcome.drains)
            remedies = [remedy for each in noted if each.note.rule == self._note_rule for remedy in each.remedies]
            found = [plain(Rank.CORRECTION, Edit(r.summary, r.gives_up, in_spec(self._id, r.writes))) for r in remedies]
        return Tried(None, shortfall(workload), found)

    def _harms(self, outcome: Outcome, baseline: Outcome | None) -> bool:
        """Whether another workload serves less, is newly in trouble, or newly holds up the drain."""
        was = {each.ref: each for each in baseline.workloads} if baseline else {}
        now = {each.ref: each for each in outcome.workloads}
        for id in (was.keys() | now.keys()) - {self._id}:
            if _gain(now.get(id)) < _gain(was.get(id)):
                return True
        for id in now.keys() - {self._id}:
            if now[id].status in ("stuck", "looping") and (id not in was or was[id].status != now[id].status):
                return True
        return not _blocking(outcome) <= (_blocking(baseline) if baseline else set())

    def _fix(
        self, edits: Sequence[Edit], done: Done, workload: WorkloadResult, outcome: Outcome, trial: Simulation
    ) -> Fix:
        parts = [edits[0].summary, *(edit.summary[0].lower() + edit.summary[1:] for edit in edits[1:])]
        summary = ", and ".join(parts) if len(parts) < 3 else f"{'; '.join(parts[:-1])}; and {parts[-1]}"
        costs = [edit.gives_up for edit in edits if edit.gives_up]
        if done.recreated:
            costs.append(f"{listed(done.recreated)} must be deleted and created again")
        costs += [each.text for each in trial.caveats if each.reason == OVERSLEEP]
        result = f"{workload.running:,} of {workload.desired:,} run, on {spread_over(workload.nodes)}"
        if workload.running == workload.desired == 1:
            result = f"it runs on {spread_over(workload.nodes)}"
        elif not workload.desired:
            result = "the hook runs"
        if self._was and self._was.rollout and self._was.status in ("stuck", "refused"):
            result = f"the rollout finishes and {result}"
        elif self._was and self._was.blocked(self._drains) and outcome.drained:
            result = f"the drain finishes and {result}"
        steps = list(done.commands) if any(done.commands.values()) else []
        command = steps.pop() if len(steps) == 1 else None
        cost = "; ".join(dict.fromkeys(costs))
        afterwards = all(edit.out_of_service for edit in edits) or any(edit.emptied for edit in edits)
        alone = 0 < len(done.patches) == len(done.revised) and all(each == Edit("", "", each.writes) for each in edits)
        changes = done.changes(self._before)
        return Fix(summary, cost, result, command, steps, changes, afterwards=afterwards, edits_only=alone)


def _gain(workload: WorkloadResult | None) -> int:
    return workload.serving - workload.serving_before if workload else 0


def _blocking(outcome: Outcome) -> set[ObjectRef]:
    return {pod.workload_ref for drain in outcome.drains or () for pod in drain.blocked}
