"""The pods that a cluster had at first, beside what they were made from: they show what admission does there.

They are kept apart from the cluster's own pods, which a drain or a rollout takes away.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from kubeplace.cluster.shape import likeness
from kubeplace.model.labels import POD_TEMPLATE_GENERATION, POD_TEMPLATE_HASH, REVISION_HASH
from kubeplace.model.meta import Key, Object, ObjectMeta, ObjectRef
from kubeplace.model.pod import MIRROR, Pod
from kubeplace.model.pod_spec import PodTemplate
from kubeplace.model.workloads import TEMPLATE_GENERATION, StatefulSet, Workload


class Precedent(NamedTuple):
    pod: Pod
    template: PodTemplate | None
    """None if the one that it was made from is not at hand."""
    namespace: ObjectMeta


class Precedents:
    def __init__(self, pods: Sequence[Pod] = (), others: Iterable[Object] = ()) -> None:
        """`others`: the namespaces, and what owns pods."""
        self._pods, self._others = pods, {obj.ref: obj for obj in others}
        self._known: dict[str, dict[ObjectRef, Precedent]] = {}

    def in_namespace(self, name: str) -> dict[ObjectRef, Precedent]:
        """The newest pod of each workload. Bare pods that are alike and follow each other count as one."""
        if name not in self._known:
            namespace = self._namespace(name)
            pods = sorted(self._by_namespace.get(name, ()), key=lambda pod: pod.metadata.creation_timestamp or "")
            found = self._known[name] = {}
            for pod in reversed(pods):
                if MIRROR not in pod.metadata.annotations:
                    workload, template = self._origin(pod)
                    found.setdefault(workload, Precedent(pod, template, namespace))
        return self._known[name]

    def of(self, workload: ObjectRef) -> Precedent | None:
        if workload.kind == "Pod" and (pod := self._bare.get((workload.namespace, workload.name))):
            return Precedent(pod, None, self._namespace(workload.namespace))
        return self.in_namespace(workload.namespace).get(workload)

    def _namespace(self, name: str) -> ObjectMeta:
        return self._others.get(ObjectRef("Namespace", "", name), Object()).metadata

    @cached_property
    def _bare(self) -> dict[Key, Pod]:
        return {pod.key: pod for pod in self._pods if not pod.owner and MIRROR not in pod.metadata.annotations}

    @cached_property
    def _by_namespace(self) -> dict[str, list[Pod]]:
        newest: dict[object, Pod] = {}
        last = None
        for pod in self._pods:
            metadata = pod.metadata
            if not metadata.owner_references:
                if (look := (metadata.annotations, likeness(pod))) == last:
                    continue
                last = look
            other = newest.setdefault(id := (metadata.namespace, metadata.owner_references or metadata.name), pod)
            if (metadata.creation_timestamp or "") > (other.metadata.creation_timestamp or ""):
                newest[id] = pod
        found: dict[str, list[Pod]] = {}
        for pod in newest.values():
            found.setdefault(pod.namespace, []).append(pod)
        return found

    def _origin(self, pod: Pod) -> tuple[ObjectRef, PodTemplate | None]:
        if not (ref := pod.owner):
            return pod.ref, None
        suffix = f"-{pod.labels.get(POD_TEMPLATE_HASH)}"
        if ref.kind == "ReplicaSet" and ref not in self._others and ref.name.endswith(suffix):
            ref = ObjectRef("Deployment", ref.namespace, ref.name.removesuffix(suffix))
        if not isinstance(owner := self._others.get(ref), Workload):
            return ref, None
        if isinstance(owner, StatefulSet):
            current = owner.status.update_revision in ("", pod.labels.get(REVISION_HASH))
        else:
            generation = owner.metadata.annotations.get(TEMPLATE_GENERATION)
            current = generation in (None, pod.labels.get(POD_TEMPLATE_GENERATION))
        return owner.owner or ref, owner.template if current else None
