"""A smallest set of rules that together exclude every node."""

from functools import reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

import numpy as np

from kubeplace.cluster.nodes import Mask
from kubeplace.model.taints import CORDON
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import NamedNodesRule, Rule
from kubeplace.scheduler.plugins.dynamic_resources import AllocatedRule, SuitedRule
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule, RepelledRule
from kubeplace.scheduler.plugins.node_affinity import AddedAffinityRule, LabelRule, TermsRule
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule
from kubeplace.scheduler.plugins.node_unschedulable import CordonRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule
from kubeplace.scheduler.plugins.taint_toleration import TaintRule
from kubeplace.scheduler.plugins.volume_binding import ClaimRule, ReachRule, VolumeRule
from kubeplace.scheduler.plugins.volume_zone import VolumeZoneRule

# Rules that choose nodes come before those that use them up, so that the last one reads as the cause.
_ORDER = (
    *(NamedNodesRule, AllocatedRule, ReachRule, VolumeZoneRule, ClaimRule),
    *(LabelRule, TermsRule, AddedAffinityRule, SuitedRule, AffinityRule),
    *(CordonRule, TaintRule, TopologyKeyRule),
    *(ResourceRule, Rule, AntiAffinityRule, RepelledRule, SkewRule),
)
_MOST_SEARCHED = 12
"""With more rules than this, the set is one with no rule to spare, which a smaller one may beat."""


class Barrier(NamedTuple):
    rule: Rule
    failed: Mask

    @property
    def passing_state(self) -> bool:
        """Whether it is of a state that nodes come out of: cordoned, not ready, under pressure."""
        rule = self.rule
        return isinstance(rule, CordonRule) or (isinstance(rule, TaintRule) and rule.taints[0].tells_state)


def is_rejected(attempt: Attempt) -> bool:
    """Whether the pod is refused whatever the nodes. Pins that share no node are rules like any other."""
    pins = [set(rule.names) for rule in attempt.rules if isinstance(rule, NamedNodesRule)]
    return attempt.rejection is not None and not (pins and not set.intersection(*pins))


def barriers(attempt: Attempt) -> list[Barrier]:
    """Every rule that refuses some node, judged on all nodes and not only on those that reach it."""
    present = attempt.cluster.nodes.present
    refusing = [rule for rule in attempt.rules if isinstance(rule, VolumeRule) or (present & ~rule.passes()).any()]
    found = [Barrier(part, present & ~part.passes()) for rule in refusing for part in rule.parts()]
    found = [each for each in found if each.failed.any()]
    # Before 1.32 local volumes also narrow the nodes by name, which their own rules say better.
    reachable = passing(attempt, [each for each in found if isinstance(each.rule, ReachRule)])
    found = [each for each in found if not _is_volume_pin(each.rule) or (each.failed & reachable).any()]
    causes = [each for each in found if isinstance(each.rule, CordonRule | AntiAffinityRule | ReachRule)]
    return sorted((each for each in found if not any(_echoes(each, cause) for cause in causes)), key=_position)


def smallest_set(found: list[Barrier]) -> list[Barrier]:
    """The fewest that refuse all the nodes that any of them does, in their order."""
    bits = [int.from_bytes(np.packbits(each.failed).tobytes()) for each in found]
    everything = reduce(or_, bits, 0)
    if len(found) <= _MOST_SEARCHED:
        groups = (group for size in range(len(found) + 1) for group in combinations(range(len(found)), size))
        return [found[i] for i in next(g for g in groups if reduce(or_, (bits[i] for i in g), 0) == everything)]
    narrowest_first = sorted(range(len(found)), key=lambda i: bits[i].bit_count())
    refusals = np.sum([each.failed for each in found], axis=0)
    kept = []
    for i in narrowest_first:
        if (refusals[found[i].failed] > 1).all():
            refusals -= found[i].failed
        else:
            kept.append(i)
    return [found[i] for i in sorted(kept)]


def passing(attempt: Attempt, found: list[Barrier], but: Barrier | None = None) -> Mask:
    """The nodes that none of these refuses, leaving one out of account."""
    mask = attempt.cluster.nodes.present
    for each in found:
        if each is not but:
            mask = mask & ~each.failed
    return mask


def _is_volume_pin(rule: Rule) -> bool:
    return isinstance(rule, NamedNodesRule) and rule.path == ("volumes",)


def _echoes(barrier: Barrier, cause: Barrier) -> bool:
    """One obstacle in two rules: a cordon and its taint, replicas that avoid each other, a volume's zone said twice."""
    rule, other = barrier.rule, cause.rule
    if isinstance(rule, RepelledRule) and isinstance(other, AntiAffinityRule):
        same = (rule.terms[0].selector, rule.terms[0].topology_key) == (other.term.selector, other.term.topology_key)
    elif isinstance(rule, VolumeZoneRule) and isinstance(other, ReachRule):
        same = rule.volume is other.volume
    else:
        same = isinstance(rule, TaintRule) and isinstance(other, CordonRule) and rule.taints == [CORDON]
    return same and not (barrier.failed & ~cause.failed).any()


def _position(barrier: Barrier) -> int:
    return _ORDER.index(type(barrier.rule) if type(barrier.rule) in _ORDER else Rule)
