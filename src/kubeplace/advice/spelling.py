"""The real label that a rule was probably meant to name."""

import re

from kubeplace.cluster.cluster import Cluster
from kubeplace.model.labels import REPLACED
from kubeplace.model.meta import Expression, Labels
from kubeplace.model.selectors import Selector, describe, satisfies
from kubeplace.model.words import nearest

_VALUES_COMPARED = 200


def folded(text: str) -> str:
    return re.sub("[-_.]", "", text.lower())


def label_keys(cluster: Cluster) -> list[str]:
    return cluster.nodes.memo("labels", "keys", lambda: sorted({key for node in cluster.nodes for key in node.labels}))


def meant_key(cluster: Cluster, key: str) -> str | None:
    """For a key that no node has: a real one that differs in case, punctuation or prefix, or a near miss."""
    nodes = cluster.nodes

    def find() -> str:
        known = label_keys(cluster)
        name = key.rpartition("/")[2]
        same = [other for other in known if folded(other) == folded(key) or other == REPLACED.get(key)]
        same_name = [other for other in known if folded(other.rpartition("/")[2]) == folded(name)]
        same += sorted(same_name, key=REPLACED.__contains__)
        # Shared prefixes make unrelated keys look alike, so only the names are compared.
        by_name = {other.rpartition("/")[2]: other for other in known if other not in REPLACED}
        return next(iter(same + [by_name[near] for near in nearest(name, by_name, 1, 0.65)]), "")

    return None if nodes.domains(key).labelled.any() else nodes.memo("labels", ("meant key", key), find) or None


def meant_value(cluster: Cluster, expression: Expression) -> str | None:
    """Values that differ only in a last letter or number, as zones and pools do, are other values and not slips."""
    if expression.operator != "In" or len(expression.values) != 1 or cluster.nodes.meeting(expression).any():
        return None
    wanted = expression.values[0]
    real = [value for value in cluster.nodes.domains(expression.key).values[: _VALUES_COMPARED + 1] if value]
    close = nearest(wanted, real, 1, 0.66)
    return close[0] if close and not _siblings(wanted, close[0]) else None


def _siblings(a: str, b: str) -> bool:
    if a.lower() == b.lower():
        return False
    numbered = a.rstrip("0123456789") == b.rstrip("0123456789")
    return numbered or (a[:-1] == b[:-1] and not a[-2:-1].isalpha())


def near_miss(selector: Selector, labels: Labels) -> tuple[str, str] | None:
    """The first expression that the labels fail, and the label that it seems meant for."""
    for expression in selector.expressions:
        if expression.operator == "In" and not satisfies(expression, labels.get(expression.key)):
            own = labels.get(expression.key)
            if own is not None and nearest(own, expression.values[:100], 1, 0.8):
                return describe(expression), f"{expression.key}={own}"
            alike = [key for key, value in labels.items() if value in expression.values and own is None]
            key = next(iter(nearest(expression.key, alike, 1, 0)), None)
            return (describe(expression), f"{key}={labels[key]}") if key else None
    return None
