"""The report of `whatif upgrade`: that of a drain, led by the workloads that are down for a time."""

from collections import Counter, defaultdict

from kubeplace.model.meta import replace
from kubeplace.model.words import count, listed, spread_over
from kubeplace.report.answers import outcome
from kubeplace.report.answers.advice import note_blocks
from kubeplace.report.document import Block, Detail, Report, Section, Table, Text, cut, joined, more, namespaced
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.outcome import WorkloadResult
from kubeplace.results.upgrade import NONE_SERVING, Upgrade

_MOST_DOWN, _MOST_WORKLOADS = 10, 40


def document(result: Upgrade, detail: Detail) -> Report:
    down, drains = [each for each in result.interrupted if each.serving], result.drains or []
    rest = [replace(w, notes=[n for n in w.notes if n.rule != NONE_SERVING]) for w in result.workloads]
    blocked = [each for each in drains if each.blocked]
    report = outcome.document(replace(result, workloads=rest, drains=blocked), detail, _workloads(result, detail))
    replaced = f"{sum(each.drained for each in drains):,} of {count(len(drains), 'node')} replaced"
    text = f"The upgrade {'finishes' if result.upgraded else f'blocks at {result.blocked_at}'}: {replaced}"
    text += f", and {count(result.moved.total(), 'pod move')}.{outcome.postscript(result, detail)}"
    if result.interrupted:
        text = f"Down to no pod serving: {listed([each.ref.title for each in result.interrupted], 5)}. {text}"
    summary = Text(text, "warning" if down and result.ok else report.summary.tone)
    shown = cut(down, _MOST_DOWN, detail)
    blocks = [*map(_down, shown), *more(len(down) - len(shown), "such workload"), *report.blocks[:-1], summary]
    return replace(report, summary=summary, blocks=blocks, overview=_steps(result) if detail == "whole" else None)


def data(result: Upgrade) -> Data:
    data, moved = outcome.data(result), result.moved
    for workload, entry in zip(result.workloads, data["workloads"], strict=True):
        entry["moved"] = moved[workload.ref]
    return pick(result, "ok upgraded blockedAt") | {k: v for k, v in data.items() if k != "drained"}


def _down(workload: WorkloadResult) -> Section:
    blocks = note_blocks(workload.notes[:1])
    return outcome.section(workload, "warning", NONE_SERVING, "no pod serves for a time", joined(*blocks))


def _steps(result: Upgrade) -> Table:
    """Each node in its turn, and where its pods go."""
    bound_for: dict[str | None, Counter[str]] = defaultdict(Counter)
    for pod in result.removed:
        if pod.replacement:
            bound_for[pod.node][pod.replacement.node or "Pending"] += 1
    rows = []
    for number, drain in enumerate(result.drains or (), 1):
        fate = Text("blocks", "error") if drain.blocked else Text("replaced", "ok") if drain.drained else "not reached"
        places = bound_for[drain.node]
        rows.append((f"{number:,}", drain.node, fate, f"{places.total():,}", spread_over(places) or "-"))
    return Table("Steps", ["Step", "Node", "Result", "Pods moved", "To"], rows)


def _workloads(result: Upgrade, detail: Detail) -> list[Block]:
    """Those in trouble first, and then those that fall the furthest."""
    every, moved = [each for each in result.workloads if each.affected], result.moved
    every.sort(key=lambda each: (each.ok, (each.lowest_serving or 0) / (each.serving_before or 1)))
    rows = [
        (
            *(each.namespace, each.ref.title, f"{each.serving_before:,}", f"{each.lowest_serving:,}"),
            *(f"{each.serving}/{each.desired}", f"{moved[each.ref]:,}"),
            outcome.status(replace(each, lowest_serving=None), result.runs),
        )
        for each in cut(every, _MOST_WORKLOADS, detail)
    ]
    table = Table("Workloads", *namespaced(["Workload", "Before", "Fewest serving", "After", "Moves", "Status"], rows))
    return joined(table, *more(len(every) - len(rows), "workload")) if rows else []
