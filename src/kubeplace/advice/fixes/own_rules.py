"""Candidates that change the workload's own pod template."""

import math
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from kubeplace.advice.diagnosis.evidence import amount
from kubeplace.advice.diagnosis.funnel import Barrier
from kubeplace.advice.diagnosis.requests import largest_part
from kubeplace.advice.fixes.case import Case
from kubeplace.advice.fixes.edits import Candidate, Edit, Rank, plain
from kubeplace.advice.notes.crowding import per_revision
from kubeplace.advice.notes.subject import REMOVE, Write, as_data, respelt, toleration_of
from kubeplace.advice.spelling import meant_key, meant_value, near_miss
from kubeplace.cluster.nodes import Column
from kubeplace.model.affinity import PREFERRED, REQUIRED, PodAffinityTerm
from kubeplace.model.findings import Path
from kubeplace.model.kinds import TEMPLATE_PATHS
from kubeplace.model.labels import HOSTNAME, POD_TEMPLATE_HASH
from kubeplace.model.meta import Expression, replace
from kubeplace.model.quantity import format_units, is_bytes
from kubeplace.model.requests import is_pod_level
from kubeplace.model.selectors import Selector, compile_selector, describe, parses
from kubeplace.model.words import domain_noun
from kubeplace.model.workloads import Deployment
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule, RepelledRule, selected
from kubeplace.scheduler.plugins.node_affinity import LabelRule, TermsRule
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule
from kubeplace.scheduler.plugins.taint_toleration import TaintRule

ROLE = "node-role.kubernetes.io/"
_NODE_AFFINITY = ("affinity", "nodeAffinity")
_NOT_TO_SOFTEN = ("kubernetes.io/os", "kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/arch")
"""An image does not start on the wrong one."""


def candidates(case: Case, barrier: Barrier) -> Iterator[Candidate]:
    match rule := barrier.rule:
        case LabelRule() if rule.path[0] != "nodeSelector" or rule.expression.key in case.template.spec.node_selector:
            yield from _corrected(case, rule)
            yield from _relaxed(case, rule)
        case TermsRule() if rule.path and case.template.spec.affinity.node_affinity.required:
            writes: list[Write] = [((*_NODE_AFFINITY, REQUIRED), REMOVE)]
            writes += [
                ((*_NODE_AFFINITY, PREFERRED, "-"), {"weight": 100, "preference": as_data(t)}) for t in rule.terms
            ]
            if all(parses(e) and e.key not in _NOT_TO_SOFTEN for term in rule.terms for e in term.match_expressions):
                summary = "Prefer its node affinity instead of requiring it"
                yield plain(Rank.OWN_RULE, case.edit(summary, "it may run on any node", writes))
        case TaintRule() if not rule.taints[0].tells_state:
            taint = rule.taints[0]
            control_plane = taint.key.startswith(ROLE)
            gives_up = f"it may run on {'the control plane' if control_plane else 'nodes that were set aside'}"
            edit = case.edit(f"Tolerate {taint}", gives_up, [(("tolerations", "-"), toleration_of(taint))])
            yield plain(Rank.OTHERS if control_plane else Rank.TOLERATION, edit)
        case TopologyKeyRule() | SkewRule() if rule.path:
            yield from _spread(case, rule)
        case AntiAffinityRule():
            yield from _anti_affinity(case, rule)
        case AffinityRule():
            yield from _affinity(case, rule)
        case RepelledRule():
            yield from _unlabelled(case, rule)
        case ResourceRule() if rule.resource != "pods":
            yield from _smaller(case, rule, barrier)


def _corrected(case: Case, rule: LabelRule) -> Iterator[Candidate]:
    old = rule.expression
    new: Expression | None = None
    if old.operator in ("Gt", "Lt") and re.fullmatch(r"[0-9]{1,15}\.[0-9]+", old.values[0]):
        new = replace(old, values=(str((math.floor if old.operator == "Gt" else math.ceil)(float(old.values[0]))),))
    elif key := meant_key(case.cluster, old.key):
        new = replace(old, key=key)
    if value := meant_value(case.cluster, new or old):
        new = replace(new or old, values=(value,))
    if new is None:
        return
    changed = {"key": (old.key, new.key), "values": (list(old.values), list(new.values))}
    writes: list[Write] = [((*rule.path, name), now) for name, (was, now) in changed.items() if now != was]
    if rule.path[0] == "nodeSelector":
        writes = respelt(("nodeSelector",), old.key, new.key, new.values[0])
    yield plain(Rank.CORRECTION, case.edit(f"Correct {describe(old)} to {describe(new)}", "", writes))


