from tests.advice.fixes.cures import FIRST
from tests.advice.runners import offered
from tests.builders import (
    ZONE,
    apart,
    daemon_set,
    deployment,
    node,
    nodes,
    planned,
    prefers,
    priority_class,
    saved,
    spread,
    table,
)

OFFERED = {
    "the fewest labels": (nodes(4), deployment("a", 2, cpu=3, nodeSelector={"x": "1"}), 0, "Label n1 and n2 with x=1"),
    "the fewest uncordons": (nodes(3, cordoned=True), deployment("a", 2, cpu=3), 0, "Uncordon n1 and n2"),
    "the fewest nodes": (nodes(1), deployment("a", 11, cpu=2), 0, "Add 5 nodes like n1"),
    "nodes in the zone that lags": (
        [node("n1", zone="x"), node("n2", zone="y", cpu=1)],
        deployment("a", 5, cpu=1, topologySpreadConstraints=spread("a")),
        1,
        "Add 1 node like n2 in y",
    ),
    "a new zone": (
        nodes(2, "xy"),
        deployment("a", 3, affinity=apart("a", ZONE)),
        -1,
        "Add 1 node like n1, in a new zone",
    ),
}


@table(OFFERED)
def test_offered(cluster, workload, position, summary):
    assert offered(cluster, workload)[position] == summary


def test_a_new_node_gets_its_daemon_pods_first():
    cluster = saved(planned(nodes(1), daemon_set("d")))
    assert not [each for each in offered(cluster, deployment("a", affinity=apart("d"))) if each.startswith("Add")]


PRIORITIES = {
    "the lowest class that will do": (
        [priority_class("low", -1), priority_class("high", 99), priority_class("agents", 9)],
        3,
        "Give it priorityClassName: agents",
    ),
    "with a node, where the victims have no room": (
        [],
        4,
        "Give it priorityClassName: system-node-critical, and add 1 node like n1 for the pods that it preempts",
    ),
}


@table(PRIORITIES)
def test_a_daemon_set_is_given_priority(classes, hogs, summary):
    hog = deployment("hog", hogs, cpu=2, affinity=prefers(100, FIRST))
    cluster = saved(planned([node("n1"), node("n2", cpu=5), *classes], hog))
    assert offered(cluster, daemon_set("a", cpu=1)) == [summary]
