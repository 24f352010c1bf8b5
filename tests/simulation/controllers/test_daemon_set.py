from random import Random

import pytest

from kubeplace.commands import whatif
from kubeplace.commands.whatif import Nodes
from kubeplace.model.taints import UNREACHABLE
from kubeplace.model.workloads import DaemonSet
from tests.builders import (
    HARD,
    after,
    controlled,
    daemon_set,
    deletion,
    expression,
    go_on,
    node,
    nodes,
    placed,
    planned,
    pod,
    requires,
    settled,
    stands,
    table,
    with_metadata,
)
from tests.simulation.runners import SSD, counts, image_of, pods_in, state, taken_away, twice, updated, updates

INSTALLS = {
    "a DaemonSet skips a taint, ignores a cordon, and waits on a full node": (
        [node("n1", taints=["a:NoSchedule"]), node("n2", cordoned=True), node("n3", cpu=1)],
        [daemon_set("web", cpu=2)],
        ("pending", 1, 1),
    ),
}


@table(INSTALLS)
def test_installs(snapshot, manifests, expected):
    assert counts(planned(snapshot, *manifests)) == expected


UPDATES = {
    "a DaemonSet goes node by node": (twice(daemon_set), ("running", 3, 0, 3)),
    "and stops at the first that has no room": (twice(daemon_set, changes={"cpu": 5}), ("stuck", 2, 1, 1)),
    "its surge needs room for two": (
        twice(daemon_set, cpu=3, spec=updates(rollingUpdate={"maxSurge": 1, "maxUnavailable": 0})),
        ("stuck", 3, 1, 0),
    ),
}


@table(UPDATES)
def test_updates(versions, expected):
    assert updated(*versions) == expected


VERBS = {
    "but ends a DaemonSet's": (
        whatif.label(Nodes(["n1"]), ["disk-"]),
        [node("n1", labels={"disk": "ssd"}), daemon_set("web", **SSD)],
        ("running", 0, 0),
    ),
}


@table(VERBS)
def test_verbs(action, snapshot, expected):
    assert state(after(action, snapshot)) == expected


def tainted(key, effect="NoSchedule"):
    return node("n1", taints=[f"node.kubernetes.io/{key}:{effect}"])


