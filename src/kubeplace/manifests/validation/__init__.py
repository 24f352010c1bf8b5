"""What the API server refuses."""

from kubeplace.manifests.document import Document
from kubeplace.model.findings import Finding, InputError
from kubeplace.model.versions import Features


def findings(document: Document, features: Features | None) -> list[Finding]:
    try:
        _ = document.object
    except InputError as error:
        message = error.message.removeprefix(f"{document.title}: ")
        return [Finding("invalid-value", "error", message, "", document.title, document.namespace, error.location)]
    return []
