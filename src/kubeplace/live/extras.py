"""The optional packages that work on real clusters needs."""

from importlib.util import find_spec

from kubeplace.model.findings import InputError

_MODULES = {"live": ("kubernetes", "prometheus_client"), "sandbox": ("kubernetes", "prometheus_client", "rattler")}


def require(extra: str, purpose: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(f"{purpose} needs an optional part of kubeplace: pip install 'kubeplace[{extra}]'")
