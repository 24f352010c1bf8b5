"""The objects that create pods."""

import math
from typing import ClassVar

from kubeplace.model.meta import Condition, IntOrPercent, LabelSelector, Object, Struct
from kubeplace.model.pod import PodTemplate
from kubeplace.model.storage import ClaimTemplate

REVISION = "deployment.kubernetes.io/revision"
DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas"
MAX_REPLICAS = "deployment.kubernetes.io/max-replicas"
TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


class RollingUpdate(Struct, frozen=True):
    max_surge: IntOrPercent | None = None
    max_unavailable: IntOrPercent | None = None
    partition: int = 0


class Strategy(Struct, frozen=True):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = RollingUpdate()


class WorkloadSpec(Struct, frozen=True):
    selector: LabelSelector | None = None
    template: PodTemplate = PodTemplate()


class ReplicatedSpec(WorkloadSpec, frozen=True):
    replicas: int | None = None

    @property
    def wanted(self) -> int:
        return 1 if self.replicas is None else max(self.replicas, 0)


class AppsObject(Object, frozen=True):
    api_version: ClassVar[str] = "apps/v1"


class ReplicaSet(AppsObject, frozen=True):
    spec: ReplicatedSpec = ReplicatedSpec()


class ReplicationControllerSpec(Struct, frozen=True):
    selector: dict[str, str] = {}
    template: PodTemplate = PodTemplate()
    replicas: int | None = None

    @property
    def wanted(self) -> int:
        return 1 if self.replicas is None else max(self.replicas, 0)


class ReplicationController(Object, frozen=True):
    spec: ReplicationControllerSpec = ReplicationControllerSpec()


class DeploymentSpec(ReplicatedSpec, frozen=True):
    strategy: Strategy = Strategy()
    paused: bool = False


class Deployment(AppsObject, frozen=True):
    spec: DeploymentSpec = DeploymentSpec()

    @property
    def fenceposts(self) -> tuple[int, int]:
        """(maxSurge, maxUnavailable) in pods. Mirrors ResolveFenceposts."""
        if self.spec.strategy.type == "Recreate":
            return 0, 0
        update, replicas = self.spec.strategy.rolling_update, self.spec.wanted
        surge = scaled("25%" if update.max_surge is None else update.max_surge, replicas, up=True)
        unavailable = scaled("25%" if update.max_unavailable is None else update.max_unavailable, replicas, up=False)
        return surge, min(unavailable if surge or unavailable else 1, replicas)


class Ordinals(Struct, frozen=True):
    start: int = 0


class RetentionPolicy(Struct, frozen=True):
    when_deleted: str = "Retain"
    when_scaled: str = "Retain"


class StatefulSetSpec(ReplicatedSpec, frozen=True):
    service_name: str = ""
    pod_management_policy: str = "OrderedReady"
    update_strategy: Strategy = Strategy()
    ordinals: Ordinals = Ordinals()
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()
    persistent_volume_claim_retention_policy: RetentionPolicy = RetentionPolicy()


class StatefulSetStatus(Struct, frozen=True):
    current_revision: str = ""
    update_revision: str = ""


class StatefulSet(AppsObject, frozen=True):
    spec: StatefulSetSpec = StatefulSetSpec()
    status: StatefulSetStatus = StatefulSetStatus()


class DaemonSetSpec(WorkloadSpec, frozen=True):
    update_strategy: Strategy = Strategy()


class DaemonSet(AppsObject, frozen=True):
    spec: DaemonSetSpec = DaemonSetSpec()


class FailureRule(Struct, frozen=True):
    action: str = ""
    on_pod_conditions: tuple[Condition, ...] | None = ()


class PodFailurePolicy(Struct, frozen=True):
    rules: tuple[FailureRule, ...] = ()


class JobSpec(WorkloadSpec, frozen=True):
    parallelism: int = 1
    completions: int | None = None
    completion_mode: str = "NonIndexed"
    suspend: bool = False
    backoff_limit: int = 6
    manual_selector: bool = False
    pod_replacement_policy: str = ""
    pod_failure_policy: PodFailurePolicy | None = None


class JobStatus(Struct, frozen=True):
    succeeded: int = 0
    failed: int = 0
    completed_indexes: str = ""
    conditions: tuple[Condition, ...] = ()


class Job(Object, frozen=True):
    api_version: ClassVar[str] = "batch/v1"

    spec: JobSpec = JobSpec()
    status: JobStatus = JobStatus()


class JobTemplate(Struct, frozen=True):
    spec: JobSpec = JobSpec()


class CronJobSpec(Struct, frozen=True):
    schedule: str = ""
    suspend: bool = False
    job_template: JobTemplate = JobTemplate()

    @property
    def template(self) -> PodTemplate:
        return self.job_template.spec.template


class CronJob(Object, frozen=True):
    api_version: ClassVar[str] = "batch/v1"

    spec: CronJobSpec = CronJobSpec()


Scalable = Deployment | ReplicaSet | ReplicationController | StatefulSet
Workload = Scalable | DaemonSet | Job | CronJob


def scaled(value: IntOrPercent, total: int, *, up: bool) -> int:
    """A count or a percentage of `total`, in pods. Mirrors intstr.GetScaledValueFromIntOrPercent."""
    if isinstance(value, int):
        return value
    digits = value.removesuffix("%")
    share = int(digits) * total / 100 if digits.isdecimal() else 0
    return math.ceil(share) if up else math.floor(share)
