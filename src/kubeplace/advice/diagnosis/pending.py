"""Why a pod fits on no node."""

import numpy as np

from kubeplace.advice.diagnosis import admitted, devices, requests, storage, whole_pod
from kubeplace.advice.diagnosis.causes import cause
from kubeplace.advice.diagnosis.evidence import blockers, evidence_against
from kubeplace.advice.diagnosis.funnel import Barrier, barriers, is_rejected, passing, smallest_set
from kubeplace.advice.diagnosis.revisions import awaits_manifest, left_behind
from kubeplace.advice.locations import locate_in_spec, some_nodes
from kubeplace.model.affinity import REQUIRED
from kubeplace.model.findings import Location
from kubeplace.model.meta import replace
from kubeplace.model.selectors import describe
from kubeplace.model.words import count, listed, sentence
from kubeplace.results.advice import Diagnosis, Step
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.framework import NamedNodesRule
from kubeplace.scheduler.plugins.inter_pod_affinity import RepelledRule
from kubeplace.scheduler.plugins.node_affinity import LabelRule
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule

_MOST_STEPS = 6


def diagnose(attempt: Attempt) -> Diagnosis:
    """For a pod that the scheduler turns down. It changes nothing."""
    if not len(attempt.cluster.nodes):
        return Diagnosis("The cluster has no nodes.")
    diagnosis, pod = _diagnose(attempt), attempt.info.pod
    if (behind := left_behind(attempt.cluster, pod)) or awaits_manifest(attempt.cluster, pod):
        # The lines of today's template are not to blame.
        diagnosis = replace(diagnosis, steps=[replace(step, location=None) for step in diagnosis.steps])
    opening = f"{pod.name} still has an earlier template, with which it cannot run"
    return leading_to(diagnosis, opening) if behind else diagnosis


def leading_to(diagnosis: Diagnosis, opening: str, *notes: str) -> Diagnosis:
    cause = diagnosis.cause
    cause = cause[0].lower() + cause[1:] if cause.split()[0].istitle() else cause
    return replace(diagnosis, cause=f"{opening}: {cause}", notes=[*notes, *diagnosis.notes])


def _diagnose(attempt: Attempt) -> Diagnosis:
    cluster = attempt.cluster
    if attempt.rejection and is_rejected(attempt):
        return admitted.claim_refused(attempt) or Diagnosis(sentence(whole_pod.rejected(attempt, attempt.rejection)))
    if attempt.error():
        return Diagnosis(sentence(devices.failing(attempt)))
    if fitting := len(attempt.feasible().rows):
        broken = fitting > 1 and attempt.evaluation.score_error()
        return Diagnosis(sentence(whole_pod.unscorable(attempt) if broken else f"it fits on {count(fitting, 'node')}"))
    found = barriers(attempt)
    chosen = smallest_set(found)
    steps = _steps(attempt, chosen)
    if (reserved := passing(attempt, chosen)).any():
        other = attempt.nominated_to(int(reserved.argmax()))[0].name
        steps.append(Step(0, f"the room on {some_nodes(cluster, reserved)} is kept for {other}, which preempted there"))
        return Diagnosis("The room that it needs is kept for a pod that has preempted.", len(cluster.nodes), steps)
    notes = [*admitted.remarks(attempt, chosen), *storage.remarks(cluster, chosen)]
    for each in chosen:
        if isinstance(each.rule, ResourceRule) and each.rule.resource != "pods":
            notes += requests.remarks(each.rule, attempt.info.pod, passing(attempt, chosen, but=each))
    notes += _remarks(attempt, found, chosen)
    if preemption := whole_pod.without_preemption(attempt):
        notes.append(preemption)
    return Diagnosis(sentence(cause(attempt, chosen)), len(cluster.nodes), steps, notes)


def _steps(attempt: Attempt, chosen: list[Barrier]) -> list[Step]:
    steps, left = [], attempt.cluster.nodes.present
    folded = chosen[_MOST_STEPS - 2 : -1] if len(chosen) > _MOST_STEPS else []
    skipped = left & False
    for position, each in enumerate(chosen):
        lost, left = left & each.failed, left & ~each.failed
        remaining = int(np.count_nonzero(left))
        if not 0 <= position - (_MOST_STEPS - 2) < len(folded):
            steps.append(Step(remaining, evidence_against(each.rule, lost), _written(attempt, each), each.rule.plugin))
            continue
        skipped = skipped | lost
        if each is folded[-1]:
            plugins = listed(list(dict.fromkeys(other.rule.plugin for other in folded)))
            text = f"{some_nodes(attempt.cluster, skipped)} fail one of {len(folded):,} more rules ({plugins})"
            steps.append(Step(remaining, text))
    return steps


def _written(attempt: Attempt, barrier: Barrier) -> Location | None:
    cluster, rule = attempt.cluster, barrier.rule
    if isinstance(rule, RepelledRule):
        owner = cluster.workload_of(blockers(rule, barrier.failed)[0].pod)
        return locate_in_spec(cluster, owner, ("affinity", "podAntiAffinity", REQUIRED, rule.terms[0].position))
    path, workload = rule.path, cluster.workload_of(attempt.info.pod)
    if isinstance(rule, ResourceRule):
        part = requests.largest_part(cluster, attempt.info.pod, rule.resource)
        path = (*part.path, "requests", rule.resource) if part else ()
    # A taint, a mount or a DaemonSet's pin is no line of the template's.
    if path in (("tolerations",), ("volumes",)) or (isinstance(rule, NamedNodesRule) and workload.kind == "DaemonSet"):
        return None
    return locate_in_spec(cluster, workload, path)


def _remarks(attempt: Attempt, found: list[Barrier], chosen: list[Barrier]) -> list[str]:
    last, remarks = chosen[-1], []
    freed = passing(attempt, found, but=last)
    if not any(passing(attempt, found, but=each).any() for each in chosen[-_MOST_STEPS:]):
        behind = smallest_set([each for each in found if each is not last])
        remarks.append(sentence(f"That is not all: {cause(attempt, behind)}"))
    elif isinstance(last.rule, SkewRule) and freed.any():
        roomy = not any(isinstance(each.rule, ResourceRule) for each in chosen)
        opening = "Capacity is not the problem: but" if roomy else "But"
        remarks.append(f"{opening} for the spread, it fits on {some_nodes(attempt.cluster, freed)}.")
    elif isinstance(last.rule, TopologyKeyRule) and freed.any():
        others = [r.spread.domains.key for r in attempt.rules if isinstance(r, TopologyKeyRule) and r is not last.rule]
        fine = f"Its spread over {listed(others)} is fine. " if others else ""
        remarks.append(f"{fine}More nodes without that label will not help.")
    elif len(chosen) > 1 and all(isinstance(each.rule, LabelRule) for each in chosen):
        for each in chosen[:_MOST_STEPS]:
            if isinstance(each.rule, LabelRule) and (mask := passing(attempt, found, but=each)).any():
                fits = some_nodes(attempt.cluster, mask)
                remarks.append(f"Without {describe(each.rule.expression)} it fits on {fits}.")
    return remarks
