"""One pod against every node: who refuses it, why, and how the rest score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Mask
from kubeplace.cluster.pods import PodInfo
from kubeplace.scheduler.evaluation import Evaluation, in_order, pre_filter
from kubeplace.scheduler.framework import Ceiling, Feasible, NamedNodesRule, Rejection, Reservation, Rule

UNLIMITED = 2.0**53
"""The room on a node where no rule counts replicas."""


class Attempt:
    """A view that holds until the cluster next changes."""

    def __init__(self, cluster: Cluster, evaluation: Evaluation, info: PodInfo) -> None:
        self.cluster, self.evaluation, self.info = cluster, evaluation, info
        self.profile = profile = evaluation.profile
        self.rules, self.rejection = evaluation.rules, evaluation.rejection
        """The rules in the order that a node meets them."""
        self._own: list[Rule] = []
        """The rules that are this pod's alone, not its template's."""
        self._feasible: Feasible | None = None
        if info.claims or info.has_disks or info.pod.spec.resource_claims:
            results = pre_filter(profile, info, cluster, per_pod=True)
            self.rules, self.rejection = in_order(profile, evaluation.results | results)
            self._own = [rule for rule in self.rules if rule not in evaluation.rules]
        if info.pin:
            self._own.append(NamedNodesRule(cluster, [info.pin]))
            self.rules = [self._own[-1], *self.rules]
        named = [rule for rule in self.rules if isinstance(rule, NamedNodesRule)] if info.claims else []
        if named and not self.rejection and not set.intersection(*(set(rule.names) for rule in named)):
            plugins = " ".join(sorted(rule.plugin for rule in named))
            unmet = f"plugin(s) [{plugins}] simultaneously" if named[1:] else f"plugin {plugins}"
            self.rejection = Rejection(named[-1].plugin, f"node(s) didn't satisfy {unmet}")

    def feasible(self) -> Feasible:
        if self._feasible is None:
            feasible = self.evaluation.feasible()
            if self._own or self.rejection or self.cluster.pods.nominated:
                mask = feasible.mask & (self.rejection is None)
                for rule in self._own:
                    mask &= rule.passes()
                for row in self.reserved_rows():
                    mask[row] = mask[row] and not self.failures(row)
                feasible = self.evaluation.narrowed(mask)
            self._feasible = feasible
        return self._feasible

    def failures(self, row: int) -> list[Rule]:
        """What the scheduler reports for a node: the rules of the first plugin that refuses it.

        Mirrors RunFilterPluginsWithNominatedPods: the pod must fit both with and without those.
        """
        if self.cluster.pods.nominated and (nominated := self.nominated_to(row)):
            with self.supposing(nominated, row, 1):
                if failed := self._first_failures(row):
                    return failed
        return self._first_failures(row)

    def refusals(self) -> Iterator[tuple[Rule, Mask]]:
        """`failures` for all nodes at once: each rule, with the nodes that report it."""
        nodes, reserved = self.cluster.nodes, self.reserved_rows()
        for row in reserved:
            yield from ((rule, nodes.mask_of([row])) for rule in self.failures(row))
        entering = left = nodes.present & ~nodes.mask_of(reserved)
        plugin = ""
        for rule in self.rules:
            if not (rule.additive and rule.plugin == plugin):
                entering, plugin = left, rule.plugin
            failed = entering & ~rule.passes()
            if failed.any():
                left = left & ~failed
                yield rule, failed

    def error(self) -> str | None:
        """A filter's failure on any one node. Only resource claims can cause one."""
        for rule, failed in self.refusals() if self.info.pod.spec.resource_claims and not self.rejection else ():
            if error := rule.error(failed):
                return f'running "{rule.plugin}" filter plugin: {error}'
        return None

    def reasons(self) -> Counter[str]:
        """How many nodes report each reason."""
        counts: Counter[str] = Counter()
        for rule, failed in self.refusals():
            if not isinstance(rule, NamedNodesRule):
                counts += rule.reasons(failed)
            elif self.cluster.features.narrowed_nodes_counted:
                # Upstream lists every plugin that has refused so far, and the nominated node is tried first.
                row = self.cluster.nodes.row_of.get(self.info.pod.status.nominated_node_name)
                plugins = {each.plugin for each in [rule, *([] if row is None else self.failures(row))]}
                counts[f"node(s) didn't satisfy plugin(s) [{' '.join(sorted(plugins))}]"] += int(failed.sum())
        return counts

    def resolvable(self) -> Mask:
        """The refused nodes whose status is Unschedulable: those that preemption tries."""
        mask = self.cluster.nodes.present & ~self.feasible().mask & (self.rejection is None)
        for rule, failed in self.refusals():
            if (hopeless := rule.beyond_preemption(failed)) is not None:
                mask &= ~hopeless
        return mask

    def hopeless(self) -> bool:
        """Whether the pod would fit nowhere whatever other pods came or went."""
        mask = self.cluster.nodes.present
        for rule in self.rules:
            mask = mask & rule.possible()
        return self.rejection is not None or not mask.any()

    def bounds(self) -> tuple[Column, list[Ceiling]] | None:
        """How many replicas in a row each node takes, within these ceilings. None if only placing them can tell."""
        if not self.info.is_replica or self.rejection or self.reserved_rows() or self.evaluation.score_error():
            return None
        nodes, ceilings = self.cluster.nodes, []
        passing, room = nodes.present, np.full(nodes.size, UNLIMITED)
        for rule in self.rules:
            if (own := rule.room()) is not None:
                passing = passing & rule.passes()
                np.minimum(room, own, out=room)
            elif ceiling := rule.ceiling():
                ceilings.append(ceiling)
            else:
                return None
        return room * passing, ceilings

    def fill(self, room: Column) -> None:
        """Imagine `room` used up. Only this template's rules learn of it, so drop the scheduler afterwards."""
        self.evaluation.replay((self.info, row, int(room[row])) for row in np.flatnonzero(room).tolist())

    def scores(self) -> dict[str, Column]:
        """Each plugin's weighted score for each of `feasible().rows`."""
        feasible = self.feasible()
        if not len(feasible.rows):
            return {}
        ones = np.ones(len(feasible.rows))
        return {name: ones * weight * scores for name, weight, scores in self.evaluation.scores(feasible)}

    def reservations(self, row: int) -> Sequence[Reservation]:
        return [each for rule in self._own for each in rule.reserve(row)] if self._own else ()

    def nominated_to(self, row: int) -> list[PodInfo]:
        """The other pods, of this priority or higher, that wait for their victims to leave this node."""
        pods = self.cluster.pods
        waiting = [pods.by_key[key] for key in pods.nominated.get(self.cluster.nodes.by_row[row].name, ())]
        return [o for o in waiting if o.key != self.info.key and o.shape.priority >= self.info.shape.priority]

    def kept_for(self, row: int) -> str:
        """The evidence for a node that fails only because of the pods nominated to it."""
        return f"is kept for {self.nominated_to(row)[0].name}, which preempted there"

    def reserved_rows(self) -> list[int]:
        row_of, nominated = self.cluster.nodes.row_of, self.cluster.pods.nominated
        return [row_of[name] for name in nominated if name in row_of and self.nominated_to(row_of[name])]

    def suppose(self, other: PodInfo, row: int, delta: int) -> None:
        """Imagine a pod added to a node or taken off it. The caller undoes this with the opposite call."""
        for rule in self.rules:
            if rule.dynamic:
                rule.suppose(other, row, delta)

    @contextmanager
    def supposing(self, others: Sequence[PodInfo], row: int, delta: int) -> Iterator[None]:
        for other in others:
            self.suppose(other, row, delta)
        try:
            yield
        finally:
            for other in others:
                self.suppose(other, row, -delta)

    def _first_failures(self, row: int) -> list[Rule]:
        for position, rule in enumerate(self.rules):
            if not rule.passes_at(row):
                later = self.rules[position + 1 :] if rule.additive else []
                return [rule, *(each for each in later if each.plugin == rule.plugin and not each.passes_at(row))]
        return []
