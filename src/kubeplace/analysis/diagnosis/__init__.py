"""The cause in a sentence: why a pod fits nowhere, a rollout sticks or a drain hangs."""

from collections.abc import Sequence

import numpy as np

from kubeplace.analysis.results import Diagnosis, NodeDrainResult, Step, WorkloadResult
from kubeplace.analysis.workloads import pods_of
from kubeplace.scheduler.attempt import Attempt
from kubeplace.simulation.loop import Simulation


def diagnose(attempt: Attempt) -> Diagnosis:
    if attempt.rejection:
        return Diagnosis(attempt.rejection.message)
    nodes = attempt.cluster.nodes
    diagnosis, left = Diagnosis("No node takes it.", len(nodes)), nodes.present
    for rule, failed in attempt.refusals():
        left = left & ~failed
        diagnosis.steps.append(Step(int(np.count_nonzero(left)), rule.reason, None, rule.plugin))
    return diagnosis


def diagnose_workload(
    simulation: Simulation, workload: WorkloadResult, drains: Sequence[NodeDrainResult] | None = None
) -> Diagnosis | None:
    cluster = simulation.cluster
    for pod in pods_of(cluster, workload.id):
        if not pod.spec.node_name:
            return diagnose(simulation.scheduler.attempt(cluster.pods.by_key[pod.key]))
    return Diagnosis(workload.message) if workload.message else None
