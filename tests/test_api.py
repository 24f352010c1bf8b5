"""The public Python API, as a user's program calls it."""

import pytest

import kubeplace
from tests.builders import apart, deployment, node, nodes, pod, write


@pytest.fixture
def files(tmp_path):
    cluster = write(tmp_path / "cluster.json", *nodes(2))
    return cluster, write(tmp_path / "web.json", deployment("web", 3, affinity=apart("web")))


def test_plan_takes_paths_or_what_load_returned(files):
    outcome = kubeplace.plan(*files)
    assert outcome == kubeplace.plan(*map(kubeplace.load, files))
    assert isinstance(outcome, kubeplace.Outcome)
    assert ([pod.node for pod in outcome.pods].count(None), outcome.workloads[0].running, outcome.ok) == (1, 2, False)


def test_explain(files):
    (explained,) = kubeplace.explain(*files, names="web").pods
    assert (explained.message, [each.feasible for each in explained.nodes]) == (None, [True, True])


def test_check(files):
    assert [each.rule for each in kubeplace.check(*files, scenarios=["fit"]).findings] == ["does-not-fit"]


def test_lint_and_plan_agree_on_what_is_refused(files, tmp_path):
    typo = write(tmp_path / "typo.json", pod("p", nodeselector={"a": "b"}))
    assert [each.severity for each in kubeplace.lint(typo)] == ["error"]
    with pytest.raises(kubeplace.InputError, match="nodeselector"):
        kubeplace.plan(files[0], typo)


def test_audit(tmp_path):
    snapshot = write(tmp_path / "s.json", node("n1"), pod("p", "n1", nodeSelector={"disk": "ssd"}))
    assert [each.object for each in kubeplace.audit(snapshot).findings] == ["Pod/p"]
