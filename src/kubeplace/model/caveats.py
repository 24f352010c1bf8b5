"""What an answer rests on that is not modelled."""

from collections.abc import Iterable, Iterator

from kubeplace.model.meta import LabelSelector, ObjectRef, Struct, replace

OVERSLEEP = "Oversleep"
_HARMLESS = {"ControllerInferred", "ReplicasRemoved", "Preemption", OVERSLEEP}
"""These name workloads, but say what is certain, or what no answer turns on."""
_EVERYWHERE = {"Version", "Slip", "SchedulerConfig", "Forbidden", "NodesMissing", "NodeAutoscaler", "NotBuilt"}
"""These touch every workload, unless they name some."""
_ONLY_CURES = {"NodeAutoscaler", "RolloutAssumed", "StorageMissing", "OtherScheduler"}
"""These cannot spoil an answer that is good."""
_MAY_CURE = {
    *_ONLY_CURES,
    *("OtherController", "StrategyAssumed", "VerticalAutoscaler", "AttachmentAssumed", "DevicesUncertain"),
    *("InstanceTypeUnknown", "MixedNodeGroup"),
}


class Reach(Struct, frozen=True):
    """The pods that a webhook is asked about."""

    namespace_selector: LabelSelector = LabelSelector()
    object_selector: LabelSelector = LabelSelector()


class Caveat(Struct, frozen=True):
    reason: str
    text: str
    workloads: tuple[ObjectRef, ...] = ()
    """Those that it touches."""
    lasting: bool = False
    """Whether a snapshot must record it, because the snapshot's objects would not show it again."""
    reach: tuple[Reach, ...] = ()
    """Which new workloads it will touch."""

    @property
    def may_cure(self) -> bool:
        """Whether what is not modelled may well put a failure right."""
        return self.reason in _MAY_CURE

    def casts_doubt(self, *, failing: bool) -> bool:
        return self.reason not in _HARMLESS and (failing or self.reason not in _ONLY_CURES)


class Caveats:
    """One for each simulation. A caveat that is given twice is kept once, with the workloads of both."""

    def __init__(self) -> None:
        self._by_text: dict[str, tuple[Caveat, dict[ObjectRef, None]]] = {}

    def __iter__(self) -> Iterator[Caveat]:
        return (replace(caveat, workloads=tuple(touched)) for caveat, touched in self._by_text.values())

    def touching(self, workload: ObjectRef) -> list[Caveat]:
        entries = self._by_text.values()
        return [
            caveat for caveat, named in entries if workload in named or (not named and caveat.reason in _EVERYWHERE)
        ]

    def add(self, reason: str, text: str, workloads: Iterable[ObjectRef] = (), *, lasting: bool = False) -> None:
        self.extend([Caveat(reason, text, tuple(workloads), lasting)])

    def extend(self, caveats: Iterable[Caveat]) -> None:
        for caveat in caveats:
            self._by_text.setdefault(caveat.text, (caveat, {}))[1].update(dict.fromkeys(caveat.workloads))
