import json

import pytest

import kubeplace
from kubeplace.commands.size.run import size
from kubeplace.model.snapshot import to_snapshot
from tests.brute_force import instance_type
from tests.builders import (
    HOST,
    ZONE,
    apart,
    budget,
    claim,
    cli,
    container,
    controlled,
    daemon_set,
    deployment,
    inputs,
    job,
    mounts,
    node,
    nodes,
    obj,
    planned,
    pod,
    priority_class,
    saved,
    spread,
    stateful_set,
    storage_class,
    table,
    volume,
    with_metadata,
    write,
)

ONE, THREE = nodes(1), nodes(3, "abc")
GPU = node("gpu-1", labels={"gpu": "yes"}, taints=["gpu=yes:NoSchedule"])
ON_GPU = {"nodeSelector": {"gpu": "yes"}, "tolerations": [{"key": "gpu", "operator": "Exists"}]}
TWO_DISKS = obj("storage.k8s.io/v1", "CSINode", "n1", spec={"drivers": [{"name": "disk", "allocatable": {"count": 2}}]})
PORT = [container(ports=[{"containerPort": 80, "hostPort": 80}])]
STATIC = with_metadata(pod("proxy-n1", "n1", cpu=1), annotations={"kubernetes.io/config.mirror": "x"})
HOOK = with_metadata(job("migrate", cpu=4), annotations={"helm.sh/hook": "pre-install"})
SMALL, LARGE = instance_type("small", 2, {"a": 0.1}), instance_type("large", 8, {"a": 0.5})


def sized(snapshot, *manifests, survive=(), time_limit=60, **how):
    return size(inputs(snapshot, manifests), survive, time_limit, **how)


def bought(answer):
    return {(each.type, each.zone): each.count for each in answer.nodes}


def hpa(name, most):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    return obj("autoscaling/v2", "HorizontalPodAutoscaler", name, spec={"scaleTargetRef": target, "maxReplicas": most})


@table(
    {
        "today's nodes are no floor": (
            nodes(5),
            [deployment("web", 4, cpu=2)],
            2,
            "4 pods of Deployment/web must find 8",
        ),
        "DaemonSets": (ONE, [deployment("web", 8, cpu=1), daemon_set("agent", cpu=1)], 3, "3 beside its DaemonSets"),
        "static pods": ([*ONE, controlled(STATIC, "Node", "n1", "v1")], [deployment("web", 4, cpu=1)], 2, "has 3"),
        "pods that no two of fit": (ONE, [deployment(name, cpu="2100m") for name in "abcd"], 4, "must find 8.4 cpu"),
        "the limit of pods": (nodes(1, resources={"pods": "2"}), [deployment("web", 5)], 3, "nodes that each take 2"),
        "anti-affinity": (ONE, [deployment("web", 5, affinity=apart("web"))], 5, "may not share a node"),
        "a host port": (ONE, [deployment(name, 2, containers=PORT) for name in "ab"], 4, "host port 80/TCP"),
        "minDomains": (
            THREE,
            [deployment("web", 6, topologySpreadConstraints=spread("web", minDomains=3))],
            3,
            "over at least 3 zones",
        ),
        "minDomains of nodes": (
            ONE,
            [deployment("web", 4, topologySpreadConstraints=spread("web", HOST, minDomains=3))],
            3,
            "over at least 3 nodes",
        ),
        "a taint": ([*ONE, GPU], [deployment("web"), deployment("train", **ON_GPU)], 2, "has the taint gpu=yes"),
        "volumes that exist": (
            [*THREE, *(each for zone in "ab" for each in (volume(zone, zone), claim(zone, volumeName=zone)))],
            [deployment(f"in-{zone}", volumes=mounts(zone)) for zone in "ab"],
            2,
            "cannot reach the volume",
        ),
        "the limit of volumes": (
            [*ONE, TWO_DISKS, storage_class(provisioner="disk")],
            [stateful_set("db", 5, claims=True)],
            3,
            "of which a node takes 2",
        ),
        "bare pods of the snapshot": ([*nodes(3), *(pod(f"p{n}", f"n{n}", cpu=2) for n in (1, 2, 3))], [], 2, "6 cpu"),
        "a hook holds no room afterwards": (ONE, [HOOK, deployment("web", 2, cpu=2)], 1, ""),
    }
)
def test_the_fewest_nodes_are_proved_with_what_forces_them(snapshot, manifests, count, limit):
    answer = sized(snapshot, *manifests)
    assert (answer.count, answer.lower_bound, answer.proved, answer.cost) == (count, count, True, None)
    assert limit in "\n".join(answer.limits)


@table(
    {
        "one to drain into": ("drain", ONE, [deployment("web", 3, affinity=apart("web"))], 4, True),
        "a lost node": ("node-loss", ONE, [deployment("web", 4, cpu=2)], 3, True),
        "a budget over zones": ("zone-loss", THREE, [deployment("web", 3), budget("web", minAvailable=2)], 3, True),
        "a rollout's surge": ("rollout", ONE, [deployment("web", 2, cpu=2)], 2, False),
        "the autoscaler's ceiling": ("autoscale", ONE, [deployment("web", cpu=2), hpa("web", 5)], 3, False),
        "nobody is preempted for good": (
            "autoscale",
            [*ONE, priority_class("high", 10)],
            [deployment("web", cpu=2, priorityClassName="high"), hpa("web", 2), job("batch", cpu=2)],
            2,
            False,
        ),
    }
)
def test_a_size_survives_what_it_is_asked_to(scenario, snapshot, manifests, count, proved):
    answer = sized(snapshot, *manifests, survive=[scenario])
    assert (answer.count, answer.proved) == (count, proved)
    assert kubeplace.check(to_snapshot(answer.state.objects), scenarios=[scenario], runs=1, fixes=False).ok


