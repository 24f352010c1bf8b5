"""The report of `diff`. Its Markdown is a pull request's comment."""

from kubeplace.model.words import count, listed
from kubeplace.report.answers.advice import advice_data
from kubeplace.report.answers.check import NO_ADVICE, TONES, failure
from kubeplace.report.answers.findings import finding_data, shared_data, waivers
from kubeplace.report.answers.new_nodes import dollars, more_nodes, nodes_data
from kubeplace.report.answers.unknown import unknown_blocks
from kubeplace.report.document import Block, Detail, Items, Report, Table, Text, cut, more, namespaced, tone_of
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.check import CHECK_RULES, Verdict
from kubeplace.results.diff import Diff

RULES = CHECK_RULES
_MOST_SHOWN = 20
_DIFFERENCE = "kind namespace name scenario before after message"


def document(diff: Diff, detail: Detail) -> Report:
    worse, better = (
        cut(diff.findings, _MOST_SHOWN, detail),
        cut([*dict.fromkeys(d.message for d in diff.better)], _MOST_SHOWN, detail),
    )
    blocks: list[Block] = [failure(each, diff.advice.get(each, NO_ADVICE)) for each in worse]
    blocks += more(len(diff.findings) - len(worse), "finding")
    if better:
        blocks.append(Items(Text("Better:", "ok"), [[Text(each)] for each in better]))
    unknown, caveats = unknown_blocks(diff.doubts.items(), diff.caveats)
    summary = Text(_summary(diff), tone_of(diff.ok, diff.unknown))
    blocks += [*unknown, summary]
    return Report("diff", diff.ok, summary, blocks, caveats, diff.state, unknown=diff.unknown, overview=_changes(diff))


def data(diff: Diff) -> Data:
    worse, better = ([pick(each, _DIFFERENCE) for each in side] for side in (diff.worse, diff.better))
    found = [finding_data(f) | advice_data(diff.advice.get(f, NO_ADVICE), notes=False) for f in diff.findings]
    unknown = [pick(ref, "kind namespace name") | {"unknown": reasons} for ref, reasons in diff.doubts.items()]
    data = {"ok": diff.ok, "worse": worse, "better": better, "findings": found, "workloads": unknown}
    return data | {"nodesAdded": nodes_data(diff.nodes_added), "costAdded": diff.cost_added} | shared_data(diff)


def _changes(diff: Diff) -> Table | None:
    def cell(verdict: Verdict | None) -> Text:
        return Text("FAIL" if verdict == "fail" else verdict, TONES[verdict]) if verdict else Text("-")

    rows = [
        (each.namespace, each.workload.title, each.scenario, cell(each.before), cell(each.after), change)
        for change, side in (("worse", diff.worse), ("better", diff.better))
        for each in side
    ]
    return Table("Changes", *namespaced(["Workload", "Scenario", "Before", "After", "Change"], rows)) if rows else None


def _summary(diff: Diff) -> str:
    worse, better = (len({each.workload for each in side}) for side in (diff.worse, diff.better))
    counts = {"worse": worse, "better": better, "unknown": diff.unknown}
    text = ", ".join(f"{number:,} {word}" for word, number in counts.items() if number)
    if text:
        text = f"Of {count(max(diff.compared, *counts.values()), 'workload')} that this change can affect: {text}."
    elif diff.compared:
        text = f"Nothing gets worse or better for the {count(diff.compared, 'workload')} that this change can affect."
    else:
        text = "This change affects no pod's placement."
    text += f" New: {listed(diff.added)}." if diff.added else ""
    text += f" Removed: {listed(diff.removed)}." if diff.removed else ""
    if diff.nodes_added:
        text += f" {more_nodes(diff.nodes_added)}."
    if diff.cost_added and abs(diff.cost_added - sum(each.price or 0 for each in diff.nodes_added)) > 1e-4:
        text += f" In all, about {dollars(abs(diff.cost_added))} an hour {'more' if diff.cost_added > 0 else 'less'}."
    return text + waivers(diff)