def _relaxed(case: Case, rule: LabelRule) -> Iterator[Candidate]:
    expression, required = rule.expression, case.template.spec.affinity.node_affinity.required
    if expression.key in _NOT_TO_SOFTEN:
        return
    in_selector = rule.path[0] == "nodeSelector"
    last = not in_selector and required and len(required.node_selector_terms[0].match_expressions) == 1
    removal: Write = ((*_NODE_AFFINITY, REQUIRED) if last else rule.path), REMOVE
    wanted, others = describe(expression), [each.rule for each in case.suspects if isinstance(each.rule, LabelRule)]
    gives_up = f"it may run on nodes that do not match {wanted}"
    if len(others) > 1 or not parses(expression):
        # A role label beside another is most often a chart's default.
        rank = Rank.STRAY_RULE if expression.key.startswith(ROLE) else Rank.OWN_RULE
        where = "nodeSelector" if in_selector else "node affinity"
        yield plain(rank, case.edit(f"Remove {wanted} from its {where}", gives_up, [removal]))
    else:
        preference = {"weight": 100, "preference": {"matchExpressions": [as_data(expression)]}}
        writes = [removal, ((*_NODE_AFFINITY, PREFERRED, "-"), preference)]
        yield plain(Rank.OWN_RULE, case.edit(f"Prefer {wanted} instead of requiring it", gives_up, writes))


def _spread(case: Case, rule: TopologyKeyRule | SkewRule) -> Iterator[Candidate]:
    constraint, path = rule.spread.constraint, rule.path
    noun = domain_noun(constraint.topology_key)
    if isinstance(rule, TopologyKeyRule):
        yield from _topology_key(case, constraint.topology_key, path)
    else:
        if constraint.node_taints_policy != "Honor" and case.cluster.nodes.repelling(case.template.spec.tolerations):
            summary = "Leave tainted nodes out of the spread, with nodeTaintsPolicy: Honor"
            yield plain(Rank.COUNTING, case.edit(summary, "", [((*path, "nodeTaintsPolicy"), "Honor")]))
        if constraint.node_affinity_policy == "Ignore":
            summary = "Count only the nodes that it selects, with nodeAffinityPolicy: Honor"
            yield plain(Rank.COUNTING, case.edit(summary, "", [((*path, "nodeAffinityPolicy"), "Honor")]))
        if (
            case.workload.rollout
            and isinstance(case.obj, Deployment)
            and POD_TEMPLATE_HASH not in constraint.match_label_keys
        ):
            yield plain(Rank.COUNTING, case.edit(*per_revision(path)))
        if rule.too_few_domains and constraint.min_domains:
            gives_up = f"it no longer waits for {constraint.min_domains} {noun}s"
            yield plain(Rank.STRAY_RULE, case.edit("Remove minDomains", gives_up, [((*path, "minDomains"), REMOVE)]))
    # The API server takes minDomains only with DoNotSchedule, and no two constraints with one key and one action.
    siblings = case.template.spec.topology_spread_constraints
    if not any(not each.hard and each.topology_key == constraint.topology_key for each in siblings):
        writes: list[Write] = [((*path, "whenUnsatisfiable"), "ScheduleAnyway")]
        writes += [((*path, "minDomains"), REMOVE)] if constraint.min_domains is not None else []
        summary = f"Make the spread over {noun}s a preference, with ScheduleAnyway"
        yield plain(Rank.OWN_RULE, case.edit(summary, "the spread may be uneven", writes))


def _topology_key(case: Case, written: str, path: Path) -> Iterator[Candidate]:
    if key := meant_key(case.cluster, written):
        yield plain(
            Rank.CORRECTION, case.edit(f"Correct the topologyKey to {key}", "", [((*path, "topologyKey"), key)])
        )


def softened(field: str, position: int, term: PodAffinityTerm) -> list[Write]:
    preferred = {"weight": 100, "podAffinityTerm": as_data(term)}
    return [(("affinity", field, REQUIRED, position), REMOVE), (("affinity", field, PREFERRED, "-"), preferred)]


def _anti_affinity(case: Case, rule: AntiAffinityRule) -> Iterator[Candidate]:
    written, position = case.template.spec.affinity.pod_anti_affinity.required, rule.term.position
    if position >= len(written):
        return
    noun, selector = domain_noun(rule.term.topology_key), rule.term.selector
    if selector is not None and selector.matches(rule.group.labels):
        summary, gives_up = f"Prefer separate {noun}s instead of requiring them", f"replicas may share a {noun}"
    else:
        summary = f"Prefer {noun}s without {selector} instead of requiring them"
        gives_up = f"it may share a {noun} with those pods"
    yield plain(Rank.OWN_RULE, case.edit(summary, gives_up, softened("podAntiAffinity", position, written[position])))


