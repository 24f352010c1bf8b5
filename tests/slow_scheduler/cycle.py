"""One scheduling cycle, with preemption."""

from collections import Counter

from tests.slow_scheduler.basics import (
    get,
    has_condition,
    is_empty,
    labels,
    name,
    namespace,
    priority,
    selects,
    terminating,
)
from tests.slow_scheduler.filters import PREFILTERS, narrowed_names, rejection
from tests.slow_scheduler.scores import prescore_error, weighted_scores
from tests.slow_scheduler.world import World


def decide(objects, pod, config=None):
    """What kube-scheduler does with `pod` next, as a dict with only the keys that apply.

    feasible: sorted node names; only the nominated node, if that one fits. Absent if scoring failed.
    scores: {node: {plugin: weighted score}} without zeros, if several nodes fit.
    message: the FailedScheduling text.
    preemption: {"node", "victims"}. Of nodes that tie in every respect, the first by name.
    """
    world = World(objects, pod, config)
    if not world.nodes:
        return {"feasible": [], "message": "no nodes available to schedule pods"}

    prefilters = list(world.profile.at("preFilter"))
    for position, plugin in enumerate(prefilters):
        if plugin in PREFILTERS and (reason := PREFILTERS[plugin](world, pod)):
            refusals = dict.fromkeys(world.nodes, ("unresolvable", [reason]))
            return _failure(world, pod, refusals, reason, prefilters[:position])

    allowed = narrowed_names(pod) if "NodeAffinity" in prefilters else None
    nominated = get(pod, "status", "nominatedNodeName")
    tried = [node for node in world.nodes if allowed is None or node in allowed or node == nominated]
    refusals = {node: rejection(world, pod, world.nodes[node]) for node in tried}
    # The nominated node is tried first, and the plugin that refused it joins the list for those never tried.
    plugins = {"NodeAffinity", refusals[nominated][2]} if refusals.get(nominated) else {"NodeAffinity"}
    left_out = f"node(s) didn't satisfy plugin(s) [{' '.join(sorted(plugins))}]"
    refusals = dict.fromkeys(world.nodes, ("unresolvable", [left_out])) | refusals
    feasible = sorted(node for node, refusal in refusals.items() if not refusal)
    if nominated in feasible:
        return {"feasible": [nominated]}
    if not feasible:
        return _failure(world, pod, refusals, _tally(refusal[1] for refusal in refusals.values()), prefilters)
    if len(feasible) == 1:
        return {"feasible": feasible}
    if error := prescore_error(world, pod):
        return {"message": error}
    return {"feasible": feasible, "scores": weighted_scores(world, pod, [world.nodes[node] for node in feasible])}


def _tally(reasons_of_nodes):
    counts = Counter(reason for reasons in reasons_of_nodes for reason in reasons)
    return ", ".join(sorted(f"{count} {reason}" for reason, count in counts.items()))


def _failure(world, pod, refusals, summary, prefilters_run):
    message, remarks = f"0/{len(world.nodes)} nodes are available: {summary}.", []
    for plugin in world.profile.at("postFilter"):
        if plugin == "DynamicResources":
            if plugin not in prefilters_run:
                return {"feasible": [], "message": f"{message} not found"}
            remarks.append("no new claims to deallocate")
        elif isinstance(outcome := _preempt(world, pod, refusals), dict):
            return {"feasible": [], "message": message, "preemption": outcome}
        else:
            remarks.append(f"preemption: {outcome}")
    return {"feasible": [], "message": f"{message} {', '.join(remarks)}".strip()}


def _preempt(world, pod, refusals):
    """The chosen node and victims, or why there are none."""
    if pod["spec"].get("preemptionPolicy") == "Never":
        return "not eligible due to preemptionPolicy=Never."
    hopeful = sorted(node for node, refusal in refusals.items() if refusal[0] == "unschedulable")
    nominated = get(pod, "status", "nominatedNodeName")
    if nominated in hopeful and any(
        terminating(other)
        and has_condition(other, type="DisruptionTarget", status="True", reason="PreemptionByScheduler")
        for other in _lower(world, pod, nominated)
    ):
        return "not eligible due to a terminating pod on the nominated node."

    reasons, candidates = [["Preemption is not helpful for scheduling"]] * (len(refusals) - len(hopeful)), []
    for node in hopeful:
        lower = _lower(world, pod, node)
        if not lower:
            reasons.append(["No preemption victims found for incoming pod"])
        elif refusal := rejection(world, pod, world.nodes[node], lower):
            reasons.append(refusal[1])
        else:
            candidates.append((node, *_victims(world, pod, world.nodes[node], lower)))
    if not candidates:
        return f"0/{len(world.nodes)} nodes are available: {_tally(reasons)}."
    least = min(_harm(*candidate[1:]) for candidate in candidates)
    gentlest = [candidate for candidate in candidates if _harm(*candidate[1:]) == least]
    node, victims, _ = max(gentlest, key=lambda candidate: min(map(_importance, candidate[1])))
    return {"node": node, "victims": sorted(f"{namespace(victim)}/{name(victim)}" for victim in victims)}


def _lower(world, pod, node):
    return [other for other in world.pods_on[node] if priority(other) < priority(pod)]


def _importance(pod):
    """Smallest for the most important pod. One that has not started counts as starting now."""
    return -priority(pod), get(pod, "status", "startTime", default="9999")


def _harm(victims, violations):
    return violations, max(map(priority, victims)), sum(priority(pod) + 2**31 for pod in victims), len(victims)


def _victims(world, pod, node, lower):
    lower = sorted(lower, key=_importance)
    protected = _protected(world, lower)
    victims = lower
    for other in protected + [each for each in lower if each not in protected]:
        fewer = [each for each in victims if each is not other]
        if not rejection(world, pod, node, fewer):
            victims = fewer
    return victims, sum(victim in protected for victim in victims)


def _protected(world, pods):
    """Those of the pods whose removal, in this order, exceeds a budget."""
    over = []
    for budget in world.all["PodDisruptionBudget"]:
        selector = budget["spec"].get("selector")
        covered = [
            pod
            for pod in pods
            if namespace(pod) == namespace(budget)
            and labels(pod)
            and not is_empty(selector)
            and selects(selector, labels(pod))
            and name(pod) not in get(budget, "status", "disruptedPods", default={})
        ]
        over += covered[get(budget, "status", "disruptionsAllowed", default=0) :]
    return [pod for pod in pods if pod in over]
