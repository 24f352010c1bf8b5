"""Which of its own rules and preferences a running pod fails, judged as if it came to its node today."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from kubeplace import progress
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.affinity import PREFERRED, Affinity, NodeAffinity, NodeSelector, PodAffinity
from kubeplace.model.findings import Fault, Path
from kubeplace.model.meta import replace
from kubeplace.model.pod import Pod
from kubeplace.model.pod_spec import PodSpec
from kubeplace.model.words import listed
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.scheduler.framework import Rule
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule
from kubeplace.scheduler.plugins.node_affinity import LabelRule, TermsRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule
from kubeplace.scheduler.plugins.taint_toleration import TaintRule

_NAMES: dict[type[Rule], tuple[str, str]] = {
    LabelRule: ("broken-node-selector", "node selector"),
    TermsRule: ("broken-node-affinity", "node affinity"),
    AffinityRule: ("broken-pod-affinity", "pod affinity"),
    AntiAffinityRule: ("broken-pod-anti-affinity", "pod anti-affinity"),
    SkewRule: ("broken-topology-spread", "topology spread"),
    TopologyKeyRule: ("broken-topology-spread", "topology spread"),
    TaintRule: ("untolerated-taint", "taint"),
}
_SPREAD_WEIGHT = 100


class Violation(NamedTuple):
    pod: Pod
    hard: bool
    faults: list[Fault]


class _Preference(NamedTuple):
    weight: int
    path: Path
    probe: PodInfo
    """A pod that has this preference as its one requirement, so that the engine's filters can judge it."""


def violations(scheduler: Scheduler, pods: Iterable[Pod], *, preferences: bool) -> list[Violation]:
    """A pod that breaks a rule is not also asked about its preferences."""
    cluster = scheduler.cluster
    templates: dict[Hashable, list[PodInfo]] = {}
    for pod in pods:
        info = cluster.pods.by_key[pod.key]
        templates.setdefault(scheduler.template_of(info), []).append(info)
    found = []
    for replicas in progress.counted(templates.values(), "judging templates"):
        sample = _without_volumes(scheduler, replicas[0].pod)
        wishes = _preferences(scheduler, sample.pod) if preferences else []
        for info in _suspects(scheduler, sample, wishes, replicas):
            row = cluster.nodes.row_of[info.pod.spec.node_name]
            with cluster.trial():
                cluster.delete(info.pod)
                if faults := list(_broken(scheduler.attempt(sample), row)):
                    found.append(Violation(info.pod, True, faults))
                elif faults := list(_missed(scheduler, info, wishes, row)):
                    found.append(Violation(info.pod, False, faults))
    return found


def broken_rules(scheduler: Scheduler, pod: Pod, node: str) -> list[Fault]:
    """For a pod that is not in the cluster."""
    return list(_broken(scheduler.attempt(_without_volumes(scheduler, pod)), scheduler.cluster.nodes.row_of[node]))


def preference_weight(scheduler: Scheduler, pod: Pod, node: str) -> int:
    """The sum of the preferences that a node meets, for a pod that is not in the cluster."""
    row = scheduler.cluster.nodes.row_of[node]
    wishes = _preferences(scheduler, pod)
    return sum(wish.weight for wish in wishes if all(rule.passes_at(row) for rule in _probed(scheduler, wish)))


def _without_volumes(scheduler: Scheduler, pod: Pod) -> PodInfo:
    return scheduler.cluster.describe(pod.with_spec(node_name="", volumes=(), resource_claims=()))


def _own_rules(attempt: Attempt) -> list[Rule]:
    """Another pod's anti-affinity is not among them: that pod is the one reported."""
    return [rule for rule in attempt.rules if type(rule) in _NAMES]


def _suspects(
    scheduler: Scheduler, sample: PodInfo, wishes: list[_Preference], replicas: list[PodInfo]
) -> list[PodInfo]:
    """Those that break a rule, or miss a preference that some node meets.

    Telling the rules that a pod is gone is far quicker than taking it off its node.
    """
    row_of, own = scheduler.cluster.nodes.row_of, _own_rules(scheduler.attempt(sample))
    wished = [_probed(scheduler, wish) for wish in wishes]
    rules = list(dict.fromkeys(chain(own, *wished)))
    counting, suspects = [rule for rule in rules if rule.dynamic], []
    for info in replicas if rules else ():
        row = row_of[info.pod.spec.node_name]
        for rule in counting:
            rule.update(info, row, -1)
        if any(not rule.passes_at(row) and (rule in own or rule.passes().any()) for rule in rules):
            suspects.append(info)
        for rule in counting:
            rule.update(info, row, 1)
    return suspects


