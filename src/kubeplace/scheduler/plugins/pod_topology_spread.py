"""Spreads pods over domains: DoNotSchedule constraints filter, ScheduleAnyway ones score."""

from collections.abc import Iterator, Sequence
from math import floor, log

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Mask, Rows
from kubeplace.cluster.pods import LabelGroup, PodInfo
from kubeplace.model.affinity import TopologySpreadConstraint
from kubeplace.model.findings import Path
from kubeplace.model.labels import HOSTNAME, ZONE
from kubeplace.model.selectors import Selector, compile_selector, equalities, label_key_expressions
from kubeplace.model.words import count, domain_noun
from kubeplace.model.workloads import ReplicaSet, ReplicationController, StatefulSet
from kubeplace.scheduler.arguments import PodTopologySpreadArgs
from kubeplace.scheduler.constraints import Even
from kubeplace.scheduler.framework import (
    MAX_SCORE,
    Ceiling,
    Count,
    Feasible,
    Plugin,
    Rule,
    Scorer,
    Scores,
    largest,
    smallest,
)

_SYSTEM_DEFAULTS = (
    TopologySpreadConstraint(3, HOSTNAME, "ScheduleAnyway"),
    TopologySpreadConstraint(5, ZONE, "ScheduleAnyway"),
)
_Resolved = tuple[TopologySpreadConstraint, Selector | None, Path]


class Spread:
    """One constraint, and the pods that it counts in each domain."""

    def __init__(
        self, resolved: _Resolved, info: PodInfo, cluster: Cluster, keyed: Mask, rows: Rows, *, by_node: bool
    ) -> None:
        """`rows`: those of the pods that it selects."""
        self.constraint, self.selector, self.path = resolved
        self.namespace, self.by_node = info.key[0], by_node
        nodes, spec = cluster.nodes, info.shape.spec
        self.domains = nodes.domains(self.constraint.topology_key)
        self.eligible = keyed
        if self.constraint.node_affinity_policy == "Honor" and (wanted := nodes.wanted_by(spec)) is not nodes.present:
            self.eligible = self.eligible & wanted
        if self.constraint.node_taints_policy == "Honor":
            self.eligible = self.eligible & nodes.tolerated_by(spec.tolerations)

        self.counts: Column = np.zeros(nodes.size if by_node else len(self.domains.values))
        self.total = len(rows)
        """How many pods it selects, on eligible nodes or not."""
        self._counted: LabelGroup | None = None
        if len(rows):
            np.add.at(self.counts, rows if by_node else self.domains.of[rows[self.eligible[rows]]], 1.0)

    def existing(self) -> Rows:
        """The domains that have an eligible node."""
        return self.domains.among(self.eligible).nonzero()[0]

    def selects(self, other: PodInfo) -> bool:
        group = other.group
        return group.namespace == self.namespace and self.selector is not None and self.selector.matches(group.labels)

    def counts_pod(self, other: PodInfo) -> bool:
        if other.group is self._counted:
            return True
        if other.group.terminating or not self.selects(other) or self.selector == Selector():
            return False
        self._counted = other.group
        return True

    def add(self, row: int, delta: int) -> bool:
        self.total += delta
        if self.by_node:
            self.counts[row] += delta
        elif self.eligible.item(row):
            self.counts[self.domains.of_row[row]] += delta
        else:
            return False
        return True

    def count(self, replica: PodInfo) -> Count:
        counted = self.eligible if self.domains.universal else self.eligible & self.domains.labelled
        return Count(self.counts, None if self.by_node else self.domains, self.counts_pod(replica), counted)


class TopologyKeyRule(Rule):
    plugin = "PodTopologySpread"
    reason = "node(s) didn't match pod topology spread constraints (missing required label)"

    def __init__(self, cluster: Cluster, spread: Spread) -> None:
        super().__init__(cluster, spread.domains.labelled)
        self.spread, self.path = spread, spread.path

    def evidence(self, row: int) -> str:
        return f"has no label {self.spread.domains.key}, which the pod spreads over"


