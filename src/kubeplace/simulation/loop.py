"""Controllers and the scheduler, run in turn until nothing moves."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from kubeplace import progress
from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.meta import Key, Object, ObjectRef
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.workloads import DaemonSet, Workload
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.cycle import Decision, Scheduler
from kubeplace.scheduler.profile import SchedulerConfig
from kubeplace.scheduler.queue import SchedulingQueue
from kubeplace.simulation.apiserver.server import Removal, Server, seconds
from kubeplace.simulation.autoscalers import AUTOSCALERS
from kubeplace.simulation.controllers import disruption
from kubeplace.simulation.controllers.attach_detach import AttachDetach
from kubeplace.simulation.controllers.autoscaler import AutoscalerController, KedaOperator
from kubeplace.simulation.controllers.bare_pod import BarePods
from kubeplace.simulation.controllers.controller import Changed, Controller, W, WorkloadController
from kubeplace.simulation.controllers.daemon_set import DaemonSetController
from kubeplace.simulation.controllers.deployment import DeploymentController
from kubeplace.simulation.controllers.disruption import DisruptionController
from kubeplace.simulation.controllers.ephemeral_volume import EphemeralVolumeController
from kubeplace.simulation.controllers.job import CronJobController, JobController
from kubeplace.simulation.controllers.node_lifecycle import NodeLifecycle
from kubeplace.simulation.controllers.operator import Operators
from kubeplace.simulation.controllers.persistent_volume import PersistentVolumeController
from kubeplace.simulation.controllers.replica_set import ReplicaSetController, ReplicationManager
from kubeplace.simulation.controllers.resource_claim import ResourceClaimController
from kubeplace.simulation.controllers.rollout import RolloutController
from kubeplace.simulation.controllers.stateful_set import StatefulSetController
from kubeplace.simulation.controllers.taint_eviction import TaintEviction
from kubeplace.simulation.inference import infer_controllers
from kubeplace.simulation.oversleep import Oversleep

if TYPE_CHECKING:
    from kubeplace.simulation.autoscalers.growth import Growth
    from kubeplace.simulation.autoscalers.interface import Autoscaler

CONTROLLERS: tuple[type[Controller[Any]], ...] = (
    NodeLifecycle,
    AttachDetach,
    TaintEviction,
    PersistentVolumeController,
    EphemeralVolumeController,
    ResourceClaimController,
    DisruptionController,
    BarePods,
    Operators,
    AutoscalerController,
    KedaOperator,
    DeploymentController,
    RolloutController,
    ReplicaSetController,
    ReplicationManager,
    StatefulSetController,
    DaemonSetController,
    JobController,
    CronJobController,
)
_HOUR = 3600
_FIRST_OF_2026 = 1_767_225_600
_SYNCS_PER_POD = 50


class Simulation:
    """Watches a cluster. Change the cluster, then call `settle`."""

    def __init__(
        self,
        cluster: Cluster,
        config: SchedulerConfig | None = None,
        chance: Chance | None = None,
        clock: int = 0,
        queue: SchedulingQueue | None = None,
    ) -> None:
        self.cluster, self.chance = cluster, chance or Chance()
        self.scheduler = Scheduler(cluster, config, self.chance, lambda each: disruption.status(cluster, each).allowed)
        self.server = Server(self.scheduler, clock or _start(cluster), self._removed)
        self.caveats = self.server.caveats
        self.autoscaled = False
        """Whether the cluster's node autoscalers run. Whatever acts on a real cluster leaves this off."""
        self._growth: Growth | None = None
        self.originals: dict[Key, Pod | None] = {}
        """Each pod that has changed, as it was at first; None for one that did not exist."""
        self.on_decision: Callable[[Decision], None] | None = None
        """Called before each decision is carried out."""
        self._queue = SchedulingQueue(self.scheduler, folds=True)
        self._oversleep = Oversleep(self.server)
        self._woken: dict[ObjectRef, None] = {}
        self._paused: dict[ObjectRef, Iterator[None]] = {}
        self._deferred: set[ObjectRef] = set()
        self._changed: set[tuple[type[Object], str]] = set()
        """Kinds and namespaces that have changed while some workload was refused."""
        self._controllers = [each(self.server, self._wake) for each in CONTROLLERS]
        self._by_kind = {each.kind: each for each in self._controllers}
        self._watching: dict[type, list[Controller[Any]]] = {}
        for controller in self._controllers:
            for watched in controller.watches:
                self._watching.setdefault(watched, []).append(controller)
        cluster.watchers += [self._observe, self._queue.observe]
        self._queue.take_in(queue)

    @property
    def growth(self) -> "Growth | None":
        """None while no autoscaler runs."""
        if self._growth is None and self.autoscaled and any(map(self.cluster.has, AUTOSCALERS)):
            from kubeplace.simulation.autoscalers.growth import Growth

            self._growth = Growth(self.server)
        return self._growth

    @property
    def autoscalers(self) -> "list[Autoscaler]":
        return self.growth.autoscalers if self.growth else []

    def controller_of(self, workload: W) -> WorkloadController[W]:
        return cast("WorkloadController[W]", self._by_kind[type(workload)])

    def start(self) -> None:
        """Bring a snapshot to rest: what its controllers were about to do, they do now."""
        infer_controllers(self.cluster, self.caveats)
        for controller in self._controllers:
            controller.start()
        for autoscaler in self.autoscalers:
            autoscaler.start()
        self.settle()

    @contextmanager
    def trial(self, seed: int | None = None) -> Iterator["Simulation"]:
        """A simulation that goes on from here, and whose changes are undone on leaving.

        Without a seed of its own it makes the draws that this one would have made.
        """
        chance = Chance(self.chance.seed if seed is None else seed, self.chance.renewals)
        # Inside another trial of the cluster, the queue has missed changes.
        queue = self._queue if self._queue.observe in self.cluster.watchers else None
        with self.cluster.trial():
            child = Simulation(self.cluster, self.scheduler.config, chance, self.server.clock, queue)
            child.server.refusals |= self.server.refusals
            child.server.loops |= self.server.loops
            child.server.lost_zones |= self.server.lost_zones
            child.autoscaled = self.autoscaled
            if self._growth and child.growth:
                child.growth.inherit(self._growth)
            for earlier, controller in zip(self._controllers, child._controllers, strict=True):
                controller.inherit(earlier)
            yield child

    def settle(self) -> None:
        syncs: Counter[ObjectRef] = Counter()
        while True:
            self._run_controllers(syncs)
            self._run_scheduler()
            self.server.tick()
            if self._woken or self._paused or self._changed:
                continue
            if self.growth and (added := self.growth.wave()):
                self.boot(added)
            elif not any(each.wait() for each in self._controllers):
                break
        # Whatever is done next is done later, which is what makes these pods the older ones in a scale-down.
        self.server.tick(_HOUR)
        self._oversleep.forget()

    def boot(self, nodes: set[str]) -> None:
        """New nodes get their DaemonSet pods before any other."""
        for daemon_set in self.cluster.all(DaemonSet):
            self._reconcile(daemon_set.ref, Counter())
        pods = self.cluster.pods
        daemons = [info for key in pods.unbound if (info := pods.by_key[key]).pin in nodes]
        for info in sorted(daemons, key=lambda info: -info.shape.priority):
            if (decision := self.scheduler.decide(info)).node:
                self.carry_out(decision)
        # In the order of their creation, which keeps replicas together, and so their evaluation current.
        for key in pods.unbound:
            self._queue.add(key)

    def carry_out(self, decision: Decision) -> None:
        cluster, info = self.cluster, decision.attempt.info
        if decision.node:
            if decision.reservations:
                decision.reserve(cluster.put)
                # Provisioning is slower than scheduling, so the pods in the queue follow a shared claim to its node.
                for each in decision.reservations:
                    self._wake(each.claim.ref)
            self.server.bind([(info, decision.node)])
        elif decision.preemption:
            self._preempt(info, decision.preemption.node, decision.preemption.victims)
        elif info.pod.status.nominated_node_name and not decision.keeps_nomination:
            cluster.put(info.pod.with_status(nominated_node_name=""), info)
            self._queue.park(self.scheduler.attempt(cluster.pods.by_key[info.key]))
        else:
            self._queue.park(decision.attempt)
            decision.reserve(cluster.put)

    def _run_controllers(self, syncs: Counter[ObjectRef]) -> None:
        resumed, self._paused = self._paused, {}
        for ref, steps in resumed.items():
            self._step(ref, steps)
        for controller in self._controllers:
            controller.sweep()
        self._retry_refused()
        while self._woken:
            woken, self._woken = self._woken, {}
            for ref in woken:
                self._reconcile(ref, syncs)

    def _retry_refused(self) -> None:
        changed, self._changed = self._changed, set()
        for workload, refusal in self.server.refusals.items() if changed else ():
            if any((kind, workload.namespace if kind.namespaced else "") in changed for kind in refusal.awaits):
                self._wake(workload)
                owned = self.cluster.owned.by_id.get(workload)
                for each in owned.objects.values() if owned and not owned.active else ():
                    self._wake(each.ref)

    def _reconcile(self, ref: ObjectRef, syncs: Counter[ObjectRef]) -> None:
        obj = self.cluster.find(ref)
        controller = self._by_kind.get(type(obj)) if obj else None
        if obj is None or controller is None or (obj.metadata.deletion_timestamp and isinstance(obj, Workload)):
            return
        syncs[ref] += 1
        if ref in self._paused:
            self._deferred.add(ref)
        elif syncs[ref] > _SYNCS_PER_POD * (len(self.cluster.pods.by_key) + 10):
            self.server.loops[self.cluster.workload_of(obj)] = "its controller keeps creating and deleting pods"
        elif (steps := controller.reconcile(obj)) is not None:
            self._step(ref, steps)

    def _step(self, ref: ObjectRef, steps: Iterator[None]) -> None:
        for _ in steps:
            self._paused[ref] = steps
            return
        if ref in self._deferred:
            self._deferred.remove(ref)
            self._wake(ref)

    def _run_scheduler(self) -> None:
        tried = bool(self._queue)
        while info := self._queue.pop():
            progress.tick("placing pods")
            self._oversleep.judge(info, self._queue.replicas_behind(info))
            replicas = chain([info], self._queue.replicas_behind(info))
            if not self.on_decision and (bindings := self.scheduler.decide_replicas(replicas)):
                self.server.bind(bindings)
                continue
            decision = self.scheduler.decide(info)
            if self.on_decision:
                self.on_decision(decision)
            self.carry_out(decision)
        if tried:
            self._oversleep.forget()

    def _preempt(self, info: PodInfo, node: str, victims: list[PodInfo]) -> None:
        pods = self.cluster.pods
        for other in [pods.by_key[key] for key in pods.nominated.get(node, ())]:
            if other.shape.priority < info.shape.priority:
                self.cluster.put(other.pod.with_status(nominated_node_name=""), other)
                self._queue.add(other.key)
        self.cluster.put(info.pod.with_status(nominated_node_name=node), info)
        for victim in victims:
            self.server.delete(victim.pod, "preempted", f"by {info.key[1]}")
        if any(victim.pod.active for victim in victims):
            # Its victims are gone already, so it need not wait its turn with the node held for it.
            self._queue.add(info.key, first=True)

    def _wake(self, ref: ObjectRef) -> None:
        self._woken[ref] = None

    def _removed(self, removal: Removal) -> None:
        for controller in self._watching.get(Removal, ()):
            controller.observe(removal)

    def _observe(self, old: Any, new: Any) -> None:
        obj = new or old
        kind, metadata = type(obj), obj.metadata
        if kind is Pod:
            self.originals.setdefault((metadata.namespace, metadata.name), old)
        elif kind in self._by_kind:
            self._woken[obj.ref] = None
        if owner := obj.owner:
            self._woken[owner] = None
        if self.server.refusals:
            self._changed.add((kind, metadata.namespace))
            if kind is Pod and new is None:
                self._changed.add((Node, ""))  # Its node has more room.
        for controller in self._watching.get(kind, ()):
            controller.observe(Changed(old, new))


def _start(cluster: Cluster) -> int:
    """An hour after the snapshot's newest pod: the real clock would make one seed give different results."""
    newest = max((pod.metadata.creation_timestamp or "" for pod in cluster.all(Pod)), default="")
    return (seconds(newest) or _FIRST_OF_2026) + _HOUR
