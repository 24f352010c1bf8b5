"""What mutating webhooks add to a pod, as earlier pods show it: the same workload's, else the namespace's."""

import re
from collections.abc import Collection, Iterable

import msgspec

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.precedents import Precedent
from kubeplace.model.affinity import Toleration
from kubeplace.model.injectors import INJECTORS, Injector
from kubeplace.model.labels import PER_POD_KEYS
from kubeplace.model.meta import ObjectMeta, replace
from kubeplace.model.pod import Pod
from kubeplace.model.pod_spec import Container, PodSpec, Resources
from kubeplace.model.policy import LimitRange, Namespace
from kubeplace.model.quantity import milli
from kubeplace.model.words import listed
from kubeplace.simulation.apiserver.admission.customs import (
    Custom,
    Customs,
    added_containers,
    added_tolerations,
    asks,
    holds,
)
from kubeplace.simulation.apiserver.admission.plugin import AdmissionPlugin, Doubt

_SIZING = re.compile(
    r"sidecar\.istio\.io/proxy(CPU|Memory)|config\.linkerd\.io/proxy-(cpu|memory)|dapr\.io/sidecar-(cpu|memory)"
    r"|vault\.hashicorp\.com/agent-(requests|limits|pre-populate)"
)


class Sidecars(AdmissionPlugin):
    reads = (Namespace,)

    def mutate(self, pod: Pod, cluster: Cluster) -> PodSpec:
        spec = _injection(pod, cluster).spec
        return spec if spec.volumes is pod.spec.volumes else replace(spec, volumes=pod.spec.volumes)

    def doubts(self, pod: Pod, cluster: Cluster) -> list[Doubt]:
        return _injection(pod, cluster).doubts


def _injection(pod: Pod, cluster: Cluster) -> "_Injection":
    """Worked out once for the pods of a StatefulSet or a Job, which differ only in volumes and a few labels."""
    known: dict[bytes, _Injection] = cluster.derived(Sidecars, (Namespace, LimitRange), dict)
    labels = {key: value for key, value in pod.labels.items() if key not in PER_POD_KEYS}
    key = msgspec.json.encode(
        (cluster.workload_of(pod), labels, pod.metadata.annotations, replace(pod.spec, volumes=()))
    )
    return known.get(key) or known.setdefault(key, _Injection(pod, cluster))


class _Injection:
    def __init__(self, pod: Pod, cluster: Cluster) -> None:
        self.spec, self.doubts = pod.spec, list[Doubt]()
        self._pod, self._cluster = pod, cluster
        precedents = cluster.precedents.in_namespace(pod.namespace)
        self._own = cluster.precedents.of(cluster.workload_of(pod))
        self._customs = cluster.derived((Customs, pod.namespace), (Namespace,), lambda: Customs(precedents.values()))
        namespace = cluster.get(Namespace, "", pod.namespace) or Namespace()
        for injector in INJECTORS:
            self._inject(injector, namespace.metadata)
        if self._own:
            self._repeat(self._own)
        else:
            for custom in self._customs.others:
                self._follow(custom)
            self._tolerate(self._customs.tolerations)

    def _inject(self, injector: Injector, namespace: ObjectMeta) -> None:
        asked, names, own = injector.asked(self._pod.metadata, namespace), injector.containers, self._own
        # A template that was rebuilt from a pod has them already. Istio fills in a container whose image is `auto`.
        if asked is False or any(each.name in names and each.image != "auto" for each in self.spec.all_containers):
            return
        if injector.mesh and self.spec.host_network:
            return
        if own and holds(own, names) and (asked or asks(own, injector) is None):
            self._add(own, names)
        elif asked:
            self._add_usual(injector)
        elif not own and (custom := self._customs.by_default.get(injector)):
            self._follow(custom)

    def _add_usual(self, injector: Injector) -> None:
        where = f"{injector.name} injection is asked for in {self._pod.namespace}"
        if not (usual := self._customs.usual.get(injector)):
            text = f"{where}, but no pod there shows the sidecar: new pods are placed as if it took no room"
            self.doubts.append(("SidecarUnknown", text))
            return
        self._add(usual, injector.containers)
        if any(map(_SIZING.match, self._pod.metadata.annotations)):
            text = f"{where}, and annotations that size the sidecar are not read: it is sized as in other pods there"
            self.doubts.append(("SidecarSize", text))

    def _follow(self, custom: Custom) -> None:
        if custom.always:
            self._add(custom.shown_by, custom.names)
        else:
            added = listed([each.name for each in custom.shown_by.pod.spec.all_containers if each.name in custom.names])
            text = f"a webhook adds {added} to some pods in {self._pod.namespace}: a new workload is taken to be spared"
            self.doubts.append(("SidecarUnknown", text))

    def _repeat(self, own: Precedent) -> None:
        """What any other webhook did to this workload's pod."""
        self._tolerate(added_tolerations(own))
        if not own.template or own.template.spec.all_containers == own.pod.spec.all_containers:
            return
        self._add(own, added_containers(own))
        stored = {each.name: each.resources for each in own.pod.spec.all_containers}
        for before in own.template.spec.all_containers:
            now, stated = stored.get(before.name, Resources()), before.resources.limits | before.resources.requests
            if any(milli(now.requests[name]) > milli(stated[name]) for name in stated.keys() & now.requests.keys()):
                text = (
                    f"pods in {self._pod.namespace} request more than their templates do, through a webhook or a "
                    "resize: new pods are taken to request what the template says"
                )
                self.doubts.append(("RequestsRewritten", text))
            # A LimitRange explains added requests, and adds them itself.
            if now.requests.keys() - stated and not self._cluster.in_namespace(LimitRange, self._pod.namespace):
                sides = ({k: v for k, v in side.items() if k not in stated} for side in (now.requests, now.limits))
                self._fill(before.name, Resources(*sides))

    def _add(self, precedent: Precedent, names: Collection[str]) -> None:
        stored, has = precedent.pod.spec, {each.name for each in self.spec.all_containers}
        for each in stored.all_containers:
            if each.name in names and each.name in has:
                self._fill(each.name, each.resources)
        if not (missing := {each.name for each in stored.all_containers}.intersection(names) - has):
            return
        # A native sidecar counts beside the init containers that follow it, so its place matters.
        inits = stored.init_containers
        first = next((position for position, each in enumerate(inits) if each.name in has), len(inits))
        before, after, containers = (
            tuple(each for each in part if each.name in missing)
            for part in (inits[:first], inits[first:], stored.containers)
        )
        self.spec = replace(
            self.spec,
            containers=self.spec.containers + containers,
            init_containers=before + self.spec.init_containers + after,
            # Where the snapshot does not say how the sidecar is confined, Pod Security cannot judge the pod.
            security_context=stored.security_context and self.spec.security_context,
        )

    def _fill(self, name: str, added: Resources) -> None:
        def filled(container: Container) -> Container:
            own = container.resources
            stated = own.requests | own.limits
            requests, limits = ({k: v for k, v in s.items() if k not in stated} for s in (added.requests, added.limits))
            return replace(container, resources=Resources(requests | own.requests, limits | own.limits))

        self.spec = self.spec.with_containers(lambda each: filled(each) if each.name == name else each)

    def _tolerate(self, tolerations: Iterable[Toleration]) -> None:
        if added := tuple(each for each in tolerations if each not in self.spec.tolerations):
            self.spec = replace(self.spec, tolerations=self.spec.tolerations + added)
