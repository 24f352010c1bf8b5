"""The pods of a List, which are most of a dump: each is read in one pass, and shares parts with the one before it."""

from typing import Literal

import msgspec
from msgspec.structs import force_setattr

from kubeplace.manifests.objects import resource_lists
from kubeplace.model.meta import ObjectMeta, Struct, replace
from kubeplace.model.pod import Pod, PodStatus
from kubeplace.model.pod_spec import PodSpec
from kubeplace.model.quantity import milli


class _Item(Struct, frozen=True):
    api_version: Literal["v1", ""] = ""
    kind: Literal["Pod", ""] = ""
    metadata: ObjectMeta = ObjectMeta()
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()


_decode = msgspec.json.Decoder(_Item).decode


class PodReader:
    """A dump is sorted by name, so replicas follow each other. What they share is checked and kept only once."""

    def __init__(self, namespace: str, implied: tuple[str, str]) -> None:
        self._namespace, self._implied = namespace, implied
        self._last = Pod()

    def read(self, raw: msgspec.Raw) -> Pod | None:
        """What `objects.build` would give. None for another kind, and for a pod that has anything odd."""
        try:
            item = _decode(raw)
        except (msgspec.DecodeError, RecursionError):
            return None
        metadata, spec, status, last = item.metadata, item.spec, item.status, self._last
        if (item.api_version or self._implied[0], item.kind or self._implied[1]) != ("v1", "Pod") or not metadata.name:
            return None
        # Nothing else has seen this metadata yet.
        if not metadata.namespace:
            force_setattr(metadata, "namespace", self._namespace)
        if metadata.labels == last.metadata.labels:
            force_setattr(metadata, "labels", last.metadata.labels)
        if metadata.annotations == last.metadata.annotations:
            force_setattr(metadata, "annotations", last.metadata.annotations)
        if metadata.owner_references == last.metadata.owner_references:
            force_setattr(metadata, "owner_references", last.metadata.owner_references)
        # The volume of the service account's token has another name in each replica.
        shared_spec = replace(last.spec, node_name=spec.node_name, volumes=spec.volumes)
        shared_status = replace(last.status, conditions=status.conditions, start_time=status.start_time)
        pod = Pod(
            metadata,
            shared_spec if shared_spec == spec else spec,
            last.status if last.status == status else shared_status if shared_status == status else status,
        )
        if pod.spec is spec or pod.status is status or (spec.volumes and any(v.ephemeral for v in spec.volumes)):
            try:
                for resources in resource_lists(pod):
                    for amount in resources.values():
                        milli(amount)
            except ValueError:
                return None
        self._last = pod
        return pod
