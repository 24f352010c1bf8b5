"""Wherever headroom spares a scenario, playing it must end the same under every seed."""

from collections import Counter
from random import Random

from kubeplace.commands import whatif
from kubeplace.commands.check.headroom import Headroom
from kubeplace.commands.check.judge import Judge
from kubeplace.commands.check.run import check
from kubeplace.commands.check.scenarios import scenarios
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.results.check import SCENARIOS
from tests.builders import (
    HOST,
    ZONE,
    apart,
    budget,
    container,
    controlled,
    daemon_set,
    deployment,
    expression,
    go_on,
    inputs,
    near,
    node,
    nodes,
    obj,
    pod,
    prefers,
    priority_class,
    settled,
    spread,
    stateful_set,
    table,
    workload,
)
from tests.simulation.runners import rolling

UNREACHABLE = "node.kubernetes.io/unreachable"


def random_workload(dice, name, other):
    rules = [
        {"affinity": apart(dice.choice([name, other]), dice.choice([HOST, HOST, ZONE]))},
        {"affinity": near(dice.choice([name, other, other]), dice.choice([HOST, ZONE, ZONE]))},
        {"topologySpreadConstraints": spread(dice.choice([name, other]), dice.choice([HOST, ZONE, ZONE]))},
        {"topologySpreadConstraints": spread(name, nodeTaintsPolicy="Honor", minDomains=dice.randint(1, 3))},
        {"nodeSelector": dice.choice([{"pool": "small"}, {ZONE: "a"}])},
        {"tolerations": [{"operator": "Exists", "key": dice.choice(["", "brief", UNREACHABLE])}]},
        {"tolerations": [{"operator": "Exists", "key": "brief", "effect": "NoExecute", "tolerationSeconds": 9}]},
        {"priorityClassName": dice.choice(["high", "low"])},
        {"containers": [container(ports=[{"containerPort": 80, "hostPort": 80}])]},
        {"spec": dice.choice([{"strategy": {"type": "Recreate"}}, rolling(maxSurge="100%", maxUnavailable=0)])},
    ]
    options = {"cpu": dice.choice(["100m", 1, 2, 3, 4])}
    for rule in dice.sample(rules, dice.choice([0, 1, 1, 2])):
        options |= rule
    if dice.random() < 0.15:
        return stateful_set(name, dice.randint(1, 4), **options | {"spec": None})
    return deployment(name, dice.randint(1, 4), **options)


def random_cluster(seed):
    """Small and full enough that many scenarios are close to failing."""
    dice, classes = Random(seed), [priority_class("high", 9), priority_class("low", -9)]
    snapshot = [
        node(
            f"n{number}",
            dice.choice([2, 4, 4]),
            zone="abc"[number % 3],
            labels={"pool": dice.choice(["small", "large", "large", "large"])},
            taints=["brief:NoExecute"] if dice.random() < 0.05 else [],
        )
        for number in range(dice.randint(4, 16))
    ]
    names = [f"app{number}" for number in range(dice.randint(2, 7))]
    manifests = [random_workload(dice, name, dice.choice(names)) for name in names]
    manifests += [budget(name, maxUnavailable=dice.choice([0, 1, 1, "50%"])) for name in names if dice.random() < 0.3]
    manifests += [daemon_set("agent", cpu="100m")] if dice.random() < 0.3 else []
    simulation = settled([*snapshot, *classes], *manifests, seed=seed)
    if dice.random() < 0.3:  # A rollout, which may stick.
        changed = dice.choice(manifests[: len(names)])
        again = random_workload(dice, changed["metadata"]["name"], dice.choice(names))
        go_on(simulation, *([again] if again["kind"] == changed["kind"] else []))
    if dice.random() < 0.2:
        go_on(simulation, whatif.outage(whatif.Nodes(["n0", "n3"][: dice.randint(1, 2)])))
    return simulation


def at_rest(simulation):
    before = {ref: standing(simulation, ref) for ref in workload_refs(simulation.cluster)}
    return before, scenarios(simulation.cluster, list(before.values()), SCENARIOS)


def spared_scenarios(seed):
    simulation = random_cluster(seed)
    before, planned = at_rest(simulation)
    spared = list(filter(Headroom(simulation).suffices, planned))
    for other in range(2):
        with simulation.trial(other) as trial:
            for scenario in spared:
                quick, played = (Judge(trial, before, thorough=flag)(scenario) for flag in (False, True))
                assert quick == played._replace(by_chance=False), (seed, scenario)
    return [each.kind for each in spared]


def test_a_scenario_that_is_spared_would_have_ended_the_same():
    spared = Counter(kind for seed in range(120) for kind in spared_scenarios(seed))
    assert {kind for kind, times in spared.items() if times > 40} == {"rollout", "drain", "node-loss"}


ROOMY = [*nodes(18, "abc"), priority_class("high", 9)]
BRIEFLY = [{"operator": "Exists", "key": "brief", "effect": "NoExecute", "tolerationSeconds": 9}]
UNPARSED = prefers(1, expression("size", "Gt", "many"))
BY_ZONE = {"topologySpreadConstraints": spread("web")}
LAGGING = spread("web", nodeAffinityPolicy="Ignore")
LARGEST = node("big", 64, "256Gi", zone="a")


def quota(**hard):
    return obj("v1", "ResourceQuota", "quota", "default", spec={"hard": hard})


