"""Plays an action on a simulation, and sums up what came of it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from kubeplace.cluster.cluster import Cluster
from kubeplace.model.findings import Why
from kubeplace.model.meta import Key, ObjectRef, listing_order, replace
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.observation.new_nodes import nodes_added
from kubeplace.observation.workloads import Events, standing, workload_refs
from kubeplace.results.answer import State
from kubeplace.results.outcome import NodeDrainResult, Outcome, PodResult, RemovedPod
from kubeplace.simulation.loop import Simulation

_BARE = Why("NoController", "it has no controller, so nothing brings it back")
_OTHER = Why("OtherController", "its controller is not modelled, so its pods are not replaced")


class Played(NamedTuple):
    """What an action has to tell, beyond the state that it leaves."""

    description: str = ""
    subjects: Sequence[ObjectRef] = ()
    """Workloads that count as affected even if none of their pods moved."""
    drains: list[NodeDrainResult] | None = None
    lost: Counter[ObjectRef] | None = None
    """For an outage: how many serving pods each workload lost at once."""


Action = Callable[[Simulation], Played]
"""Changes a cluster that is at rest, and settles it."""


def state_of(simulation: Simulation) -> State:
    cluster, seed, written = simulation.cluster, simulation.chance.seed, frozenset(simulation.cluster.sources)
    return State(tuple(cluster), cluster.features, simulation.scheduler.config, seed=seed, written=written)


def play(simulation: Simulation, action: Action, *, everything: bool = True) -> Outcome:
    """Without `everything`, only the workloads that the action affects are summed up, and no event is worded."""
    cluster, server = simulation.cluster, simulation.server
    earlier, simulation.originals = simulation.originals, {}
    first_removal, nodes = len(server.removals), cluster.all(Node) if everything else []
    if simulation.growth:
        simulation.growth.lowest_serving.clear()
    played = action(simulation)
    changed, simulation.originals = simulation.originals, simulation.originals | earlier
    removals = server.removals[first_removal:]

    known = {owner: each.workload for each in removals if (owner := each.pod.owner)}
    workload_of = workload_finder(cluster, known)
    gained: Counter[ObjectRef] = Counter(dict.fromkeys(played.subjects, 0))
    for key, before in changed.items():
        after = cluster.get(Pod, *key)
        if pod := after or before:
            gained[workload_of(pod)] += bool(after and after.ready) - bool(before and before.ready)

    events, workloads = Events(simulation) if everything else None, []
    refs = dict.fromkeys([*workload_refs(cluster), *gained, *server.refusals] if everything else gained)
    for ref in sorted(refs, key=listing_order):
        result = standing(simulation, ref, events)
        served = result.serving - gained.get(ref, 0)
        after_loss = None if played.lost is None else served - played.lost.get(ref, 0)
        result = replace(result, affected=ref in gained, serving_before=served, serving_after_loss=after_loss)
        absent = result.ok and cluster.find(ref) is None
        if absent and result.serving < served and ref not in played.subjects:
            workloads.append(replace(result, status="gone", desired=served, why=_BARE if ref.kind == "Pod" else _OTHER))
        elif not absent or result.running or result.pending:
            workloads.append(result)

    pods: dict[Key, PodResult] = {}
    for key in (*simulation.originals, *(cluster.pods.unbound if everything else ())):
        before, after = simulation.originals.get(key), cluster.get(Pod, *key)
        if after and after.active and key not in pods and not (stayed(before, after) and after.spec.node_name):
            why = events.of(after) if events else None
            pods[key] = PodResult(
                *after.key, workload_of(after), after.spec.node_name or None, why.message if why else None
            )

    removed = []
    for number, (pod, workload, cause, detail) in enumerate(removals, first_removal):
        replacement = None
        if successor := server.successions.by_removal.get(number):
            last = pods.get((pod.namespace, successor.name))
            message = last.message if last and not successor.node else None
            replacement = PodResult(pod.namespace, successor.name, workload, successor.node or None, message)
        removed.append(RemovedPod(*pod.key, workload, pod.spec.node_name or None, cause, detail, replacement))
    placed = sum(
        pod.node is not None and key in changed and not stayed(changed[key], cluster.get(Pod, *key))
        for key, pod in pods.items()
    )
    state = state_of(simulation) if everything else State((), cluster.features, simulation.scheduler.config)
    state = replace(state, nodes_before=nodes, pods_before=changed, workloads=known)
    outcome = Outcome(workloads, list(pods.values()), removed, state, played.description, played.drains, placed=placed)
    return replace(outcome, nodes_added=nodes_added(simulation))


def workload_finder(cluster: Cluster, known: Mapping[ObjectRef, ObjectRef]) -> Callable[[Pod], ObjectRef]:
    """`Cluster.workload_of`, remembered by owner. `known` has the owners that have since been deleted."""
    remembered = dict(known)

    def workload_of(pod: Pod) -> ObjectRef:
        owner = pod.owner
        if owner is None or owner.kind == "Node":
            return pod.ref
        return remembered.get(owner) or remembered.setdefault(owner, cluster.workload_of(pod))

    return workload_of


def stayed(before: Pod | None, after: Pod | None) -> bool:
    """Whether these are one pod, on one node."""
    if before is None or after is None:
        return False
    same = before.metadata.creation_timestamp == after.metadata.creation_timestamp
    return same and before.spec.node_name == after.spec.node_name
