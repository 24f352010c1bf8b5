"""Which pods the real scheduler leaves Pending until its five-minute sweep."""

import json
import time

import pytest

from kubeplace.model.caveats import OVERSLEEP
from tests.builders import (
    HARD,
    after,
    apart,
    cli,
    deletion,
    deployment,
    near,
    node,
    nodes,
    obj,
    planned,
    pod,
    priority_class,
    result_of,
    saved,
    stateful_set,
    table,
    term,
    write,
)

TEAM = {"namespaceSelector": {"matchLabels": {"team": "x"}}}
TWO_TERMS = {"podAntiAffinity": {HARD: [term("old"), term("other")]}}
HINTED = ("1.32", "1.35", "1.36", "1.37")
# What the running and the Pending pod have, and the versions in which the second sleeps on once the first is deleted.
DELETIONS = {
    "own-anti-affinity": ({}, {"affinity": apart("old")}, ()),
    "repelled": ({"affinity": apart("new")}, {}, HINTED[:2]),
    "repelled-and-too-large-elsewhere": ({"affinity": apart("new")}, {"cpu": 2, "tolerations": [{"key": "small"}]}, ()),
    "one-term-of-two": ({}, {"affinity": TWO_TERMS}, HINTED[:3]),
    "namespace-selector": ({}, {"affinity": apart("old", **TEAM)}, HINTED),
    "any-namespace": ({}, {"affinity": apart("old", namespaceSelector={})}, ()),
    "last-of-its-kind": ({"labels": {"app": "new"}, "on": "shut"}, {"affinity": near("new")}, HINTED),
}


def sleepers(outcome):
    return [ref.name for each in outcome.unmodelled if each.reason == OVERSLEEP for ref in each.workloads]


def stage(name, old, new):
    """In a namespace and on nodes of its own."""
    own = {"labels": {"case": name}}
    return [
        obj("v1", "Namespace", name, labels={"team": "x"}),
        node(f"{name}-n1", **own),
        node(f"{name}-shut", cordoned=True, **own),
        node(f"{name}-small", cpu=1, taints=["small:NoSchedule"], **own),
        pod("old", namespace=name, **old | {"on": f"{name}-{old.get('on', 'n1')}"}),
        deployment("new", namespace=name, nodeSelector=own["labels"], **new),
    ]


@table(DELETIONS)
def test_a_deletion_that_the_hint_misses(old, new, versions):
    for version in ("1.31", *HINTED):
        outcome = after(deletion("old", namespace="a"), stage("a", old, new), kube_version=version)
        assert (outcome.ok, outcome.unknown, sleepers(outcome)) == (True, 0, ["new"] if version in versions else [])


@pytest.mark.control_plane
def test_the_real_scheduler_sleeps_until_the_pending_pod_is_deleted():
    from kubeplace.live.sandbox.control_plane import CONTROLLER_MANAGER, SCHEDULER, ControlPlane
    from kubeplace.live.sandbox.kubelets import Kubelets

    def scheduled():
        """By namespace, for the Deployments' pods that have been tried."""
        pods = json.loads(plane.client.get("/api/v1/pods?labelSelector=pod-template-hash"))["items"]
        tried = (each for each in pods if each["status"].get("conditions"))
        return {each["metadata"]["namespace"]: "nodeName" in each["spec"] for each in tried}

    def wait_for(waiting):
        deadline, expected = time.monotonic() + 60, {name: name not in waiting for name in DELETIONS}
        while scheduled() != expected and time.monotonic() < deadline:
            time.sleep(0.1)
        assert scheduled() == expected

    def apply(objects):
        plane.kubectl("apply", "-f", "-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    stages = [stage(name, old, new) for name, (old, new, _) in DELETIONS.items()]
    asleep = {name for name, (_, _, versions) in DELETIONS.items() if "1.32" in versions}
    with ControlPlane(CONTROLLER_MANAGER, SCHEDULER) as plane, Kubelets(plane.client):
        apply([each for one in stages for each in one[:4]])
        time.sleep(3)  # For the nodes to lose their not-ready taints, which would wake the pods.
        apply([each for one in stages for each in one[4:]])
        wait_for(DELETIONS)
        plane.kubectl("delete", "pod", "-A", "--field-selector=metadata.name=old")
        wait_for(asleep)
        time.sleep(11)  # A pod that was woken backs off for ten seconds at most.
        wait_for(asleep)
        plane.kubectl("delete", "pod", "-A", "--field-selector=spec.nodeName=")
        wait_for(())


SPARE_FIRST = {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}
RECREATE = {"strategy": {"type": "Recreate"}}
STORIES = {
    "the old pod is still terminating": (deployment, SPARE_FIRST, 2, ["a"]),
    "there is a node to spare": (deployment, SPARE_FIRST, 4, []),
    "Recreate waits for the old pods' end": (deployment, RECREATE, 2, []),
    "and so does a StatefulSet": (stateful_set, None, 2, []),
}


@table(STORIES)
def test_a_rollout_that_drops_its_anti_affinity(kind, spec, size, expected):
    running = saved(planned(nodes(size), kind("a", 2, spec=spec, affinity=apart("a"))))
    assert sleepers(planned(running, kind("a", 2, spec=spec))) == expected


def test_a_drain_of_a_pod_that_keeps_to_its_like(tmp_path):
    running = write(tmp_path / "c.json", *saved(planned(nodes(2), deployment("a", affinity=near("a")))))
    told = (
        "Deployment/a can stay Pending for five minutes, because the scheduler does not notice when an old pod, which "
        "kept it out, is gone. Deleting the Pending pod then ends the wait: "
        "`kubectl delete pod -n default -l app=a --field-selector=spec.nodeName=`"
    )
    for question in (["whatif", "drain", "n1", "n2", "--rolling"], ["check"]):
        assert told in json.loads(cli(*question, "-s", running, "-o", "json").stdout)["caveats"]


def test_a_preemptor_sleeps_on_after_its_victim_is_gone():
    cluster = [node("n1"), priority_class("high", 9), pod("old", on="n1", affinity=apart("new"))]
    assert sleepers(planned(cluster, pod("new", priorityClassName="high"))) == ["new"]


@table({"by a namespaceSelector": (TEAM, ["new"]), "in its own namespace": ({}, [])})
def test_the_pod_that_it_must_be_near_comes_later(where, expected):
    cluster = [node("n1"), obj("v1", "Namespace", "default", labels={"team": "x"})]
    waiting = deployment("new", affinity=near("late", **where))
    assert sleepers(planned([*cluster, waiting], deployment("late"))) == expected
    assert sleepers(planned([*cluster, pod("late", on="n1")], waiting)) == []


def test_a_fix_tells_of_the_wait_among_its_costs():
    running = saved(planned(nodes(1), deployment("a", affinity=apart("a"))))
    fixes = result_of(planned(running, deployment("a")), "a").fixes
    slow = [fix.summary for fix in fixes if "five minutes" in fix.gives_up]
    assert slow == [fix.summary for fix in fixes if "maxUnavailable" in fix.summary] != []
