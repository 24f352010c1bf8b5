"""The scheduling cycle. It decides, and changes nothing: carrying a decision out is the caller's."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, islice

import msgspec

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.findings import Why
from kubeplace.model.meta import Object
from kubeplace.model.pod_spec import DEFAULT_SCHEDULER
from kubeplace.scheduler import batch
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.evaluation import Evaluation
from kubeplace.scheduler.framework import Reservation
from kubeplace.scheduler.plugins.dynamic_resources import AllocatedRule, pre_enqueue
from kubeplace.scheduler.preemption import (
    DisruptionsAllowed,
    NoPreemption,
    Preemption,
    preempt,
    stored_disruptions,
    unavailable,
)
from kubeplace.scheduler.profile import SchedulerConfig, default_config

MODELLED_SCHEDULERS = (DEFAULT_SCHEDULER, "kubeplace", "")
"""Names that get the default profile when the configuration has none for them."""
_DEFAULT = default_config()
_EVALUATIONS_KEPT = 32
_SMALLEST_BATCH = 6
"""Sorting the nodes into classes takes about as long as a few cycles."""


class Decision(msgspec.Struct, frozen=True):
    attempt: Attempt
    node: str | None = None
    reservations: Sequence[Reservation] = ()
    """With no node: what is given up, so that the next attempt may do better."""
    message: str | None = None
    """With no node: the text of the FailedScheduling event."""
    preemption: Preemption | None = None
    keeps_nomination: bool = False
    error: bool = False
    """SchedulerError, not Unschedulable."""

    @property
    def why(self) -> Why | None:
        return Why("SchedulerError" if self.error else "Unschedulable", self.message) if self.message else None

    def reserve(self, assume: Callable[[Object], object]) -> None:
        """Reserve: the next pod is judged with what this one holds, though nothing is written yet."""
        for each in self.reservations:
            if each.after is not each.before:
                assume(each.after)

    def unreserve(self, restore: Callable[[Object], object]) -> None:
        """Unreserve, when the binding fails."""
        for each in reversed(self.reservations):
            if each.after is not each.before:
                restore(each.before)


class Scheduler:
    def __init__(
        self,
        cluster: Cluster,
        config: SchedulerConfig | None = None,
        chance: Chance | None = None,
        disruptions_allowed: DisruptionsAllowed = stored_disruptions,
    ) -> None:
        self.cluster, self.config = cluster, config or _DEFAULT
        self.chance = chance or Chance()
        self._disruptions_allowed = disruptions_allowed
        self._evaluations: dict[Hashable, Evaluation] = {}
        self._lone: Hashable = None
        self._recent: deque[int] = deque(maxlen=_EVALUATIONS_KEPT)
        """The hashes of the templates that were last evaluated."""

    def holds_back(self, info: PodInfo) -> Why | None:
        """Why the pod is never attempted, if it is not."""
        spec = info.pod.spec
        profile = self.config.profiles.get(spec.scheduler_name)
        if spec.scheduling_gates and (profile is None or profile.honours_gates):
            return Why("SchedulingGated", "Scheduling is blocked due to non-empty scheduling gates")
        if profile is None and spec.scheduler_name not in MODELLED_SCHEDULERS:
            return Why("OtherScheduler", f"left to the scheduler {spec.scheduler_name}, which is not modelled")
        return pre_enqueue(self.cluster, info.pod) if spec.resource_claims else None

    def template_of(self, info: PodInfo) -> Hashable:
        """Equal for pods that differ at most in their name, volumes and pinned node."""
        group, owner = info.group, info.owner
        labels = group.id if self.cluster.shapes.per_pod_labels_matter else group.template_labels
        return info.shape, labels, owner, self.cluster.find(owner) is None

    def attempt(self, info: PodInfo) -> Attempt:
        """Judge a pod that is not placed."""
        template = self.template_of(info)
        evaluation = self._evaluations.get(template)
        if evaluation is None or not evaluation.catch_up():
            # Most templates are not seen again soon, and their columns would push the others out of the CPU's cache.
            self._evaluations.pop(self._lone, None)
            self._lone = None if hash(template) in self._recent else template
            self._recent.append(hash(template))
            if len(self._evaluations) >= _EVALUATIONS_KEPT:
                del self._evaluations[next(iter(self._evaluations))]
            profile = self.config.profiles.get(info.pod.spec.scheduler_name) or _DEFAULT.profiles[DEFAULT_SCHEDULER]
            evaluation = self._evaluations[template] = Evaluation(self.cluster, profile, info)
        return Attempt(self.cluster, evaluation, info)

    def decide(self, info: PodInfo) -> Decision:
        attempt, nodes = self.attempt(info), self.cluster.nodes
        if not nodes.row_of:
            return Decision(attempt, message="no nodes available to schedule pods")
        # The nominated node is tried first, and a pinned pod has only one to try.
        row = nodes.row_of.get(info.pod.status.nominated_node_name or info.pin)
        if row is None or attempt.rejection or attempt.failures(row):
            if message := attempt.error():
                return Decision(attempt, message=message, error=True)
            feasible = attempt.feasible()
            if not len(feasible.rows):
                return self._fail(attempt)
            position = 0
            if len(feasible.rows) > 1:
                if error := attempt.evaluation.score_error():
                    return Decision(attempt, message=error.message, error=True)
                best = attempt.evaluation.best(feasible)
                position = best.item(int(self.chance.draw(info.name, "node") * len(best)) if len(best) > 1 else 0)
            row = feasible.rows.item(position)
        return Decision(attempt, nodes.by_row[row].metadata.name, attempt.reservations(row))

    def decide_replicas(self, replicas: Iterable[PodInfo]) -> list[tuple[PodInfo, str]]:
        """The nodes that `decide` would give to the first of these replicas, if each were bound before the next.

        None are decided where a batch is not worth its while, or cannot tell.
        """
        replicas = iter(replicas)
        first = list(islice(replicas, _SMALLEST_BATCH))
        if len(first) < _SMALLEST_BATCH:
            return []
        placed = batch.place(self.attempt(first[0]), chain(first, replicas), self.chance)
        return [(info, self.cluster.nodes.by_row[row].metadata.name) for info, row in placed]

    def _fail(self, attempt: Attempt) -> Decision:
        """Mirrors RunPostFilterPlugins, and the way its status joins the message."""
        message, suffixes, keeps = unavailable_to(attempt), [], True
        reworded = self.cluster.features.post_filters_reworded
        for plugin in attempt.profile.post_filters:
            if plugin == "DefaultPreemption":
                outcome = preempt(attempt, self._disruptions_allowed, self.chance)
                if not isinstance(outcome, NoPreemption):
                    if reworded:
                        message += f" preemption: found a potential placement for pod on node {outcome.node}"
                        message += f", preempting {len(outcome.victims)} victims"
                    return Decision(attempt, message=message, preemption=outcome)
                suffixes.append(f"preemption: {outcome.message}")
                keeps = not outcome.eligible
            elif self.cluster.features.dynamic_resources:
                if attempt.rejection and attempt.rejection.plugin != plugin:
                    # DynamicResources finds no state from its PreFilter, which never ran, and fails with this error.
                    return Decision(attempt, message=f"{message} not found", keeps_nomination=True)
                claiming = not attempt.rejection and any(rule.plugin == plugin for rule in attempt.rules)
                for rule, _ in attempt.refusals() if claiming else ():
                    if isinstance(rule, AllocatedRule) and (freed := rule.deallocation()):
                        message = f"{message} deallocation of ResourceClaim completed"
                        return Decision(attempt, reservations=[freed], message=message, keeps_nomination=True)
                if not reworded:
                    suffixes.append("still not schedulable" if claiming else "no new claims to deallocate")
        return Decision(attempt, message=f"{message} {', '.join(suffixes)}".rstrip(), keeps_nomination=keeps)


def unavailable_to(attempt: Attempt) -> str:
    """The event's first sentence."""
    nodes = len(attempt.cluster.nodes)
    if attempt.rejection:
        return f"0/{nodes} nodes are available: {attempt.rejection.message}."
    return unavailable(nodes, attempt.reasons())
