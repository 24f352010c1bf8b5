"""The report of `plan` and `whatif`."""

from collections.abc import Iterator, Sequence

from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.storage import MULTI_ATTACH
from kubeplace.model.words import count, listed, natural, sentence, spread_over
from kubeplace.report.answers.advice import advice_data, diagnosis_blocks, fix_blocks, note_blocks, why_blocks
from kubeplace.report.answers.explanation import pod_data, pod_section
from kubeplace.report.answers.new_nodes import more_nodes, nodes_data, refusal_blocks
from kubeplace.report.answers.unknown import unknown_blocks
from kubeplace.report.document import (
    Block,
    Detail,
    Report,
    Section,
    Table,
    Text,
    Tone,
    cut,
    joined,
    more,
    namespaced,
    tone_of,
)
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.outcome import NodeDrainResult, Outcome, WorkloadResult

_MOST_WORKLOADS, _MOST_FAILURES, _MOST_MOVES, _MOST_NOTES, _MOST_NODES = 50, 20, 30, 10, 10
_STATUS = {"stuck": "rollout stuck", "refused": "pods refused", "down": "not serving", "looping": "never settles"}
_ROUTINE = ("updated", "scaled down")
_PENDING = Text("Pending", "error")
_WORKLOAD = (
    "kind namespace name desired running pending serving status message affected nodes unknown autoscalerMessage"
)
_POD = "namespace name workload node message"


def document(outcome: Outcome, detail: Detail, tables: list[Block] | None = None) -> Report:
    """`tables` stand in for those of the workloads and the pods."""
    # A page has room for trouble that was there before, which a terminal names only in the summary.
    failing = [w for w in outcome.workloads if w.diagnosis or (not w.ok and (w.affected or detail == "whole"))]
    noted = [each for each in outcome.workloads if each.notes]
    notes = [_notes(each) for each in cut(noted, _MOST_NOTES, detail)]
    namespaces = [each.namespace for each in outcome.workloads if each.affected]
    if tables is None:
        moves = _moves(outcome, namespaces, detail)
        standing = _pods(outcome, namespaces) if detail == "wide" and outcome.pods else _workloads(outcome, detail)
        tables = standing + moves if detail == "whole" else moves + standing
    summary = Text(_summary(outcome, detail), tone_of(outcome.ok, outcome.unknown))
    unknown, caveats = unknown_blocks(((each.ref, each.unknown) for each in outcome.workloads), outcome.caveats)
    blocks = [
        *joined(*_drains(outcome.drains or [])),
        *tables,
        *_new_nodes(outcome, detail),
        *(_failure(each, bool(outcome.action)) for each in cut(failing, _MOST_FAILURES, detail)),
        *notes,
        *more(len(noted) - len(notes), "workload", "-o wide shows their notes"),
        *(pod_section(each, detail) for each in outcome.explanations),
        *unknown,
        summary,
    ]
    command = "whatif" if outcome.action else "plan"
    events = {(pod.namespace, pod.name): pod.message for pod in outcome.pods if pod.message}
    return Report(
        command, outcome.ok, summary, blocks, caveats, outcome.state, events, outcome.unknown, outcome.removed
    )


def data(outcome: Outcome) -> Data:
    workloads, pods = [*map(_workload_data, outcome.workloads)], [pick(each, _POD) for each in outcome.pods]
    removed = [
        pick(pod, "namespace name workload node cause") | {"replacement": pod.replacement and pod.replacement.name}
        for pod in outcome.removed
    ]
    data = {"ok": outcome.ok, "workloads": workloads, "pods": pods, "nodesAdded": nodes_data(outcome.nodes_added)}
    data |= {"removed": removed, "caveats": outcome.caveats}
    if outcome.drains is not None:
        data |= {"drained": outcome.drained, "drains": [*map(_drain_data, outcome.drains)]}
    if outcome.runs > 1:
        data |= pick(outcome, "runs failedRuns")
    if outcome.explanations:
        data["explanations"] = [*map(pod_data, outcome.explanations)]
    return data


def _drain_data(drain: NodeDrainResult) -> Data:
    blocked = [pick(pod, "namespace name workload budgets message") for pod in drain.blocked]
    returned = [pick(pod, _POD) for pod in drain.returned]
    return pick(drain, "node reached drained errors") | {"blocked": blocked, "returned": returned}


def _workload_data(workload: WorkloadResult) -> Data:
    data = pick(workload, _WORKLOAD)
    if workload.lowest_serving is not None:
        data["lowestServing"] = workload.lowest_serving
    if not workload.ok or workload.diagnosis or workload.notes:
        data |= advice_data(workload)
    if workload.rollout:
        data["rollout"] = pick(workload.rollout, "oldServing newServing newPending waitsFor")
    if workload.serving_after_loss is not None:
        data |= pick(workload, "servingBefore servingAfterLoss")
    return data | pick(workload, "runningRange failedRuns") if workload.running_range else data


