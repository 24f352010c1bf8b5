"""Whether Pending pods are impossible, or only unlucky: would any arrangement hold them and the pods that run?"""

from collections.abc import Hashable, Sequence
from math import inf
from time import monotonic
from typing import NamedTuple

from kubeplace.advice.packing.conflict import reasons
from kubeplace.advice.packing.groups import comes_with_node, grouped
from kubeplace.advice.packing.model import Packing
from kubeplace.advice.packing.program import Program
from kubeplace.cluster.nodes import Column
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.meta import ObjectRef, replace
from kubeplace.model.pod import PodStatus
from kubeplace.model.words import count
from kubeplace.scheduler.cycle import Decision
from kubeplace.simulation.loop import Simulation

_MOST_PODS, _MOST_CHOICES, _MOST_ROUNDS, _MOST_TRIES, _MOST_SECONDS = 2_000, 3_000, 3, 24, 2
_MOST_REASONS = 4
_UNLUCKY = "It is only unlucky: these nodes would hold it and every pod that runs, were those arranged otherwise."


class Verdict(NamedTuple):
    possible: bool
    text: str


def arrangements(simulation: Simulation, workloads: Sequence[ObjectRef]) -> dict[ObjectRef, Verdict]:
    """For those of the workloads where it is quickly told. A pod that no node could ever take needs no verdict."""
    cluster, scheduler, verdicts = simulation.cluster, simulation.scheduler, dict[ObjectRef, Verdict]()
    if len(cluster.pods.by_key) > _MOST_PODS:
        return {}
    active = [info for info in cluster.pods.by_key.values() if info.pod.active]
    running = [info for info in active if info.pod.spec.node_name in cluster.nodes.row_of]
    waiting: dict[ObjectRef, list[PodInfo]] = {}
    for info in (info for info in active if not info.pod.spec.node_name and not comes_with_node(info)):
        if (ref := cluster.workload_of(info.pod)) in workloads and not scheduler.holds_back(info):
            waiting.setdefault(ref, []).append(info)
    waiting = {ref: pods for ref, pods in waiting.items() if not scheduler.attempt(pods[0]).hopeless()}
    # Devices that a pod holds could be given out again, which no constraint tells.
    if any(info.pod.spec.resource_claims for info in active):
        return {}
    deadline = monotonic() + _MOST_SECONDS
    for _ in range(_MOST_ROUNDS):
        pods = [*(info for pods in waiting.values() for info in pods), *running]
        if (
            not waiting
            or len({(info.owner or info.key, info.claims) for info in pods}) * len(cluster.nodes) > _MOST_CHOICES
        ):
            break
        if not (found := _judge(simulation, pods, [*waiting], deadline)):
            break
        verdicts |= found
        waiting = {ref: pods for ref, pods in waiting.items() if ref not in found}
    return verdicts


def _judge(
    simulation: Simulation, pods: list[PodInfo], waiting: list[ObjectRef], deadline: float
) -> dict[ObjectRef, Verdict]:
    program, rows = Program(), sorted(simulation.cluster.nodes.row_of.values())
    groups = grouped(simulation.scheduler, pods)
    packing = Packing(program, simulation.cluster, groups, rows, [program.variable(1, 1) for _ in rows], 1)
    bound, values = program.solve([], deadline)
    if values is not None:
        return dict.fromkeys(waiting, Verdict(True, _UNLUCKY)) if _confirmed(simulation, packing, values) else {}
    if bound < inf:
        return {}
    relaxed = program.solve([], deadline, relaxed=True).bound == inf

    def impossible(without: set[Hashable]) -> bool:
        return program.solve([], deadline, without, relaxed=relaxed).bound == inf

    texts, conflicting = reasons(groups, impossible, _MOST_TRIES)
    text = f"No arrangement on {count(len(rows), 'node')} holds every pod: {'; '.join(texts)}."
    return {ref: Verdict(False, text) for ref in waiting if ref in conflicting and len(texts) <= _MOST_REASONS}


def _confirmed(simulation: Simulation, packing: Packing, values: Column) -> bool:
    """Whether the scheduler's own filters let each pod that has to move onto its new node, in some order."""
    moves: list[tuple[PodInfo, int]] = []
    for group in (group for group in packing.groups if not group.fixed):
        places = {row: round(values[each]) for row, each in zip(packing.rows, packing.pods[group], strict=True)}
        moving = []
        for info in group.pods:
            if places.get(row := simulation.cluster.nodes.row_of.get(info.pod.spec.node_name, -1)):
                places[row] -= 1
            else:
                moving.append(info)
        moves += zip(moving, (row for row, number in places.items() for _ in range(number)), strict=True)
    with simulation.trial() as trial:
        cluster = trial.cluster
        for info, _ in moves:
            cluster.put(replace(info.pod.with_spec(node_name=""), status=PodStatus("Pending")))
        while moves:
            left = []
            for info, row in moves:
                attempt = trial.scheduler.attempt(cluster.pods.by_key[info.key])
                if attempt.rejection or attempt.failures(row) or trial.scheduler.holds_back(attempt.info):
                    left.append((info, row))
                    continue
                trial.carry_out(Decision(attempt, cluster.nodes.by_row[row].name, attempt.reservations(row)))
                if not cluster.pods.by_key[info.key].pod.ready:
                    return False
            if len(left) == len(moves):
                return False
            moves = left
    return True
