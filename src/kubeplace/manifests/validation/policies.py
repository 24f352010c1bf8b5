"""Budgets, nodes, and the classes that shape placement."""

from ipaddress import ip_network

from kubeplace.manifests.validation.field import DNS_LABEL, LABEL_KEY, Field, Syntax, among
from kubeplace.manifests.validation.metadata import check_labels, check_selector
from kubeplace.manifests.validation.placement import check_taints, check_toleration
from kubeplace.manifests.validation.pods import PREEMPTION_POLICY, check_overhead
from kubeplace.manifests.validation.resources import check_amount
from kubeplace.manifests.validation.workloads import check_count_or_percent

_HIGHEST_USER_PRIORITY = 1_000_000_000
_SYSTEM_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


def check_budget(budget: Field) -> None:
    spec = budget["spec"]
    spec.only_one(("minAvailable", "maxUnavailable"), needed=False)
    check_count_or_percent(spec["minAvailable"])
    check_count_or_percent(spec["maxUnavailable"])
    spec.apply({"selector": check_selector, "unhealthyPodEvictionPolicy": among("IfHealthyBudget", "AlwaysAllow")})


def _is_cidr(text: str) -> bool:
    try:
        ip_network(text, strict=False)
    except ValueError:
        return False
    return "/" in text


_CIDR = Syntax("address range", _is_cidr, "write it as 10.244.1.0/24", "invalid-value")


def check_node(node: Field) -> None:
    spec = node["spec"]
    check_taints(spec["taints"])
    for amount in (*node["status"]["capacity"], *node["status"]["allocatable"]):
        check_amount(amount)
    # Where the two disagree, the server keeps the older, single field.
    ranges = list(spec["podCIDRs"])
    if spec["podCIDR"] and (not ranges or ranges[0].value != spec.get("podCIDR")):
        ranges = [spec["podCIDR"]]
    if all([one.must_be(_CIDR) for one in ranges]) and len({":" in one.value for one in ranges}) < len(ranges):  # noqa: C419 (every range is to be reported)
        spec["podCIDRs"].invalid("can have only one range for each IP family")


def check_priority_class(priority: Field) -> None:
    name, value = priority["metadata"]["name"], priority["value"]
    if not (name.value or "").startswith("system-"):
        if (value.value or 0) > _HIGHEST_USER_PRIORITY:
            value.invalid(f"can be at most {_HIGHEST_USER_PRIORITY:,}", "higher priorities are kept for the system")
    elif _SYSTEM_PRIORITIES.get(name.value) != (value.value or 0) or priority.get("globalDefault"):
        name.invalid("cannot start with `system-`, which is kept for the two built-in classes")
    priority.apply({"preemptionPolicy": PREEMPTION_POLICY})


def check_runtime_class(runtime: Field) -> None:
    runtime["handler"].required(DNS_LABEL)
    check_overhead(runtime["overhead"]["podFixed"])
    check_labels(runtime["scheduling"]["nodeSelector"])
    for toleration in runtime["scheduling"]["tolerations"]:
        check_toleration(toleration)


def check_storage_class(storage: Field) -> None:
    storage["provisioner"].required(
        LABEL_KEY._replace(noun="provisioner", accepts=lambda name: LABEL_KEY.accepts(name.lower()))
    )
    storage.apply(
        {
            "reclaimPolicy": among("", "Delete", "Retain"),
            "volumeBindingMode": among("Immediate", "WaitForFirstConsumer"),
        }
    )
    for term in storage["allowedTopologies"]:
        for expression in term["matchLabelExpressions"]:
            expression["key"].required(LABEL_KEY)
            expression.needs("values")
