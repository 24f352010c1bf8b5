"""PodTopologySpread and InterPodAffinity: the plugins that look at pods on other nodes."""

import math
from collections import Counter

from tests.slow_scheduler.basics import (
    HOSTNAME,
    PREFERRED,
    REQUIRED,
    ZONE,
    get,
    is_empty,
    labels,
    name,
    namespace,
    selects,
    terminating,
    untolerated,
    wants_node,
)

_SYSTEM_DEFAULTS = [
    {"topologyKey": HOSTNAME, "maxSkew": 3, "whenUnsatisfiable": "ScheduleAnyway"},
    {"topologyKey": ZONE, "maxSkew": 5, "whenUnsatisfiable": "ScheduleAnyway"},
]
_SPREAD = "node(s) didn't match pod topology spread constraints"


def _uses_system_defaults(world, pod):
    listed = world.profile.args["PodTopologySpread"].get("defaultingType") == "List"
    return not listed and not pod["spec"].get("topologySpreadConstraints")


def _constraints(world, pod, action):
    if own := pod["spec"].get("topologySpreadConstraints"):
        chosen = [{**each, "labelSelector": _with_label_keys(each, pod)} for each in own]
    elif is_empty(selector := _default_selector(world, pod)):
        chosen = []
    else:
        listed = world.profile.args["PodTopologySpread"].get("defaultConstraints") or []
        defaults = _SYSTEM_DEFAULTS if _uses_system_defaults(world, pod) else listed
        chosen = [{**each, "labelSelector": selector} for each in defaults]
    return [each for each in chosen if each["whenUnsatisfiable"] == action]


def _with_label_keys(constraint, pod):
    selector = constraint.get("labelSelector")
    if selector is None:
        return None
    keys = [key for key in constraint.get("matchLabelKeys") or [] if key in labels(pod)]
    extra = [{"key": key, "operator": "In", "values": [labels(pod)[key]]} for key in keys]
    return {**selector, "matchExpressions": [*get(selector, "matchExpressions", default=[]), *extra]}


def _default_selector(world, pod):
    pairs, expressions = {}, []
    for service in world.all["Service"]:
        selector = get(service, "spec", "selector", default={})
        if namespace(service) == namespace(pod) and selector.items() <= labels(pod).items():
            pairs |= selector
    for reference in pod["metadata"].get("ownerReferences") or []:
        owner = reference.get("controller") and world.find(reference["kind"], reference["name"], namespace(pod))
        if owner and owner["kind"] == "ReplicationController":
            pairs |= owner["spec"]["selector"]
        elif owner and owner["kind"] in ("ReplicaSet", "StatefulSet"):
            selector = owner["spec"]["selector"]
            equal = get(selector, "matchLabels", default={}).items()
            expressions = [{"key": key, "operator": "In", "values": [value]} for key, value in equal]
            expressions += selector.get("matchExpressions") or []
    return {"matchLabels": pairs, "matchExpressions": expressions}


def _has_keys(node, constraints):
    return all(each["topologyKey"] in labels(node) for each in constraints)


def _included(constraint, pod, node):
    if constraint.get("nodeAffinityPolicy", "Honor") == "Honor" and not wants_node(pod, node):
        return False
    return constraint.get("nodeTaintsPolicy") != "Honor" or not untolerated(pod, node)


def _matching(constraint, pod, others):
    alike = [other for other in others if namespace(other) == namespace(pod)]
    return [other for other in alike if selects(constraint["labelSelector"], labels(other))]


def _count(world, constraint, pod, node):
    if is_empty(constraint["labelSelector"]):
        return 0
    return sum(not terminating(other) for other in _matching(constraint, pod, world.pods_on[name(node)]))


def spread_filter(world, pod, trial):
    constraints = _constraints(world, pod, "DoNotSchedule")
    for constraint in constraints:
        key = constraint["topologyKey"]
        if key not in labels(trial.node):
            return "unresolvable", [f"{_SPREAD} (missing required label)"]
        counts = Counter()
        for node in world.nodes.values():
            if _has_keys(node, constraints) and _included(constraint, pod, node):
                counts[labels(node)[key]] += _count(world, constraint, pod, node)
                if node is trial.node:
                    # Upstream adjusts by the selector alone, even for pods that it never counted.
                    added, removed = (len(_matching(constraint, pod, pods)) for pods in (trial.added, trial.removed))
                    counts[labels(node)[key]] += added - removed
        least = min(counts.values()) if len(counts) >= constraint.get("minDomains", 1) else 0
        itself = selects(constraint["labelSelector"], labels(pod))
        if counts[labels(trial.node)[key]] + itself - least > constraint["maxSkew"]:
            return "unschedulable", [_SPREAD]
    return None


