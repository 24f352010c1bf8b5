"""Candidates for what admission refuses, or adds to a pod."""

from collections.abc import Iterator
from dataclasses import replace

from kubeplace.advice.diagnosis.admitted import claim_refusal
from kubeplace.advice.diagnosis.workloads import waiting_pod
from kubeplace.advice.fixes.edits import Candidate, Edit, Rank, Writes, in_spec, plain
from kubeplace.advice.notes.subject import REMOVE, Write
from kubeplace.cluster.cluster import Cluster
from kubeplace.model.findings import Path
from kubeplace.model.meta import ObjectRef
from kubeplace.model.pod_spec import Container, PodSpec
from kubeplace.model.policy import ResourceQuota
from kubeplace.model.security import SecurityContext
from kubeplace.model.words import listed
from kubeplace.model.workloads import DaemonSet, Workload
from kubeplace.results.outcome import WorkloadResult
from kubeplace.simulation.apiserver.admission.node_selector import imposed
from kubeplace.simulation.apiserver.admission.pod_security import ENFORCE
from kubeplace.simulation.apiserver.admission.resource_quota import Exceeded, to_state
from kubeplace.simulation.loop import Simulation

_TO_START_WITH = {"cpu": "100m", "memory": "128Mi"}


def candidates(simulation: Simulation, workload: WorkloadResult) -> Iterator[Candidate]:
    cluster, refusal = simulation.cluster, simulation.server.refusals.get(workload.ref)
    obj, info = cluster.find(workload.ref), waiting_pod(cluster, workload.ref)
    forbidden, refused = None, []
    if refusal and workload.status == "refused":
        forbidden = refusal.forbidden
        if obj is None and refusal.refused and refusal.refused.ref == workload.ref:
            refused = [obj := refusal.refused]
    elif info:
        forbidden = claim_refusal(cluster, info.pod)
    if isinstance(forbidden, Exceeded):
        exceeded, most = forbidden, 2 * max(workload.desired, obj.replicas or 0 if isinstance(obj, Workload) else 0, 1)
        yield Candidate(Rank.BUDGET, lambda more: replace(_raised(exceeded, more), refused=refused), most)
    if not isinstance(obj, Workload):
        return
    match forbidden.reason if forbidden else "":
        case "PodSecurity":
            edits = _pod_security(cluster, obj)
        case "QuotaNeedsResources":
            edits = _stated(cluster, obj)
        case reason if reason == "NodeSelectorConflict" or (info and isinstance(obj, DaemonSet)):
            edits = _node_selector(cluster, obj)
        case _:
            return
    yield from (
        plain(rank, replace(edit, refused=refused), "admission" if rank > Rank.BUDGET else "") for rank, edit in edits
    )


def _raised(exceeded: Exceeded, more: int) -> Edit:
    quota, needed = exceeded.quota, exceeded.needed(more)
    limits = listed([f"{name} from {quota.spec.hard[name]} to {value}" for name, value in needed.items()], 4)
    writes: list[Write] = [(("spec", "hard", name), value) for name, value in needed.items()]
    return Edit(f"Raise {limits} in the ResourceQuota {quota.name}", "the namespace may take more", {quota.ref: writes})


def _stated(cluster: Cluster, obj: Workload) -> Iterator[tuple[Rank, Edit]]:
    """A missing limit is the request. A missing request follows the limit by itself."""
    quotas = cluster.in_namespace(ResourceQuota, obj.namespace)
    wanted = sorted({each for quota in quotas for each in to_state(quota).values()})
    writes: list[Write] = []
    for path, container in _containers(obj.template.spec):
        requests, limits = container.resources.requests, container.resources.limits
        for side, name in wanted:
            if name not in limits and (side == "limits" or name not in requests):
                writes.append(((*path, "resources", side, name), requests.get(name, _TO_START_WITH[name])))
    if writes:
        stated = listed(list(dict.fromkeys(f"{path[-2]}.{path[-1]}: {value}" for path, value in writes)), 4)
        yield Rank.CORRECTION, Edit(f"State {stated}", "these amounts are a guess", in_spec(obj.ref, writes))


def _pod_security(cluster: Cluster, obj: Workload) -> Iterator[tuple[Rank, Edit]]:
    spec, enforced = obj.template.spec, cluster.namespace_labels(obj.namespace)[ENFORCE]
    shared = spec.security_context or SecurityContext()
    writes: list[Write] = []
    for path, container in _containers(spec) if enforced != "baseline" else ():
        own = container.security_context or SecurityContext()
        # What was asked for in so many words is left alone: the workload may need it.
        silent = own.allow_privilege_escalation is None and not own.privileged
        fields: list[tuple[bool, Path, object]] = [
            (silent, ("allowPrivilegeEscalation",), False),
            ("ALL" not in own.capabilities.drop, ("capabilities", "drop"), ["ALL"]),
            (own.run_as_non_root is None and not shared.run_as_non_root, ("runAsNonRoot",), True),
            (
                not (own.seccomp_profile.type or shared.seccomp_profile.type),
                ("seccompProfile", "type"),
                "RuntimeDefault",
            ),
        ]
        missing = [(field, value) for lacks, field, value in fields if lacks]
        writes += [((*path, "securityContext", *field), value) for field, value in missing]
    if writes:
        names = listed(list(dict.fromkeys(str(path[3]) for path, _ in writes)), 4)
        gives_up = "its images must run without root or any capability"
        yield Rank.CORRECTION, Edit(f"Set {names} in the securityContext", gives_up, in_spec(obj.ref, writes))
    for level in ("privileged",) if enforced == "baseline" else ("baseline", "privileged"):
        summary = f"Lower the Pod Security level of the namespace {obj.namespace} to {level}"
        label = _in_namespace(obj, ("labels", ENFORCE), level)
        yield Rank.DRASTIC, Edit(summary, f"no pod there is held to {enforced}", label)


def _node_selector(cluster: Cluster, obj: Workload) -> Iterator[tuple[Rank, Edit]]:
    (annotation, selector), own = imposed(cluster, obj.namespace), obj.template.spec.node_selector
    if missing := {key: value for key, value in selector.items() if own.get(key) != value}:
        labels = listed([f"{key}={value}" for key, value in missing.items()])
        writes = in_spec(obj.ref, [(("nodeSelector", key), value) for key, value in missing.items()])
        yield Rank.OWN_RULE, Edit(f"Select {labels}, as its namespace does", "it runs only on those nodes", writes)
    if any(key in own for key in missing):
        summary = f"Remove the annotation {annotation} from the namespace {obj.namespace}"
        removal = _in_namespace(obj, ("annotations", annotation), REMOVE)
        yield Rank.DRASTIC, Edit(summary, "any pod there may run on any node", removal)


def _in_namespace(obj: Workload, path: Path, value: str | None) -> Writes:
    return {ObjectRef("Namespace", "", obj.namespace): [(("metadata", *path), value)]}


def _containers(spec: PodSpec) -> Iterator[tuple[Path, Container]]:
    for field, containers in (("initContainers", spec.init_containers), ("containers", spec.containers)):
        yield from (((field, position), each) for position, each in enumerate(containers))
