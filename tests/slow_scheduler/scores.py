"""Score. Each plugin gives {node name: 0 to 100}; a node that is left out has 0."""

import math
from itertools import pairwise

from tests.slow_scheduler import topology
from tests.slow_scheduler.basics import (
    PREFERRED,
    allocatable,
    get,
    is_integer,
    is_label_value,
    name,
    requests,
    term_matches,
    untolerated,
)

_CPU_AND_MEMORY = [{"name": "cpu"}, {"name": "memory"}]
_MIB = 1024 * 1024
_NOT_A_LABEL = (
    "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and"
    " end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is"
    " '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')"
)


def _preferred(pod):
    return get(pod, "spec", "affinity", "nodeAffinity", PREFERRED, default=[])


def prescore_error(world, pod):
    """The error that preferred node affinity which does not parse gives."""
    faults = []
    for t, term in enumerate(_preferred(pod)):
        for e, expression in enumerate(term["preference"].get("matchExpressions") or []):
            path, values = f"[{t}].matchExpressions[{e}].values", list(enumerate(expression.get("values") or []))
            faults += [
                f"{path}[{v}]: Invalid value: \"{value}\": for 'Gt', 'Lt' operators, the value must be an integer"
                for v, value in values
                if expression["operator"] in ("Gt", "Lt") and not is_integer(value)
            ]
            faults += [
                f'{path}[{v}][{expression["key"]}]: Invalid value: "{value}": {_NOT_A_LABEL}'
                for v, value in values
                if not is_label_value(value)
            ]
    if not faults or "NodeAffinity" not in world.profile.at("preScore"):
        return None
    return 'running PreScore plugin "NodeAffinity": ' + (f"[{', '.join(faults)}]" if faults[1:] else faults[0])


def _share_of_highest(raw):
    highest = max(raw.values())
    return {node: 100 * value // highest if highest else 0 for node, value in raw.items()}


def _taints(world, pod, nodes):
    raw = {name(node): len(untolerated(pod, node, ["PreferNoSchedule"])) for node in nodes}
    return {node: 100 - share for node, share in _share_of_highest(raw).items()}


def _node_affinity(world, pod, nodes):
    terms = _preferred(pod) + get(world.profile.args["NodeAffinity"], "addedAffinity", PREFERRED, default=[])
    return _share_of_highest(
        {name(node): sum(t["weight"] for t in terms if term_matches(t["preference"], node)) for node in nodes}
    )


def _usage(world, node, resources, asked, *, non_zero):
    """(requested with the pod, allocatable, weight) of each resource that takes part."""
    used = [requests(other, non_zero=non_zero) for other in world.pods_on[name(node)]]
    return [
        (sum(each.get(resource, 0) for each in [asked, *used]), allocatable(node, resource), weight)
        for resource, weight in ((entry["name"], entry.get("weight") or 1) for entry in resources)
        if allocatable(node, resource) and (asked.get(resource) or resource in ("cpu", "memory", "ephemeral-storage"))
    ]


def _on_shape(shape, utilization):
    points = [(point["utilization"], point["score"] * 10) for point in shape]
    for (x0, y0), (x1, y1) in pairwise(points):
        if x0 < utilization <= x1:
            return y0 + int((y1 - y0) * (utilization - x0) / (x1 - x0))
    return points[0][1] if utilization <= points[0][0] else points[-1][1]


def _fit(world, pod, nodes):
    strategy = world.profile.args["NodeResourcesFit"].get("scoringStrategy") or {}
    asked, scores = requests(pod, non_zero=True, pod_level=False), {}
    for node in nodes:
        usage = _usage(world, node, strategy.get("resources") or _CPU_AND_MEMORY, asked, non_zero=True)
        parts = [(min(used, has) * 100 // has, weight) for used, has, weight in usage]
        half = 0
        if strategy.get("type") == "RequestedToCapacityRatio":
            shape, half = strategy["requestedToCapacityRatio"]["shape"], 0.5
            parts = [(score, weight) for used, weight in parts if (score := _on_shape(shape, used))]
        elif strategy.get("type") != "MostAllocated":
            parts = [(max(has - used, 0) * 100 // has, weight) for used, has, weight in usage]
        if parts:
            scores[name(node)] = math.floor(sum(s * w for s, w in parts) / sum(w for _, w in parts) + half)
    return scores


def _balance(world, pod, nodes):
    resources = world.profile.args["NodeResourcesBalancedAllocation"].get("resources") or _CPU_AND_MEMORY
    asked, scores = requests(pod), {}
    if not any(asked.get(resource["name"]) for resource in resources):
        return {}
    for node in nodes:
        shares = [min(1, used / has) for used, has, _ in _usage(world, node, resources, asked, non_zero=False)]
        deviation = 0
        if len(shares) == 2:
            deviation = abs((shares[0] - shares[1]) / 2)
        elif len(shares) > 2:
            mean = _plain_sum(shares) / len(shares)
            deviation = math.sqrt(_plain_sum((share - mean) * (share - mean) for share in shares) / len(shares))
        scores[name(node)] = int((1 - deviation) * 100)
    return scores


def _plain_sum(floats):
    """Since Python 3.12 sum() corrects rounding errors. Go's loop does not."""
    total = 0.0
    for each in floats:
        total += each
    return total


def _images(world, pod, nodes):
    sizes = {
        key: {
            each: image["sizeBytes"] for image in get(node, "status", "images", default=[]) for each in image["names"]
        }
        for key, node in world.nodes.items()
    }
    wanted = [each["image"] for each in [*get(pod, "spec", "initContainers", default=[]), *pod["spec"]["containers"]]]
    wanted = [image if ":" in image.rpartition("/")[2] else f"{image}:latest" for image in wanted]
    low, high, scores = 23 * _MIB, 1000 * _MIB * len(wanted), {}
    for node in map(name, nodes):
        total = sum(
            int(sizes[node][image] * (sum(image in each for each in sizes.values()) / len(sizes)))
            for image in wanted
            if image in sizes[node]
        )
        scores[node] = 100 * (min(max(total, low), high) - low) // (high - low)
    return scores


_SCORES = {
    "TaintToleration": _taints,
    "NodeAffinity": _node_affinity,
    "NodeResourcesFit": _fit,
    "PodTopologySpread": topology.spread_score,
    "InterPodAffinity": topology.affinity_score,
    "NodeResourcesBalancedAllocation": _balance,
    "ImageLocality": _images,
}


def weighted_scores(world, pod, nodes):
    scores = {name(node): {} for node in nodes}
    for plugin, weight in world.profile.at("score").items():
        for node, score in _SCORES[plugin](world, pod, nodes).items():
            if score:
                scores[node][plugin] = score * weight
    return scores
