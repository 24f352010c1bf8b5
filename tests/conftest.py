import os
from tempfile import TemporaryDirectory

import pytest

from kubeplace.model import shell


def pytest_configure(config):
    """Nothing that is collected or run, and no program that a test starts, can fall back on the developer's cluster."""
    config.add_cleanup((folder := TemporaryDirectory()).cleanup)
    os.environ["KUBECONFIG"] = f"{folder.name}/no-kubeconfig"
    os.environ.pop("KUBERNETES_SERVICE_HOST", None)
    os.environ.pop("KUBERNETES_SERVICE_PORT", None)


@pytest.fixture(autouse=True)
def nothing_asked():
    """Tests that call a command's function set no flags, and must not offer those of the test before."""
    shell.ASKED.set(shell.Asked())


@pytest.fixture(scope="session")
def control_plane():
    """etcd, kube-apiserver, kube-controller-manager and pretend kubelets, shared by the whole run. No scheduler."""
    from kubeplace.live.sandbox.control_plane import CONTROLLER_MANAGER, ControlPlane
    from kubeplace.live.sandbox.kubelets import Kubelets

    with ControlPlane(CONTROLLER_MANAGER) as plane, Kubelets(plane.client):
        yield plane


def pytest_collection_modifyitems(items):
    """Tests that start a control plane of their own go before the shared one, so that only one runs at a time."""
    items.sort(key=lambda item: "control_plane" in item.fixturenames)
