"""Which evictions restore broken rules, or let a Pending pod in?"""

from dataclasses import replace
from functools import partial

from kubeplace.advice.moves.search import find_moves
from kubeplace.commands.audit import findings_of, is_sought
from kubeplace.commands.caveats import caveats
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.scope import EVERYTHING, Scope
from kubeplace.commands.waivers import is_waived
from kubeplace.model.findings import Finding
from kubeplace.model.meta import ObjectRef, listing_order
from kubeplace.observation.outcome import state_of
from kubeplace.results.rebalance import Rebalance


def rebalance(inputs: Inputs, scope: Scope = EVERYTHING) -> Rebalance:
    """The manifests are applied first. The nodes are frozen, for no pod can be sent to one that is yet to come."""
    inputs = replace(inputs, autoscaled=False)
    simulation = inputs.simulation()
    inputs.come_to_rest(simulation)
    cluster, rows, pending = simulation.cluster, list[tuple[Finding, ObjectRef]](), set[ObjectRef]()
    scope.require_workloads(cluster)
    found = find_moves(simulation, partial(is_sought, cluster, scope))
    for pod, workload, violation, reason in found.left:
        if violation:
            faults = findings_of(cluster, violation, reason)
            rows += [(each, workload) for each in faults if not is_waived(cluster, each.rule, workload, pod.ref)]
        else:
            pending.add(workload)
            rows.append(
                (Finding("pending", "warning", "the pod has no node", reason, pod.title, pod.namespace), workload)
            )
    rows.sort(key=lambda row: (listing_order(row[1]), row[0].rule))
    moves, failing = found.moves, {row[1] for row in rows}
    helped = (cluster.workload_of(info.pod) for move in moves if (info := cluster.pods.by_key.get(move.subject)))
    at_stake = sorted({*failing, *helped, *(move.workload_ref for move in moves)}, key=listing_order)
    unmodelled = caveats(inputs, simulation, at_stake)
    doubts = {
        ref: own
        for ref in at_stake
        if (own := [each for each in simulation.caveats.touching(ref) if each.casts_doubt(failing=ref in pending)])
    }
    excused = {ref for ref in pending if any(each.may_cure for each in doubts.get(ref, ()))}
    texts = {ref: [each.text for each in own] for ref, own in doubts.items()}
    left, workloads = [row[0] for row in rows], [row[1] for row in rows]
    return Rebalance(moves, left, workloads, texts, excused, state_of(simulation), unmodelled=unmodelled)
