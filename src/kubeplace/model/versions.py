"""How the supported Kubernetes versions differ. Every version switch in the code reads this one table."""

import re
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from kubeplace.model.findings import InputError

OLDEST, DEFAULT, NEWEST = 30, 34, 37


def _since(minor: int, patch: int = 0) -> Any:
    """The release that a behaviour starts with."""
    return field(metadata={"since": (minor, patch)})


@dataclass(frozen=True)
class Features:
    minor: int
    affinity_label_keys: bool = _since(31)
    """matchLabelKeys and mismatchLabelKeys of pod affinity terms take effect."""
    sidecars_in_scored_usage: bool = _since(32)
    """NodeResourcesFit's score adds a placed pod's sidecars to its containers, not to its init containers."""
    local_volumes_filter_only: bool = _since(31)
    """A volume's hostname affinity does not narrow the nodes before the filters run."""
    portworx_migrated: bool = _since(31)
    """In-tree Portworx volumes count toward the attach limit of its CSI driver."""
    attachments_counted: bool = _since(32)
    """A VolumeAttachment counts toward its node's attach limit even if no pod there uses the volume."""
    narrowed_nodes_counted: bool = _since(32)
    """Nodes that matchFields rules out get an entry in the failure message."""
    queueing_hints: bool = _since(32)
    """A Pending pod is tried again only after a change that a plugin which refused it takes to matter."""
    balance_skips_best_effort: bool = _since(33)
    """NodeResourcesBalancedAllocation does not score a pod that requests nothing."""
    volume_affinity_reworded: bool = _since(33)
    sidecar_host_ports: bool = _since(34)
    required_affinity_values_validated: bool = _since(33)
    """The API server refuses required node affinity whose values are not label values."""
    in_place_resize: bool = _since(33)
    """A running container counts with the resources in its status, if they are larger."""
    dynamic_resources: bool = _since(34)
    """The DynamicResources plugin runs, and adds its words to the failure message."""
    oversized_request_unresolvable: bool = _since(34)
    """Preemption skips a node whose whole allocatable is below the request."""
    pod_level_resources: bool = _since(34)
    namespace_selector_quirk: bool = _since(34)
    """The incoming pod's namespaceSelector is also tried on an empty label set."""
    spread_label_keys_merged: bool = _since(34)
    """The API server writes a spread constraint's matchLabelKeys into its selector."""
    single_writer_reworded: bool = _since(34)
    taint_unnamed: bool = _since(34, 2)
    """The failure message does not name the taint."""
    binding_copies_topology: bool = _since(35)
    """A bound pod gets its node's zone and region labels."""
    device_preferences_scored: bool = _since(35)
    """DynamicResources prefers the node that meets an earlier choice of a firstAvailable."""
    balance_scores_change: bool = _since(36)
    """NodeResourcesBalancedAllocation scores how the pod changes the balance, not the balance itself."""
    image_volumes_scored: bool = _since(36)
    hints_see_repelled: bool = _since(36)
    """The end of a pod wakes those that its anti-affinity kept out."""
    hints_match_any_term: bool = _since(37)
    """It wakes a pod if one anti-affinity term matches, and not only if all do."""
    image_volumes_raise_ceiling: bool = _since(37)
    """ImageLocality counts them in the size that earns the full score."""
    resize_by_totals: bool = _since(37)
    """A pod under resize holds the largest of its totals, not the total of each container's largest."""
    stateful_set_max_unavailable: bool = _since(37)
    """A StatefulSet's maxUnavailable takes effect, and a Parallel set replaces its unready pods first."""
    driver_required: bool = _since(37)
    """A CSIDriver's preventPodSchedulingIfMissing takes effect."""
    pod_level_defaulted_late: bool = _since(37)
    """Pod-level resources get their defaults after admission, and limits get some too."""
    post_filters_reworded: bool = _since(37)
    """The failure message tells of a preemption, and no longer of claims that are left as they are."""


def parse_version(text: str) -> tuple[int, int | None]:
    """(minor, patch) from `1.33`, `v1.33.4` or a vendor's `v1.33.4-eks-1a2b`."""
    match = re.fullmatch(r"v?1\.([0-9]{1,3})(?:\.([0-9]{1,4}))?(?:[-+].*)?", text.strip())
    if match is None:
        raise InputError(f"{text!r} is not a Kubernetes version: write it as 1.{DEFAULT}")
    return int(match[1]), int(match[2]) if match[2] else None


@cache
def features(version: str | None = None) -> Features:
    """The behaviour of a version, or of the nearest supported one. Without a patch number, its latest patch."""
    wanted, patch = parse_version(version) if version else (DEFAULT, None)
    minor = min(max(wanted, OLDEST), NEWEST)
    release = (minor, 999 if patch is None or minor != wanted else patch)
    return Features(minor, **{each.name: release >= each.metadata["since"] for each in fields(Features)[1:]})
