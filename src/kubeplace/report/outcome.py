"""`plan` and `whatif` as text."""

from kubeplace.analysis.results import NodeDrainResult, Outcome, RemovedPod, WorkloadResult
from kubeplace.model.words import count, listed, natural
from kubeplace.report.explain import caveat_text, pod_text
from kubeplace.report.terminal import paint, table, wrap

_MOST_WORKLOADS, _MOST_TROUBLES, _MOST_MOVES, _MOST_NODES = 50, 20, 30, 4
_STATUS = {"stuck": "rollout stuck", "refused": "pods refused", "down": "not serving", "looping": "never settles"}
_ROUTINE = ("updated", "scaled down")


def outcome_text(outcome: Outcome, *, wide: bool = False) -> list[str]:
    shown = [each for each in outcome.workloads if each.affected]
    troubled = [each for each in shown if not each.ok]
    namespaced = any(each.namespace != "default" for each in shown)
    sections = [
        _drains(outcome.drains or []),
        _moves([each for each in outcome.removed if each.cause not in _ROUTINE], namespaced, wide),
        _pods(outcome, namespaced) if wide and outcome.pods else _workloads(outcome, shown, namespaced, wide),
        *(_trouble(each) for each in (troubled if wide else troubled[:_MOST_TROUBLES])),
        *(pod_text(each, wide=wide) for each in outcome.explanations),
        _summary(outcome, shown, troubled, wide),
    ]
    lines = [line for section in sections if section for line in ("", *section)]
    return lines[1:] + caveat_text(outcome.caveats)


def headline(workload: WorkloadResult) -> str:
    title = workload.title + (f" in {workload.namespace}" if workload.namespace != "default" else "")
    if workload.status == "stuck":
        return f"{title}: the rollout is stuck"
    if workload.status == "looping":
        return f"{title}: never settles"
    verb = {"gone": "lost for good", "down": "not serving"}.get(workload.status, "cannot run")
    if workload.kind == "Pod":
        return f"{title}: {verb}"
    missing = max(workload.desired - workload.serving, workload.pending)
    noun = "replica" if workload.kind in ("Deployment", "StatefulSet", "ReplicaSet") else "pod"
    return f"{title}: {missing:,} of {count(max(workload.desired, missing), noun)} {verb}"


def sentence(text: str) -> str:
    """A full stop, and a capital unless the first word is a name."""
    first = text.partition(" ")[0]
    return (text[:1].upper() + text[1:] if first in ("it", "its", "the", "a", "no", "left") else text).rstrip(".") + "."


def _workloads(outcome: Outcome, shown: list[WorkloadResult], namespaced: bool, wide: bool) -> list[str]:
    if not shown:
        return []
    most = len(shown) if wide or len(shown) <= _MOST_WORKLOADS else _MOST_WORKLOADS - 10
    listed_here = shown if most == len(shown) else sorted(shown, key=lambda each: each.ok)[:most]
    outage = any(each.serving_after_loss is not None for each in shown)
    counts = (
        ["BEFORE", "RIGHT AFTER", "SETTLED"] if outage else ["BEFORE", "RUNNING"] if outcome.action else ["RUNNING"]
    )
    rows = [["NAMESPACE"] * namespaced + ["WORKLOAD", *counts, "STATUS", "NODES"]]
    for each in listed_here:
        numbers = [each.serving_before] * bool(outcome.action) + [each.serving_after_loss or 0] * outage
        cells = [each.title, *map(str, numbers), f"{each.serving}/{each.desired}", _status(each, outcome.runs)]
        rows.append([each.namespace] * namespaced + [*cells, _nodes(each.nodes)])
    rest = len(shown) - most
    return table(rows) + [f"and {count(rest, 'more workload')} (-o wide lists every pod)"] * bool(rest)


def _status(workload: WorkloadResult, runs: int) -> str:
    text = {**_STATUS, "running": "ok", "pending": f"{workload.pending:,} Pending", "gone": "lost"}[workload.status]
    if workload.rollout and workload.rollout.held:
        text += f"; {count(workload.rollout.old_serving, 'old pod')} kept: {workload.rollout.waits_for}"
    if workload.running_range and (0 < workload.failed_runs < runs or len(set(workload.running_range)) > 1):
        low, high = workload.running_range
        text += f" (fails in {workload.failed_runs} of {runs} runs; {low} to {high} run)"
    return paint(text, "green" if workload.ok and not workload.failed_runs else "red")


def _nodes(nodes: dict[str, int]) -> str:
    if len(nodes) > _MOST_NODES:
        low, high = min(nodes.values()), max(nodes.values())
        return f"{len(nodes):,} nodes, {low if low == high else f'{low} to {high}'} on each"
    return ", ".join(name + f" ({nodes[name]})" * (nodes[name] > 1) for name in sorted(nodes, key=natural)) or "-"


