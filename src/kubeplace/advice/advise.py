"""Adds diagnoses, notes and fixes to workloads. What a healthy one does not need is not even imported."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice

from kubeplace.advice.draft import Draft
from kubeplace.advice.notes import may_have_notes, notes_on
from kubeplace.model import shell
from kubeplace.model.meta import Object, ObjectRef, replace
from kubeplace.observation.outcome import Action
from kubeplace.results.advice import NOT_SEARCHED
from kubeplace.results.outcome import NodeDrainResult, WorkloadResult
from kubeplace.simulation.loop import Simulation

_MOST_DIAGNOSED = 500
_MOST_EXAMINED, _MOST_SEARCHED, _MOST_NOTES_SEARCHED, _MOST_REWOUND = 200, 20, 10, 5_000
_WORK_FOR_NOTES = 5_000
"""Small, because a plan in which everything runs should not wait for advice."""


class History:
    """Each object that an action changes, as it was before, so that fixes can be tried from there."""

    def __init__(self, simulation: Simulation, action: Action) -> None:
        self.action = action
        self.before: dict[ObjectRef, Object | None] = {}
        self._refusals = dict(simulation.server.refusals)
        self._renewals = dict(simulation.chance.renewals)
        simulation.cluster.watchers.append(self._observe)

    @contextmanager
    def rewound(self, simulation: Simulation) -> Iterator[Simulation]:
        with simulation.trial() as trial:
            for id, old in reversed(self.before.items()):
                if old is not None:
                    trial.cluster.put(old)
                elif added := trial.cluster.find(id):
                    trial.cluster.delete(added)
            trial.server.refusals = dict(self._refusals)
            trial.server.loops.clear()
            trial.server.lost_zones.clear()
            trial.settle()
            trial.chance.renewals = dict(self._renewals)
            yield trial

    def _observe(self, old: Object | None, new: Object | None) -> None:
        if len(self.before) <= _MOST_REWOUND and (obj := new or old):
            self.before.setdefault(obj.ref, old)


def _may_be_cured(simulation: Simulation, workload: WorkloadResult) -> bool:
    # A StatefulSet waits for ever for a pod of an earlier template, or for one on a lost node.
    waits = workload.kind == "StatefulSet" and (workload.rollout or simulation.cluster.nodes.unreachable)
    return bool(workload.pending or workload.waits_for_disk or workload.status == "refused" or waits)


def advise(
    simulation: Simulation,
    workloads: Sequence[WorkloadResult],
    drains: Sequence[NodeDrainResult] | None = None,
    *,
    fixes: bool,
    draft: Draft,
    history: History | None = None,
) -> list[WorkloadResult]:
    """With a history, a fix is something to do before its action. Without, it is something to do now."""
    blocking = {pod.workload_ref for drain in drains or () for pod in drain.blocked}
    advised = {each.ref: each for each in workloads}
    failing = [w for w in workloads if (w.affected and not w.ok) or w.ref in blocking]
    for workload in failing[:_MOST_DIAGNOSED]:
        from kubeplace.advice.diagnosis import diagnose_workload

        advised[workload.ref] = replace(workload, diagnosis=diagnose_workload(simulation, workload, drains))
    if waiting := [w.ref for w in failing if w.pending and not w.unknown]:
        from kubeplace.advice.diagnosis.arrangement import arrangements

        for ref, verdict in arrangements(simulation, waiting).items():
            if diagnosis := advised[ref].diagnosis:
                text = verdict.text
                if verdict.possible and history is None:  # `rebalance` would see the cluster without the action.
                    text += f" `{shell.kubeplace('rebalance', about=ref)}` looks for the evictions that let it in."
                advised[ref] = replace(advised[ref], diagnosis=replace(diagnosis, arrangement=text))

    curable: list[tuple[ObjectRef, int]] = []
    running = (w for w in workloads if w.affected and w.ok and may_have_notes(simulation.cluster.find(w.ref)))
    for workload in islice(running, _MOST_EXAMINED):
        if noted := notes_on(simulation, workload, drains):
            advised[workload.ref] = replace(advised[workload.ref], notes=[each.note for each in noted])
            curable += [(workload.ref, position) for position, each in enumerate(noted) if each.remedies]

    sought = [w.ref for w in failing if fixes and (w.ref in blocking or _may_be_cured(simulation, w))]
    advised |= {ref: replace(advised[ref], fixes_note=NOT_SEARCHED) for ref in sought}
    if fixes and (sought or curable) and not (history and len(history.before) > _MOST_REWOUND):
        from kubeplace.advice.fixes import Effort, find_fixes

        effort, action = Effort(), history.action if history else None
        with history.rewound(simulation) if history else nullcontext(simulation) as before:
            for ref in sought[:_MOST_SEARCHED]:
                found = find_fixes(before, action, ref, effort, draft)
                advised[ref] = replace(advised[ref], fixes=found.fixes, fixes_note=found.note)
            effort = Effort(_WORK_FOR_NOTES)
            for ref, position in () if draft.patching else curable[:_MOST_NOTES_SEARCHED]:
                notes = advised[ref].notes
                found = find_fixes(before, action, ref, effort, draft, note_rule=notes[position].rule)
                notes[position] = replace(notes[position], fixes=found.fixes)
    return list(advised.values())
