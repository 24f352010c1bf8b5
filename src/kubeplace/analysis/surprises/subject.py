"""The workload that is looked at, and what is said of it."""

from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from kubeplace.analysis.places import locate_in_spec
from kubeplace.analysis.results import Note
from kubeplace.analysis.workloads import pods_of
from kubeplace.model.findings import Path
from kubeplace.model.node import Taint
from kubeplace.model.pod import Pod
from kubeplace.model.workloads import Workload
from kubeplace.scheduler.owners import id_of
from kubeplace.scheduler.pods import PodInfo
from kubeplace.simulation.loop import Simulation

REMOVE = None
Write = tuple[Path, Any]
"""A field and its new value, as plain data. A path that ends in "-" appends to a list."""


class Remedy(NamedTuple):
    """A change that is yet to be tried."""

    summary: str
    gives_up: str
    writes: list[Write]
    """From the pod spec down."""


class Surprise(NamedTuple):
    note: Note
    remedies: tuple[Remedy, ...]


class Subject:
    def __init__(self, simulation: Simulation, obj: Pod | Workload) -> None:
        self.simulation, self.cluster, self.obj = simulation, simulation.cluster, obj
        template = obj if isinstance(obj, Pod) else obj.spec.template
        self.spec, self.labels = template.spec, template.metadata.labels

    @cached_property
    def placed(self) -> list[tuple[PodInfo, int]]:
        """Its pods with their rows, the newest first."""
        pods, row_of = pods_of(self.cluster, id_of(self.obj)), self.cluster.nodes.row_of
        pods = sorted(pods, key=lambda pod: pod.metadata.creation_timestamp or "")[::-1]
        return [(self.cluster.pods.by_key[p.key], row_of[p.spec.node_name]) for p in pods if p.spec.node_name in row_of]

    def surprise(self, rule: str, text: str, path: Path, *remedies: Remedy) -> Surprise:
        return Surprise(Note(rule, text, locate_in_spec(self.cluster, id_of(self.obj), path)), remedies)


def toleration_of(taint: Taint) -> dict[str, str]:
    return {
        "key": taint.key,
        **({"value": taint.value} if taint.value else {"operator": "Exists"}),
        "effect": taint.effect,
    }


def as_data(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
