"""What every result has."""

import msgspec

from kubeplace.model.caveats import Caveat
from kubeplace.model.findings import Finding
from kubeplace.model.meta import Key, Object, ObjectRef, replace
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.versions import Features
from kubeplace.results.heat_map import HeatMap
from kubeplace.scheduler.profile import SchedulerConfig


class Value(msgspec.Struct, frozen=True):
    pass


class State(Value, frozen=True):
    """The cluster that an answer ends with, for saving and drawing."""

    objects: tuple[Object, ...]
    features: Features
    config: SchedulerConfig
    nodes_before: list[Node] | None = None
    """None where nothing was done."""
    pods_before: dict[Key, Pod | None] = {}
    """Each pod that was changed, as it was."""
    workloads: dict[ObjectRef, ObjectRef] = {}
    """By the owner of each removed pod, which may itself be gone."""
    seed: int = 0
    written: frozenset[ObjectRef] = frozenset()
    """The objects that the input holds, as against those that the run made."""
    decisions: dict[Key, HeatMap] = {}
    """How the run placed each pod. Kept only for a page."""

    def since(self, earlier: "State") -> "State":
        """This, as if a run had made it out of `earlier`."""
        old, new = ({obj.key: obj for obj in each.objects if type(obj) is Pod} for each in (earlier, self))
        changed = {key: old.get(key) for key in old | new if old.get(key) != new.get(key)}
        return replace(self, nodes_before=[obj for obj in earlier.objects if type(obj) is Node], pods_before=changed)

    def __repr__(self) -> str:
        return f"<{len(self.objects):,} objects>"


class Answer(Value, frozen=True, kw_only=True):
    unmodelled: tuple[Caveat, ...] = ()
    patch: str = ""
    """For `-o patch`: the fixes that hold together, as one diff."""

    @property
    def caveats(self) -> list[str]:
        return [each.text for each in self.unmodelled]


class WithFindings(Answer, frozen=True):
    findings: list[Finding]
    waived: list[Finding]
    """Those that their objects' `kubeplace/ignore` annotations name."""

    @property
    def ok(self) -> bool:
        return all(finding.severity == "info" for finding in self.findings)


class AddedNode(Value, frozen=True):
    name: str
    group: str
    """The NodePool, or the node group as its users name it."""
    instance_type: str | None
    zone: str | None
    capacity_type: str | None
    price: float | None
    """An hour."""


class AboutPod(Value, frozen=True):
    namespace: str
    name: str
    workload_ref: ObjectRef

    @property
    def workload(self) -> str:
        return self.workload_ref.title
