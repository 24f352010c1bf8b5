"""The answer of `explain --event`."""

from kubeplace.results.answer import Answer, Value


class Reading(Value, frozen=True):
    """One part of an event."""

    text: str
    meaning: str | None
    """None if kubeplace does not know these words."""
    count: int | None = None
    """Of nodes, if the event gives one."""
    plugin: str | None = None
    field: str | None = None
    """The part of the pod's spec that lies behind it."""
    shown: str | None = None
    """What the pasted description shows of that."""
    command: str | None = None
    """Shows the cluster's side of it."""


class DecodedEvent(Value, frozen=True):
    namespace: str | None
    name: str | None
    message: str
    nodes: int | None
    reasons: list[Reading]
    """In the order of the scheduler's checks."""
    preemption: list[Reading]
    remarks: list[Reading]
    """The event's other words, and the autoscalers' events."""
    notes: list[str]
    node: str | None
    """Where the pod has been placed since."""
    command: str


class Decoding(Answer, frozen=True):
    events: list[DecodedEvent]
    """The last of each pod."""

    @property
    def ok(self) -> bool:
        return all(each.node for each in self.events)

    @property
    def unknown(self) -> int:
        return sum(part.meaning is None for e in self.events for part in (*e.reasons, *e.preemption, *e.remarks))