def section(workload: WorkloadResult, tone: Tone, label: str, verdict: str, blocks: list[Block]) -> Section:
    title, where = workload.ref.title, "" if workload.namespace == "default" else f" in {workload.namespace}"
    return Section(tone, label, f"{title}{where}: {verdict}", blocks, workload.namespace, title)


def _verdict(workload: WorkloadResult) -> str:
    refused = "is refused" if workload.kind == "Pod" else "its pods are refused"
    whole = {"running": "holds up the drain", "stuck": "the rollout is stuck", "looping": "never settles"}
    if verdict := (whole | {"refused": refused}).get(workload.status):
        return verdict
    verb = {"gone": "lost for good", "down": "not serving"}.get(workload.status, "cannot run")
    if workload.kind == "Pod" or (workload.desired == 1 and not workload.serving):
        return verb
    missing = max(workload.desired - workload.serving, workload.pending)
    noun = "replica" if workload.kind in ("Deployment", "StatefulSet", "ReplicaSet") else "pod"
    return f"{missing:,} of {count(max(workload.desired, missing), noun)} {verb}"


def _workloads(outcome: Outcome, detail: Detail) -> list[Block]:
    shown = every = [each for each in outcome.workloads if each.affected]
    if detail == "whole" or (detail == "short" and len(every) > _MOST_WORKLOADS):
        shown = cut(sorted(every, key=lambda each: each.ok), _MOST_WORKLOADS - 10, detail)
    outage = any(each.serving_after_loss is not None for each in every)
    earlier = ["Before", "Right after"] if outage else ["Before"] if outcome.action else []
    rows: list[Sequence[str | Text]] = []
    for each in shown:
        numbers = map(str, [each.serving_before, each.serving_after_loss or 0][: len(earlier)])
        now = f"{each.serving}/{each.desired}", status(each, outcome.runs), spread_over(each.nodes) or "-"
        rows.append((each.namespace, each.ref.title, *numbers, *now))
    header = ["Workload", *earlier, "Settled" if outage else "Running", "Status", "Nodes"]
    table = Table("Workloads", *namespaced(header, rows, [each.namespace for each in every]), spare_column=True)
    return joined(table, *more(len(every) - len(shown), "workload", "-o wide lists every pod")) if rows else []


def status(workload: WorkloadResult, runs: int) -> Text:
    text = {**_STATUS, "running": "ok", "pending": f"{workload.pending:,} Pending", "gone": "lost"}[workload.status]
    if workload.ok and workload.lowest_serving is not None:
        text += " once a node has booted"
        text += f"; {workload.lowest_serving:,} serving until then" if workload.serving_before else ""
    if workload.ok and not workload.desired and workload.kind in ("Pod", "Job"):
        text += "; holds no room"
    if workload.rollout and workload.rollout.held:
        text += f"; {count(workload.rollout.old_serving, 'old pod')} kept: {workload.rollout.waits_for}"
    if workload.running_range and (0 < workload.failed_runs < runs or len(set(workload.running_range)) > 1):
        low, high = workload.running_range
        text += f" (fails in {workload.failed_runs} of {runs} runs; {low} to {high} run)"
    tone = tone_of(workload.excused or (workload.ok and not workload.failed_runs), len(workload.unknown))
    return Text(f"unknown (best guess: {text})" if workload.unknown else text, tone)


def _pods(outcome: Outcome, namespaces: Sequence[str]) -> list[Block]:
    nodes = {obj.name: obj for obj in outcome.state.objects if isinstance(obj, Node)}
    waiting = {obj.key for obj in outcome.state.objects if isinstance(obj, Pod) and obj.status.reason == MULTI_ATTACH}
    rows = []
    for pod in sorted(outcome.pods, key=lambda pod: (pod.namespace, natural(pod.name))):
        node = nodes.get(pod.node or "")
        status = "Running" if pod.node and not (node and node.unreachable) else _PENDING
        if (pod.namespace, pod.name) in waiting:
            status = Text("ContainerCreating", "error")
        zone = node.zone if node else ""
        rows.append((pod.namespace, pod.name, status, pod.node or "<none>", zone or "<none>", pod.workload))
    return [Table("Pods", *namespaced(["Name", "Status", "Node", "Zone", "Workload"], rows, namespaces))]


def _moves(outcome: Outcome, namespaces: Sequence[str], detail: Detail) -> list[Block]:
    removed = [each for each in outcome.removed if each.cause not in _ROUTINE]
    removed.sort(key=lambda pod: (bool(pod.replacement and pod.replacement.node), pod.namespace, pod.workload))
    rows = []
    for pod in cut(removed, _MOST_MOVES, detail):
        fate = (pod.replacement.node or _PENDING) if pod.replacement else "none"
        why = f"{'evicted' if pod.cause == 'tainted' else pod.cause} {pod.detail}".strip()
        rows.append((pod.namespace, pod.name, pod.node or "-", why, fate))
    table = Table("Pods removed", *namespaced(["Pod", "From", "Why", "Replacement"], rows, namespaces))
    return joined(table, *more(len(removed) - len(rows), "pod")) if rows else []


