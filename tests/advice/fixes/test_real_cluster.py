"""Fixes, run as they are printed with kubectl against real Kubernetes."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from tests.advice.fixes.cures import CURES
from tests.builders import cli, cron_job, node, readiness, stateful_set

pytestmark = pytest.mark.control_plane
EXAMPLES = Path(__file__).parents[3] / "examples" / "pending"
EVERYTHING = "cronjobs,jobs,deploy,rs,sts,ds,hpa,pdb,pods,pvc,pv,sc,csidrivers,nodes"


@pytest.fixture(scope="module")
def shared():
    from kubeplace.live.sandbox.control_plane import CONTROLLER_MANAGER, SCHEDULER, ControlPlane
    from kubeplace.live.sandbox.kubelets import Kubelets

    hasty = ["--pvclaimbinder-sync-period=1s", "--horizontal-pod-autoscaler-sync-period=1s"]
    with (
        ControlPlane(CONTROLLER_MANAGER, SCHEDULER, flags={CONTROLLER_MANAGER: hasty}) as plane,
        Kubelets(plane.client),
    ):
        yield plane


@pytest.fixture
def plane(shared):
    yield shared
    shared.kubectl("delete", EVERYTHING, "--all")


def run(plane, fix):
    """In a shell, whose own namespace is another."""
    user = yaml.safe_load(Path(plane.kubeconfig).read_text())["users"][0]["user"]
    kubeconfig = plane.write_kubeconfig("elsewhere", user["token"], "kube-public")
    path = f"{Path(plane.binaries['kubectl']).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "KUBECONFIG": kubeconfig, "HOME": str(plane.folder)}
    script = "\n".join(fix["steps"] or [fix["command"]])
    subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], env=env, check=True, timeout=60)


def pods(plane):
    """Each pod's app and state."""

    def state(status):
        return status["phase"] if status.get("conditions") else "New"

    found = json.loads(plane.client.get("/api/v1/namespaces/default/pods"))["items"]
    return sorted((pod["metadata"]["labels"]["app"], state(pod["status"])) for pod in found)


def wait_for(plane, workloads, **numbers):
    """Until the pods are as the answer has them. `numbers` names its key for each phase."""
    expected = sorted((w["name"], phase) for w in workloads for phase, key in numbers.items() for _ in range(w[key]))
    eventually(lambda: pods(plane), expected)


def eventually(look, expected):
    for _ in range(300):
        if look() == expected:
            return
        time.sleep(0.1)
    assert look() == expected


def budget_allows(plane):
    """Whether it lets a pod of n1 go. A drain would wait five seconds to ask again."""
    (pod, *_) = plane.kubectl("get", "pods", "--field-selector=spec.nodeName=n1", "-o", "name").stdout.split()
    name = pod.removeprefix("pod/")
    eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
    address = f"/api/v1/namespaces/default/pods/{name}/eviction?dryRun=All"
    return not plane.kubectl("create", "--raw", address, "-f", "-", input=eviction, check=False).returncode


def asked(plane, *question):
    return json.loads(cli(*question, "--kubeconfig", plane.kubeconfig, "-o", "json").stdout)["workloads"]


def apply(plane, *objects):
    plane.kubectl("apply", "-f", "-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    wait_for(plane, asked(plane, "plan", "--no-fixes"), Running="running", Pending="pending")


def test_the_first_fix_for_each_example_leaves_no_pod_pending(plane):
    files = [EXAMPLES / f"{name}.yaml" for name in ("cluster", "web", "db", "api")]
    apply(plane, *(each for file in files for each in yaml.safe_load_all(file.read_text())))
    workloads = asked(plane, "plan")
    assert all(each["pending"] for each in workloads)
    for each in workloads:
        run(plane, each["fixes"][0])
    wait_for(plane, workloads, Running="desired")


@pytest.mark.parametrize("cure", CURES.values(), ids=CURES)
def test_after_the_cure_the_pods_run(plane, cure):
    apply(plane, *cure.objects)
    for name in plane.kubectl("get", "pods", "-o", "name").stdout.split() if cure.crashing else ():
        plane.kubectl("patch", name, "--subresource=status", "-p", json.dumps({"status": readiness(False)}))
    if cure.then:
        apply(plane, cure.then)
    if cure.drained:
        assert not budget_allows(plane)
    else:
        assert ("a", "Pending") in pods(plane)
    workloads = asked(plane, *(("whatif", "drain", "n1") if cure.drained else ("plan",)))
    (fix,) = (fix for each in workloads for fix in each.get("fixes", ()) if fix["summary"] == cure.summary)
    run(plane, fix)
    if cure.drained:
        eventually(lambda: budget_allows(plane), True)
        plane.kubectl("drain", "n1", "--timeout=30s")
    wait_for(plane, asked(plane, "plan", "--no-fixes"), Running="desired")


def first_fix(plane, summary):
    (workload,) = asked(plane, "plan")
    assert workload["fixes"][0]["summary"] == summary
    return workload["fixes"][0]


def test_once_its_stuck_job_is_deleted_a_cron_job_runs(plane):
    def start(name):
        plane.kubectl("create", "job", name, "--from=cronjob/a")

    def write(memory):
        seldom = cron_job("a", memory=memory)
        seldom["spec"] |= {"schedule": "0 0 29 2 *", "concurrencyPolicy": "Forbid"}
        plane.kubectl("apply", "-f", "-", input=json.dumps(seldom))

    apply(plane, node("n1"))
    write("512Gi")
    start("a-1")
    eventually(lambda: pods(plane), [("a", "Pending")])
    write("512Mi")
    fix = first_fix(plane, "Delete Job/a-1, so that today's template takes over")
    run(plane, fix)
    start("a-2")
    eventually(lambda: pods(plane), [("a", "Running")])


def test_the_out_of_service_taint_gives_a_stateful_set_its_pod_back(plane):
    def where():
        return plane.kubectl("get", "pods", "-o", "jsonpath={.items[*].spec.nodeName}").stdout

    apply(plane, node("n1"), stateful_set("a"))
    apply(plane, node("n2"))
    silent = {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}
    plane.kubectl("patch", "node", "n1", "--subresource=status", "-p", json.dumps(silent))
    plane.kubectl("taint", "node", "n1", "--overwrite", "node.kubernetes.io/unreachable:NoSchedule")
    plane.kubectl("delete", "pod", "a-0", "--wait=false")  # As the end of its toleration would.
    fix = first_fix(plane, "Once sure of the loss, taint n1 out-of-service")
    assert where() == "n1"
    run(plane, fix)
    eventually(lambda: (where(), pods(plane)), ("n2", [("a", "Running")]))
