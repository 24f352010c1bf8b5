"""The answer of `rebalance`."""

from kubeplace.model.findings import Finding
from kubeplace.model.meta import Key, ObjectRef
from kubeplace.results.answer import AboutPod, Answer, State


class Move(AboutPod, frozen=True):
    from_node: str
    to_node: str
    """Of nodes that tie, the scheduler may take another."""
    subject: Key
    """The pod whose trouble it mends."""
    reason: str
    steps: list[str]
    """The command lines, in order."""
    cordons: bool
    """Whether its node is closed meanwhile, or the replacement might come back to it."""
    alone: bool
    """Whether no other pod of its workload serves meanwhile."""

    @property
    def command(self) -> str:
        return " && ".join(self.steps)


class Rebalance(Answer, frozen=True):
    moves: list[Move]
    left: list[Finding]
    workloads: list[ObjectRef]
    """For each of `left`, its pod's workload."""
    doubts: dict[ObjectRef, list[str]]
    """The workloads for which the answer is unknown, and why."""
    excused: set[ObjectRef]
    """Those whose trouble what is unknown may well cure."""
    state: State
    """Before the moves."""

    @property
    def ok(self) -> bool:
        return self.excused.issuperset(self.workloads)

    @property
    def unknown(self) -> int:
        return len(self.doubts)
