"""`explain` as text."""

from kubeplace.analysis.explain import Explanation, NodeVerdict, PodExplanation
from kubeplace.model.words import count, listed
from kubeplace.report.terminal import paint, table, wrap

_SCORE_NAMES = {
    "TaintToleration": "taints",
    "NodeAffinity": "node affinity",
    "NodeResourcesFit": "resources",
    "PodTopologySpread": "spread",
    "InterPodAffinity": "pod affinity",
    "NodeResourcesBalancedAllocation": "balance",
    "ImageLocality": "images",
}
_NODES_SCORED, _STORIES_PER_REASON = 5, 4


def explanation_text(explanation: Explanation, *, wide: bool = False) -> list[str]:
    lines: list[str] = [] if explanation.pods else ["No pod is Pending. Name a pod or a workload, or give -f."]
    for pod in explanation.pods:
        lines += [""] * bool(lines) + pod_text(pod, wide=wide)
    return lines + caveat_text(explanation.caveats)


def caveat_text(caveats: list[str]) -> list[str]:
    lines = [line for caveat in caveats for line in wrap(caveat, "  - ", "    ")]
    return ["", paint("Caveats:", "yellow"), *lines] if lines else []


def pod_text(pod: PodExplanation, *, wide: bool = False) -> list[str]:
    fitting = sorted((n for n in pod.nodes if n.feasible), key=lambda node: (-node.total, node.name != pod.node))
    refused = [node for node in pod.nodes if node.evidence]
    name = pod.name if pod.namespace == "default" else f"{pod.namespace}/{pod.name}"
    subject = f"Pod/{name}" if pod.workload == f"Pod/{pod.name}" else f"{pod.workload}, pod {name}"
    lines: list[str]
    if pod.node:
        now = f" (it runs on {pod.current_node} now)" if pod.current_node else ""
        fit = f"{len(fitting):,} of {count(len(pod.nodes), 'node')} fit{'s' * (len(fitting) == 1)}"
        lines = [paint(f"{subject}: goes to {pod.node}{now}; {fit}", "green", bold=True)]
    elif pod.preemption:
        lines = [paint(f"{subject}: fits on {pod.preemption.node} only by preempting", "yellow", bold=True)]
        lines += wrap(f"It evicts {listed(pod.preemption.victims, 6)}.", "  ")
    else:
        lines = [paint(f"{subject}: cannot run", "red", bold=True)]
    if len(fitting) > 1 and fitting[0].scores:
        lines += ["", *_scores(fitting, wide), "", *wrap(_deciding(fitting, pod.node), "  ")]
    if refused:
        lines += ["", f"  Refused by {count(len(refused), 'node')}:", *_refusals(refused, wide)]
    if pod.message:
        lines += ["", *wrap(f"Event: {pod.message}" if pod.message.startswith("0/") else pod.message, "  ", "    ")]
    return lines


def _scores(fitting: list[NodeVerdict], wide: bool) -> list[str]:
    shown = fitting if wide else fitting[:_NODES_SCORED]
    plugins = list(fitting[0].scores)
    rows = [["NODE", "TOTAL", *(_SCORE_NAMES.get(plugin, plugin).upper() for plugin in plugins)]]
    rows += [[node.name, str(node.total), *(str(node.scores[plugin]) for plugin in plugins)] for node in shown]
    more = len(fitting) - len(shown)
    return table(rows, "  ") + [f"  and {count(more, 'more node')} (-o wide lists them)"] * bool(more)


def _deciding(fitting: list[NodeVerdict], chosen: str | None) -> str:
    best, second = fitting[:2]
    if chosen and chosen != best.name:
        return f"{chosen} is taken without scoring, because the pod is nominated to it."
    tied = [node.name for node in fitting if node.total == best.total]
    if len(tied) > 1:
        return f"{listed(tied)} tie at {best.total}: Kubernetes picks one at random (--seed gives another draw)."
    gaps = sorted(((best.scores[plugin] - second.scores[plugin], plugin) for plugin in best.scores), reverse=True)
    parts = ", ".join(f"{_SCORE_NAMES.get(plugin, plugin)} {gap:+}" for gap, plugin in gaps if gap)
    return f"{best.name} beats {second.name} by {best.total - second.total}: {parts}."


def _refusals(refused: list[NodeVerdict], wide: bool) -> list[str]:
    """Nodes with the same evidence share a line, and each reason gets only so many lines."""
    by_reason: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for node in refused:
        by_reason.setdefault(tuple(node.reasons), {}).setdefault("; ".join(node.evidence), []).append(node.name)
    lines = []
    for reasons, stories in by_reason.items():
        ordered = sorted(stories.items(), key=lambda story: -len(story[1]))
        shown = len(ordered) if wide or len(ordered) <= _STORIES_PER_REASON + 1 else _STORIES_PER_REASON
        for evidence, names in ordered[:shown]:
            who = names[0] if len(names) == 1 else f"each of {listed(names, len(names) if wide else 3)}"
            lines += wrap(f"{who} {evidence}", "    ", "      ")
        if rest := sum(len(names) for _, names in ordered[shown:]):
            lines += wrap(f"and {count(rest, 'more node')} likewise: {', '.join(reasons)}", "    ", "      ")
    return lines
