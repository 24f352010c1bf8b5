"""Candidates that change nodes, or other workloads."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from kubeplace.advice.diagnosis.evidence import blockers
from kubeplace.advice.diagnosis.funnel import Barrier
from kubeplace.advice.fixes.case import Case
from kubeplace.advice.fixes.edits import Candidate, Edit, Labelling, NewNodes, Rank, in_spec, plain
from kubeplace.advice.fixes.own_rules import ROLE, softened
from kubeplace.advice.spelling import meant_key
from kubeplace.cluster.nodes import Mask
from kubeplace.model.labels import HOSTNAME, ZONE
from kubeplace.model.meta import Expression
from kubeplace.model.policy import PriorityClass
from kubeplace.model.selectors import parses
from kubeplace.model.words import count, domain_noun, listed, some
from kubeplace.model.workloads import Workload
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule, RepelledRule, selected
from kubeplace.scheduler.plugins.node_affinity import LabelRule, TermsRule
from kubeplace.scheduler.plugins.node_unschedulable import CordonRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule
from kubeplace.scheduler.plugins.taint_toleration import TaintRule
from kubeplace.scheduler.plugins.volume_restrictions import SingleWriterRule

_MOST_NODES_CHANGED, _MOST_OTHERS, _MOST_ZONES = 20, 5, 12
_FACTS = ("kubernetes.io/", "beta.kubernetes.io/", "node.kubernetes.io/", "topology.kubernetes.io/")
"""Labels that state what a node is. Writing one by hand would not make it so."""


def candidates(case: Case, barrier: Barrier) -> Iterator[Candidate]:
    nodes = case.cluster.nodes
    match rule := barrier.rule:
        case CordonRule() | TaintRule() if (barrier.failed & nodes.cordoned).any():
            if isinstance(rule, CordonRule) or rule.taints[0].key.endswith("/unschedulable"):
                yield from _uncordon(case)
        case LabelRule():
            yield from _label(case, barrier, rule.expression)
        case TermsRule():
            simple = [term.match_expressions[0] for term in rule.terms if len(term.match_expressions) == 1]
            yield from _label(case, barrier, simple[0]) if simple else ()
        case TopologyKeyRule() if (key := rule.spread.domains.key) != HOSTNAME and not meant_key(case.cluster, key):
            values, names = rule.spread.domains.values, nodes.names(barrier.failed)
            value = values[1] if len(values) > 1 and values[1] else f"{key.rpartition('/')[2]}-a"
            gives_up = f"{value} stands in for each node's real {domain_noun(key)}: with one value, nothing is spread"
            labelled = [Labelling(names, key, value, f"!{key}")]
            yield plain(Rank.MADE_UP_LABEL, Edit(f"Label {some(names)} with {key}", gives_up, labelled=labelled))
        case RepelledRule():
            yield from _soften_others(case, rule, case.opened_by(barrier))
        case AffinityRule() if 0 < len(partners := selected(rule.terms, case.cluster)) <= 2:
            pod = case.cluster.pods.by_key[next(iter(partners))].pod
            if case.cluster.workload_of(pod) != case.workload.ref:
                summary = f"Move {pod.name}, which its affinity needs, to a node with room"
                yield plain(
                    Rank.OTHERS, Edit(summary, f"{pod.name} restarts" if pod.controller else "", moved=[pod.ref])
                )


def _label(case: Case, barrier: Barrier, expression: Expression) -> Iterator[Candidate]:
    key, labelled = expression.key, case.cluster.nodes.domains(expression.key).labelled
    is_fact = key.startswith(_FACTS) or (key.startswith(ROLE) and labelled.any())
    if is_fact or not parses(expression) or expression.operator not in ("In", "Exists") or meant_key(case.cluster, key):
        return
    names = _first(case, case.opened_by(barrier) & ~labelled)
    label = key, next(iter(expression.values), "" if key.startswith(ROLE) else "true")

    def edit(number: int) -> Edit:
        summary = f"Label {some(names[:number])} with {'='.join(label).rstrip('=')}"
        return Edit(summary, "right only if the label is true there", labelled=[Labelling(names[:number], *label)])

    if names:
        yield Candidate(Rank.NODE_LABEL, edit, min(len(names), max(case.workload.desired, 1)))


def _first(case: Case, mask: Mask) -> list[str]:
    return [case.cluster.nodes.by_row[row].name for row in np.flatnonzero(mask)[:_MOST_NODES_CHANGED].tolist()]


def _uncordon(case: Case) -> Iterator[Candidate]:
    useful = case.cluster.nodes.cordoned
    for each in case.barriers:
        if not each.passing_state:
            useful = useful & ~each.failed
    if names := _first(case, useful):

        def uncordoned(number: int) -> Edit:
            return Edit(f"Uncordon {some(names[:number])}", "it was cordoned for a reason", uncordoned=names[:number])

        yield Candidate(Rank.UNCORDON, uncordoned, len(names), "uncordon")


def _soften_others(case: Case, rule: RepelledRule, mask: Mask) -> Iterator[Candidate]:
    cluster, position = case.cluster, rule.terms[0].position
    pods = blockers(rule, mask)
    owners = sorted({cluster.workload_of(each.pod) for each in pods[:200]} - {case.workload.ref})[:_MOST_OTHERS]
    edits = []
    for obj in map(cluster.find, owners):
        if isinstance(obj, Workload):
            written = obj.template.spec.affinity.pod_anti_affinity.required
            if position < len(written):
                edits.append((obj.title, in_spec(obj.ref, softened("podAntiAffinity", position, written[position]))))

    def edit(number: int) -> Edit:
        titles = listed([title for title, _ in edits[:number]])
        writes = {id: more for _, each in edits[:number] for id, more in each.items()}
        return Edit(
            f"Make the anti-affinity of {titles} a preference",
            "those pods restart, and may get the neighbours that they avoid",
            writes,
        )

    if edits:
        yield Candidate(Rank.OTHERS, edit, len(edits))


def priority(case: Case) -> Iterator[Candidate]:
    """A DaemonSet's pod has one node to go to, where those that it preempts have others."""
    cluster, info = case.cluster, case.attempt.info
    rows = np.flatnonzero(case.attempt.resolvable())
    if case.workload.kind != "DaemonSet" or not len(rows):
        return
    node = cluster.nodes.by_row[rows[0]].name
    lowest = max(min((each.shape.priority for each in cluster.pods.on(node)), default=0), info.shape.priority)
    classes = sorted(cluster.all(PriorityClass), key=lambda each: (each.value, each.name))
    names = [each.name for each in classes if each.value > lowest and each.preemption_policy != "Never"]
    names = [*(name for name in names[:2] if not name.startswith("system-")), "system-node-critical"]

    def edit(name: str, nodes: int = 0) -> Edit:
        summary, gives_up = f"Give it priorityClassName: {name}", "it preempts other pods, which restart elsewhere"
        edit = case.edit(summary, gives_up, [(("priorityClassName",), name)])
        if nodes:
            edit.summary += f", and add {count(nodes, 'node')} like {node} for the pods that it preempts"
            edit.new_nodes = [NewNodes(node, nodes, {})]
        return edit

    yield from (plain(Rank.PRIORITY, edit(name), "priority") for name in names)
    yield Candidate(Rank.NEW_NODES, partial(edit, names[0]), max(case.missing, 1), "priority")