def _new_nodes(outcome: Outcome, detail: Detail) -> list[Block]:
    added = outcome.nodes_added
    rows = [
        [each or "-" for each in (node.name, node.group, node.instance_type, node.zone, node.capacity_type)]
        for node in cut(added, _MOST_NODES, detail)
    ]
    table = Table("Nodes added", ["New node", "Group", "Type", "Zone", "Capacity"], rows)
    return joined(table, *more(len(added) - len(rows), "node")) if rows else []


def _failure(workload: WorkloadResult, beforehand: bool) -> Section:
    remarks = [] if workload.diagnosis else map(Text, _remarks(workload))
    blocks = diagnosis_blocks(workload.diagnosis)
    blocks += joined(
        *remarks,
        *why_blocks(workload.why, diagnosed=bool(workload.diagnosis)),
        *refusal_blocks(workload.autoscaler_message),
    )
    blocks += fix_blocks(workload.fixes, workload.fixes_note, beforehand=beforehand)
    label = "blocks" if workload.ok else workload.status if workload.affected else f"already {workload.status}"
    tone: Tone = "error" if (workload.affected or workload.ok) and not workload.excused else "warning"
    return section(
        workload, tone, label, _verdict(workload) + (", as far as is known" if workload.unknown else ""), blocks
    )


def _remarks(workload: WorkloadResult) -> Iterator[str]:
    if (rollout := workload.rollout) and not rollout.held:
        state = f"{rollout.old_serving:,} old and {rollout.new_serving:,} new pods serve"
        if rollout.new_pending:
            state += f", and {rollout.new_pending:,} new {'is' if rollout.new_pending == 1 else 'are'} Pending"
        yield f"{state}. {sentence(rollout.waits_for)}"
    waiting = workload.desired - workload.running - workload.pending
    if workload.kind == "StatefulSet" and workload.pending and waiting > 0:
        yield f"Its pods start in order, so {waiting:,} more wait behind the Pending one."


def _notes(workload: WorkloadResult) -> Section:
    verdict = "runs, but not as you may expect" if workload.running else "has no pods"
    return section(workload, "info", workload.notes[0].rule, verdict, note_blocks(workload.notes))


def _drains(drains: list[NodeDrainResult]) -> Iterator[Section]:
    def failure(headline: str, *notes: str) -> Section:
        return Section("error", "drain", headline, joined(*(Text(note, hanging=2) for note in notes)))

    if done := [each.node for each in drains if each.drained]:
        yield Section("ok", "drain", f"Drained: {listed(done, 8)}")
    for each in drains:
        if each.errors:
            yield failure(f"kubectl refuses to drain {each.node}, and evicts nothing there", *each.errors)
        if each.blocked:
            blocked: dict[str, list[str]] = {}
            for pod in each.blocked:
                blocked.setdefault(pod.message, []).append(pod.name)
            notes = [f"{listed(pods)} cannot leave. {sentence(message)}" for message, pods in blocked.items()]
            yield failure(f"The drain of {each.node} does not finish", *notes)
        if names := listed([pod.name for pod in each.returned]):
            yield failure(f"{each.node} is not empty afterwards", f"{names} came back, tolerating its cordon.")
    if unreached := [each.node for each in drains if not each.reached]:
        yield failure(f"Never reached: {listed(unreached, 8)}")


def _summary(outcome: Outcome, detail: Detail) -> str:
    pending = sum(each.pending for each in outcome.workloads if each.affected)
    parts = [f"{count(outcome.placed, 'pod')} placed"] if outcome.placed else []
    parts += [f"{pending:,} Pending"] if pending else []
    parts += [f"{len(outcome.removed):,} removed"] if outcome.removed else []
    text = ", ".join(parts) or "no pod moves"
    opening = f"The {outcome.action} fails" if outcome.drained is False else f"After the {outcome.action}"
    return (f"{opening}: {text}." if outcome.action else sentence(text)) + postscript(outcome, detail)


def postscript(outcome: Outcome, detail: Detail) -> str:
    """The sentences that follow a summary's first."""
    shown, text = [each for each in outcome.workloads if each.affected], ""
    if outcome.nodes_added:
        text += f" {more_nodes(outcome.nodes_added)}."
    if failing := [each for each in shown if not each.ok]:
        unlisted = f" ({_MOST_FAILURES} shown)" if len(failing) > _MOST_FAILURES and detail == "short" else ""
        text += f" {len(failing):,} of {count(len(shown), 'workload')} in trouble{unlisted}."
    if unknown := sum(bool(each.unknown) for each in outcome.workloads):
        text += f" {count(unknown, 'workload')} unknown."
    if outcome.runs > 1:
        text += f" {outcome.runs - outcome.failed_runs} of {outcome.runs} runs end well."
    if before := [each.ref.title for each in outcome.workloads if not each.affected and not each.ok]:
        text += f" Already in trouble before: {listed(before)}."
    return text