class SkewRule(Rule):
    plugin = "PodTopologySpread"
    reason = "node(s) didn't match pod topology spread constraints"
    unresolvable, dynamic, local = False, True, False

    def __init__(self, cluster: Cluster, spread: Spread, info: PodInfo) -> None:
        super().__init__(cluster)
        self.spread, self.path, self._info = spread, spread.path, info
        self.counts_itself = spread.selects(info)
        self.existing = spread.existing()
        self.too_few_domains = len(self.existing) < (spread.constraint.min_domains or 1)

    @property
    def minimum(self) -> int:
        return 0 if self.too_few_domains else int(smallest(self.spread.counts.take(self.existing)))

    @property
    def most(self) -> int:
        """The highest count at which a domain still takes the pod. Domain 0 counts nothing, and so passes."""
        return self.minimum + self.spread.constraint.max_skew - self.counts_itself

    def passes(self) -> Mask:
        return self.spread.domains.by_row(self.spread.counts <= self.most)

    def passes_at(self, row: int) -> bool:
        return bool(self.spread.counts[self.spread.domains.of_row[row]] <= self.most)

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        return self.spread.counts_pod(other) and self.spread.add(row, delta)

    def suppose(self, other: PodInfo, row: int, delta: int) -> None:
        # updateWithPod, unlike the first count, takes in terminating pods and the empty selector.
        if self.spread.selects(other):
            self.spread.add(row, delta)

    def ceiling(self) -> Ceiling:
        rivals = self.spread.counts.take(self.existing)
        if self.too_few_domains:
            rivals = np.append(rivals, 0)  # A domain that stays empty.
        return Ceiling(self.spread.count(self._info), rivals, self.spread.constraint.max_skew - self.counts_itself)

    def constraints(self) -> Iterator[Even]:
        spread, key, skew = self.spread, self.spread.domains.key, self.spread.constraint.max_skew
        least = spread.constraint.min_domains or 1
        text = (
            f"must be spread over {f'at least {least} ' if least > 1 else ''}{domain_noun(key)}s, with maxSkew {skew}"
        )
        id = text, key, spread.namespace, spread.selector, spread.eligible.tobytes()
        yield Even(id, text, spread.counts_pod, key, spread.eligible, skew, least)

    def evidence(self, row: int) -> str:
        spread, domains = self.spread, self.spread.domains
        here = count(int(spread.counts[domains.of_row[row]]), "pod")
        where = "has" if domains.key == HOSTNAME else f"is in {domains.values[domains.of_row[row]]}, which has"
        if self.too_few_domains:
            base = f"minDomains is {spread.constraint.min_domains or 1} but there are {len(self.existing)}"
        else:
            emptiest = self.existing[spread.counts.take(self.existing).argmin()]
            base = f"{domains.values[emptiest]} has {self.minimum}"
        return f"{where} {here} with {spread.selector} while {base} (maxSkew is {spread.constraint.max_skew})"


