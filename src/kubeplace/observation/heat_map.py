"""Reads heat maps off the scheduler: from one attempt, or from each decision of a run as it is made."""

from collections.abc import Iterator, Sequence

import numpy as np

from kubeplace.cluster.nodes import Mask
from kubeplace.model.meta import Key
from kubeplace.results.heat_map import HeatMap
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.cycle import Decision
from kubeplace.simulation.loop import Simulation

MOST_DECISIONS, MOST_WHOLE, MOST_CELLS = 20_000, 500, 300_000
"""Decisions kept; those of them with a cell for every node; and all their cells together."""
_DETAILS, _BEST = 60, 5


def record_decisions(simulation: Simulation) -> dict[Key, HeatMap]:
    """Fills with the decision that placed each pod from now on. These are the ones that `plan --explain` sees."""
    kept, earlier = dict[Key, HeatMap](), simulation.on_decision

    def record(decision: Decision) -> None:
        if earlier:
            earlier(decision)
        attempt = decision.attempt
        kept.pop(attempt.info.key, None)
        if decision.node and len(kept) < min(MOST_WHOLE, MOST_CELLS // len(attempt.cluster.nodes)):
            kept[attempt.info.key] = heat_map(attempt, decision.node, _DETAILS)
        elif decision.node and len(kept) < MOST_DECISIONS:
            kept[attempt.info.key] = _ranking(attempt, decision.node, _BEST)

    simulation.on_decision = record
    return kept


def heat_map(attempt: Attempt, winner: str | None, details: int, own: str = "") -> HeatMap:
    """So many nodes get their scores by plugin or the facts behind their refusal, and so does `own`."""
    nodes, heat = attempt.cluster.nodes, _ranking(attempt, winner, details, own)
    cells = np.zeros(nodes.size, np.intp)
    cells[attempt.feasible().rows] = sum(attempt.scores().values())
    refused = _refused(attempt)
    for reasons, rows in refused:
        heat.refusals.append(", ".join(reasons))
        cells[rows] = -len(heat.refusals)
    heat.cells = dict(zip(nodes.row_of, cells.take([*nodes.row_of.values()]).tolist(), strict=True))
    if not attempt.rejection:
        shown = [row for _, rows in refused for row in rows[: max(details // len(refused), 1)]]
        shown += [nodes.row_of[own]] if heat.cells.get(own, 0) < 0 else []
        heat.evidence = {nodes.by_row[row].name: _evidence(attempt, row) for row in shown}
    return heat


def _ranking(attempt: Attempt, winner: str | None, most: int, own: str = "") -> HeatMap:
    nodes, rows = attempt.cluster.nodes, attempt.feasible().rows
    heat = HeatMap(winner=winner, nodes=len(nodes), fitting=len(rows))
    if scores := attempt.scores():
        table = np.array(list(scores.values()), np.intp)
        totals = table.sum(axis=0)
        shown = np.argsort(-totals, kind="stable")[:most].tolist()
        shown += [at for name in (winner, own) if name for at in np.flatnonzero(rows == nodes.row_of[name])]
        heat.plugins, heat.tied = list(scores), int((totals == totals.max()).sum())
        heat.scores = {nodes.by_row[rows[at]].name: table[:, at].tolist() for at in shown}
    return heat


def _refused(attempt: Attempt) -> list[tuple[Sequence[str], list[int]]]:
    """The rows that share their reasons, the most first."""
    kinds = np.zeros(attempt.cluster.nodes.size, np.intp)
    told: dict[tuple[str, ...], int] = {(): 0}
    for reason, failed in _reasons(attempt):
        earlier = list(told)
        for kind in np.unique(kinds[failed]).tolist():
            kinds[failed & (kinds == kind)] = told.setdefault((*earlier[kind], reason), len(told))
    refused = [(reasons, np.flatnonzero(kinds == kind).tolist()) for reasons, kind in told.items() if kind]
    return sorted((each for each in refused if each[1]), key=lambda each: -len(each[1]))


def _reasons(attempt: Attempt) -> Iterator[tuple[str, Mask]]:
    nodes = attempt.cluster.nodes
    if attempt.rejection:
        yield attempt.rejection.message, nodes.present
        return
    for rule, failed in attempt.refusals():
        if len(reasons := rule.reasons(failed)) == 1:
            yield next(iter(reasons)), failed
        else:
            rows: dict[str, list[int]] = {}
            for row in np.flatnonzero(failed).tolist():
                rows.setdefault(rule.reason_at(row), []).append(row)
            yield from ((reason, nodes.mask_of(each)) for reason, each in rows.items())


def _evidence(attempt: Attempt, row: int) -> str:
    if phrases := [rule.evidence(row) for rule in attempt.failures(row) if not rule.passes_at(row)]:
        return "; ".join(phrases)
    return attempt.kept_for(row)