@table(
    {
        "too large": ([], ONE, [deployment("web", cpu=6)], True, "Deployment/web runs on none"),
        "too large beside a DaemonSet": ([], ONE, [deployment("web", cpu=4), daemon_set("d", cpu=1)], True, "web must"),
        "too few zones": ([], THREE, [deployment("web", 4, affinity=apart("web", ZONE))], True, "share a zone"),
        "tied to a node": ([], ONE, [deployment("web", nodeName="n1")], True, "Its nodeName is n1"),
        "refused": ([], ONE, [deployment("web", priorityClassName="none")], True, "Deployment/web"),
        "one zone": (["zone-loss"], nodes(2, "a"), [deployment("web", 2)], True, "its only zone"),
        "a shut budget": (["drain"], ONE, [deployment("web", 2), budget("web", maxUnavailable=0)], True, "never be"),
        "a pod that is not replaced": (["node-loss"], ONE, [stateful_set("db", 2)], False, "stays Terminating"),
    }
)
def test_no_size_comes_with_its_reason(survive, snapshot, manifests, proved, reason):
    answer = sized(snapshot, *manifests, survive=survive)
    assert (answer.ok, answer.nodes, answer.proved) == (False, [], proved)
    assert reason in "\n".join(answer.limits)


POOL = {"metadata": {"labels": {"gpu": "yes"}}, "spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}
GROUPS = [{"name": "general", "selector": {ZONE: "b"}}, {"name": "gpus", "template": GPU, "selector": {"g": "1"}}]


@table(
    {
        "the cheapest are not the fewest": (
            [*ONE, SMALL, LARGE],
            [deployment("big", cpu=7), deployment("web", 4, cpu="1500m")],
            {("large", "a"): 1, ("small", "a"): 4},
            0.9,
        ),
        "of many types, those that no other beats": (
            [instance_type(f"t{n}", 2 + n % 2, {"a": 1 + n}) for n in range(50)],
            [deployment("web", 2, cpu=3), deployment("cache", cpu=2)],
            {("t0", "a"): 1, ("t1", "a"): 2},
            5,
        ),
        "a NodePool's labels": (
            [SMALL, obj("karpenter.sh/v1", "NodePool", "gpus", spec={"template": POOL})],
            [deployment("train", **ON_GPU)],
            {("small", "a"): 1},
            0.1,
        ),
        "node groups, with or without members": (
            [*THREE, obj("kubeplace/v1", "ClusterAutoscaler", "default", spec={"nodeGroups": GROUPS})],
            [deployment("web"), deployment("train", **ON_GPU)],
            {("general", "b"): 1, ("gpus", None): 1},
            None,
        ),
        "of as few, the smaller": (
            [node("big-1", 16), node("tiny-1", 2)],
            [deployment("web")],
            {("tiny", None): 1},
            None,
        ),
    }
)
def test_what_it_chooses_from(snapshot, manifests, chosen, cost):
    answer = sized(snapshot, *manifests)
    assert (bought(answer), answer.cost, answer.proved) == (chosen, cost, True)


SCATTERING = deployment("small", 2, cpu=2), deployment("large", cpu=4)


def test_the_scheduler_has_the_last_word():
    answer = sized(ONE, *SCATTERING)
    assert (answer.count, answer.lower_bound, answer.proved) == (3, 2, False)
    assert answer.limits[-1].startswith("A cheaper set of 2 nodes fails: Deployment/large has 0 of 1 serving")
    assert sized(ONE, *SCATTERING[::-1]).count == 2


def test_what_runs_today_goes_largest_first_and_rolls_out_nothing():
    today = saved(planned(nodes(3), *SCATTERING))
    assert sized(today, deployment("small", 2, cpu=2, image="app:2")).count == 2


def test_with_no_time_it_still_waits_for_a_size():
    answer = sized(ONE, *SCATTERING, time_limit=1e-9)
    assert answer.timed_out and answer.lower_bound <= 2 < answer.count


@pytest.mark.parametrize("spec", [{"schedulerName": "other"}, {"schedulingGates": [{"name": "wait"}]}])
def test_a_pod_that_cannot_be_judged_makes_the_answer_unknown(spec, tmp_path):
    apps = write(tmp_path / "apps.json", deployment("web"), deployment("odd", **spec))
    words = "size", "-s", write(tmp_path / "nodes.json", *ONE), "-f", apps
    assert "as far as is known" in cli(*words).stdout
    strict = cli(*words, "--strict", "-o", "json")
    assert (cli(*words, "-o", "markdown").exit_code, strict.exit_code) == (0, 1)
    assert "not counted in this size" in json.loads(strict.stdout)["unknown"][-1]


@table({"no nodes": ([storage_class()], [deployment("web")], "no nodes"), "no pods": (ONE, [], "no pods")})
def test_nothing_to_size_is_no_answer(snapshot, manifests, message):
    with pytest.raises(kubeplace.InputError, match=message):
        sized(snapshot, *manifests)
