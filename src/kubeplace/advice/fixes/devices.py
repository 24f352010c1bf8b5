"""Candidates that change what a pod's resource claims ask for."""

from collections.abc import Iterator
from typing import Any

from kubeplace.advice.fixes.edits import Candidate, Edit, Rank, in_spec, plain
from kubeplace.advice.notes.subject import REMOVE
from kubeplace.cluster.cluster import Cluster
from kubeplace.model.devices import DeviceClass, ResourceClaim, ResourceClaimTemplate
from kubeplace.model.findings import Path
from kubeplace.model.kinds import TEMPLATE_PATHS
from kubeplace.model.meta import ObjectRef
from kubeplace.model.pod import Pod
from kubeplace.model.words import count, nearest
from kubeplace.scheduler.plugins.dynamic_resources import Claimed, claim_for


def candidates(cluster: Cluster, pod: Pod, workload: ObjectRef) -> Iterator[Candidate]:
    for position, entry in enumerate(pod.spec.resource_claims):
        if claim := claim_for(cluster, pod, entry):
            yield from () if claim.status.allocation else _ask_for_less(cluster, Claimed(entry, claim))
            continue
        kind = ResourceClaim if entry.resource_claim_name else ResourceClaimTemplate
        near = [each.name for each in cluster.in_namespace(kind, pod.namespace)]
        for meant in nearest(entry.source, near, 1) if workload.kind in TEMPLATE_PATHS else ():
            writes = in_spec(workload, [(("resourceClaims", position, f"r{kind.__name__[1:]}Name"), meant)])
            yield plain(Rank.CORRECTION, Edit(f"Use the {kind.__name__} {meant}", "", writes))
        for other in cluster.all(ResourceClaimTemplate):
            if other.name == entry.resource_claim_template_name:
                summary = f"Copy the ResourceClaimTemplate {other.name} from {other.namespace} to {pod.namespace}"
                edit = Edit(summary, "", copied={other.ref: [(("metadata", "namespace"), pod.namespace)]})
                yield plain(Rank.CORRECTION, edit, "template")


def _ask_for_less(cluster: Cluster, claimed: Claimed) -> Iterator[Candidate]:
    root = ("spec", "devices") if claimed.entry.resource_claim_name else ("spec", "spec", "devices")
    devices, classes = claimed.claim.spec.devices, [each.name for each in cluster.all(DeviceClass)]

    def edit(summary: str, gives_up: str, path: Path, value: Any) -> Edit:
        return Edit(f"{summary} in {claimed.source.title}", gives_up, {claimed.source: [((*root, *path), value)]})

    def fewer(path: Path, wanted: int) -> Candidate:
        def sized(less: int) -> Edit:
            summary = f"Ask for {count(wanted - less, 'device')}"
            return edit(summary, f"{count(less, 'device')} of each pod's {wanted}", (*path, "count"), wanted - less)

        return Candidate(Rank.SMALLER, sized, wanted - 1)

    for r, request in enumerate(devices.requests):
        for o, option in enumerate(request.options):
            path: Path = ("requests", r, "exactly") if request.exactly else ("requests", r, "firstAvailable", o)
            for meant in (
                () if option.device_class_name in classes else nearest(option.device_class_name, classes, 1, 0.5)
            ):
                change = edit(f"Correct the deviceClassName to {meant}", "", (*path, "deviceClassName"), meant)
                yield plain(Rank.CORRECTION, change)
            for s, selector in enumerate(option.selectors):
                summary = f"Drop the selector `{' '.join(selector.cel.expression.split())}`"
                gives_up = f"it may get other devices of the class {option.device_class_name}"
                yield plain(Rank.OWN_RULE, edit(summary, gives_up, (*path, "selectors", s), REMOVE))
            if option.count > 1:
                yield fewer(path, option.count)
    for c, constraint in enumerate(devices.constraints):
        if name := constraint.match_attribute:
            change = edit(
                f"Drop matchAttribute: {name}", f"its devices may differ in {name}", ("constraints", c), REMOVE
            )
            yield plain(Rank.OWN_RULE, change)
