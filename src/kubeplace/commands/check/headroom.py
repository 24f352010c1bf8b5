"""Shows, without playing it, that a scenario ends with every pod running again, whichever way its ties fall.

A local rule goes by the pods of one node, so each pod that is placed spoils at most one node for any other. If the
scheduler finds more nodes for a pod than there are pods to place, one of them is still left when its turn comes. Then
no new pod is Pending, none preempts, and no node is added. Each condition below closes one way round that argument.
Where one does not hold, nothing is concluded, and the scenario is played.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kubeplace.cluster.nodes import Domains, Mask, Rows
from kubeplace.cluster.pods import PodInfo
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.cluster.shape import Term
from kubeplace.commands.check.parallel import in_parallel
from kubeplace.commands.check.scenarios import Scenario
from kubeplace.model.labels import REGION, ZONE
from kubeplace.model.meta import ObjectRef
from kubeplace.model.node import Node, Taint
from kubeplace.model.pod import MIRROR, Pod
from kubeplace.model.policy import ResourceQuota
from kubeplace.model.selectors import Selector, compile_selector
from kubeplace.model.taints import CORDON, UNREACHABLE, first_covering, tolerates
from kubeplace.model.workloads import DaemonSet, Deployment, Workload
from kubeplace.observation.outcome import workload_finder
from kubeplace.observation.workloads import standing
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import Rule
from kubeplace.scheduler.parking import heeds_taints, possible
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule, RepelledRule, selects
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule
from kubeplace.simulation.apiserver import eviction
from kubeplace.simulation.controllers.node_lifecycle import LOST, may_stop_evicting
from kubeplace.simulation.kubectl.changes import restart
from kubeplace.simulation.loop import Simulation

_KINDS = "rollout", "drain", "node-loss"
"""Not the loss of a zone, which leaves more pods to place than there are nodes."""
_CLOSING = CORDON, Taint(UNREACHABLE, "", "NoSchedule")


class _Pending(NamedTuple):
    """What the pods that are Pending already could do in a scenario."""

    roaming: int
    """How many could land on any node. The others can take only room that is made."""
    terms: SelectorIndex[Term]
    """Their anti-affinity, where it spoils more than one node."""
    after_rollout: Mask
    """The nodes where a pod that leaves may let in one that preempts, or that a controller waits for."""
    after_closing: Mask
    """The same, once the node is cordoned or lost."""


class Headroom:
    """For a simulation at rest, which it leaves as it was."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._cluster = simulation, simulation.cluster
        self._workload_of = workload_finder(simulation.cluster, {})
        self._assessed: dict[ObjectRef, dict[str, int]] = {}

    def prepare(self, scenarios: Sequence[Scenario], processes: int) -> None:
        """Each process that is forked afterwards would otherwise assess every workload again."""
        refs = list(dict.fromkeys(ref for each in scenarios if each.kind in _KINDS for ref in each.workloads))
        assessed = in_parallel(self._assess, refs, processes, "finding room for workloads")
        self._assessed |= zip(refs, assessed, strict=True)

    def suffices(self, scenario: Scenario) -> bool:
        if scenario.kind not in _KINDS or not self._at_peace:
            return False
        cluster, pending = self._cluster, self._pending
        if scenario.kind == "rollout":
            pods = cluster.pods_of(ref := scenario.workloads[0])
            # Each new pod spoils a node, and so may a Pending pod where an old one has left.
            enough = self._spare(ref, "rollout") > 2 * len(pods) + pending.roaming
            return enough and not any(pending.after_rollout[cluster.nodes.row_of[pod.spec.node_name]] for pod in pods)
        if pending.after_closing[cluster.nodes.row_of[scenario.target]]:
            return False
        if scenario.kind == "node-loss" and not self._losses_are_plain:
            return False
        leaving = [self._workload_of(info.pod) for info in cluster.pods.on(scenario.target) if not _stays(info)]
        needed = len(leaving) + pending.roaming
        return all(self._spare(ref, scenario.kind) > needed for ref in (*leaving, *scenario.workloads))

    @cached_property
    def _at_peace(self) -> bool:
        """No pod loops, has a node held for it, or was turned away by a kubelet that may now take it."""
        server = self._simulation.server
        turned_away = any(Node in refusal.awaits for refusal in server.refusals.values())
        return not (server.loops or self._cluster.pods.nominated or turned_away)

    @cached_property
    def _losses_are_plain(self) -> bool:
        """A DaemonSet's stuck rollout may go on once the node that holds it up is lost."""
        rollouts = (standing(self._simulation, each.ref).rollout for each in self._cluster.all(DaemonSet))
        return not (may_stop_evicting(self._cluster) or any(rollouts))

    @cached_property
    def _lowest_priority(self) -> int:
        pods = self._cluster.pods
        return min([*+pods.priorities, *(pods.by_key[key].shape.priority for key in pods.unbound)], default=0)

    @cached_property
    def _treacherous(self) -> Mask:
        """The nodes where a pod may not start, or not stay."""
        nodes = self._cluster.nodes
        return nodes.mask_of(nodes.row_of[name] for name in nodes.unreachable | nodes.evicting)

    @cached_property
    def _pending(self) -> _Pending:
        scheduler, pods, nodes = self._simulation.scheduler, self._cluster.pods, self._cluster.nodes
        roaming, terms, after_rollout, after_closing = 0, SelectorIndex[Term](), nodes.mask_of(()), nodes.mask_of(())
        quiet = {ref: self._is_quiet(ref) for ref in {self._workload_of(pods.by_key[key].pod) for key in pods.unbound}}
        for info in map(pods.by_key.__getitem__, pods.unbound):
            if scheduler.holds_back(info) or (attempt := scheduler.attempt(info)).hopeless():
                continue
            needs_room = all(map(_is_local, attempt.rules)) and not len(attempt.feasible().rows)
            harmless = info.is_replica and info.shape.priority == self._lowest_priority and self._is_safe(attempt)
            if harmless and quiet[self._workload_of(info.pod)]:
                roaming += not needs_room
                for term in self._wide_terms(info):
                    terms.add(term, term.selector or Selector(), [None])
            else:
                reach = possible(attempt) if needs_room else nodes.present
                after_rollout |= reach
                if not (needs_room and _is_shut_out(attempt)):
                    after_closing |= reach
        return _Pending(roaming, terms, after_rollout, after_closing)

    def _is_quiet(self, ref: ObjectRef) -> bool:
        """Whether its controller has nothing left to do once its Pending pods run."""
        result = standing(self._simulation, ref)
        complete = result.running + result.pending >= result.desired and not result.rollout
        return complete and isinstance(self._cluster.find(ref), Workload)

    def _spare(self, ref: ObjectRef, kind: str) -> int:
        if ref not in self._assessed:
            self._assessed[ref] = self._assess(ref)
        return self._assessed[ref].get(kind, 0)

    def _assess(self, ref: ObjectRef) -> dict[str, int]:
        """By kind of scenario, how many nodes its next pod can count on."""
        if not (deployment := self._steady(ref)):
            return {}
        pods = self._cluster.pods_of(ref)
        with self._simulation.trial() as trial:
            controller = trial.controller_of(deployment)
            if not (new := controller.next_pod(deployment)) or any(pod.owner != new.owner for pod in pods):
                return {}
            nodes = self._nodes_for(trial, new, pods)
            spare = {
                "drain": nodes if self._budgets_allow(pods, new) else 0,
                "node-loss": nodes if all(map(_leaves_lost_node, pods)) else 0,
            }
            # How evenly a rollout ends turns on its ties.
            if nodes and not new.spec.topology_spread_constraints:
                restart(trial, deployment)
                restarted = self._cluster.get(Deployment, *deployment.key)
                if restarted and (new := controller.next_pod(restarted)):
                    spare["rollout"] = self._nodes_for(trial, new, pods)
        return spare

    def _steady(self, ref: ObjectRef) -> Deployment | None:
        """A Deployment with all its pods serving, and with no quota that could keep it from replacing one."""
        cluster, deployment = self._cluster, self._cluster.find(ref)
        if not isinstance(deployment, Deployment) or cluster.in_namespace(ResourceQuota, ref.namespace):
            return None
        sets = cluster.owned[deployment].objects.values()
        pods = [pod for each in sets for pod in cluster.owned[each].pods if not pod.finished]
        ending = any(each.metadata.deletion_timestamp for each in (deployment, *sets))
        placed = all(pod.spec.node_name in cluster.nodes.row_of for pod in pods)
        serving = placed and all(pod.ready and cluster.pods.by_key[pod.key].is_replica for pod in pods)
        result = standing(self._simulation, ref)
        complete = result.ok and not result.rollout and len(pods) == result.serving == result.desired
        return deployment if serving and complete and not (ending or deployment.paused) else None

    def _budgets_allow(self, pods: list[Pod], new: Pod) -> bool:
        """Each may go now. Its replacement gives back what it took from the budget, so then the next may."""
        cluster, budgets = self._cluster, self._cluster.budgets_of(new)
        selectors = filter(None, (compile_selector(budget.spec.selector) for budget in budgets))
        if any(each.key in (ZONE, REGION) for selector in selectors for each in selector.expressions):
            return False  # A pod may get these labels as it is bound.
        samples = {cluster.pods.by_key[pod.key].group: pod for pod in pods}.values()
        return all(cluster.budgets_of(pod) == budgets and not eviction.refusal(cluster, pod) for pod in samples)

    def _nodes_for(self, trial: Simulation, new: Pod, old: list[Pod]) -> int:
        """How many nodes pass the new pod's local rules, in a place where the other rules are sure to let it in."""
        cluster, info = self._cluster, self._cluster.describe(new)
        if any(trial.caveats) or new.spec.node_name or not info.is_replica or trial.scheduler.holds_back(info):
            return 0
        attempt = trial.scheduler.attempt(info)
        if attempt.rejection or not (_is_shut_out(attempt) and self._is_safe(attempt)):
            return 0
        # Only a preference that does not parse makes scoring fail.
        if new.spec.affinity.node_affinity.preferred and attempt.evaluation.score_error():
            return 0
        # With no wide anti-affinity about, the pods that come repel it only from their own nodes.
        repels = self._wide_terms(info) or self._pending.terms.matching(new.namespace, new.labels)
        if repels or info.shape.priority < self._lowest_priority:
            return 0
        masks = [rule.passes() for rule in attempt.rules if not isinstance(rule, SkewRule)]
        mask = np.logical_and.reduce([cluster.nodes.present, *masks])
        match [rule for rule in attempt.rules if not (rule.local or isinstance(rule, AntiAffinityRule | RepelledRule))]:
            case []:
                return int(np.count_nonzero(mask))
            case [SkewRule() as rule] if not rule.too_few_domains and rule.most >= rule.minimum:
                # The emptiest domain always takes the pod, but any may be the emptiest.
                return int(_by_domain(mask & rule.spread.eligible, rule.spread.domains)[rule.existing].min())
            case [AffinityRule() as rule]:
                own = {info.group, *(cluster.pods.by_key[pod.key].group for pod in old)}
                if not any(selects(term, group, cluster, incoming=True) for term in rule.terms for group in own):
                    # The pods that it needs may leave with the node, and so from one domain of each key.
                    lost = sum(_by_domain(mask, domains).max() for domains, _ in rule.tally.by_key.values())
                    return int(np.count_nonzero(mask) - lost)
        return 0

    def _is_safe(self, attempt: Attempt) -> bool:
        return not (self._treacherous.any() and (possible(attempt) & self._treacherous).any())

    def _wide_terms(self, info: PodInfo) -> list[Term]:
        domains = self._cluster.nodes.domains
        return [term for term in info.shape.anti_affinity if not domains(term.topology_key).one_each]


def _stays(info: PodInfo) -> bool:
    """No drain evicts it, and nothing replaces it on another node."""
    return MIRROR in info.pod.metadata.annotations or (info.owner is not None and info.owner.kind == "DaemonSet")


def _leaves_lost_node(pod: Pod) -> bool:
    toleration = first_covering(pod.spec.tolerations, LOST)
    return toleration is None or toleration.toleration_seconds is not None


def _is_shut_out(attempt: Attempt) -> bool:
    """Of a node that is cordoned or lost."""
    return heeds_taints(attempt) and not any(tolerates(attempt.info.pod.spec.tolerations, each) for each in _CLOSING)


def _is_local(rule: Rule) -> bool:
    """As the pods now stand."""
    if isinstance(rule, AntiAffinityRule | RepelledRule):
        return all(domains.one_each or not sums.any() for domains, sums in rule.tally.by_key.values())
    return rule.local


def _by_domain(mask: Mask, domains: Domains) -> Rows:
    return np.bincount(domains.of[mask], minlength=len(domains.values))
