"""What a managed node pool does to replace its nodes: add, cordon, drain, delete."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from kubeplace import progress
from kubeplace.model.meta import IntOrPercent
from kubeplace.model.node import Node
from kubeplace.model.storage import CSINode
from kubeplace.model.workloads import scaled
from kubeplace.simulation.autoscalers.cluster_autoscaler.groups import is_mirror, static_pod
from kubeplace.simulation.controllers.node_lifecycle import set_cordon
from kubeplace.simulation.kubectl.changes import copy_node, delete
from kubeplace.simulation.kubectl.drain import DrainOptions, NodeDrain, empty
from kubeplace.simulation.loop import Simulation

_DRAIN = DrainOptions(ignore_daemonsets=True, delete_emptydir_data=True, force=True, skip_terminating=True)


class Pace(NamedTuple):
    surge: IntOrPercent
    unavailable: IntOrPercent

    def of(self, nodes: int) -> tuple[int, int]:
        """Rounded as a Deployment's are."""
        surge = scaled(self.surge, nodes, up=True)
        return surge, max(scaled(self.unavailable, nodes, up=False), 0 if surge else 1)


def replace_nodes(simulation: Simulation, pools: list[list[Node]], pace: Pace) -> list[NodeDrain]:
    """It stops after the first batch that does not finish."""
    drains = {node.name: NodeDrain(node.name) for pool in pools for node in pool}
    names = _fresh_names(simulation, list(drains))
    for pool in pools:
        surge, unavailable = pace.of(len(pool))
        for start in progress.counted(range(0, len(pool), surge + unavailable), "replacing batches of nodes"):
            if not _replace_batch(simulation, pool[start : start + surge + unavailable], surge, drains, names):
                return list(drains.values())
    simulation.settle()
    return list(drains.values())


def _replace_batch(
    simulation: Simulation, batch: list[Node], surge: int, drains: dict[str, NodeDrain], names: dict[str, str]
) -> bool:
    """The first `surge` nodes get their successors before the drain, and each of the others as it goes."""
    cluster, server = simulation.cluster, simulation.server

    def add(nodes: list[Node]) -> set[str]:
        for old in nodes:
            copy_node(cluster, old, [names[old.name]])
            for info in cluster.pods.on(old.name):
                if is_mirror(info):
                    cluster.put(static_pod(info.pod, names[old.name]))
        return {names[old.name] for old in nodes}

    fresh = add(batch[:surge])
    for old in batch:
        set_cordon(server, old, cordoned=True)
    while True:
        if fresh and cluster.pods.unbound:
            simulation.boot(fresh)
        if not batch:
            return True
        simulation.settle()
        empty(simulation, [drains[old.name] for old in batch], _DRAIN)
        if not (done := [old for old in batch if not drains[old.name].blocked]):
            return False
        batch = [old for old in batch if drains[old.name].blocked]
        fresh = add([old for old in done if not cluster.node(names[old.name])])
        for old in done:
            # It takes with it the pods that came back, or that its silent kubelet never let go.
            drains[old.name] = NodeDrain(old.name, reached=True)
            claims = [cluster.find(owner.within("")) for owner in old.metadata.owner_references]
            for obj in filter(None, (old, cluster.get(CSINode, "", old.name), *claims)):
                delete(server, obj)


def _fresh_names(simulation: Simulation, old: Sequence[str]) -> dict[str, str]:
    """None was ever a node's, or a volume that was lost with that node would seem to be back."""
    taken, names = set(simulation.cluster.nodes.row_of), {}
    for name in old:
        tries = (f"{name[:54]}-new{serial or ''}" for serial in count())
        names[name] = next(each for each in tries if each not in taken)
        taken.add(names[name])
    return names