def spread_score(world, pod, nodes):
    constraints = _constraints(world, pod, "ScheduleAnyway")
    if not constraints:
        return {}
    lenient = _uses_system_defaults(world, pod)
    counted = [node for node in world.nodes.values() if lenient or _has_keys(node, constraints)]
    scored = [node for node in nodes if node in counted]
    sums = dict.fromkeys(map(name, scored), 0.0)
    for constraint in constraints:
        key = constraint["topologyKey"]
        size = len(scored) if key == HOSTNAME else len({labels(node).get(key, "") for node in scored})
        for node in scored:
            if key not in labels(node):
                continue
            domain = [
                n for n in counted if labels(n).get(key, "") == labels(node)[key] and _included(constraint, pod, n)
            ]
            count = sum(_count(world, constraint, pod, each) for each in ([node] if key == HOSTNAME else domain))
            sums[name(node)] += count * math.log(size + 2) + (constraint["maxSkew"] - 1)
    raw = {node: math.floor(value + 0.5) for node, value in sums.items()}
    low, high = min(raw.values(), default=0), max(raw.values(), default=0)
    return {node: 100 * (high + low - value) // high if high else 100 for node, value in raw.items()}


def _terms(pod, kind, when):
    return get(pod, "spec", "affinity", kind, when, default=[])


def _term_selects(world, term, owner, target, *, incoming):
    listed, selector = term.get("namespaces") or [], term.get("namespaceSelector")
    if not listed and selector is None:
        listed = [namespace(owner)]
    in_scope = (
        namespace(target) in listed
        or selects(selector, world.namespace_labels(namespace(target)))
        # The incoming pod's selector is also tried on no labels at all.
        or (incoming and selects(selector, {}))
    )
    return in_scope and selects(term.get("labelSelector"), labels(target))


def _same_domain(term, a, b):
    key = term["topologyKey"]
    return key in labels(a) and labels(a)[key] == labels(b).get(key)


def _repelling(world, pod, placed):
    return [
        (term, node)
        for other, node in placed
        for term in _terms(other, "podAntiAffinity", REQUIRED)
        if term["topologyKey"] in labels(node) and _term_selects(world, term, other, pod, incoming=False)
    ]


def affinity_filter(world, pod, trial):
    wanted, unwanted = _terms(pod, "podAffinity", REQUIRED), _terms(pod, "podAntiAffinity", REQUIRED)
    if not (wanted or unwanted or _repelling(world, pod, world.placed)):
        return None  # PreFilter skips the plugin, so that even a nominated pod's terms go unseen.

    def attracts(other):
        return all(_term_selects(world, term, pod, other, incoming=True) for term in wanted)

    hosts = [node for other, node in trial.placed if wanted and attracts(other)]
    first = attracts(pod) and not any(term["topologyKey"] in labels(node) for term in wanted for node in hosts)
    met = all(any(_same_domain(term, node, trial.node) for node in hosts) for term in wanted)
    if not (_has_keys(trial.node, wanted) and (met or first)):
        return "unresolvable", ["node(s) didn't match pod affinity rules"]
    for term in unwanted:
        for other, node in trial.placed:
            if _same_domain(term, node, trial.node) and _term_selects(world, term, pod, other, incoming=True):
                return "unschedulable", ["node(s) didn't match pod anti-affinity rules"]
    if any(_same_domain(term, node, trial.node) for term, node in _repelling(world, pod, trial.placed)):
        return "unschedulable", ["node(s) didn't satisfy existing pods anti-affinity rules"]
    return None


def _weighted_terms(pod):
    return [
        (each["podAffinityTerm"], sign * each["weight"])
        for kind, sign in (("podAffinity", 1), ("podAntiAffinity", -1))
        for each in _terms(pod, kind, PREFERRED)
    ]


def affinity_score(world, pod, nodes):
    args = world.profile.args["InterPodAffinity"]
    if args.get("ignorePreferredTermsOfExistingPods") and not _weighted_terms(pod):
        return {}
    raw = dict.fromkeys(map(name, nodes), 0)
    for other, host in world.placed:
        hard = [(term, args.get("hardPodAffinityWeight", 1)) for term in _terms(other, "podAffinity", REQUIRED)]
        ours = [each for each in _weighted_terms(pod) if _term_selects(world, each[0], pod, other, incoming=True)]
        theirs = [e for e in _weighted_terms(other) + hard if _term_selects(world, e[0], other, pod, incoming=False)]
        for term, weight in ours + theirs:
            for node in nodes:
                raw[name(node)] += weight * _same_domain(term, host, node)
    low, high = min(raw.values()), max(raw.values())
    return {node: int(100 * ((value - low) / (high - low))) for node, value in raw.items() if high > low}
