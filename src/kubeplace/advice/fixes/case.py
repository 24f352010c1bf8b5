"""A Pending pod, and what candidates need to know about it."""

from collections.abc import Sequence

from kubeplace.advice.diagnosis.funnel import Barrier, barriers, passing, smallest_set
from kubeplace.advice.diagnosis.storage import Bound
from kubeplace.advice.fixes.edits import Edit, in_spec
from kubeplace.advice.notes.subject import Write
from kubeplace.cluster.nodes import Mask
from kubeplace.model.workloads import Workload
from kubeplace.results.outcome import WorkloadResult
from kubeplace.scheduler.attempt import Attempt

_MOST_RULES = 8


class Case:
    def __init__(self, attempt: Attempt, workload: WorkloadResult) -> None:
        self.attempt, self.cluster, self.workload = attempt, attempt.cluster, workload
        obj = self.cluster.find(workload.ref)
        self.obj = obj if isinstance(obj, Workload) else None
        """None if its controller is not modelled, and so cannot be changed."""
        self.template = (self.obj or attempt.info.pod).template
        self.barriers = barriers(attempt)
        chosen = smallest_set(self.barriers)[::-1][:_MOST_RULES]
        others = [b for b in self.barriers[: 4 * _MOST_RULES] if all(b is not each for each in chosen)]
        self.suspects = [*chosen, *(each for each in others if passing(attempt, self.barriers, each).any())][
            :_MOST_RULES
        ]
        """The rules of the diagnosis, and any other that alone stands between the pod and some node."""

    @property
    def missing(self) -> int:
        return shortfall(self.workload)

    def opened_by(self, barrier: Barrier) -> Mask:
        """The nodes that only this rule refuses or, if there are none, all that it does."""
        alone = passing(self.attempt, self.barriers, barrier)
        return alone if alone.any() else barrier.failed

    def suitable(self, *, volumes_aside: bool = False) -> Mask:
        """The nodes that would take the pod if they were empty and in service."""
        mask = self.cluster.nodes.present
        for each in self.barriers:
            if not each.passing_state and not (volumes_aside and isinstance(each.rule, Bound)):
                mask = mask & each.rule.possible()
        return mask

    def edit(self, summary: str, gives_up: str, writes: Sequence[Write]) -> Edit:
        """`writes` start at the pod spec."""
        return Edit(summary, gives_up, in_spec(self.workload.ref, writes))


def shortfall(workload: WorkloadResult) -> int:
    return max(workload.desired - workload.serving, workload.pending)
