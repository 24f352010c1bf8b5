"""The taints that the node controller keeps in step with a node's state."""

from collections import Counter
from collections.abc import Sequence

from kubeplace.cluster.cluster import Cluster
from kubeplace.model.labels import REGION
from kubeplace.model.meta import Condition, find_condition
from kubeplace.model.node import Node, Taint
from kubeplace.model.taints import CORDON, NOT_READY, UNREACHABLE
from kubeplace.model.words import count
from kubeplace.simulation.apiserver.server import Server
from kubeplace.simulation.controllers.controller import Controller

_CONDITION_TAINTS = {
    ("Ready", "False"): NOT_READY,
    ("Ready", "Unknown"): UNREACHABLE,
    ("MemoryPressure", "True"): "node.kubernetes.io/memory-pressure",
    ("DiskPressure", "True"): "node.kubernetes.io/disk-pressure",
    ("PIDPressure", "True"): "node.kubernetes.io/pid-pressure",
    ("NetworkUnavailable", "True"): "node.kubernetes.io/network-unavailable",
}
LOST = Taint(UNREACHABLE, "", "NoExecute")
_UNHEALTHY_SHARE, _LARGE_ZONE = 0.55, 50
_Zone = tuple[str, str]


class NodeLifecycle(Controller[Node]):
    def start(self) -> None:
        for node in self.cluster.all(Node):
            if (tainted := with_taints(node)) is not node:
                self.cluster.put(tainted)


def with_taints(node: Node) -> Node:
    """The node with the NoSchedule taints of its cordon and its conditions."""
    keys = [_CONDITION_TAINTS.get((each.type, each.status)) for each in node.status.conditions]
    wanted = [Taint(key, "", "NoSchedule") for key in keys if key]
    if node.spec.unschedulable:
        wanted.append(CORDON)
    missing = tuple(taint for taint in wanted if taint not in node.spec.taints)
    return node.with_spec(taints=node.spec.taints + missing) if missing else node


def set_cordon(server: Server, node: Node, *, cordoned: bool) -> None:
    taints = tuple(taint for taint in node.spec.taints if taint != CORDON)
    server.cluster.put(with_taints(node.with_spec(unschedulable=cordoned, taints=taints)))


def lose_contact(server: Server, nodes: Sequence[Node]) -> None:
    """The kubelets go silent. Mirrors monitorNodeHealth and handleDisruption."""
    cluster = server.cluster
    for node in nodes:
        cluster.put(with_taints(node.with_status(conditions=(Condition("Ready", "Unknown", "NodeStatusUnknown"),))))
        for info in cluster.pods.on(node.name):
            cluster.put(info.pod.with_status(conditions=(Condition("Ready", "False", "", server.now),)), info)

    several = len(cluster.nodes.unreachable) > 1 or any(taint.key == NOT_READY for taint in cluster.nodes.taints)
    spared = _zones_without_eviction(server) if several else set()
    for node in filter(None, [cluster.node(node.name) for node in nodes]):
        if _zone(node) not in spared and LOST not in node.spec.taints and len(cluster.nodes) > 1:
            cluster.put(node.with_spec(taints=(*node.spec.taints, LOST)))


def _zones_without_eviction(server: Server) -> set[_Zone]:
    sizes, down = _census(server.cluster)
    if down == sizes:
        text = "every node is down, so the node controller assumes its own fault and evicts nothing"
        server.caveats.add("EvictionStopped", text)
        return set(sizes)
    spared = {zone for zone, number in down.items() if _is_spared(number, sizes[zone])}
    for zone in sorted(spared):
        text = (
            f"{down[zone]} of the {count(sizes[zone], 'node')} of {zone[1] or 'the cluster'} are down: with most but "
            "not all of a small zone lost, the node controller stops evicting there, so those pods are not replaced"
        )
        server.caveats.add("EvictionStopped", text)
    return spared


def may_stop_evicting(cluster: Cluster) -> bool:
    """Whether the controller has stopped in some zone, or would if one more node were lost."""
    sizes, down = _census(cluster)
    spared = (_is_spared(down[zone] + more, size) for zone, size in sizes.items() for more in (0, 1))
    return down.total() + 1 >= sizes.total() or any(spared)


def _is_spared(down: int, size: int) -> bool:
    return 2 < down < size <= _LARGE_ZONE and down / size >= _UNHEALTHY_SHARE


def _census(cluster: Cluster) -> tuple[Counter[_Zone], Counter[_Zone]]:
    """How many nodes each zone has, and how many of them are down."""
    nodes = cluster.nodes
    rows = {row for taint, rows in nodes.taints.items() if taint.key in (NOT_READY, UNREACHABLE) for row in rows}
    down = Counter(_zone(node) for row in rows if _is_down(node := nodes.by_row[row]))
    return nodes.memo("labels", _census, lambda: Counter(map(_zone, nodes))), down


def _zone(node: Node) -> _Zone:
    return node.labels.get(REGION, ""), node.zone


def _is_down(node: Node) -> bool:
    ready = find_condition(node.status.conditions, "Ready")
    return ready is not None and ready.status != "True"
