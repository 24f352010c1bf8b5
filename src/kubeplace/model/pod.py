"""Pods and pod templates."""

from msgspec import field

from kubeplace.model.affinity import Affinity, Toleration, TopologySpreadConstraint
from kubeplace.model.meta import Condition, Object, ObjectMeta, ResourceList, Struct
from kubeplace.model.storage import ClaimTemplate

DEFAULT_SCHEDULER = "default-scheduler"
FINISHED = ("Succeeded", "Failed")
MIRROR = "kubernetes.io/config.mirror"
DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


class Resources(Struct, frozen=True):
    requests: ResourceList = {}
    limits: ResourceList = {}


class ContainerPort(Struct, frozen=True):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(default="", name="hostIP")
    protocol: str = "TCP"


class Container(Struct, frozen=True):
    name: str = ""
    image: str = ""
    resources: Resources = Resources()
    ports: tuple[ContainerPort, ...] = ()
    restart_policy: str = ""

    @property
    def sidecar(self) -> bool:
        return self.restart_policy == "Always"


class ClaimSource(Struct, frozen=True):
    claim_name: str = ""


class EphemeralSource(Struct, frozen=True):
    volume_claim_template: ClaimTemplate = ClaimTemplate()


class EmptyDirSource(Struct, frozen=True):
    pass


class ImageSource(Struct, frozen=True):
    reference: str = ""


class DiskSource(Struct, frozen=True):
    """The identifying fields of the four inline disk types that VolumeRestrictions compares."""

    volume_id: str = field(default="", name="volumeID")
    pd_name: str = ""
    iqn: str = ""
    monitors: tuple[str, ...] = ()
    pool: str = "rbd"
    image: str = ""
    read_only: bool = False


class Volume(Struct, frozen=True):
    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: EphemeralSource | None = None
    empty_dir: EmptyDirSource | None = None
    image: ImageSource | None = None
    aws_elastic_block_store: DiskSource | None = None
    gce_persistent_disk: DiskSource | None = None
    iscsi: DiskSource | None = None
    rbd: DiskSource | None = None

    @property
    def disk(self) -> DiskSource | None:
        return self.aws_elastic_block_store or self.gce_persistent_disk or self.iscsi or self.rbd


class Named(Struct, frozen=True):
    name: str = ""


class PodSpec(Struct, frozen=True):
    node_name: str = ""
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources | None = None
    overhead: ResourceList = {}
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    topology_spread_constraints: tuple[TopologySpreadConstraint, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    volumes: tuple[Volume, ...] = ()
    host_network: bool = False
    priority: int | None = None
    priority_class_name: str = ""
    preemption_policy: str = ""
    runtime_class_name: str = ""
    scheduler_name: str = DEFAULT_SCHEDULER
    scheduling_gates: tuple[Named, ...] = ()
    resource_claims: tuple[Named, ...] = ()
    restart_policy: str = "Always"


class ContainerStatus(Struct, frozen=True):
    name: str = ""
    restart_count: int = 0
    resources: Resources | None = None
    allocated_resources: ResourceList = {}


class PodStatus(Struct, frozen=True):
    phase: str = ""
    reason: str = ""
    conditions: tuple[Condition, ...] = ()
    start_time: str | None = None
    nominated_node_name: str = ""
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class PodTemplate(Struct, frozen=True):
    metadata: ObjectMeta = ObjectMeta()
    spec: PodSpec = PodSpec()


class Pod(Object, frozen=True):
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def finished(self) -> bool:
        return self.status.phase in FINISHED

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def active(self) -> bool:
        return self.metadata.deletion_timestamp is None and self.status.phase not in FINISHED

    @property
    def ready(self) -> bool:
        """Whether the pod serves. A hand-written pod on a node, with no Ready condition, is taken to."""
        if not self.spec.node_name or self.metadata.deletion_timestamp is not None or self.status.phase in FINISHED:
            return False
        for condition in self.status.conditions:
            if condition.type == "Ready":
                return condition.status == "True"
        return self.status.phase in ("", "Running")

    def claim_name(self, volume: Volume) -> str:
        """The PersistentVolumeClaim behind one of this pod's volumes, or an empty string."""
        if volume.persistent_volume_claim:
            return volume.persistent_volume_claim.claim_name
        return f"{self.name}-{volume.name}" if volume.ephemeral else ""