def _pods(outcome: Outcome, namespaced: bool) -> list[str]:
    nodes = outcome._simulation.cluster.nodes
    zones = {node.name: node.zone for node in nodes}
    namespaced = namespaced or any(pod.namespace != "default" for pod in outcome.pods)
    rows = [["NAMESPACE"] * namespaced + ["NAME", "STATUS", "NODE", "ZONE", "WORKLOAD"]]
    for pod in sorted(outcome.pods, key=lambda pod: (pod.namespace, natural(pod.name))):
        status = "Running" if pod.node and pod.node not in nodes.unreachable else paint("Pending", "red")
        cells = [pod.name, status, pod.node or "<none>", zones.get(pod.node or "") or "<none>", pod.workload]
        rows.append([pod.namespace] * namespaced + cells)
    return table(rows)


def _trouble(workload: WorkloadResult) -> list[str]:
    lines: list[str] = [paint(headline(workload), "red", bold=True)]
    if (rollout := workload.rollout) and not rollout.held:
        state = f"{rollout.old_serving:,} old and {rollout.new_serving:,} new pods serve"
        pending = f", and {rollout.new_pending:,} new {'is' if rollout.new_pending == 1 else 'are'} Pending"
        lines += wrap(f"{state}{pending * bool(rollout.new_pending)}. {sentence(rollout.waits_for)}", "  ")
    if (
        workload.kind == "StatefulSet"
        and (waiting := workload.desired - workload.running - workload.pending) > 0 < workload.pending
    ):
        lines += wrap(f"Its pods start in order, so {waiting:,} more wait behind the Pending one.", "  ")
    if workload.message:
        event = workload.message.startswith("0/")
        lines += wrap(
            f"Event: {workload.message}" if event else sentence(workload.message), "  ", "    " if event else None
        )
    return lines


def _drains(drains: list[NodeDrainResult]) -> list[str]:
    lines: list[str] = []
    if done := [each.node for each in drains if each.drained]:
        lines.append(paint(f"Drained: {listed(done, 8)}", "green", bold=True))
    for each in drains:
        if each.errors:
            lines.append(paint(f"kubectl refuses to drain {each.node}, and evicts nothing there", "red", bold=True))
            lines += [line for error in each.errors for line in wrap(error, "  ", "    ")]
        if each.blocked:
            lines.append(paint(f"The drain of {each.node} does not finish", "red", bold=True))
            blocked: dict[str, list[str]] = {}
            for pod in each.blocked:
                blocked.setdefault(pod.message, []).append(pod.name)
            for message, pods in blocked.items():
                lines += wrap(f"{listed(pods)} cannot leave. {sentence(message)}", "  ", "    ")
        if each.returned:
            names = listed([pod.name for pod in each.returned])
            lines += wrap(f"{each.node} is not empty afterwards: {names} came back to it, tolerating its cordon.", "  ")
    if unreached := [each.node for each in drains if not each.reached]:
        lines.append(paint(f"Never reached: {listed(unreached, 8)}", "yellow"))
    return lines


def _moves(removed: list[RemovedPod], namespaced: bool, wide: bool) -> list[str]:
    if not removed:
        return []
    ordered = sorted(removed, key=lambda p: (bool(p.replacement and p.replacement.node), p.namespace, natural(p.name)))
    shown = ordered if wide else ordered[:_MOST_MOVES]
    rows = [["NAMESPACE"] * namespaced + ["POD", "FROM", "WHY", "REPLACEMENT"]]
    for pod in shown:
        fate = (pod.replacement.node or paint("Pending", "red")) if pod.replacement else "none"
        why = f"{'evicted' if pod.cause == 'tainted' else pod.cause} {pod.detail}".strip()
        rows.append([pod.namespace] * namespaced + [pod.name, pod.node or "-", why, fate])
    rest = len(removed) - len(shown)
    return table(rows) + [f"and {count(rest, 'more pod')} (-o wide lists them)"] * bool(rest)


def _summary(outcome: Outcome, shown: list[WorkloadResult], troubled: list[WorkloadResult], wide: bool) -> list[str]:
    placed = outcome.placed
    pending = sum(each.pending for each in shown)
    parts = [f"{count(placed, 'pod')} placed"] * bool(placed) + [f"{pending:,} Pending"] * bool(pending)
    parts += [f"{len(outcome.removed):,} removed"] * bool(outcome.removed)
    text = ", ".join(parts) or "no pod moves"
    text = f"After the {outcome.action}: {text}." if outcome.action else sentence(text)
    if troubled:
        unlisted = f" ({_MOST_TROUBLES} shown)" if len(troubled) > _MOST_TROUBLES and not wide else ""
        text += f" {len(troubled):,} of {count(len(shown), 'workload')} in trouble{unlisted}."
    if outcome.runs > 1:
        text += f" {outcome.runs - outcome.failed_runs} of {outcome.runs} runs end well."
    if before := [each.title for each in outcome.workloads if not each.affected and not each.ok]:
        text += f" Already in trouble before: {listed(before)}."
    return [paint(line, "green" if outcome.ok else "red") for line in wrap(text)]
