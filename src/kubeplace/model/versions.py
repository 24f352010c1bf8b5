"""How the supported Kubernetes versions differ. Every version switch in the code reads this one table."""

import re
from dataclasses import dataclass
from functools import cache

from kubeplace.model.findings import InputError

OLDEST, DEFAULT, NEWEST = 30, 34, 36

# The release (minor, patch) that each behaviour starts with.
_SINCE = {
    "affinity_label_keys": (31, 0),
    "sidecars_in_scored_usage": (32, 0),
    "local_volumes_filter_only": (31, 0),
    "attachments_counted": (32, 0),
    "narrowed_nodes_counted": (32, 0),
    "balance_skips_best_effort": (33, 0),
    "volume_affinity_reworded": (33, 0),
    "sidecar_host_ports": (34, 0),
    "required_affinity_values_validated": (33, 0),
    "in_place_resize": (33, 0),
    "dynamic_resources": (34, 0),
    "oversized_request_unresolvable": (34, 0),
    "pod_level_resources": (34, 0),
    "namespace_selector_quirk": (34, 0),
    "spread_label_keys_merged": (34, 0),
    "single_writer_reworded": (34, 0),
    "taint_unnamed": (34, 2),
    "binding_copies_topology": (35, 0),
    "balance_scores_change": (36, 0),
    "image_volumes_scored": (36, 0),
}


@dataclass(frozen=True)
class Features:
    minor: int
    affinity_label_keys: bool
    """matchLabelKeys and mismatchLabelKeys of pod affinity terms take effect."""
    sidecars_in_scored_usage: bool
    """NodeResourcesFit's score adds a placed pod's sidecars to its containers, not to its init containers."""
    local_volumes_filter_only: bool
    """A volume's hostname affinity does not narrow the nodes before the filters run."""
    attachments_counted: bool
    """A VolumeAttachment counts toward its node's attach limit even if no pod there uses the volume."""
    narrowed_nodes_counted: bool
    """Nodes that matchFields rules out get an entry in the failure message."""
    balance_skips_best_effort: bool
    """NodeResourcesBalancedAllocation does not score a pod that requests nothing."""
    volume_affinity_reworded: bool
    sidecar_host_ports: bool
    required_affinity_values_validated: bool
    """The API server refuses required node affinity whose values are not label values."""
    in_place_resize: bool
    """A running container counts with the resources in its status, if they are larger."""
    dynamic_resources: bool
    """The DynamicResources plugin runs, and adds its words to the failure message."""
    oversized_request_unresolvable: bool
    """Preemption skips a node whose whole allocatable is below the request."""
    pod_level_resources: bool
    namespace_selector_quirk: bool
    """The incoming pod's namespaceSelector is also tried on an empty label set."""
    spread_label_keys_merged: bool
    """The API server writes a spread constraint's matchLabelKeys into its selector."""
    single_writer_reworded: bool
    taint_unnamed: bool
    """The failure message does not name the taint."""
    binding_copies_topology: bool
    """A bound pod gets its node's zone and region labels."""
    balance_scores_change: bool
    """NodeResourcesBalancedAllocation scores how the pod changes the balance, not the balance itself."""
    image_volumes_scored: bool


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
    return Features(minor, **{name: release >= since for name, since in _SINCE.items()})