def _broken(attempt: Attempt, row: int) -> Iterator[Fault]:
    node = attempt.cluster.nodes.by_row[row].name
    for rule in _own_rules(attempt):
        if rule.passes_at(row):
            continue
        code, name = _NAMES[type(rule)]
        if not isinstance(rule, TaintRule):
            message = f"the pod no longer meets its {name}: {node} {_evidence(rule, attempt.info, row)}"
            yield Fault(code, rule.path, message)
        elif taints := [str(taint) for taint in rule.taints_at(row) if not taint.tells_state]:
            yield Fault(code, rule.path, f"the pod does not tolerate {listed(taints)} on {node}")


def _evidence(rule: Rule, info: PodInfo, row: int, verb: str = "needs") -> str:
    if isinstance(rule, TermsRule):
        return rule.evidence(row, verb)
    if not isinstance(rule, SkewRule):
        return rule.evidence(row)
    # The counts should be those that the user sees, which include the pod.
    rule.update(info, row, 1)
    evidence = rule.evidence(row)
    rule.update(info, row, -1)
    return evidence


def _missed(scheduler: Scheduler, info: PodInfo, wishes: list[_Preference], row: int) -> Iterator[Fault]:
    """The preferences that a node with a higher sum of them meets, and the pod's own does not."""
    nodes = scheduler.cluster.nodes
    judged = [(wish, _probed(scheduler, wish)) for wish in wishes]
    if all(rule.passes_at(row) for _, rules in judged for rule in rules):
        return
    masks = [np.logical_and.reduce([nodes.present, *(rule.passes() for rule in rules)]) for _, rules in judged]
    weights = np.dot([wish.weight for wish in wishes], masks)
    best = int((weights * scheduler.attempt(info).feasible().mask).argmax())
    if weights[best] <= weights[row] or scheduler.attempt(info).failures(best):
        return
    for (wish, rules), mask in zip(judged, masks, strict=True):
        if mask[best] and not mask[row]:
            rule = next(rule for rule in rules if not rule.passes_at(row))
            _, name = _NAMES[type(rule)]
            evidence = _evidence(rule, wish.probe, row, "prefers")
            where = f"could now be met on {nodes.by_row[best].name}: {nodes.by_row[row].name} {evidence}"
            yield Fault("unmet-preference", wish.path, f"the pod's preferred {name} {where}")


def _probed(scheduler: Scheduler, wish: _Preference) -> list[Rule]:
    rules = _own_rules(scheduler.attempt(wish.probe))
    return [rule for rule in rules if rule.path[:2] == wish.path[:2] or rule.path[:1] == wish.path[:1] != ("affinity",)]


def _preferences(scheduler: Scheduler, pod: Pod) -> list[_Preference]:
    spec, wishes = replace(pod.spec, node_name="", volumes=(), resource_claims=()), []

    def add(weight: int, path: Path, probe: PodSpec) -> None:
        wishes.append(_Preference(weight, path, scheduler.cluster.describe(Pod(pod.metadata, probe))))

    for i, term in enumerate(spec.affinity.node_affinity.preferred):
        affinity = Affinity(NodeAffinity(NodeSelector((term.preference,))))
        add(term.weight, ("affinity", "nodeAffinity", PREFERRED, i), PodSpec(affinity=affinity))
    for i, near in enumerate(spec.affinity.pod_affinity.preferred):
        affinity = Affinity(pod_affinity=PodAffinity((near.pod_affinity_term,)))
        add(near.weight, ("affinity", "podAffinity", PREFERRED, i), PodSpec(affinity=affinity))
    for i, apart in enumerate(spec.affinity.pod_anti_affinity.preferred):
        affinity = Affinity(pod_anti_affinity=PodAffinity((apart.pod_affinity_term,)))
        add(apart.weight, ("affinity", "podAntiAffinity", PREFERRED, i), PodSpec(affinity=affinity))
    for i, constraint in enumerate(spec.topology_spread_constraints):
        if not constraint.hard:
            # The rest of the spec stays, because it decides which domains count.
            hard = (replace(constraint, when_unsatisfiable="DoNotSchedule"),)
            add(_SPREAD_WEIGHT, ("topologySpreadConstraints", i), replace(spec, topology_spread_constraints=hard))
    return wishes
