import json
from functools import partial

import pytest

from tests.advice.runners import crashing
from tests.builders import (
    cli,
    cron_job,
    daemon_set,
    nodes,
    planned,
    result_of,
    saved,
    stateful_set,
    table,
    workload,
    write,
)

KINDS = {
    "a StatefulSet": [stateful_set],
    "a DaemonSet that updates on delete": [partial(daemon_set, spec={"updateStrategy": {"type": "OnDelete"}})],
    "a ReplicaSet": [partial(workload, "ReplicaSet")],
    "a CronJob": [cron_job],
}


@pytest.fixture
def asked(tmp_path):
    def ask(old, new, *question):
        cluster = write(tmp_path / "cluster.json", *saved(planned(nodes(1), old)))
        out = json.loads(cli(*question, "-s", cluster, "-f", write(tmp_path / "app.json", new), "-o", "json").stdout)
        (answer,) = out.get("workloads") or out["pods"]
        blamed = any(step["file"] for step in answer["diagnosis"]["steps"])
        return answer["diagnosis"]["cause"], blamed, [fix["summary"] for fix in answer["fixes"]]

    return ask


@table(KINDS)
def test_a_mended_manifest_is_not_blamed(kind, asked):
    cause, blamed, (fix,) = asked(kind("a", cpu=9), kind("a", cpu=1), "plan")
    assert ("still has an earlier template" in cause, blamed, fix.split()[0]) == (True, False, "Delete")


def test_nor_is_it_before_it_is_applied(asked):
    assert not asked(stateful_set("a", cpu=9), stateful_set("a", cpu=1), "explain", "pod/a-0")[1]


def test_one_that_is_mended_too_little_needs_both(asked):
    (fix,) = asked(stateful_set("a", cpu=9), stateful_set("a", cpu=8), "plan")[2]
    assert fix == "Delete Pod/a-0, so that today's template takes over, and lower the request from 8 CPU to 4"


def test_one_that_keeps_the_fault_is_blamed(asked):
    _, blamed, fixes = asked(stateful_set("a", cpu=9), stateful_set("a", cpu=9, image="app:2"), "plan")
    assert (blamed, fixes) == (True, ["Lower the request from 9 CPU to 4"])


def test_a_pod_that_crashes_is_deleted_too():
    cluster = crashing(saved(planned(nodes(1), stateful_set("a"))))
    (fix,) = result_of(planned(cluster, stateful_set("a", image="app:2")), "a").fixes
    assert fix.command == "kubectl delete pod a-0 -n default --wait=false"