def new_nodes(case: Case) -> Iterator[Candidate]:
    """Copies of a node that would take the pod if it were empty: in one zone, in each zone, or in new zones."""
    nodes, suitable = case.cluster.nodes, case.suitable()
    if case.workload.kind == "DaemonSet" or any(isinstance(each.rule, SingleWriterRule) for each in case.barriers):
        return
    open_domains, full = nodes.present, []
    for each in case.barriers:
        key = _topology_key(each)
        if key not in (None, HOSTNAME):
            open_domains = open_domains & ~each.failed
            full += [] if isinstance(each.rule, AffinityRule) else [key]
    if not suitable.any():
        return
    # The largest first, and one in service before one that is on its way out.
    order = np.lexsort((-nodes.allocatable("cpu"), nodes.cordoned, ~open_domains))
    order = order[suitable[order]]
    zones = nodes.domains(ZONE).of[order]
    models = [
        nodes.by_row[row] for row in order[np.sort(np.unique(zones, return_index=True)[1])][:_MOST_ZONES].tolist()
    ]
    most, cost = max(case.missing, 1), "the price of the nodes"

    def dealt(number: int, over: int) -> Edit:
        shares = [(model, len(range(index, number, over))) for index, model in enumerate(models[:over])]
        shares = [(model, share) for model, share in shares if share]
        if len(shares) == 1:
            where = f" in {models[0].zone}" if models[1:] and models[0].zone else ""
            summary = f"Add {count(number, 'node')} like {models[0].name}{where}"
        else:
            where = listed([f"{share:,} like {model.name} in {model.zone or 'no zone'}" for model, share in shares], 4)
            summary = f"Add {count(number, 'node')} ({where})"
        return Edit(summary, cost, new_nodes=[NewNodes(model.name, share, {}) for model, share in shares])

    def in_new_domains(number: int) -> Edit:
        noun = domain_noun(full[0])
        summary = f"Add {count(number, 'node')} like {models[0].name}, {'each ' if number > 1 else ''}in a new {noun}"
        return Edit(
            summary, cost, new_nodes=[NewNodes(models[0].name, 1, {full[0]: f"new-{i}"}) for i in range(number)]
        )

    if open_domains[order[0]]:
        yield Candidate(Rank.NEW_NODES, lambda number: dealt(number, 1), most, "nodes")
        if len(models) > 1:
            yield Candidate(Rank.NEW_NODES, lambda number: dealt(number, len(models)), max(most, len(models)), "nodes")
    if full:
        yield Candidate(Rank.NEW_NODES, in_new_domains, min(most, _MOST_ZONES), "nodes")


def _topology_key(barrier: Barrier) -> str | None:
    match rule := barrier.rule:
        case SkewRule():
            return rule.spread.domains.key
        case AntiAffinityRule():
            return rule.term.topology_key
        case RepelledRule() | AffinityRule():
            return rule.terms[0].topology_key
    return None
