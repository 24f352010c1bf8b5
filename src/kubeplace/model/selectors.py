"""Label selectors and node selector terms, as hashable values."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kubeplace.model.affinity import NodeSelectorTerm
from kubeplace.model.labels import is_label_key, is_label_value
from kubeplace.model.meta import Expression, Labels, LabelSelector

_INTEGER = re.compile(r"[+-]?0*[0-9]{1,19}")
_CLAUSE = re.compile(
    r"\s*(?:(!)?\s*([^\s!=<>(),]+)\s*(?:(==|=|!=|>|<)\s*([^\s,]*)|\s(in|notin)\s*\(([^)]*)\))?)\s*(?:,|$)"
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


def parse_int64(text: str) -> int | None:
    """Mirrors strconv.ParseInt, which unlike int() takes no spaces, underscores or non-ASCII digits."""
    if len(text) > 100 or not _INTEGER.fullmatch(text):
        return None
    return number if -(2**63) <= (number := int(text)) < 2**63 else None


def satisfies(expression: Expression, value: str | None) -> bool:
    """Whether a label's value, or None for a missing label, meets the expression."""
    operator = expression.operator
    if operator == "In":
        return value in expression.values
    if operator == "NotIn":
        return value not in expression.values
    if operator in ("Exists", "DoesNotExist"):
        return (value is None) == (operator == "DoesNotExist")
    if operator not in ("Gt", "Lt") or value is None or len(expression.values) != 1:
        return False
    have, bound = parse_int64(value), parse_int64(expression.values[0])
    return have is not None and bound is not None and (have > bound if operator == "Gt" else have < bound)


def parses(expression: Expression) -> bool:
    """Whether labels.NewRequirement takes the expression. A node selector term that holds one it refuses is false."""
    values = expression.values
    if expression.operator in ("In", "NotIn"):
        shaped = bool(values)
    elif expression.operator in ("Gt", "Lt"):
        shaped = len(values) == 1 and parse_int64(values[0]) is not None
    else:
        shaped = expression.operator in ("Exists", "DoesNotExist") and not values
    return shaped and is_label_key(expression.key) and all(map(is_label_value, values))


def describe(expression: Expression) -> str:
    """The expression as `kubectl -l` would take it."""
    key, operator, values = expression.key, expression.operator, ",".join(expression.values)
    if operator in ("In", "NotIn") and len(expression.values) == 1:
        return f"{key}{'=' if operator == 'In' else '!='}{values}"
    forms = {"Exists": key, "DoesNotExist": f"!{key}", "Gt": f"{key}>{values}", "Lt": f"{key}<{values}"}
    return forms.get(operator, f"{key} {operator.lower()} ({values})")


def describe_term(term: NodeSelectorTerm) -> str:
    return ", ".join(map(describe, term.match_expressions + term.match_fields)) or "(an empty term)"


class Selector(NamedTuple):
    """All of its expressions must hold; with none it selects everything. A null selector is None."""

    expressions: tuple[Expression, ...] = ()

    def matches(self, labels: Labels) -> bool:
        for expression in self.expressions:
            value = labels.get(expression.key)
            if not (value in expression.values if expression.operator == "In" else satisfies(expression, value)):
                return False
        return True

    def plus(self, more: Iterable[Expression]) -> "Selector":
        return Selector(tuple(dict.fromkeys((*self.expressions, *more))))

    def __str__(self) -> str:
        return ",".join(map(describe, self.expressions)) or "any labels"


def equalities(labels: Labels) -> tuple[Expression, ...]:
    return tuple([Expression(key, "In", (value,)) for key, value in labels.items()])


def compile_selector(selector: LabelSelector | None) -> Selector | None:
    return None if selector is None else Selector(equalities(selector.match_labels) + selector.match_expressions)


def label_key_expressions(keys: Iterable[str], operator: str, labels: Labels) -> tuple[Expression, ...]:
    """What matchLabelKeys (In) or mismatchLabelKeys (NotIn) add to a selector, for a pod with these labels."""
    return tuple(Expression(key, operator, (labels[key],)) for key in keys if key in labels)


def parse_selector(text: str) -> Selector:
    """Read the argument of `kubectl -l`. Raises ValueError."""
    expressions, position = [], 0
    while text[position:].strip():
        clause = _CLAUSE.match(text, position)
        if clause is None:
            raise ValueError(f"cannot read the selector {text!r}: write it as app=web,tier!=db or 'zone in (a,b)'")
        negated, key, sign, value, word, listed = clause.groups()
        if sign or word:
            values = (value,) if sign else tuple(item.strip() for item in listed.split(","))
            expression = Expression(key, _OPERATORS[sign or word], values)
        else:
            expression = Expression(key, "DoesNotExist" if negated else "Exists")
        if not parses(expression) or (negated and expression.values):
            raise ValueError(f"{clause[0].strip(', ')!r} in the selector is not a valid label test")
        expressions.append(expression)
        position = clause.end()
    return Selector(tuple(expressions))