def _affinity(case: Case, rule: AffinityRule) -> Iterator[Candidate]:
    cluster, written = case.cluster, case.template.spec.affinity.pod_affinity.required
    if len(written) != len(rule.terms):
        return
    for position, term in enumerate(rule.terms[:4]):
        path = (*rule.path, position)
        yield from _topology_key(case, term.topology_key, path)
        if term.selector is None or selected((term,), cluster):
            continue
        if found := sorted({group.namespace for group in cluster.pods.select(term.selector, None) if group.rows}):
            summary = f"Look for those pods in the namespace {found[0]}"
            yield plain(Rank.CORRECTION, case.edit(summary, "", [((*path, "namespaces", "-"), found[0])]))
        elif (selector := written[position].label_selector) and not selector.match_expressions:
            yield from _respelt(case, term.selector, (*path, "labelSelector", "matchLabels"))
    writes = [
        write
        for position in reversed(range(len(written)))
        for write in softened("podAffinity", position, written[position])
    ]
    summary = "Prefer its pod affinity instead of requiring it"
    yield plain(Rank.OWN_RULE, case.edit(summary, "it may run apart from those pods", writes))


def _respelt(case: Case, selector: Selector, path: Path) -> Iterator[Candidate]:
    for group in islice(case.cluster.pods.select(Selector(), [case.workload.namespace]), 300):
        if group.rows and (near := near_miss(selector, group.labels)):
            (old, _, _), (key, _, value) = near[0].partition("="), near[1].partition("=")
            yield plain(
                Rank.CORRECTION, case.edit(f"Correct {near[0]} to {near[1]}", "", respelt(path, old, key, value))
            )
            return


def _unlabelled(case: Case, rule: RepelledRule) -> Iterator[Candidate]:
    """Drop a label that other pods' anti-affinity looks for, unless the workload or a Service finds its pods by it."""
    obj, selector, labels = case.obj, rule.terms[0].selector, case.template.metadata.labels
    needed = {each.key for each in (compile_selector(obj.selector if obj else None) or Selector()).expressions}
    pod = case.attempt.info.pod
    needed |= {key for service in case.cluster.services_of(pod) for key in service.spec.selector}
    for budget in case.cluster.budgets_of(pod):
        needed |= {each.key for each in (compile_selector(budget.spec.selector) or Selector()).expressions}
    for each in selector.expressions if selector else ():
        if each.key in labels and each.key not in needed and each.key != HOSTNAME and each.operator in ("In", "Exists"):
            path = (*TEMPLATE_PATHS[case.workload.kind], "metadata", "labels", each.key)
            gives_up = (
                "it runs beside pods that were meant to be kept from it, and whatever selects that label misses it"
            )
            summary = f"Drop its label {each.key}={labels[each.key]}"
            yield plain(Rank.OWN_RULE, Edit(summary, gives_up, {case.workload.ref: [(path, REMOVE)]}))
            return


def _smaller(case: Case, rule: ResourceRule, barrier: Barrier) -> Iterator[Candidate]:
    """The largest part takes the whole cut. First to what fits once the old pods are gone, then beside them."""
    resource, pending = rule.resource, case.attempt.info.pod
    part, mask = largest_part(case.cluster, pending, resource), case.opened_by(barrier)
    if part is None or case.template.spec.resources:
        return
    whose = f"of {part.title} " if pending.spec.all_containers[1:] else ""
    with_own = rule.free.copy()
    for pod in case.cluster.pods_of(case.workload.ref):
        if (row := case.cluster.nodes.row_of.get(pod.spec.node_name)) is not None:
            with_own[row] += case.cluster.pods.by_key[pod.key].shape.usage.get(resource, 0)
    daemon = case.workload.kind == "DaemonSet"
    sizes = [_largest(with_own[mask], 1 if daemon else case.workload.desired), _largest(rule.free[mask], 1)]
    step = 10 if resource == "cpu" else 1 << 20 if is_bytes(resource) else 1
    # A request that no node could ever meet may be a slip of any size. Any other is not cut to a sliver.
    floor = part.units // 10 if rule.possible()[mask].any() else 0
    for size in dict.fromkeys((part.units - rule.request + each) // step * step for each in sizes):
        if floor < size < part.units:
            at, value = part.path, format_units(resource, size)
            writes: list[Write] = [((*at, "requests", resource), value)]
            if resource.startswith("hugepages-") or not (is_pod_level(resource) or is_bytes(resource)):
                writes.append(((*at, "limits", resource), value))
            summary = f"Lower the request {whose}from {amount(resource, part.units)} to {value}"
            rank = Rank.SMALLER if size * 2 >= part.units else Rank.DRASTIC
            yield plain(rank, case.edit(summary, "it is guaranteed less than it asked for", writes), f"less {resource}")


def _largest(free: Column, pods: int) -> int:
    """The largest request of which so many fit."""
    low, high = 0, int(free.max())
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if np.maximum(free // middle, 0).sum() >= pods else (low, middle - 1)
    return low
