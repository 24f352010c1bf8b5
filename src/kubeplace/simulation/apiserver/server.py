"""The API server and the kubelets, as controllers see them: pods are created, bound and deleted here.

Time does not pass: a bound pod is Ready at once unless another node holds its disk, and a deleted one is gone at once
unless its node is unreachable.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple
from zlib import crc32

from kubeplace.cluster.pods import PodInfo
from kubeplace.model.caveats import Caveats
from kubeplace.model.findings import Why
from kubeplace.model.labels import COPIED_TOPOLOGY
from kubeplace.model.meta import Condition, Object, ObjectMeta, ObjectRef, replace
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod, PodStatus
from kubeplace.model.pod_spec import PodTemplate
from kubeplace.model.policy import ResourceQuota
from kubeplace.model.taints import OUT_OF_SERVICE
from kubeplace.model.templates import safe_encode
from kubeplace.model.workloads import Templated
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.simulation.apiserver import admission, attachments, kubelet, volumes
from kubeplace.simulation.apiserver.admission.plugin import Doubt, Forbidden
from kubeplace.simulation.apiserver.admission.resource_quota import require_room
from kubeplace.simulation.apiserver.successions import Successions

MOST_PODS = 1_000_000
Cause = Literal["scaled down", "updated", "evicted", "preempted", "tainted", "deleted", "node lost"]
DISRUPTIONS = ("evicted", "preempted", "tainted", "deleted", "node lost")
_PENDING = PodStatus("Pending")
_SUFFIXES = 27**5
_STRIDE = 8_868_119  # Coprime with _SUFFIXES, so that suffixes look random and do not repeat.


class Refusal(NamedTuple):
    why: Why
    awaits: tuple[type[Object], ...] = ()
    """The controller tries again when an object of one of these kinds changes."""
    owner: ObjectRef | None = None
    """Whose pod it was. The refusal is over once that creates one."""
    forbidden: Forbidden | None = None
    refused: Object | None = None


class Removal(NamedTuple):
    """An active pod is deleted."""

    pod: Pod
    workload: ObjectRef
    cause: Cause
    detail: str


@lru_cache(maxsize=65536)
def seconds(timestamp: str | None) -> int:
    try:
        return int(datetime.fromisoformat(timestamp).replace(tzinfo=UTC).timestamp()) if timestamp else 0
    except ValueError:
        return 0


class Server:
    def __init__(self, scheduler: Scheduler, clock: int, on_removal: Callable[[Removal], None]) -> None:
        self.scheduler, self.cluster, self.chance = scheduler, scheduler.cluster, scheduler.chance
        self.removals: list[Removal] = []
        self.successions = Successions()
        self.refusals: dict[ObjectRef, Refusal] = {}
        """By workload: why its pods cannot be created or started."""
        self.loops: dict[ObjectRef, str] = {}
        """Workloads that never settle, and why."""
        self.lost_zones: set[str] = set()
        """No new node boots in these."""
        self.caveats = Caveats()
        self.clock, self._on_removal = clock, on_removal
        self.tick()

    def tick(self, elapsed: int = 1) -> None:
        self.clock = min(self.clock + elapsed, 253_402_300_799)
        self.now = datetime.fromtimestamp(self.clock, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._running = PodStatus(
            "Running", conditions=(Condition("Ready", "True", "", self.now),), start_time=self.now
        )

    def generate_name(self, prefix: str, namespace: str) -> str:
        return next(self.generate_names(prefix, namespace))

    def generate_names(self, prefix: str, namespace: str) -> Iterator[str]:
        stem = f"{namespace}/{prefix}"
        start, prefix, taken = crc32(stem.encode(errors="replace")), prefix[:58], self.cluster.pods.by_key
        while True:
            name = prefix + safe_encode((start + self.chance.renew(stem)) * _STRIDE % _SUFFIXES, 5)
            if (namespace, name) not in taken:
                yield name

    def draft(self, owner: Object, template: PodTemplate, labels: Mapping[str, str] | None = None) -> Pod | None:
        """A nameless pod of the template, as admission changes it. None if that refuses it."""
        metadata = ObjectMeta(
            namespace=owner.namespace,
            creation_timestamp=self.now,
            labels={**template.metadata.labels, **labels} if labels else template.metadata.labels,
            annotations=template.metadata.annotations,
            owner_references=owner.as_owner,
        )
        return self.mutate(Pod(metadata, template.spec))

    def mutate(self, pod: Pod) -> Pod | None:
        doubts: list[Doubt] = []
        try:
            return replace(admission.mutate(pod, self.cluster, doubts), status=_PENDING)
        except Forbidden as forbidden:
            self.forbid(pod, forbidden)
            return None
        finally:
            self._doubt(pod, doubts)

    def admits(self, draft: Pod) -> bool:
        try:
            admission.validate(draft, self.cluster)
        except Forbidden as forbidden:
            self.forbid(draft, forbidden)
            return False
        return True

    def has_quota_for(self, obj: Object) -> bool:
        """For a controller's object that is yet to be created. If not, the refusal is recorded."""
        try:
            require_room(self.cluster, obj)
        except Forbidden as forbidden:
            self.forbid(obj, forbidden)
            return False
        return True

    def create(self, draft: Pod, name: str = "", like: PodInfo | None = None) -> PodInfo | None:
        """None, with the refusal recorded, if it is forbidden or the kubelet of the node that it names rejects it."""
        if not self.admits(draft):
            return None
        metadata = draft.metadata
        name = name or self.generate_name(f"{metadata.owner_references[0].name}-", metadata.namespace)
        pod = Pod(replace(metadata, name=name), draft.spec, draft.status)
        if pod.spec.volumes:
            volumes.create_ephemeral_claims(self.cluster, pod, self.caveats)
        if pod.spec.node_name:
            if rejection := kubelet.rejection(self.scheduler, pod):
                self.refusals[self.cluster.workload_of(pod)] = Refusal(rejection, (Node,), pod.owner)
                if not pod.controller:
                    self.cluster.put(pod.with_status(phase="Failed"))
                return None
            pod = self.started(pod, pod.spec.node_name)
        self.cluster.put(pod, like)
        if (
            self.refusals
            and (last := self.refusals.get(workload := self.cluster.workload_of(pod)))
            and last.owner == pod.owner
        ):
            del self.refusals[workload]
        info = self.cluster.pods.by_key[metadata.namespace, name]
        self.successions.created([info])
        return info

    def create_replicas(self, draft: Pod, number: int) -> None:
        """Until one is refused. Only a quota, or something of a pod's own, can refuse one and not the one before."""
        like = self.create(draft)
        metadata, cluster = draft.metadata, self.cluster
        if (
            like
            and number > 1
            and like.is_replica
            and not (draft.spec.node_name or cluster.in_namespace(ResourceQuota, metadata.namespace))
        ):
            names = self.generate_names(f"{metadata.owner_references[0].name}-", metadata.namespace)
            pods = [Pod(replace(metadata, name=name), draft.spec, draft.status) for name in islice(names, number - 1)]
            cluster.put_replicas(pods, like)
            self.successions.created(cluster.pods.by_key[pod.key] for pod in pods)
            return
        for _ in range(number - 1):
            like = like and self.create(draft, like=like)

    def bind(self, bindings: Sequence[tuple[PodInfo, str]]) -> None:
        """One pod, or replicas, each to its node."""
        cluster, like = self.cluster, bindings[0][0]
        pods = [self.started(info.pod, node) for info, node in bindings]
        if cluster.features.binding_copies_topology:
            for pod in pods:
                labels = (cluster.node(pod.spec.node_name) or Node()).labels
                copied = {key: value for key, value in labels.items() if key in COPIED_TOPOLOGY}
                cluster.put(pod.with_metadata(labels=pod.labels | copied), like)
        else:
            cluster.put_replicas(pods, like)
        self.successions.bound(bindings)

    def started(self, pod: Pod, node: str) -> Pod:
        """The pod on that node, as far as its kubelet gets it."""
        metadata, spec = pod.metadata, replace(pod.spec, node_name=node)
        if node in self.cluster.nodes.unreachable:
            return Pod(metadata, spec, _PENDING)
        if spec.volumes and attachments.wait_of(self.cluster, waiting := Pod(metadata, spec, attachments.WAITING)):
            return waiting
        return Pod(metadata, spec, self._running)

    def delete(self, pod: Pod, cause: Cause, detail: str = "") -> None:
        cluster = self.cluster
        if pod.active:
            if cause in DISRUPTIONS:
                self.successions.removed(len(self.removals), pod)
            self.removals.append(Removal(pod, cluster.workload_of(pod), cause, detail))
            self._on_removal(self.removals[-1])
        node = cluster.node(pod.spec.node_name)
        # gcTerminating does not wait for the kubelet of a node that is out of service.
        if not node or not node.unreachable or pod.finished or OUT_OF_SERVICE.key in (t.key for t in node.spec.taints):
            cluster.delete(pod)
            self.chance.renew(f"{pod.namespace}/{pod.name}")
            volumes.delete_ephemeral_claims(cluster, pod)
        elif not pod.terminating:
            target = Condition("DisruptionTarget", "True", "PreemptionByScheduler" if cause == "preempted" else "")
            pod = pod.with_status(conditions=(*pod.status.conditions, target))
            cluster.put(pod.with_metadata(deletion_timestamp=self.now), cluster.pods.by_key.get(pod.key))

    def forbid(self, obj: Object, forbidden: Forbidden) -> None:
        """`obj` is a pod, or what a workload needs before it can have one."""
        what = "its pods" if isinstance(obj, Pod) else obj.title
        plainly = forbidden.because and f"no pod is created, because {forbidden.because}"
        why = Why(forbidden.reason, f"the API server refuses to create {what}: {forbidden}", plainly)
        owner = obj.ref if isinstance(obj, Templated) else obj.owner
        self.refusals[self.cluster.workload_of(obj)] = Refusal(why, forbidden.awaits, owner, forbidden, obj)
        self._doubt(obj, forbidden.doubts)

    def _doubt(self, obj: Object, doubts: list[Doubt]) -> None:
        # Lasting, because in a saved snapshot the pods that were made on a guess would pass for proof of it.
        for reason, text in doubts:
            self.caveats.add(reason, text, [self.cluster.workload_of(obj)], lasting=True)
