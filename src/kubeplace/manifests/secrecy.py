"""Which values may be printed. Anything not known to be harmless is hidden, since a misspelt `env` is still secret."""

from kubeplace.model.findings import Path


def may_show(kind: str, path: Path) -> bool:
    return path in (("apiVersion",), ("kind",))
