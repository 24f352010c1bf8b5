"""The cause in a sentence: why a pod fits nowhere, a rollout sticks or a drain hangs."""

from kubeplace.analysis.diagnosis.pending import diagnose
from kubeplace.analysis.diagnosis.troubles import diagnose_refusal, diagnose_workload

__all__ = ["diagnose", "diagnose_refusal", "diagnose_workload"]
