import pytest

from kubeplace.commands.capacity import capacity
from tests.builders import (
    container,
    deployment,
    inputs,
    node,
    nodes,
    pod,
    priority_class,
    spread,
    stateful_set,
    storage_class,
)

PORT = [container(ports=[{"containerPort": 80, "hostPort": 80}])]
CAPACITIES = {
    "cpu runs out": ([node("n1"), node("n2", 2)], deployment("web", cpu=1), {"n1": 3, "n2": 2}, "cpu"),
    "the pod limit does": (nodes(1, resources={"pods": "5"}), deployment("web"), {"n1": 4}, "pods"),
    "host ports do": (
        [node("n1", 64, "64Gi"), node("n2")],
        deployment("web", containers=PORT),
        {"n2": 1},
        "host ports",
    ),
    "a small zone holds the others back": (
        [node("n1", 1, zone="a"), node("n2", 9, zone="b")],
        deployment("web", 0, cpu=1, topologySpreadConstraints=spread("web")),
        {"n1": 1, "n2": 2},
        "cpu",
    ),
    "also by the hundred": (
        [node("n1", 1, zone="a"), node("n2", 9, zone="b"), node("n3", 9, zone="c", resources={"pods": "101"})],
        deployment("web", 0, cpu="10m", topologySpreadConstraints=spread("web", skew=3)),
        {"n1": 100, "n2": 103, "n3": 101},
        "pods",
    ),
    "each StatefulSet replica gets its own claim": (
        [*nodes(2, "ab"), storage_class()],
        stateful_set("web", 0, True, cpu=2),
        {"n1": 2, "n2": 2},
        "cpu",
    ),
    "a bare pod is copied": (nodes(1), pod("web", cpu=1), {"n1": 3}, "cpu"),
    "nothing is preempted": (
        [node("n1"), pod("low", "n1", cpu=3), priority_class("high", 1)],
        deployment("web", cpu=1, priorityClassName="high"),
        {},
        "cpu",
    ),
}


@pytest.mark.parametrize(("snapshot", "workload", "where", "limit"), CAPACITIES.values(), ids=CAPACITIES)
def test_capacity(snapshot, workload, where, limit):
    result = capacity(inputs(snapshot, [workload]), "web")
    assert (result.replicas, result.nodes, result.limits[0].what) == (sum(where.values()), where, limit)
    assert result.why.message.startswith(f"0/{sum(each['kind'] == 'Node' for each in snapshot)} nodes are available: ")
