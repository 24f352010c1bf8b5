"""The one sentence, from the rule that takes the last nodes and those that came before it."""

import numpy as np

from kubeplace.advice.diagnosis import devices, storage
from kubeplace.advice.diagnosis.evidence import amount, blockers, domain_list, evidence_against, pod_list, resource_noun
from kubeplace.advice.diagnosis.funnel import Barrier, passing
from kubeplace.advice.locations import some_nodes
from kubeplace.advice.spelling import meant_key, meant_value
from kubeplace.model.selectors import describe, parse_int64, parses
from kubeplace.model.words import count, domain_noun, listed, natural, some
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import NamedNodesRule, Rule
from kubeplace.scheduler.plugins.dynamic_resources import AllocatedRule, AllocationRule, SuitedRule
from kubeplace.scheduler.plugins.inter_pod_affinity import (
    AffinityRule,
    AntiAffinityRule,
    RepelledRule,
    selected,
    selects,
)
from kubeplace.scheduler.plugins.node_affinity import LabelRule, TermsRule
from kubeplace.scheduler.plugins.node_ports import PortRule
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule
from kubeplace.scheduler.plugins.node_unschedulable import CordonRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule
from kubeplace.scheduler.plugins.taint_toleration import TaintRule
from kubeplace.scheduler.plugins.volume_binding import ClaimRule, ReachRule
from kubeplace.scheduler.plugins.volume_restrictions import SingleWriterRule
from kubeplace.scheduler.plugins.volume_zone import VolumeZoneRule


class _Scene:
    """The nodes that reach the last rule, and the words for them."""

    def __init__(self, attempt: Attempt, earlier: list[Barrier]) -> None:
        self.attempt, self.cluster, self.earlier = attempt, attempt.cluster, earlier
        self.open = passing(attempt, earlier)
        self.size = int(np.count_nonzero(self.open))
        clauses = sorted(dict.fromkeys(_clause(each.rule) for each in earlier), key=lambda c: c.startswith("that"))
        clause = " and ".join(clauses) if all(clauses) and len(clauses) < 3 else "that would take it"
        self.clause = f" {clause}" if earlier else ""

    @property
    def every(self) -> str:
        """Takes a verb in the singular."""
        if self.size == 1 and self.attempt.info.pin:
            return f"its node, {self.attempt.info.pin},"
        if self.size == 1:
            return f"the only node{self.clause}, {some_nodes(self.cluster, self.open)},"
        return f"every node{self.clause}"


def cause(attempt: Attempt, chosen: list[Barrier]) -> str:
    """Without its capital and full stop."""
    rule, scene = chosen[-1].rule, _Scene(attempt, chosen[:-1])
    match rule:
        case LabelRule():
            return _label(rule, scene)
        case NamedNodesRule() if scene.earlier:
            return f"it is pinned to {listed(rule.names, last='or')}, which is not a node{scene.clause}"
        case NamedNodesRule():
            return f"it is pinned to {listed(rule.names, last='or')}, which is not in the cluster"
        case TermsRule():
            return _terms(rule, scene)
        case CordonRule():
            return f"{scene.every} is cordoned"
        case TaintRule():
            return _taints(chosen, attempt)
        case TopologyKeyRule():
            key = rule.spread.domains.key
            return f"it must spread over {key}, and {scene.every} lacks that label{_key_hint(key, scene)}"
        case ResourceRule():
            return _resource(rule, scene)
        case AffinityRule():
            return _affinity(rule, scene)
        case AntiAffinityRule():
            return _anti_affinity(rule, scene)
        case RepelledRule():
            return _repelled(rule, scene)
        case SkewRule():
            return _skew(rule, scene)
        case PortRule():
            return f"it needs host port {rule.port}, and {scene.every} has that port taken"
        case AllocationRule():
            return devices.shortage(rule, scene.open, scene.clause)
        case AllocatedRule():
            return devices.out_of_reach(rule, scene.clause)
        case ReachRule() | VolumeZoneRule():
            return storage.out_of_reach(rule, [each.rule for each in scene.earlier], scene.clause)
        case ClaimRule():
            return storage.unprovided(rule, scene.open, scene.clause)
        case SingleWriterRule():
            return f"it {rule.evidence(0)}"
    if rule.path == ("volumes",):
        return f"no node{scene.clause} can mount its volumes: {evidence_against(rule, scene.open)}"
    return f"no node{scene.clause} takes it: {evidence_against(rule, scene.open)}"


