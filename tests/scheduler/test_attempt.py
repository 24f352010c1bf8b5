"""The text of the FailedScheduling event."""

import pytest

from kubeplace.scheduler.cycle import Scheduler
from tests.builders import (
    HARD,
    ZONE,
    apart,
    claim,
    controlled,
    expression,
    inputs,
    judged,
    mounts,
    node,
    nodes,
    pod,
    requires,
    spread,
    table,
    volume,
)

TAINTED = [node("n1", taints=["gpu=true:NoSchedule"]), node("n2", cpu=1)]
MESSAGES = {
    "entries are sorted as strings, and a node counts for each reason": (
        [*nodes(10, cpu=1, memory="1Gi"), node("x", cordoned=True), node("y", cordoned=True)],
        pod("p", cpu=2, memory="2Gi"),
        None,
        "0/12 nodes are available: 10 Insufficient cpu, 10 Insufficient memory, 2 node(s) were "
        "unschedulable. no new claims "
        "to deallocate, preemption: 0/12 nodes are available: 12 Preemption is not helpful for scheduling.",
    ),
    "a full node has no victims": (
        [node("n1"), pod("a", "n1", cpu=4)],
        pod("p", cpu=1),
        None,
        "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 "
        "nodes are available: "
        "1 No preemption victims found for incoming pod.",
    ),
    "a missing claim ends the cycle": (
        nodes(2),
        pod("p", volumes=mounts("data")),
        None,
        '0/2 nodes are available: persistentvolumeclaim "data" not found. not found',
    ),
    "so does a claim with no class": (
        [node("n1"), claim("data")],
        pod("p", volumes=mounts("data")),
        None,
        "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found",
    ),
    "no nodes": ([], pod("p"), None, "no nodes available to schedule pods"),
    "a gate": (
        nodes(1),
        pod("p", schedulingGates=[{"name": "wait"}]),
        None,
        "Scheduling is blocked due to non-empty scheduling gates",
    ),
    "1.33 names the taint and tries preemption on a node that is too small": (
        TAINTED,
        pod("p", cpu=2),
        "1.33",
        "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint {gpu: true}. "
        "preemption: 0/2 nodes are "
        "available: 1 No preemption victims found for incoming pod, 1 Preemption is not helpful for scheduling.",
    ),
    "1.34.1 still names the taint": (
        TAINTED[:1],
        pod("p"),
        "v1.34.1-eks-1",
        "0/1 nodes are available: 1 node(s) had untolerated taint {gpu: true}. no new claims to "
        "deallocate, preemption: "
        "0/1 nodes are available: 1 Preemption is not helpful for scheduling.",
    ),
}


@pytest.mark.parametrize(("snapshot", "candidate", "version", "message"), MESSAGES.values(), ids=MESSAGES)
def test_the_event_is_worded_as_upstream(snapshot, candidate, version, message):
    assert judged(snapshot, candidate, kube_version=version).message == message


def attempt_of(snapshot, **spec):
    cluster = inputs([*snapshot, controlled(pod("web", **spec), "ReplicaSet", "web")]).cluster()
    return Scheduler(cluster).attempt(cluster.pods.by_key["default", "web"])


ROOM = {
    "the scarcest resource": (
        [node("n1"), node("n2", memory="2Gi"), node("n3", 0.5)],
        {"cpu": 1, "memory": "1Gi"},
        [4, 2, 0],
    ),
    "none on a node that is overbooked": ([*nodes(2), pod("a", "n1", cpu=9)], {"cpu": 1}, [0, 4]),
    "or tainted": (TAINTED, {}, [0, 110]),
    "or that keeps the pod out": ([*nodes(2), pod("a", "n1", affinity=apart("web"))], {}, [0, 110]),
    "one each if replicas keep apart": (nodes(2), {"affinity": apart("web")}, [1, 1]),
    "unknown if they keep apart by zone": (nodes(2), {"affinity": apart("web", ZONE)}, None),
    "or have claims": ([node("n1"), claim("x", volumeName="v"), volume("v")], {"volumes": mounts("x")}, None),
    "or a pod is nominated": ([node("n1"), pod("a", status={"nominatedNodeName": "n1"})], {}, None),
}


@table(ROOM)
def test_room_for_replicas(snapshot, spec, expected):
    bounds = attempt_of(snapshot, **spec).bounds()
    assert (bounds and bounds[0].tolist()[: len(expected or ())]) == expected


def in_term(*expressions):
    return ("affinity", "nodeAffinity", HARD, "nodeSelectorTerms", 0, "matchExpressions", *expressions)


def named(*names):
    terms = [{"matchFields": [expression("metadata.name", "In", name)]} for name in names]
    return {"nodeAffinity": {HARD: {"nodeSelectorTerms": terms}}}


# a pod's spec, and the plugin and the field of each rule that refuses some node: diagnoses and fixes go by these
RULES = {
    "a selector": ({"nodeSelector": {"a": "b"}}, [("NodeAffinity", ("nodeSelector", "a"))]),
    "each expression": (
        {"affinity": requires(expression("a", "Exists"), expression("b", "Exists"))},
        [("NodeAffinity", in_term(0)), ("NodeAffinity", in_term(1))],
    ),
    "named nodes": ({"affinity": named("x", "y")}, [("NodeAffinity", in_term()[:3])] * 2),
    "a spread's key": (
        {"topologySpreadConstraints": spread("web")},
        [("PodTopologySpread", ("topologySpreadConstraints", 0))],
    ),
    "anti-affinity": ({"affinity": apart("a")}, [("InterPodAffinity", ("affinity", "podAntiAffinity", HARD, 0))]),
}


@table(RULES)
def test_a_rule_knows_where_it_is_written(spec, expected):
    parts = [part for rule in attempt_of([node("n1"), pod("a", "n1")], **spec).rules for part in rule.parts()]
    assert [(each.plugin, each.path) for each in parts if not each.passes_at(0)] == expected


@pytest.mark.parametrize(
    ("version", "entries"),
    [
        ("1.31", "1 Insufficient cpu."),
        ("1.32", "1 Insufficient cpu, 1 node(s) didn't satisfy plugin(s) [NodeAffinity]."),
    ],
)
def test_nodes_that_are_not_named_are_counted_from_1_32(version, entries):
    message = judged(nodes(2), pod("p", cpu=9, affinity=named("n1")), kube_version=version).message
    assert message.startswith(f"0/2 nodes are available: {entries}")
