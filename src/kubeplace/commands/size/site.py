"""A cluster without its nodes, on which the workloads can be started afresh on any others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from kubeplace.advice.diagnosis import diagnose_workload
from kubeplace.commands.check.judge import Judge, Judgement
from kubeplace.commands.check.scenarios import scenarios, zone_key
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.size.offers import Offer, offers_in
from kubeplace.model.devices import ResourceSlice
from kubeplace.model.findings import Fault
from kubeplace.model.gitops import hook_phase
from kubeplace.model.karpenter import NodeClaim
from kubeplace.model.meta import Key, ObjectRef, replace
from kubeplace.model.node import Node
from kubeplace.model.pod import MIRROR, Pod, PodStatus
from kubeplace.model.storage import SELECTED_NODE, CSINode, PersistentVolumeClaim, VolumeAttachment
from kubeplace.model.workloads import DaemonSet, ReplicaSet, Revised, StatefulSet, Workload
from kubeplace.observation.doubts import moved
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.results.outcome import WorkloadResult
from kubeplace.scheduler.chance import Chance
from kubeplace.simulation.kubectl.apply import apply
from kubeplace.simulation.loop import Simulation

_CURED_BY_SPREADING = ("loss-stops-service", "loss-breaks-budget", "rollout-unbalances")


class Failure(NamedTuple):
    text: str
    pods: Mapping[Key, ObjectRef]
    """Those that want more nodes, with their workloads."""
    curable: bool = True


class Site:
    def __init__(self, inputs: Inputs, survive: list[str]) -> None:
        self.inputs, self.survive, self._today = inputs, survive, inputs.simulation()
        today, cluster = self._today, self._today.cluster
        today.start()
        self.hooks = {obj.ref: each for each in inputs.manifests if hook_phase(obj := each.object) and obj}
        # What runs today has no order, so the largest go first. What is new follows as it is written, as in `plan`.
        sizes = {cluster.workload_of(info.pod): info.shape.requests for info in cluster.pods.by_key.values()}
        apply(today, [each for each in inputs.manifests if not hook_phase(each.object)])
        self.caveats, self.offers = today.caveats, offers_in(cluster)
        whole = {name: max(each.node.capacity(name) for each in self.offers) or 1 for name in ("cpu", "memory")}
        self._shares = shares = {
            ref: max(size.get(name, 0) / whole[name] for name in whole) for ref, size in sizes.items()
        }
        written = {obj.ref: position for position, each in enumerate(inputs.manifests) if (obj := each.object)}
        every = [(cluster.workload_of(obj), obj) for obj in cluster if isinstance(obj, Workload)]
        every.sort(key=lambda pair: -shares[pair[0]] if pair[0] in shares else 1 + written.get(pair[0], 0))
        self._workloads = [(ref, new) for ref, obj in every if (new := self._afresh(obj)) and ref not in self.hooks]
        cluster.watchers.clear()
        for obj in reversed(list(cluster)):
            if isinstance(obj, Workload | Node | NodeClaim | CSINode | VolumeAttachment | ResourceSlice):
                cluster.delete(obj)
            elif isinstance(obj, PersistentVolumeClaim) and SELECTED_NODE in (marks := obj.metadata.annotations):
                cluster.put(obj.with_metadata(annotations={k: v for k, v in marks.items() if k != SELECTED_NODE}))
        self.left_out: set[ObjectRef] = set()

    def _afresh(self, obj: Workload) -> Workload | None:
        """None for what a controller or a kubelet will make again."""
        owner = self._today.cluster.find(obj.owner)
        if not isinstance(obj, Pod):
            return None if isinstance(obj, ReplicaSet) and isinstance(owner, Revised) and not owner.paused else obj
        if owner or not obj.active or MIRROR in obj.metadata.annotations:
            return None
        return replace(obj.with_spec(node_name=""), status=PodStatus("Pending"))

    @contextmanager
    def _empty(self, seed: int) -> Iterator[Simulation]:
        today = self._today
        with today.cluster.trial():
            yield Simulation(today.cluster, self.inputs.config, Chance(seed), today.server.clock)

    @contextmanager
    def survey(self) -> Iterator[Simulation]:
        """One node of each offer, in their order, and every pod Pending."""
        with self._empty(self.inputs.seed) as simulation:
            for _, obj in self._workloads:
                at_once = obj.with_spec(pod_management_policy="Parallel") if isinstance(obj, StatefulSet) else obj
                simulation.cluster.put(at_once)
            simulation.start()
            apply(simulation, self.hooks.values())
            _add(simulation, self.offers)
            simulation.boot(set())
            yield simulation

    @contextmanager
    def built(self, counts: Sequence[int], seed: int) -> Iterator[Simulation]:
        """At rest on so many nodes of each offer, which get the DaemonSets, then what runs today, then what is new."""
        with self._empty(seed) as simulation:
            _add(simulation, (offer for offer, number in zip(self.offers, counts, strict=True) for _ in range(number)))
            kept = [(ref, obj) for ref, obj in self._workloads if ref not in self.left_out]
            hooks = [each for ref, each in self.hooks.items() if ref not in self.left_out]
            for stage, phase in enumerate((None, "before", "after")):
                for ref, obj in kept:
                    if stage == (0 if isinstance(obj, DaemonSet) else 1 if ref in self._shares else 2):
                        simulation.cluster.put(obj)
                simulation.start()
                apply(simulation, [each for each in hooks if hook_phase(each.object) == phase])
            yield simulation

    def failure(self, simulation: Simulation) -> Failure | None:
        """The first thing that does not run, or does not run again after a scenario."""
        cluster = simulation.cluster
        before = {ref: standing(simulation, ref) for ref in workload_refs(cluster)}
        if short := [each for each in before.values() if not each.ok]:
            return _failure(simulation, short, "")
        if "zone-loss" in self.survive and not zone_key(cluster):
            return Failure("the nodes are not in two zones", _one_of_each(simulation, before))
        judge = _Referee(simulation, before, thorough=True)
        for scenario in scenarios(cluster, list(before.values()), self.survive) if self.survive else ():
            judge.when = f"after the {scenario.kind} of {scenario.target.rpartition('=')[2]}, "
            simulation.caveats.extend(judge(scenario).caveats)
            if judge.failure:
                return judge.failure
        self.caveats.extend(simulation.caveats)
        return None


class _Referee(Judge):
    """Stricter than `check`: every replica must run again, the victims of preemption too."""

    when = ""
    failure: Failure | None = None

    def _judgement(self, results: list[tuple[WorkloadResult, list[Fault]]], trial: Simulation) -> Judgement:
        touched = sorted({*moved(trial), *(each.ref for each, _ in results)} & self._before.keys())
        after = [standing(trial, ref) for ref in touched if ref.kind != "DaemonSet"] + [each for each, _ in results]
        faults = [(each.ref, fault) for each, faults in results for fault in faults if not fault.minor]
        if short := [each for each in after if not each.ok and each.kind != "Pod"]:
            self.failure = _failure(trial, short, self.when)
        elif faults:
            pods = _one_of_each(trial, [ref for ref, _ in faults])
            curable = all(fault.rule in _CURED_BY_SPREADING for _, fault in faults)
            self.failure = Failure(f"{faults[0][0].title} fails: {faults[0][1].message}", pods, curable)
        return Judgement([])


def _add(simulation: Simulation, offers: Iterable[Offer]) -> None:
    for serial, offer in enumerate(offers, 1):
        for obj in offer.objects(serial):
            simulation.cluster.put(obj)


def _one_of_each(simulation: Simulation, workloads: Iterable[ObjectRef]) -> dict[Key, ObjectRef]:
    return {pod.key: ref for ref in workloads for pod in simulation.cluster.pods_of(ref)[:1]}


def _failure(simulation: Simulation, short: list[WorkloadResult], when: str) -> Failure:
    """More nodes help only a pod that is Pending."""
    cluster, first = simulation.cluster, min(short, key=lambda each: bool(each.pending))
    pods = {pod.key: each.ref for each in short for pod in cluster.pods_of(each.ref) if not pod.spec.node_name}
    cause = diagnosis.cause if (diagnosis := diagnose_workload(simulation, first)) else ""
    text = f"{when}{first.ref.title} has {first.serving:,} of {first.desired:,} serving. {cause}"
    return Failure(text.rstrip(". "), pods, bool(first.pending))