def _clause(rule: Rule) -> str:
    """What the nodes that pass a rule have in common, if it is one that chooses nodes."""
    match rule:
        case LabelRule():
            return f"with {describe(rule.expression)}"
        case NamedNodesRule():
            return "that it is pinned to"
        case CordonRule():
            return "that is not cordoned"
        case TaintRule():
            return "whose taints it tolerates"
        case TermsRule():
            return "that its node affinity allows"
        case AffinityRule():
            return "that its pod affinity allows"
        case ReachRule() | VolumeZoneRule():
            return f"that can reach its {storage.title(rule)}"
        case ClaimRule():
            return f"that can get a volume for its claim {rule.claim.name}"
        case SuitedRule():
            return "with suitable devices"
        case AllocatedRule():
            return f"that can reach the devices of its {rule.claims[0].title}"
    return ""


def _key_hint(key: str, scene: _Scene) -> str:
    meant = meant_key(scene.cluster, key)
    return f" (did you mean {meant}?)" if meant else ""


def _label(rule: LabelRule, scene: _Scene) -> str:
    expression, nodes = rule.expression, scene.cluster.nodes
    wanted, numeric = describe(expression), expression.operator in ("Gt", "Lt")
    if not parses(expression):
        what = "an integer" if numeric else "a label value"
        return f'"{",".join(expression.values)}" is not {what}, so {wanted} refuses every node, whatever its label'
    if scene.earlier and all(isinstance(each.rule, LabelRule) for each in scene.earlier):
        rules = [each.rule for each in scene.earlier if isinstance(each.rule, LabelRule)]
        both = listed([describe(each.expression) for each in (*rules, rule)], 5)
        return f"it needs {both}: each matches some nodes, but no node matches {'both' if len(rules) == 1 else 'all'}"
    if scene.earlier:
        return f"it needs {wanted}, and no node{scene.clause} matches that"
    values = domain_list(rule, expression.key, nodes.present)
    if not values:
        return f"it needs {wanted}, and no node has the label {expression.key}{_key_hint(expression.key, scene)}"
    if expression.operator in ("NotIn", "DoesNotExist"):
        return f"it needs {wanted}, which rules out every node"
    if numeric and all(parse_int64(value) is None for value in values):
        return f"it needs {wanted}, which compares integers, and the nodes have {some(values)}"
    if meant := meant_value(scene.cluster, expression):
        return f"it needs {wanted}, and no node has that value (did you mean {meant}?)"
    return f"it needs {wanted}, and the nodes have only {listed(sorted(values[:50], key=natural) + values[50:], 6)}"


def _terms(rule: TermsRule, scene: _Scene) -> str:
    whose = "its" if rule.path else "the scheduler profile's"
    broken = [each for term in rule.terms for each in term.match_expressions if not parses(each)]
    why = f": {describe(broken[0])} can never match" if broken else ""
    return f"no node{scene.clause} meets {whose} required node affinity{why}"


def _taints(chosen: list[Barrier], attempt: Attempt) -> str:
    taints = [taint for each in chosen if isinstance(each.rule, TaintRule) for taint in each.rule.taints]
    scene = _Scene(attempt, [each for each in chosen if not isinstance(each.rule, TaintRule)])
    if all(taint.key.endswith(("/unreachable", "/not-ready")) for taint in taints):
        return f"{scene.every} is down"
    what = f"the taint {taints[0]}, which" if len(taints) == 1 else "a taint that"
    return f"{scene.every} has {what} it does not tolerate"


def _resource(rule: ResourceRule, scene: _Scene) -> str:
    resource = rule.resource
    if resource == "pods":
        return f"{scene.every} is at its limit of pods"
    needs = f"it requests {amount(resource, rule.request)}"
    largest, most = int(rule.allocatable[scene.open].max()), int(rule.free[scene.open].max())
    if not largest:
        return f"{needs}, and no node{scene.clause} has any"
    if most <= 0 and largest >= rule.request:
        who = f"{scene.every} has none" if scene.size == 1 else f"no node{scene.clause} has any"
        return f"{needs}, and {who} left"
    if scene.size == 1:
        has = f"{amount(resource, largest)} in all" if largest < rule.request else f"{amount(resource, most)} free"
        return f"{needs}, and {scene.every} has only {has}"
    if largest < rule.request:
        return f"{needs}, and the largest node{scene.clause} has {amount(resource, largest)} in all"
    return f"{needs}, and no node{scene.clause} has more than {amount(resource, most)} free"


