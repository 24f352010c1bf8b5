"""Keeps two pods from taking one host port."""

from collections.abc import Iterator

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Mask
from kubeplace.cluster.pods import PodInfo
from kubeplace.cluster.shape import HostPort
from kubeplace.model.meta import Key
from kubeplace.scheduler.constraints import Apart
from kubeplace.scheduler.framework import Plugin, Rule, pod_names


class PortRule(Rule):
    plugin = "NodePorts"
    reason = "node(s) didn't have free ports for the requested pod ports"
    path = ("containers",)
    unresolvable, dynamic = False, True

    def __init__(self, cluster: Cluster, port: HostPort, namespace: str) -> None:
        super().__init__(cluster)
        self.port, self._namespace = port, namespace
        users = cluster.pods.port_users.get((port.protocol, port.port), {})
        rows = {key: row for (key, theirs), row in users.items() if port.clashes(theirs)}
        self._users = np.bincount(np.fromiter(rows.values(), np.intp), minlength=cluster.nodes.size)
        self._lifted: set[Key] = set()
        self._freed: set[HostPort] = set()

    def passes(self) -> Mask:
        return self._users == 0  # type: ignore[no-any-return]

    def passes_at(self, row: int) -> bool:
        if not self._freed or not self._users[row]:
            return not self._users[row]
        # Upstream keeps a node's ports as a set, so lifting one of two pods that share a port frees it.
        others = self.blockers(row)
        held = {port for other in others for port in other.shape.ports if self.port.clashes(port)}
        return held <= self._freed and int(self._users[row]) <= sum(other.key not in self._lifted for other in others)

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        clashes = any(map(self.port.clashes, other.shape.ports))
        if clashes:
            self._users[row] += delta
        return clashes

    def suppose(self, other: PodInfo, row: int, delta: int) -> None:
        if self.update(other, row, delta) and other.pod.spec.node_name:
            self._lifted ^= {other.key}
            (self._freed.update if delta < 0 else self._freed.difference_update)(other.shape.ports)

    def room(self) -> float:
        return 1

    def constraints(self) -> Iterator[Apart]:
        text = f"must each have host port {self.port}"
        yield Apart(self.port, text, lambda other: any(map(self.port.clashes, other.shape.ports)))

    def blockers(self, row: int) -> list[PodInfo]:
        others = self.cluster.pods.on(self.cluster.nodes.by_row[row].name)
        return [other for other in others if any(map(self.port.clashes, other.shape.ports))]

    def evidence(self, row: int) -> str:
        return f"has host port {self.port} taken by {pod_names(self.blockers(row), self._namespace)}"


class NodePorts(Plugin):
    def pre_filter(self, info: PodInfo, cluster: Cluster) -> list[Rule]:
        return [PortRule(cluster, port, info.key[0]) for port in dict.fromkeys(info.shape.ports)]
