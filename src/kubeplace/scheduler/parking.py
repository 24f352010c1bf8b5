"""Pods that did not fit, filed under the changes that could help them.

Every node had a rule that refused the pod, even with all that it may preempt gone. So it need not be tried again until
one of those rules may have given way: a local rule by a change on that node, any other by a pod that it counts.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from functools import cache, partial, reduce
from itertools import count
from operator import and_
from typing import NamedTuple

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Mask
from kubeplace.cluster.pods import discard
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.cluster.shape import Shape
from kubeplace.model.affinity import Toleration
from kubeplace.model.meta import Key
from kubeplace.model.pod import Pod
from kubeplace.model.selectors import Selector
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import Rule
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule, RepelledRule
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule

_serials = count()


class _Outlook(NamedTuple):
    """Where a pod could use room that is made. Most of those that wait share a few of these."""

    possible: bytes
    """By row."""
    priority: int
    tolerations: tuple[Toleration, ...] | None
    """For the taints that have come since. None if its profile heeds none."""


class Parked:
    """Replicas that would all fare the same, so that only the first is tried when they wake."""

    def __init__(self, id: Hashable, attempt: Attempt) -> None:
        self.id, self.serial = id, next(_serials)
        self.keys: deque[Key] = deque()
        self.events: list[Hashable] = ["node"]
        self.selectors: list[Selector | None] = []
        self.outlook: _Outlook | None = None
        self.requests = Counter({r.resource: r.request for r in attempt.rules if isinstance(r, ResourceRule)})
        info = attempt.info
        if info.claims:
            self.events += ["storage", *((info.key[0], claim) for claim in info.claims)]
        if info.pod.spec.resource_claims:
            # A filter's error is retried without end, and may cease when another claim takes the device at fault.
            self.events += ["devices", "reserved"] if attempt.error() else ["devices"]
        if attempt.rejection or not (nodes := possible(attempt)).any():
            return
        if info.pod.status.nominated_node_name or len(attempt.feasible().rows):
            self.events += ["departure", "closure"]  # It is not for want of a node that it waits.
        elif np.count_nonzero(nodes) == 1:
            self.events.append(int(nodes.argmax()))
        else:
            tolerations = info.pod.spec.tolerations if heeds_taints(attempt) else None
            self.outlook = _Outlook(nodes.tobytes(), info.shape.priority, tolerations)
        for rule in attempt.rules:
            if not rule.local:
                self._watch(rule)

    def _watch(self, rule: Rule) -> None:
        if isinstance(rule, SkewRule):
            self.selectors.append(rule.spread.selector)
            if rule.spread.constraint.node_taints_policy == "Honor":
                self.events.append("closure")
        elif isinstance(rule, AffinityRule):
            self.selectors.append(rule.terms[0].selector)
        elif isinstance(rule, AntiAffinityRule):
            self.selectors.append(rule.term.selector)
        elif isinstance(rule, RepelledRule):
            self.events += rule.terms
        else:
            self.events.append("departure")


def possible(attempt: Attempt) -> Mask:
    """The nodes that could take the pod if other pods came or went."""
    return reduce(and_, (rule.possible() for rule in attempt.rules), attempt.cluster.nodes.present)


def heeds_taints(attempt: Attempt) -> bool:
    return any(plugin.name == "TaintToleration" for plugin in attempt.profile.filters)


class Parking:
    """Asking it changes nothing, so a trial may ask that of the simulation which it goes on from."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.by_id: dict[Hashable, Parked] = {}
        self._by_event: dict[Hashable, dict[Parked, None]] = {}
        self._by_selector: SelectorIndex[tuple[Parked, int]] = SelectorIndex()
        self._by_outlook: dict[_Outlook, dict[Parked, None]] = {}
        self._least: dict[_Outlook, Counter[str]] = {}
        """No pod with that outlook requests less."""

    def add(self, parked: Parked) -> None:
        self.by_id[parked.id] = parked
        for event in parked.events:
            self._by_event.setdefault(event, {})[parked] = None
        for position, selector in enumerate(parked.selectors):
            if selector is not None:
                self._by_selector.add((parked, position), selector, [None])
        if outlook := parked.outlook:
            self._by_outlook.setdefault(outlook, {})[parked] = None
            self._least[outlook] = self._least.get(outlook, parked.requests) & parked.requests

    def remove(self, parked: Parked) -> None:
        del self.by_id[parked.id]
        for event in parked.events:
            discard(self._by_event, event, parked)
        for position in range(len(parked.selectors)):
            self._by_selector.discard((parked, position))
        if parked.outlook and discard(self._by_outlook, parked.outlook, parked):
            del self._least[parked.outlook]

    def awaiting(self, event: Hashable) -> Iterator[Parked]:
        return iter(self._by_event.get(event, ()))

    def counting(self, pod: Pod) -> Iterator[Parked]:
        return (parked for parked, _ in self._by_selector.matching(pod.namespace, pod.labels))

    def with_room_on(self, node: str) -> Iterator[Parked]:
        nodes = self._cluster.nodes
        if (row := nodes.row_of.get(node)) is None:
            return
        yield from self.awaiting(row)
        for outlook, members in self._by_outlook.items():
            closed = outlook.tolerations is not None and not nodes.tolerated_by(outlook.tolerations)[row]
            if closed or not any(outlook.possible[row : row + 1]):
                continue
            # A queueing hint, as upstream's plugins give: it only spares attempts that would fail.
            staying = [each.shape for each in self._cluster.pods.on(node) if each.shape.priority >= outlook.priority]
            free = cache(partial(self._free, row, staying))
            if all(request <= free(resource) for resource, request in self._least[outlook].items()):
                yield from (each for each in members if all(n <= free(name) for name, n in each.requests.items()))

    def _free(self, row: int, staying: list[Shape], resource: str) -> float:
        used = sum(shape.usage.get(resource, 0) for shape in staying)
        return self._cluster.nodes.allocatable(resource).item(row) - used
