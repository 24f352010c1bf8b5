"""`kubectl drain`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kubeplace import progress
from kubeplace.model.pod import MIRROR, Pod
from kubeplace.model.selectors import Selector
from kubeplace.simulation.apiserver import eviction
from kubeplace.simulation.controllers.node_lifecycle import set_cordon
from kubeplace.simulation.controllers.operator import doubt_operator
from kubeplace.simulation.loop import Simulation

_DAEMON = "DaemonSet-managed Pods (use --ignore-daemonsets to ignore)"
_LOCAL = "Pods with local storage (use --delete-emptydir-data to override)"
_BARE = "cannot delete Pods that declare no controller (use --force to override)"


@dataclass(frozen=True)
class DrainOptions:
    ignore_daemonsets: bool = False
    delete_emptydir_data: bool = False
    force: bool = False
    disable_eviction: bool = False
    pod_selector: Selector | None = None
    timeout: bool = False
    """Whether kubectl gives up on a node that hangs, and goes on to the next."""
    skip_terminating: bool = False
    rolling: bool = False


@dataclass
class NodeDrain:
    node: str
    reached: bool = False
    errors: list[str] = field(default_factory=list)
    """kubectl's refusals. With any, nothing on the node was evicted."""
    blocked: list[tuple[Pod, eviction.Denial]] = field(default_factory=list)
    stuck: list[Pod] = field(default_factory=list)
    """Deleted, but never gone, because the node is unreachable."""
    returned: list[Pod] = field(default_factory=list)
    """New pods that came to the node despite its cordon."""

    @property
    def drained(self) -> bool:
        return self.reached and not (self.errors or self.blocked or self.stuck)

    @property
    def hangs(self) -> bool:
        return bool(self.stuck) or any(refusal.retried for _, refusal in self.blocked)


def drain(simulation: Simulation, names: Sequence[str], options: DrainOptions) -> list[NodeDrain]:
    results = [NodeDrain(name) for name in names]
    if not options.rolling:
        _cordon(simulation, names, cordoned=True)
    for result in progress.counted(results, "draining nodes"):
        was_cordoned = simulation.cluster.nodes.by_row[simulation.cluster.nodes.row_of[result.node]].spec.unschedulable
        if options.rolling:
            _cordon(simulation, [result.node], cordoned=True)
        empty(simulation, [result], options)
        if not result.drained and (options.rolling or (result.hangs and not options.timeout)):
            break
        if options.rolling:
            _cordon(simulation, [result.node], cordoned=was_cordoned)
    return results


def _cordon(simulation: Simulation, names: Sequence[str], *, cordoned: bool) -> None:
    for node in filter(None, map(simulation.cluster.node, names)):
        set_cordon(simulation.server, node, cordoned=cordoned)
    simulation.settle()


def empty(simulation: Simulation, results: Sequence[NodeDrain], options: DrainOptions) -> None:
    """Evict from these nodes, all at the same time, until nothing more can leave."""
    cluster, server, waiting = simulation.cluster, simulation.server, list[Pod]()
    found = {
        r.node: [cluster.pods.by_key[k].pod for k in sorted(cluster.pods.by_node.get(r.node, ()))] for r in results
    }
    for result in results:
        chosen, result.errors = _pods_to_delete(found[result.node], options)
        result.reached = True
        waiting += [] if result.errors else chosen
    # kubectl evicts them all at once, so which of them a budget lets go first is chance.
    waiting.sort(key=lambda pod: server.chance.draw(f"{pod.namespace}/{pod.name}", "eviction"))
    evicted = list(waiting)
    while True:
        blocked = []
        for pod in waiting:
            if cluster.get(Pod, *pod.key) is pod:
                if refusal := None if options.disable_eviction else eviction.refusal(cluster, pod):
                    blocked.append((pod, refusal))
                else:
                    server.delete(pod, "deleted" if options.disable_eviction else "evicted")
        if len(blocked) == len(waiting):
            break
        waiting = [pod for pod, _ in blocked]
        simulation.settle()
    blocked.sort(key=lambda pair: pair[0].key)
    for pod, _ in blocked:
        doubt_operator(server, pod)
    by_node = {result.node: result for result in results}
    for result in results:
        left, before = [info.pod for info in cluster.pods.on(result.node)], set(map(id, found[result.node]))
        result.returned = [pod for pod in left if id(pod) not in before and pod.active and not _is_daemon(pod)]
        result.blocked, result.stuck = [], []
    for pod, refusal in blocked:
        by_node[pod.spec.node_name].blocked.append((pod, refusal))
    for pod in filter(None, (cluster.get(Pod, *each.key) for each in evicted)):
        if pod.terminating and not pod.finished and pod.spec.node_name in by_node:
            by_node[pod.spec.node_name].stuck.append(pod)


def _pods_to_delete(pods: list[Pod], options: DrainOptions) -> tuple[list[Pod], list[str]]:
    """Mirrors GetPodsForDeletion."""
    chosen, refused = [], dict[str, list[str]]()
    for pod in pods:
        if options.pod_selector and not options.pod_selector.matches(pod.labels):
            continue
        daemon = _is_daemon(pod) and not pod.finished
        if (daemon and options.ignore_daemonsets) or (pod.terminating and options.skip_terminating):
            continue
        if not daemon and MIRROR in pod.metadata.annotations:
            continue
        objections = {
            _DAEMON: daemon,
            _LOCAL: not options.delete_emptydir_data and any(volume.empty_dir for volume in pod.spec.volumes),
            _BARE: not options.force and pod.controller is None,
        }
        if not pod.finished and (why := next((why for why, holds in objections.items() if holds), None)):
            refused.setdefault(why, []).append(f"{pod.namespace}/{pod.name}")
        chosen.append(pod)
    return chosen, [f"cannot delete {why}: {', '.join(names)}" for why, names in refused.items()]


def _is_daemon(pod: Pod) -> bool:
    return (owner := pod.owner) is not None and owner.kind == "DaemonSet"