def _affinity(rule: AffinityRule, scene: _Scene) -> str:
    cluster, first = scene.cluster, rule.terms[0]
    for term in rule.terms:
        if term.selector is None:
            return "its pod affinity has a term with no labelSelector, which matches no pod"
        if not cluster.nodes.domains(term.topology_key).labelled[scene.open].any():
            hint = _key_hint(term.topology_key, scene)
            return f"its pod affinity goes by the label {term.topology_key}, which {scene.every} lacks{hint}"
    wanted = " and ".join(dict.fromkeys(str(term.selector) for term in rule.terms))
    needs = f"it must share a {domain_noun(first.topology_key)} with a pod that has {wanted}"
    if partners := [cluster.pods.by_key[key] for key in selected(rule.terms, cluster)]:
        return f"{needs} ({pod_list(partners, rule.group.namespace)}), and no node{scene.clause} is near one"
    if len(rule.terms) > 1 and all(selected((term,), cluster) for term in rule.terms):
        return f"{needs}: one pod must match all its affinity terms, and none does"
    groups = [group for group in cluster.pods.select(first.selector, None) if group.rows]
    if unseen := {group.namespace for group in groups if not selects(first, group, cluster, incoming=True)}:
        return f"{needs}, and those run in the namespace {some(sorted(unseen))}, where the term does not look"
    matching = [g for g in cluster.pods.select(first.selector, None) if selects(first, g, cluster, incoming=True)]
    waiting = [cluster.pods.by_key[key] for group in matching for key in group.members if key in cluster.pods.unbound]
    own = cluster.workload_of(scene.attempt.info.pod)
    if others := sorted({cluster.workload_of(each.pod) for each in waiting[:50]} - {own}):
        return f"{needs}, and {others[0].title} is Pending too: fix that first"
    return f"{needs}, and no such pod runs"


def _anti_affinity(rule: AntiAffinityRule, scene: _Scene) -> str:
    term, noun = rule.term, domain_noun(rule.term.topology_key)
    pods, cluster = blockers(rule, scene.open), scene.cluster
    own = cluster.workload_of(scene.attempt.info.pod)
    if selects(term, rule.group, cluster, incoming=True) and all(cluster.workload_of(p.pod) == own for p in pods[:50]):
        number = len(domain_list(rule, term.topology_key, scene.open))
        if scene.earlier:
            return f"it allows one pod per {noun}, and only {count(number, noun)} will take it"
        return f"it allows one pod per {noun}, and there {'is' if number == 1 else 'are'} only {count(number, noun)}"
    names = pod_list(pods, rule.group.namespace)
    return f"it may not share a {noun} with pods that have {term.selector}, and {scene.every} is taken by {names}"


def _repelled(rule: RepelledRule, scene: _Scene) -> str:
    pods, labels = blockers(rule, scene.open), rule.group.labels
    expressions = rule.terms[0].selector.expressions if rule.terms[0].selector else ()
    matched = [f"{each.key}={labels[each.key]}" for each in expressions if each.key in labels]
    what = f"its label{'s' if matched[1:] else ''} {listed(matched)}" if matched else "it"
    covers = "it covers" if len(pods) == 1 else "together they cover"
    names = pod_list(pods, rule.group.namespace)
    return f"the anti-affinity of {names} keeps it out: that rule matches {what}, and {covers} {scene.every}"


def _skew(rule: SkewRule, scene: _Scene) -> str:
    spread, constraint = rule.spread, rule.spread.constraint
    noun, cap = domain_noun(spread.domains.key), count(rule.minimum + constraint.max_skew, "pod")
    if rule.too_few_domains:
        found = f"its spread has minDomains: {constraint.min_domains or 1} but finds {count(len(rule.existing), noun)}"
        return f"{found}, so maxSkew: {constraint.max_skew} caps each at {cap}"
    emptiest = spread.eligible & (spread.counts == rule.minimum).take(spread.domains.of)
    names = domain_list(rule, spread.domains.key, emptiest)
    reasons = dict.fromkeys(_obstacle(each.rule) for each in scene.earlier if (each.failed & emptiest).any())
    why = f" while {listed(list(reasons), last='or')} keeps the pod out" if reasons else ""
    who = f"the {noun} {names[0]} holds" if len(names) == 1 else f"the {noun}s {some(names)} hold"
    holds = f"{who} the spread minimum at {rule.minimum}"
    return f"{holds}{why}, so maxSkew: {constraint.max_skew} caps every other {noun} at {cap}"


def _obstacle(rule: Rule) -> str:
    if isinstance(rule, ResourceRule):
        return f"a lack of {resource_noun(rule.resource)}"
    kinds = {"TaintToleration": "a taint", "NodeUnschedulable": "a cordon", "InterPodAffinity": "a pod affinity rule"}
    return "its volume" if rule.path == ("volumes",) else kinds.get(rule.plugin, "another rule")