class _SpreadScorer(Scorer):
    dynamic = True

    def __init__(self, spreads: list[Spread], keyed: Mask | None) -> None:
        self._spreads = spreads
        self._universal = all(spread.domains.universal for spread in spreads)
        self._keyed = None if self._universal else keyed
        """With the pod's own constraints, the nodes that have every key; the others are ignored and score 0."""
        self._constant = 0.5 + sum([spread.constraint.max_skew - 1 for spread in spreads])
        """The half makes a floor round."""
        self._feasible: Feasible | None = None

    def update(self, other: PodInfo, row: int, delta: int) -> None:
        for spread in self._spreads:
            if spread.counts_pod(other):
                spread.add(row, delta)

    def score(self, feasible: Feasible) -> Scores:
        if self._universal and not any(spread.total for spread in self._spreads):
            return MAX_SCORE
        if feasible is not self._feasible:
            self._feasible = self._scored = feasible
            if self._keyed is not None and (feasible.mask > self._keyed).any():
                self._scored = Feasible(feasible.mask & self._keyed)
            self._weights = [log(self._size(spread) + 2) for spread in self._spreads]
        scored = self._scored
        if not len(scored.rows):
            return 0.0
        raw = scored.pick(self._raw())
        np.floor(raw, raw)
        low, high = smallest(raw), largest(raw)
        scores: Scores = MAX_SCORE
        if low != high:
            np.subtract(high + low, raw, raw)
            raw *= MAX_SCORE
            raw /= high
            scores = np.floor(raw, raw)
        if scored is feasible:
            return scores
        padded = np.zeros(len(feasible.mask))
        padded[scored.rows] = scores
        return feasible.pick(padded)

    def counts(self, replica: PodInfo) -> list[Count]:
        return [spread.count(replica) for spread in self._spreads]

    def score_classes(self, values: Sequence[Sequence[float]], sizes: list[int]) -> Sequence[float]:
        # The sums are in the order of `_raw`, so that they round alike.
        weight, constant = log(sizes[-1] + 2), self._constant
        if len(values) == 1:
            raw = [floor(each * weight + constant) for each in values[0]]
        else:
            first, sums = log(sizes[0] + 2), values[0]
            for column, size in zip(values[1:-1], sizes[1:], strict=False) if len(values) > 2 else ():
                first, sums = 1, [a * first + b * log(size + 2) for a, b in zip(sums, column, strict=True)]
            raw = [floor(a * first + (b * weight + constant)) for a, b in zip(sums, values[-1], strict=True)]
        high = max(raw)
        both = high + min(raw)
        return [(both - each) * 100 // high for each in raw] if high else [MAX_SCORE] * len(raw)

    def _raw(self) -> Column:
        """Each node's sum. A node without a key leaves that summand out."""
        raw = None
        for spread, weight in zip(self._spreads, self._weights, strict=True):
            domains, part = spread.domains, spread.counts * weight
            if not domains.universal:
                slack = spread.constraint.max_skew - 1.0
                if spread.by_node:
                    part = np.where(domains.labelled, part, -slack)
                else:
                    if "" in domains.ids:  # Upstream counts a missing label as an empty one.
                        part[domains.ids[""]] += part[0]
                    part[0] = -slack
            if spread is self._spreads[-1]:
                part += self._constant
            if not spread.by_node:
                part = domains.by_row(part)
            raw = part if raw is None else np.add(raw, part, raw)
        assert raw is not None
        return raw

    def _size(self, spread: Spread) -> int:
        """How many domains the scored nodes lie in."""
        scored, domains = self._scored, spread.domains
        if spread.by_node or domains.one_each:
            return len(scored.rows)
        seen = domains.among(scored.mask)
        return int(np.count_nonzero(seen)) - int("" in domains.ids and seen[0] and seen[domains.ids[""]])


class PodTopologySpread(Plugin):
    def __init__(self, args: PodTopologySpreadArgs) -> None:
        self._system = args.defaulting_type == "System"
        self._defaults = _SYSTEM_DEFAULTS if self._system else args.default_constraints

    def pre_filter(self, info: PodInfo, cluster: Cluster) -> list[Rule]:
        constraints = self._constraints(info, cluster, hard=True)
        if not constraints:
            return []
        keyed = _with_every_key(constraints, cluster)
        spreads = _spreads(constraints, info, cluster, keyed)
        return [rule for each in spreads for rule in (TopologyKeyRule(cluster, each), SkewRule(cluster, each, info))]

    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer | None:
        constraints = self._constraints(info, cluster, hard=False)
        if not constraints:
            return None
        keys_required = bool(info.shape.spec.topology_spread_constraints) or not self._system
        keyed = _with_every_key(constraints if keys_required else [], cluster)
        if not keys_required:  # A key that no node has adds nothing.
            constraints = [each for each in constraints if len(cluster.nodes.domains(each[0].topology_key).ids) > 1]
        spreads = _spreads(constraints, info, cluster, keyed, by_node=HOSTNAME)
        return _SpreadScorer(spreads, keyed if keys_required else None)

    def _constraints(self, info: PodInfo, cluster: Cluster, *, hard: bool) -> list[_Resolved]:
        if info.shape.spec.topology_spread_constraints:
            return list(_own_constraints(info, hard=hard))
        defaults = [constraint for constraint in self._defaults if constraint.hard == hard]
        if defaults and (selector := _default_selector(info, cluster)).expressions:
            return [(constraint, selector, ()) for constraint in defaults]
        return []


def own_spreads(info: PodInfo, cluster: Cluster) -> Iterator[Spread]:
    """The count by domain for each of a pod's own constraints, hard or soft. A placed pod counts itself."""
    for hard in (True, False):
        constraints = list(_own_constraints(info, hard=hard))
        keyed = _with_every_key(constraints, cluster)
        yield from _spreads(constraints, info, cluster, keyed)


def _spreads(
    constraints: list[_Resolved], info: PodInfo, cluster: Cluster, keyed: Mask, by_node: str = ""
) -> list[Spread]:
    """Most constraints have the selector of the one before. Those with the key `by_node` count by node."""
    spreads: list[Spread] = []
    for each in constraints:
        if not spreads or each[1] != spreads[-1].selector:
            groups = cluster.pods.select(each[1], info.key[:1]) if each[1] and each[1].expressions else ()
            rows = np.array([row for group in groups if not group.terminating for row in group.rows.values()], np.intp)
        spreads.append(Spread(each, info, cluster, keyed, rows, by_node=each[0].topology_key == by_node))
    return spreads


def _own_constraints(info: PodInfo, *, hard: bool) -> Iterator[_Resolved]:
    for position, constraint in enumerate(info.shape.spec.topology_spread_constraints):
        if constraint.hard == hard:
            selector = compile_selector(constraint.label_selector)
            if selector is not None:
                selector = selector.plus(label_key_expressions(constraint.match_label_keys, "In", info.group.labels))
            yield constraint, selector, ("topologySpreadConstraints", position)


def _with_every_key(constraints: list[_Resolved], cluster: Cluster) -> Mask:
    mask = cluster.nodes.present
    for constraint, _, _ in constraints:
        if not (domains := cluster.nodes.domains(constraint.topology_key)).universal:
            mask = mask & domains.labelled
    return mask


def _default_selector(info: PodInfo, cluster: Cluster) -> Selector:
    """Mirrors helper.DefaultSelector."""
    labels = {key: value for service in cluster.services_of(info.pod) for key, value in service.spec.selector.items()}
    owner = cluster.find(info.owner)
    if isinstance(owner, ReplicationController):
        labels |= owner.spec.selector
    own = compile_selector(owner.spec.selector) if isinstance(owner, ReplicaSet | StatefulSet) else None
    return (own or Selector()).plus(equalities(labels)) if labels else own or Selector()