def running(name, on, template=None, **spec):
    """A Deployment with a pod on each of these nodes."""
    template = spec if template is None else template
    replica_set = workload("ReplicaSet", name, **template | {"spec": {"replicas": len(on)}})
    pods = [controlled(pod(f"{name}-{n}", each, **spec), "ReplicaSet", name) for n, each in enumerate(on)]
    return [deployment(name, len(on), **template), controlled(replica_set, "Deployment", name), *pods]


IN_A = {"nodeSelector": {ZONE: "a"}, "priorityClassName": "high"}
OUTRANKING = [
    *running("web", ["n1"], IN_A | {"spec": {"strategy": {"type": "Recreate"}}}, **IN_A),
    pod("shy", affinity=apart("web", ZONE), **IN_A),
    pod("low", "n2"),
]
# what is in the cluster besides many empty nodes, a kind of scenario, and a rule that `web` then breaks
TRAPS = {
    "a quota with room for one more pod": (
        [*running("web", ["n1", "n2"], {"cpu": 1}, cpu="100m"), quota(cpu="1500m")],
        "rollout",
        "rollout-stuck",
    ),
    "a budget that allows nothing": (
        [*running("web", ["n1"]), budget("web", minAvailable=1)],
        "drain",
        "drain-blocked",
    ),
    "a template that is gated": (
        running("web", ["n1"], {"schedulingGates": [{"name": "wait"}]}),
        "drain",
        "drain-stops-service",
    ),
    "a template that names its node": (running("web", ["n1"], {"nodeName": "n1"}), "drain", "drain-not-empty"),
    "a template that cannot be scored": (running("web", ["n1"], {"affinity": UNPARSED}), "rollout", "rollout-stuck"),
    "a toleration of the cordon": (
        [LARGEST, *running("web", ["big"], cpu=1, tolerations=[{"operator": "Exists"}])],
        "drain",
        "drain-not-empty",
    ),
    "pods that stay on a lost node": (
        running("web", ["n1", "n2"], tolerations=[{"operator": "Exists", "key": UNREACHABLE, "effect": "NoExecute"}]),
        "node-loss",
        "loss-not-recovered",
    ),
    "a node that takes the pod only for a while": (
        [node("big", 64, "256Gi", taints=["brief:NoExecute"]), *running("web", ["n1"], cpu=1, tolerations=BRIEFLY)],
        "rollout",
        "rollout-stuck",
    ),
    "a neighbour whose replacement keeps it out of the one zone that it may use": (
        [
            *running("web", ["n1"], {"nodeSelector": {ZONE: "b"}}),
            *running("shy", ["n1"], {"nodeSelector": {ZONE: "b"}, "affinity": apart("web", ZONE)}),
        ],
        "drain",
        "drain-stops-service",
    ),
    "a partner that leaves for a zone where it may not follow": (
        [
            *running("web", ["n1"], affinity=near("db", ZONE), nodeSelector={ZONE: "a"}),
            *running("db", ["n1"], {"nodeSelector": {ZONE: "b"}}),
        ],
        "drain",
        "drain-stops-service",
    ),
    "a Pending pod that gets in, and keeps it out of its zone": (
        [
            *running("web", ["n1"], nodeSelector={ZONE: "a"}),
            pod("shy", affinity=apart("web", ZONE), nodeSelector={ZONE: "a"}),
        ],
        "drain",
        "drain-stops-service",
    ),
    "the same of a higher priority": (OUTRANKING, "drain", "drain-stops-service"),
    "the same in a rollout": (OUTRANKING, "rollout", "rollout-stuck"),
    "Pending pods that get in, and fill its zone": (
        [
            *running("web", ["n1", "n1"], cpu=1, nodeSelector={ZONE: "a"}),
            *(pod(f"job{n}", cpu=4, nodeSelector={ZONE: "a"}, topologySpreadConstraints=LAGGING) for n in range(6)),
        ],
        "drain",
        "drain-stops-service",
    ),
    "an emptiest zone that is full": (
        [node("tiny", 1, zone="d"), *running("web", ["n1", "n2", "n3", "tiny"], cpu=1, **BY_ZONE)],
        "drain",
        "drain-leaves-pending",
    ),
    "spread that a rollout unbalances": (
        running("web", ["n1", "n2", "n3"], **BY_ZONE),
        "rollout",
        "rollout-unbalances",
    ),
    "a zone in which one more lost node stops evictions": (
        [
            *(node(f"down{n}", zone="d", conditions=[{"type": "Ready", "status": "Unknown"}]) for n in range(2)),
            *(node(f"up{n}", zone="d") for n in range(2)),
            *running("web", ["up0", "n1"]),
        ],
        "node-loss",
        "loss-not-recovered",
    ),
}


@table(TRAPS)
def test_room_alone_is_not_enough_with(objects, kind, rule):
    result = check(inputs([*ROOMY, *objects]), ["deployment/web"], kinds=[kind], fixes=False)
    assert rule in [each.rule for each in result.findings]


def test_a_scenario_that_adds_a_caveat_is_played():
    owned = controlled(pod("web-1", "n1", labels={"app": "web", "pod-template-hash": "b2"}), "ReplicaSet", "web-b2")
    assert any("lacks the strategy" in each for each in check(inputs([*ROOMY, owned]), kinds=["rollout"]).caveats)


def test_a_pod_on_a_node_that_the_snapshot_lacks_is_no_obstacle():
    assert check(inputs([*ROOMY, *running("web", ["n1", "gone"])]), kinds=["rollout"]).ok
