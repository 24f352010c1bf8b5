"""A cluster laid out for drawing: its nodes, and the pods on them before and after a run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.meta import ObjectRef
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.quantity import units
from kubeplace.model.words import natural
from kubeplace.observation.outcome import stayed, workload_finder
from kubeplace.results.answer import State
from kubeplace.results.heat_map import HeatMap

PodState = Literal["Running", "Pending", "Terminating", "not Ready"]


class DrawnPod(NamedTuple):
    info: PodInfo
    workload: ObjectRef
    state: PodState
    changed: bool
    """After the run: it is new on its node, or newly Pending. Before: it is about to leave."""
    decision: HeatMap | None
    """The one that put it on its node, if that was kept."""

    @property
    def node(self) -> str:
        return self.info.pod.spec.node_name


@dataclass(slots=True)
class DrawnNode:
    node: Node
    requested: Counter[str] = field(default_factory=Counter)
    fate: Literal["new", "removed", ""] = ""
    """Set where the other scene lacks it."""

    def allocatable(self, resource: str) -> int:
        return units(resource, self.node.allocatable.get(resource, 0))

    @property
    def state(self) -> str:
        return "unreachable" if self.node.unreachable else "cordoned" if self.node.spec.unschedulable else self.fate


@dataclass
class Scene:
    """The cluster at one moment. Finished pods, and pods on nodes that it lacks, are left out."""

    nodes: dict[str, DrawnNode]
    pods: list[DrawnPod]


@dataclass
class Picture:
    cluster: Cluster
    after: Scene
    before: Scene | None = None
    """None where nothing was run. A pod that the run did not touch is the same object in both scenes."""

    @property
    def scenes(self) -> list[Scene]:
        return [self.before, self.after] if self.before else [self.after]

    def node_names(self) -> list[str]:
        return sorted({name for scene in self.scenes for name in scene.nodes}, key=natural)

    def resources(self) -> list[str]:
        """Those that every node has, then any that a pod requests, and GPUs even if none does."""
        shapes = {pod.info.shape for scene in self.scenes for pod in scene.pods}
        requested = {name for shape in shapes for name, amount in shape.requests.items() if amount}
        offered = {name for scene in self.scenes for each in scene.nodes.values() for name in each.node.allocatable}
        others = requested | {name for name in offered if "gpu" in name}
        return [*dict.fromkeys(("cpu", "memory", "pods", *sorted(others)))]

    def zones(self) -> list[str]:
        """Nodes without a zone come last, as an empty name."""
        zones = {each.node.zone for scene in self.scenes for each in scene.nodes.values()}
        return sorted(zones, key=lambda zone: (not zone, natural(zone)))


def picture_of(state: State) -> Picture:
    cluster, originals = Cluster(state.objects, state.features), state.pods_before
    workload_of = workload_finder(cluster, state.workloads)
    changed = {key for key, was in originals.items() if not stayed(was, cluster.get(Pod, *key))}

    def decision(info: PodInfo) -> HeatMap | None:
        kept = state.decisions.get(info.key)
        return kept if kept and kept.winner == info.pod.spec.node_name else None

    def drawn(infos: Iterable[PodInfo]) -> list[DrawnPod]:
        shown = (i for i in infos if i.pod.active or (i.pod.spec.node_name and not i.pod.finished))
        return [DrawnPod(i, workload_of(i.pod), _state(i.pod), i.key in changed, decision(i)) for i in shown]

    after = drawn(cluster.pods.by_key.values())
    if state.nodes_before is None:
        return Picture(cluster, _scene(cluster.nodes, after))
    before = [pod for pod in after if pod.info.key not in originals]
    before += drawn(cluster.describe(was) for was in originals.values() if was)
    earlier, now = _scene(state.nodes_before, before), _scene(cluster.nodes, after)
    for name in now.nodes.keys() - earlier.nodes.keys():
        now.nodes[name].fate = "new"
    for name in earlier.nodes.keys() - now.nodes.keys():
        earlier.nodes[name].fate = "removed"
    return Picture(cluster, now, earlier)


def _state(pod: Pod) -> PodState:
    if not pod.spec.node_name:
        return "Pending"
    return "Running" if pod.ready else "Terminating" if pod.terminating else "not Ready"


def _scene(nodes: Iterable[Node], pods: Iterable[DrawnPod]) -> Scene:
    scene = Scene({node.name: DrawnNode(node) for node in nodes}, [])
    for pod in pods:
        if home := scene.nodes.get(pod.node):
            home.requested.update(pod.info.shape.usage)
        if home or not pod.node:
            scene.pods.append(pod)
    return scene
