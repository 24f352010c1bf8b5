"""Detaches the disks of pods that have left, and starts the pods that waited for them.

A disk that no pod holds is free at once. On a lost node the real controller first waits six minutes.
"""

from collections.abc import Iterable
from typing import Self

from kubeplace.model.meta import Key, ObjectMeta
from kubeplace.model.pod import Pod
from kubeplace.model.storage import (
    MULTI_ATTACH,
    CSIDriver,
    CSIVolumeSource,
    PersistentVolume,
    PersistentVolumeClaim,
    VolumeAttachment,
)
from kubeplace.simulation.apiserver.attachments import attaches, disks, wait_of
from kubeplace.simulation.controllers.controller import Changed, Controller, Event


class AttachDetach(Controller[Pod]):
    watches = (Pod,)

    def set_up(self) -> None:
        self._changed: list[Pod] = []
        """Bound pods with volumes, as they were before."""
        self._waiting: dict[Key, None] = {}
        self._attachments: dict[tuple[Key, str], VolumeAttachment] = {}
        """The snapshot's, by claim and node."""

    def start(self) -> None:
        cluster = self.cluster
        claims = {claim.spec.volume_name: claim.key for claim in cluster.all(PersistentVolumeClaim)}
        for attachment in cluster.all(VolumeAttachment):
            spec = attachment.spec
            self._learn(spec.attacher, attach_required=True)
            volume = cluster.get(PersistentVolume, "", spec.source.persistent_volume_name)
            if volume and volume.name in claims:
                self._attachments[claims[volume.name], spec.node_name] = attachment
                if not (volume.spec.csi or volume.spec.disk):  # Older snapshots drop an in-tree source.
                    cluster.put(volume.with_spec(csi=CSIVolumeSource(spec.attacher, volume.name)))
        for key, users in cluster.pods.claim_users.items():
            self._learn_from_use(key, users)
        for key in sorted(set(cluster.pods.disk_users).union(*cluster.pods.claim_users.values())):
            info = cluster.pods.by_key[key]
            if info.pod.status.reason == MULTI_ATTACH or wait_of(cluster, info.pod):
                cluster.put(info.pod.with_status(reason=MULTI_ATTACH), info)

    def inherit(self, earlier: Self) -> None:
        self._attachments = earlier._attachments

    def observe(self, event: Event) -> None:
        if isinstance(event, Changed):
            if isinstance(old := event.old, Pod) and old.spec.volumes and old.spec.node_name:
                self._changed.append(old)
            if isinstance(new := event.new, Pod) and new.status.reason == MULTI_ATTACH:
                self._waiting[new.key] = None

    def sweep(self) -> None:
        cluster, changed, self._changed = self.cluster, self._changed, []
        for pod in changed if self._attachments else ():
            self._detach(pod)
        users = {user.key: user for pod in changed for disk in disks(cluster, pod) for user in disk.users}
        for key, pod in sorted(users.items()):
            waits = pod.status.reason == MULTI_ATTACH and pod.active
            if waits and (started := self.server.started(pod, pod.spec.node_name)) != pod:
                cluster.put(started, cluster.pods.by_key[key])

    def wait(self) -> bool:
        if self._changed:
            return True
        cluster, waiting, self._waiting = self.cluster, self._waiting, {}
        for pod in filter(None, (cluster.get(Pod, *key) for key in waiting)):
            if (wait := wait_of(cluster, pod)) and attaches(cluster, wait.disk.driver) is None:
                text = (
                    f"the input does not tell whether {wait.disk.driver} attaches its volumes, so each is taken to "
                    "serve one node at a time: add `kubectl get csidrivers -o json`"
                )
                self.server.caveats.add("AttachmentAssumed", text, [cluster.workload_of(pod)])
        return False

    def _detach(self, pod: Pod) -> None:
        """An attachment that stayed would count toward its node's limit."""
        cluster, node = self.cluster, pod.spec.node_name
        for claim in ((pod.namespace, pod.claim_name(volume)) for volume in pod.spec.volumes):
            attachment, rows = self._attachments.get((claim, node)), cluster.pods.claim_users.get(claim, {})
            if attachment and cluster.nodes.row_of.get(node) not in rows.values():
                cluster.delete(attachment)

    def _learn_from_use(self, key: Key, users: Iterable[Key]) -> None:
        """A driver does not attach if a volume of one node serves on two, or a real one serves with no attachment."""
        cluster = self.cluster
        claim = cluster.get(PersistentVolumeClaim, *key)
        volume = cluster.get(PersistentVolume, "", claim.spec.volume_name) if claim else None
        if not volume or not volume.spec.csi or attaches(cluster, volume.spec.csi.driver) is not None:
            return
        nodes = {pod.spec.node_name for pod in (cluster.pods.by_key[user].pod for user in users) if pod.ready}
        if (len(nodes) > 1 and volume.single_node) or (nodes and self._attachments and volume.metadata.uid):
            self._learn(volume.spec.csi.driver, attach_required=False)

    def _learn(self, name: str, *, attach_required: bool) -> None:
        """It is written down, because the pods and attachments that show it may soon be gone."""
        if attaches(self.cluster, name) is None:
            driver = self.cluster.get(CSIDriver, "", name) or CSIDriver(ObjectMeta(name))
            self.cluster.put(driver.with_spec(attach_required=attach_required))
