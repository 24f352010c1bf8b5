"""Quantities, selectors, taints and requests."""

import math
import re
from fractions import Fraction
from functools import cache

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

_SUFFIXES = {
    **{f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)},
    **{letter: Fraction(1000) ** power for power, letter in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)},
}


def get(data, *path, default=None):
    for key in path:
        data = (data or {}).get(key)
    return default if data is None else data


def name(obj):
    return obj["metadata"]["name"]


def namespace(obj):
    return obj["metadata"].get("namespace", "")


def labels(obj):
    return obj["metadata"].get("labels") or {}


def priority(pod):
    return pod["spec"].get("priority", 0)


def terminating(obj):
    return bool(obj["metadata"].get("deletionTimestamp"))


@cache
def milli(quantity):
    number, suffix = re.fullmatch(r"([-+0-9.]+(?:[eE][-+]?[0-9]+)?)([a-zA-Z]*)", str(quantity)).groups()
    return math.ceil(Fraction(number) * _SUFFIXES[suffix] * 1000)


def whole(resource, thousandths):
    return thousandths if resource == "cpu" else -(-thousandths // 1000)


def is_integer(text):
    return bool(re.fullmatch(r"[-+]?[0-9]+", text)) and -(2**63) <= int(text) < 2**63


def is_label_value(text):
    return len(text) <= 63 and bool(re.fullmatch(r"(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?", text))


def parses(expression):
    values = expression.get("values") or []
    numeric = expression["operator"] in ("Gt", "Lt")
    return all(is_label_value(value) and (is_integer(value) or not numeric) for value in values)


def holds(expression, have):
    value, values = have.get(expression["key"]), expression.get("values") or []
    match expression["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
    if value is None or not is_integer(value):
        return False
    return int(value) > int(values[0]) if expression["operator"] == "Gt" else int(value) < int(values[0])


def selects(selector, have):
    if selector is None:
        return False
    pairs = all(have.get(key) == value for key, value in get(selector, "matchLabels", default={}).items())
    return pairs and all(holds(expression, have) for expression in selector.get("matchExpressions") or [])


def is_empty(selector):
    return not (get(selector, "matchLabels") or get(selector, "matchExpressions"))


def term_matches(term, node, *, fields=True):
    expressions, by_field = term.get("matchExpressions") or [], term.get("matchFields") or []
    return (
        bool(expressions or by_field)
        and all(parses(expression) and holds(expression, labels(node)) for expression in expressions)
        and (not fields or all(holds(expression, {"metadata.name": name(node)}) for expression in by_field))
    )


def any_term_matches(node_selector, node, *, fields=True):
    if node_selector is None:
        return True
    return any(term_matches(term, node, fields=fields) for term in node_selector["nodeSelectorTerms"])


def wants_node(pod, node):
    """The pod's nodeSelector and required node affinity."""
    return selects({"matchLabels": pod["spec"].get("nodeSelector")}, labels(node)) and any_term_matches(
        get(pod, "spec", "affinity", "nodeAffinity", REQUIRED), node
    )


def tolerates(pod, taint):
    return any(
        toleration.get("effect", "") in ("", taint["effect"])
        and toleration.get("key", "") in ("", taint["key"])
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        for toleration in pod["spec"].get("tolerations") or []
    )


def untolerated(pod, node, effects=("NoSchedule", "NoExecute")):
    taints = get(node, "spec", "taints", default=[])
    return [taint for taint in taints if taint["effect"] in effects and not tolerates(pod, taint)]


def allocatable(node, resource):
    amounts = get(node, "status", "allocatable") or get(node, "status", "capacity", default={})
    return whole(resource, milli(amounts.get(resource, 0)))


def is_sidecar(container):
    return container.get("restartPolicy") == "Always"


def requests(pod, *, non_zero=False, pod_level=True):
    """What the pod asks of a node, in millicores and whole units."""
    spec = pod["spec"]
    overall = get(spec, "resources", "requests", default={}) if pod_level else {}
    defaults = {"cpu": milli("100m"), "memory": milli("200Mi")} if non_zero else {}
    if overall and non_zero:
        asked = requests(pod)
        defaults = {resource: amount for resource, amount in defaults.items() if resource not in asked}

    sidecars, peak = {}, {}
    for container in spec.get("initContainers") or []:
        running = _sum(sidecars, defaults | _container_requests(pod, container, resizable=is_sidecar(container)))
        peak = _max(peak, running)
        if is_sidecar(container):
            sidecars = running
    total = _sum(sidecars, *(defaults | _container_requests(pod, each, resizable=True) for each in spec["containers"]))
    total = _sum(_max(total, peak) | _in_milli(overall), _in_milli(spec.get("overhead")))
    return {resource: whole(resource, amount) for resource, amount in total.items()}


def _container_requests(pod, container, *, resizable):
    asked = _in_milli(get(container, "resources", "requests"))
    status = pod.get("status") or {}
    for each in [*status.get("containerStatuses", []), *status.get("initContainerStatuses", [])]:
        if resizable and each["name"] == container["name"] and "resources" in each:
            actual = _max(_in_milli(each["resources"].get("requests")), _in_milli(each.get("allocatedResources")))
            infeasible = has_condition(pod, type="PodResizePending", reason="Infeasible")
            return actual if infeasible else _max(asked, actual)
    return asked


def has_condition(pod, **fields):
    return any(fields.items() <= condition.items() for condition in get(pod, "status", "conditions", default=[]))


def _in_milli(amounts):
    return {resource: milli(amount) for resource, amount in (amounts or {}).items()}


def _sum(*lists):
    return {key: sum(each.get(key, 0) for each in lists) for one in lists for key in one}


def _max(*lists):
    return {key: max(each.get(key, 0) for each in lists) for one in lists for key in one}
