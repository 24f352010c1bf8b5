"""The public Python API, as a user's program calls it."""

import gc
import json

import pytest

import kubeplace
from tests.builders import apart, cli, deployment, node, nodes, pod, table, write


@pytest.fixture
def files(tmp_path):
    cluster = write(tmp_path / "cluster.json", *nodes(2))
    return cluster, write(tmp_path / "web.json", deployment("web", 3, affinity=apart("web")))


def test_plan_takes_paths_or_what_load_returned(files):
    outcome = kubeplace.plan(*files)
    assert outcome == kubeplace.plan(*files)
    # The commands that it offers name the files, which what was loaded does not have.
    loaded = kubeplace.plan(*map(kubeplace.load, files))
    assert (outcome.pods, outcome.state.objects) == (loaded.pods, loaded.state.objects)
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


NODE, WEB = node("n1"), deployment("web")


@pytest.mark.parametrize("manifests", [WEB, [WEB], {"apiVersion": "v1", "kind": "List", "items": [WEB]}])
def test_objects_may_be_dicts(manifests):
    assert kubeplace.plan([NODE], manifests).workloads[0].nodes == {"n1": 1}


def test_an_empty_list_is_no_manifests():
    assert kubeplace.plan(NODE, []).workloads == []


REFUSED = {
    "an empty snapshot": (lambda: kubeplace.audit("empty.yaml"), "no objects in the snapshot empty.yaml"),
    "one that was loaded": (lambda: kubeplace.plan(kubeplace.load("empty.yaml")), "no objects in the snapshot"),
    "empty manifests": (lambda: kubeplace.check(NODE, "empty.yaml"), "no objects to apply in empty.yaml"),
    "those that were loaded": (lambda: kubeplace.plan(NODE, kubeplace.load("empty.yaml")), "no objects to apply"),
    "nothing to lint": (lambda: kubeplace.lint("empty.yaml"), "no objects to lint"),
    "a dict that is no object": (lambda: kubeplace.plan(NODE, {"replicas": 3}), "not a Kubernetes object"),
    "no snapshot": (lambda: kubeplace.plan(None), "not NoneType"),
    "no runs": (lambda: kubeplace.plan(NODE, runs=0), "from 1 to 1,000"),
    "too many runs": (lambda: kubeplace.check(NODE, runs=1001), "from 1 to 1,000"),
    "a seed that is text": (lambda: kubeplace.plan(NODE, seed="1"), "whole number"),
    "a version that is a number": (lambda: kubeplace.lint(WEB, kube_version=1.30), "as a string"),
    "no version": (lambda: kubeplace.plan(NODE, kube_version="new"), "not a Kubernetes version"),
    "a name that is a number": (lambda: kubeplace.explain(NODE, names=[1]), "expected a name"),
    "an unknown scenario": (lambda: kubeplace.check(NODE, scenarios="fire"), "'fire' is not one of"),
    "no scenario": (lambda: kubeplace.check(NODE, scenarios=[]), "no scenario"),
}


@pytest.mark.parametrize(("ask", "message"), REFUSED.values(), ids=REFUSED)
def test_what_the_command_line_refuses_is_an_input_error(tmp_path, monkeypatch, ask, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.yaml").touch()
    with pytest.raises(kubeplace.InputError, match=message):
        ask()
    assert gc.isenabled()


def test_check_gives_the_findings_of_the_command_line(files):
    printed = json.loads(cli("check", "-s", files[0], "-f", files[1], "-o", "json").stdout)["findings"]
    found = kubeplace.check(*files).findings
    assert [(each.message, each.command) for each in found] == [(each["message"], each["command"]) for each in printed]


WEB = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 1}}}]}
"""


def test_sketches_combine_and_manifests_may_be_text():
    gpus = kubeplace.sketch(1, pool="gpu", cpu=8, resources={"nvidia.com/gpu": 1}, taints=["gpu:NoSchedule"])
    capacity = kubeplace.capacity([kubeplace.sketch(2, labels={"disk": "ssd"}), gpus], "web", manifests=WEB)
    assert (capacity.replicas, capacity.nodes) == (6, {"node-1": 3, "node-2": 3})


VERBS = {
    "words": ("drain", ["node-1"], {"force": True}, {"node-2": 2}),
    "a selector": ("outage", [], {"selector": "topology.kubernetes.io/zone=zone-b", "removed": True}, {"node-1": 2}),
    "every node": ("taint", ["a:NoExecute"], {"all_nodes": True}, {}),
    "a number": ("scale", ["web"], {"replicas": 4}, {"node-1": 2, "node-2": 2}),
}


@table(VERBS)
def test_whatif(verb, words, flags, placed):
    outcome = kubeplace.whatif(kubeplace.sketch(2, zones=2), verb, *words, manifests=WEB, fixes=False, **flags)
    assert outcome.workloads[0].nodes == placed


SLIPS = {
    "a verb": (lambda c: kubeplace.whatif(c, "drian"), "'drian' is not one of drain, cordon"),
    "a flag": (lambda c: kubeplace.whatif(c, "drain", "node-1", forse=True), "wrong flags for drain: .*'forse'"),
    "a selector": (lambda c: kubeplace.whatif(c, "drain", selector="a in"), "a in"),
    "replicas": (lambda c: kubeplace.whatif(c, "scale", "web", manifests=WEB, replicas=-1), "-1"),
    "a number of nodes": (lambda _: kubeplace.sketch(0), "nodes must be a whole number from 1 to 20,000"),
    "a size": (lambda _: kubeplace.sketch(cpu="-1"), "'cpu=-1' is negative"),
}


@table(SLIPS)
def test_slips_are_input_errors(call, words):
    with pytest.raises(kubeplace.InputError, match=words):
        call(kubeplace.sketch())


def test_diff():
    result = kubeplace.diff(kubeplace.sketch(), WEB, WEB.replace("cpu: 1", "cpu: 5"), fixes=False)
    assert [(d.name, d.scenario, d.before, d.after) for d in result.worse] == [("web", "fit", "ok", "fail")]
