"""The arguments of plugins in a KubeSchedulerConfiguration, with upstream's defaults and limits."""

from typing import Annotated, Literal

from msgspec import Meta

from kubeplace.model.affinity import NodeAffinity, TopologySpreadConstraint
from kubeplace.model.meta import Struct

Percent = Annotated[int, Meta(ge=0, le=100)]


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    """kube-scheduler refuses to start on an unknown field."""


class Args(Strict, frozen=True):
    api_version: str = ""
    kind: str = ""


class ResourceWeight(Strict, frozen=True):
    name: str
    weight: Percent = 1


class ShapePoint(Strict, frozen=True):
    utilization: Percent = 0
    score: Annotated[int, Meta(ge=0, le=10)] = 0


class Ratio(Strict, frozen=True):
    shape: tuple[ShapePoint, ...] = ()

    def __post_init__(self) -> None:
        if any(a.utilization >= b.utilization for a, b in zip(self.shape, self.shape[1:], strict=False)):
            raise ValueError("utilization values must be sorted in increasing order")


CPU_AND_MEMORY = (ResourceWeight("cpu"), ResourceWeight("memory"))


class ScoringStrategy(Strict, frozen=True):
    type: Literal["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"] = "LeastAllocated"
    resources: tuple[ResourceWeight, ...] = ()
    requested_to_capacity_ratio: Ratio = Ratio()

    def __post_init__(self) -> None:
        if self.type == "RequestedToCapacityRatio" and not self.requested_to_capacity_ratio.shape:
            raise ValueError("RequestedToCapacityRatio needs a shape with at least one point")


class NodeResourcesFitArgs(Args, frozen=True):
    ignored_resources: tuple[str, ...] = ()
    ignored_resource_groups: tuple[str, ...] = ()
    scoring_strategy: ScoringStrategy = ScoringStrategy()


class BalancedAllocationArgs(Args, frozen=True):
    resources: tuple[ResourceWeight, ...] = ()


class NodeAffinityArgs(Args, frozen=True):
    added_affinity: NodeAffinity = NodeAffinity()


class InterPodAffinityArgs(Args, frozen=True):
    hard_pod_affinity_weight: Percent = 1
    ignore_preferred_terms_of_existing_pods: bool = False


class PodTopologySpreadArgs(Args, frozen=True):
    default_constraints: tuple[TopologySpreadConstraint, ...] = ()
    defaulting_type: Literal["System", "List"] = "System"

    def __post_init__(self) -> None:
        if self.default_constraints and self.defaulting_type == "System":
            raise ValueError("defaultConstraints need defaultingType: List")
        for constraint in self.default_constraints:
            if constraint.max_skew < 1 or constraint.when_unsatisfiable not in ("DoNotSchedule", "ScheduleAnyway"):
                raise ValueError("a default constraint needs a maxSkew above 0, and DoNotSchedule or ScheduleAnyway")


class DefaultPreemptionArgs(Args, frozen=True):
    min_candidate_nodes_percentage: Percent = 10
    min_candidate_nodes_absolute: Annotated[int, Meta(ge=0)] = 100
