"""Keeps a pod in the zone and region that its volumes' labels name."""

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.pods import PodInfo
from kubeplace.model.labels import BETA_REGION, BETA_ZONE, REGION, ZONE
from kubeplace.model.meta import Expression
from kubeplace.model.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kubeplace.scheduler.framework import Plugin, Rejection, Rule

_CURRENT_KEY = {BETA_ZONE: ZONE, BETA_REGION: REGION, ZONE: ZONE, REGION: REGION}


class VolumeZoneRule(Rule):
    plugin = "VolumeZone"
    reason = "node(s) had no available volume zone"
    path = ("volumes",)

    def __init__(
        self, cluster: Cluster, claim: PersistentVolumeClaim, volume: PersistentVolume, key: str, zones: tuple[str, ...]
    ) -> None:
        nodes = cluster.nodes
        unzoned = nodes.meeting_all(Expression(each, "DoesNotExist") for each in _CURRENT_KEY)
        fallback = ~nodes.domains(key).labelled & nodes.meeting(Expression(_CURRENT_KEY[key], "In", zones))
        super().__init__(cluster, unzoned | nodes.meeting(Expression(key, "In", zones)) | fallback)
        self.claim, self.volume, self.zones = claim, volume, zones

    def evidence(self, row: int) -> str:
        volume = f"the volume {self.volume.name} of the claim {self.claim.name}"
        return f"is not in {' or '.join(self.zones)}, where {volume} is"


class VolumeZone(Plugin):
    per_pod = True

    def pre_filter(self, info: PodInfo, cluster: Cluster) -> list[Rule] | Rejection:
        rules: list[Rule] = []
        for name in (v.persistent_volume_claim.claim_name for v in info.pod.spec.volumes if v.persistent_volume_claim):
            claim = cluster.get(PersistentVolumeClaim, info.key[0], name)
            if claim is None:
                return Rejection(self.name, f'persistentvolumeclaim "{name}" not found')
            if not claim.spec.volume_name:
                if problem := _not_delayed(claim, cluster):
                    return Rejection(self.name, problem)
                continue
            volume = cluster.get(PersistentVolume, "", claim.spec.volume_name)
            if volume is None:
                return Rejection(self.name, f'persistentvolume "{claim.spec.volume_name}" not found')
            for key in _CURRENT_KEY:
                # LabelZonesToSet fails on an empty zone, and the label is then passed over.
                if all(zones := tuple(volume.labels.get(key, "").split("__"))):
                    rules.append(VolumeZoneRule(cluster, claim, volume, key, zones))
        return rules


def _not_delayed(claim: PersistentVolumeClaim, cluster: Cluster) -> str:
    if not claim.class_name:
        return "PersistentVolumeClaim had no pv name and storageClass name"
    storage_class = cluster.get(StorageClass, "", claim.class_name)
    if storage_class is None:
        return f'storageclass.storage.k8s.io "{claim.class_name}" not found'
    return "" if storage_class.delayed else "PersistentVolume had no name"
