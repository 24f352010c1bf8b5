"""The optional packages that work on real clusters needs."""

from importlib.util import find_spec

from kubeplace.model.findings import InputError


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{purpose} needs an optional part of kubeplace: pip install 'kubeplace[{extra}]'")
