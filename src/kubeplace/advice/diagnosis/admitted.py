"""The part that admission has in a pod's being Pending."""

from collections.abc import Iterator

from kubeplace.advice.diagnosis.funnel import Barrier
from kubeplace.cluster.cluster import Cluster
from kubeplace.model.pod import Pod
from kubeplace.model.selectors import describe
from kubeplace.model.words import sentence
from kubeplace.results.advice import Diagnosis
from kubeplace.scheduler.attempt import Attempt
from kubeplace.scheduler.plugins.node_affinity import LabelRule
from kubeplace.simulation.apiserver import volumes
from kubeplace.simulation.apiserver.admission.node_selector import imposed
from kubeplace.simulation.apiserver.admission.plugin import Forbidden


def remarks(attempt: Attempt, chosen: list[Barrier]) -> Iterator[str]:
    annotation, selector = imposed(attempt.cluster, attempt.info.pod.namespace)
    for rule in (each.rule for each in chosen):
        if isinstance(rule, LabelRule) and rule.path[0] == "nodeSelector" and rule.expression.key in selector:
            yield f"{describe(rule.expression)} comes from the annotation {annotation} of its namespace."


def claim_refusal(cluster: Cluster, pod: Pod) -> Forbidden | None:
    """Why the claim of one of its ephemeral volumes is not created."""
    try:
        for claim in volumes.missing_ephemeral_claims(cluster, pod):
            volumes.admit_claim(cluster, claim)
    except Forbidden as refusal:
        return refusal
    return None


def claim_refused(attempt: Attempt) -> Diagnosis | None:
    if not (refusal := claim_refusal(attempt.cluster, attempt.info.pod)):
        return None
    cause = f"The claim of its ephemeral volume is not created, because {refusal.because}."
    return Diagnosis(cause, notes=[sentence(f"the API server refuses it: {refusal}")])
