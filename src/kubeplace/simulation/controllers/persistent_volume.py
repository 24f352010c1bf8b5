"""Binds a claim to the volume that is there for it, or has one provisioned on the node that the scheduler selected."""

from kubeplace.model.storage import SELECTED_NODE, PersistentVolume, PersistentVolumeClaim, Phase, StorageClass
from kubeplace.scheduler.plugins.volume_binding import is_delayed
from kubeplace.simulation.apiserver import volumes
from kubeplace.simulation.controllers.controller import Changed, Controller, Event


class PersistentVolumeController(Controller[PersistentVolumeClaim]):
    kind = PersistentVolumeClaim
    watches = (PersistentVolume, StorageClass)
    _arrived = False

    def observe(self, event: Event) -> None:
        match event:
            case Changed(_, StorageClass()) | Changed(None, PersistentVolume(status=Phase(phase="" | "Available"))):
                self._arrived = True

    def sweep(self) -> None:
        """A new volume or class, or a new default one, may be what a claim has been waiting for."""
        arrived, self._arrived = self._arrived, False
        for claim in self.cluster.all(PersistentVolumeClaim) if arrived else ():
            if not claim.bound:
                volumes.sync_claim(self.cluster, claim, self.server.caveats)

    def start(self) -> None:
        for claim in self.cluster.all(PersistentVolumeClaim):
            if not claim.bound and not is_delayed(claim, self.cluster):
                volumes.bind_existing(self.cluster, claim)

    def reconcile(self, claim: PersistentVolumeClaim) -> None:
        if claim.bound:
            return
        if node := self.cluster.node(claim.metadata.annotations.get(SELECTED_NODE, "")):
            volumes.provision_on(self.cluster, claim, node)
        elif claim.key in self.cluster.volumes_by_claim:
            volumes.bind_existing(self.cluster, claim)
