"""What happens if I `kubectl apply` this?"""

from collections.abc import Sequence

from kubeplace.commands.explain import explain_decision, explain_in
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.lookup import find, references
from kubeplace.commands.runs import run
from kubeplace.commands.scope import EVERYTHING, Scope
from kubeplace.model.kinds import WORKLOADS
from kubeplace.model.meta import Key, ObjectRef, replace
from kubeplace.observation.outcome import Played
from kubeplace.observation.workloads import workload_refs
from kubeplace.results.explanation import PodExplanation
from kubeplace.results.outcome import Outcome
from kubeplace.scheduler.cycle import Decision
from kubeplace.simulation.kubectl.apply import apply
from kubeplace.simulation.loop import Simulation


def plan(
    inputs: Inputs, *, scope: Scope = EVERYTHING, runs: int = 1, explain: Sequence[str] = (), fixes: bool = True
) -> Outcome:
    """`explain` names pods or workloads whose decisions are kept as they were at the time."""
    wanted = references(explain)
    recorder = _Recorder({reference.rpartition("/")[2] for reference in wanted})

    def prepare(simulation: Simulation) -> None:
        if inputs.manifests:
            simulation.start()

    def action(simulation: Simulation) -> Played:
        if not inputs.manifests:
            simulation.start()
            return Played(subjects=workload_refs(simulation.cluster))
        applied = apply(simulation, inputs.manifests)
        simulation.settle()
        return Played(subjects=applied)

    simulation, explanations = inputs.simulation(), list[PodExplanation]()
    simulation.on_decision = recorder.record if wanted else None
    outcome = run(simulation, inputs, prepare, action, scope=scope, runs=runs, fixes=fixes)
    for reference in wanted:
        obj = find(simulation.cluster, reference, inputs.namespace, WORKLOADS)
        kept = [
            each
            for each in recorder.kept.values()
            if obj.ref in (each.workload_ref, ObjectRef("Pod", each.namespace, each.name))
        ]
        explanations += kept or [explain_in(simulation, obj)]
    return replace(outcome, explanations=explanations)


class _Recorder:
    """Keeps the last decision for each named pod; for a named workload, those of its first pods and a Pending one."""

    _PODS_PER_WORKLOAD = 10

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self._counts: dict[tuple[object, bool], int] = {}
        self.kept: dict[Key, PodExplanation] = {}

    def record(self, decision: Decision) -> None:
        info = decision.attempt.info
        workload = decision.attempt.cluster.workload_of(info.pod)
        if info.key[1] not in self._names and info.key not in self.kept:
            placed = decision.node is not None
            seen = self._counts[workload, placed] = self._counts.get((workload, placed), 0) + 1
            if workload.name not in self._names or seen > (self._PODS_PER_WORKLOAD if placed else 1):
                return
        self.kept[info.key] = explain_decision(decision)