# the node and the template, and whether the DaemonSet wants a pod there and runs it
NODES = {
    **{key: (tainted(key), {}, 1) for key in ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")},
    "not-ready keeps new pods off": (tainted("not-ready"), {}, 0),
    "and evicts none": (tainted("not-ready", "NoExecute"), {}, 1),
    "not even after the time that the template gives": (
        tainted("unreachable", "NoExecute"),
        {"tolerations": [{"key": UNREACHABLE, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}]},
        1,
    ),
    "no network": (tainted("network-unavailable"), {}, 0),
    "is nothing to hostNetwork": (tainted("network-unavailable"), {"hostNetwork": True}, 1),
    "a taint that the template tolerates": (tainted("x"), {"tolerations": [{"operator": "Exists"}]}, 1),
    "node affinity": (node("n1"), {"affinity": requires(expression("x", "Exists"))}, 0),
    "its own nodeName": (node("n1"), {"nodeName": "n1"}, 1),
    "another nodeName": (node("n1"), {"nodeName": "n2"}, 0),
}


@table(NODES)
def test_which_nodes_get_a_pod(only, template, pods):
    simulation = settled([only], daemon_set("web", **template))
    assert (stands(simulation), taken_away(simulation)) == (("running", pods, 0), [])


@pytest.mark.parametrize(("effect", "left"), [("NoSchedule", 1), ("NoExecute", 0)])
def test_only_no_execute_ends_a_pod_even_a_pending_one(effect, left):
    simulation = go_on(
        settled([node("n1"), node("n2", 1)], daemon_set("web", cpu=2)),
        whatif.taint(Nodes(["n1", "n2"]), [f"x:{effect}"]),
    )
    assert stands(simulation)[1:] == (left, left)


def daemon(name, day=1, on="n1", **options):
    return controlled(
        with_metadata(pod(name, on, {"app": "web"}, **options), creationTimestamp=f"2026-01-0{day}T00:00:00Z"),
        "DaemonSet",
        "web",
    )


PINNED = {"nodeAffinity": {HARD: {"nodeSelectorTerms": [{"matchFields": [expression("metadata.name", "In", "n1")]}]}}}
KEPT = {
    "the older of two": ([daemon("a", 2), daemon("b")], "b"),
    "the one that is bound": ([daemon("a", on=None, affinity=PINNED), daemon("b", 2)], "b"),
    "one that is only pinned there yet": ([daemon("a", on=None, affinity=PINNED)], "a"),
    "not one that has failed": ([daemon("a", status={"phase": "Failed"}), daemon("b", 2)], "b"),
}


@table(KEPT)
def test_a_node_keeps(pods, name):
    assert placed(settled([node("n1"), daemon_set("web"), *pods])) == {name: "n1"}


# the limits of an update whose pods fit nowhere; then how many of five pods still run, and how many are Pending
LIMITS = {
    "two may be unavailable": ({"maxUnavailable": 2}, 3, 2),
    "a percentage of them rounds up": ({"maxUnavailable": "41%"}, 2, 3),
    "two may surge": ({"maxSurge": 2, "maxUnavailable": 0}, 5, 2),
    "a percentage of those rounds up too": ({"maxSurge": "41%", "maxUnavailable": 0}, 5, 3),
}


@table(LIMITS)
def test_limits(limits, running, pending):
    simulation = go_on(settled(nodes(5)), *twice(daemon_set, spec=updates(rollingUpdate=limits), changes={"cpu": 5}))
    assert stands(simulation) == ("stuck", running, pending)


@pytest.mark.parametrize("limits", [{}, {"maxSurge": 1, "maxUnavailable": 0}], ids=["in place", "by surge"])
def test_old_pods_that_do_not_serve_are_replaced_at_once(limits):
    versions = twice(daemon_set, spec=updates(rollingUpdate=limits), cpu=5)
    assert list(pods_in(go_on(settled(nodes(3)), *versions), image_of).values()) == ["app:2"] * 3


def test_a_node_whose_pod_does_not_serve_uses_up_the_limit():
    simulation = go_on(settled([*nodes(2), node("small", 1)]), *twice(daemon_set, cpu=2))
    assert sorted(pods_in(simulation, lambda each: (each.spec.node_name, image_of(each))).values()) == [
        ("", "app:2"),
        ("n1", "app:1"),
        ("n2", "app:1"),
    ]


def test_on_delete_updates_only_what_is_deleted():
    simulation = go_on(settled(nodes(2)), *twice(daemon_set, spec=updates(type="OnDelete")))
    go_on(simulation, deletion(f"pod/{min(placed(simulation))}"))
    assert (stands(simulation), sorted(pods_in(simulation, image_of).values())) == (
        ("running", 2, 0),
        ["app:1", "app:2"],
    )


def test_each_template_is_a_generation_and_going_back_spares_the_pods_that_never_left():
    before, broken = twice(daemon_set, changes={"cpu": 5})
    simulation = go_on(settled(nodes(3)), before, broken, before)
    assert sorted(pods_in(simulation, lambda each: each.labels["pod-template-generation"]).values()) == ["1", "1", "3"]
    assert stands(simulation) == ("running", 3, 0)


@pytest.mark.parametrize("seed", range(20))
def test_looking_only_at_what_changed_leaves_nothing_for_a_whole_sync(seed):
    random, simulation = Random(seed), settled(nodes(5, labels={"disk": "ssd"}), daemon_set("web", cpu=2, **SSD))
    for _ in range(25):
        name = f"n{random.randint(1, 5)}"
        steps = [
            node(name, random.choice([1, 4]), labels={"disk": "ssd"}),
            *(deletion(f"pod/{each}") for each in placed(simulation)),
        ]
        if simulation.cluster.node(name):
            one = Nodes([name])
            steps += [whatif.label(one, ["disk=hdd"]), whatif.outage(one), deletion(f"node/{name}")]
            steps.append(whatif.taint(one, [f"held:{random.choice(['NoSchedule', 'NoExecute'])}"]))
        before = placed(go_on(simulation, random.choice(steps)))
        with simulation.trial() as trial:
            trial.cluster.put(trial.cluster.all(DaemonSet)[0])
            trial.settle()
            assert placed(trial) == before
