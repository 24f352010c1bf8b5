"""A batch puts each replica where a cycle of its own would, and the slow scheduler confirms every step."""

from collections import Counter
from functools import cache

import pytest

from conformance.decisions import scheduler_config
from conformance.generate.clusters import random_node, random_trial
from conformance.generate.dice import Dice
from kubeplace.cluster.cluster import Cluster
from kubeplace.manifests import from_objects
from kubeplace.model.kinds import to_data
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.classes import nth
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.simulation.apiserver.admission import admit
from tests import slow_scheduler
from tests.builders import HOST, ZONE, apart, deployment, inputs, near, node, nodes, pod, spread, table, term

SEEDS = range(60)


def batches(seed, replicas=10, confirm=True):
    """Batches of each random template, on a random cluster. Returns what their rules and scorers were."""
    trial, dice, seen = random_trial(seed, probes=6), Dice(seed), Counter()
    more = [random_node(dice, f"more-{number}") for number in range(dice.randint(0, 8))]
    objects = [each.object for each in from_objects([*trial.objects, *more])]
    cluster = Cluster(each for each in objects if each.kind != "Pod")
    for each in objects:
        if each.kind == "Pod" and each.spec.node_name:
            cluster.put(admit(each, cluster))
    scheduler = Scheduler(cluster, scheduler_config(trial.config), Chance(seed))
    for document in from_objects(trial.probes):
        template = admit(document.object, cluster).with_spec(volumes=()).with_status(nominated_node_name="")
        pods = [template.with_metadata(name=f"{template.name}-{number}") for number in range(replicas)]
        cluster.put_pods(pods)
        for info, chosen in scheduler.decide_replicas(cluster.pods.by_key[each.key] for each in pods):
            decision = scheduler.decide(info)
            assert chosen == decision.node
            if confirm:
                slow = slow_scheduler.decide(list(map(to_data, cluster)), to_data(info.pod), trial.config)
                totals = {name: sum(scores.values()) for name, scores in slow.get("scores", {}).items()}
                assert chosen in slow["feasible"]
                assert totals.get(chosen, 0) == max(totals.values(), default=0)
            seen.update(type(each).__name__ for each in decision.attempt.rules)
            seen.update(name for name, scores in decision.attempt.scores().items() if len(set(scores)) > 1)
            cluster.put(info.pod.with_spec(node_name=chosen))
    return seen


confirmed = cache(batches)


def test_the_slow_scheduler_confirms_each_step():
    assert sum(confirmed(seed)["ResourceRule"] for seed in SEEDS) > 1000


@pytest.mark.parametrize(
    "sign",
    [
        "SkewRule",
        "AffinityRule",
        "AntiAffinityRule",
        "PortRule",
        "PodTopologySpread",
        "InterPodAffinity",
        "NodeAffinity",
    ],
)
def test_the_batches_reach(sign):
    assert any(confirmed(seed)[sign] for seed in SEEDS)


def test_long_batches_agree_with_one_cycle_after_another():
    assert sum(batches(seed, 60, confirm=False)["ResourceRule"] for seed in range(100, 160)) > 5000


def soft(kind, *weighted):
    terms = [{"weight": weight, "podAffinityTerm": term("web", key)} for weight, key in weighted]
    return {"affinity": {kind: {"preferredDuringSchedulingIgnoredDuringExecution": terms}}}


def spreads(*constraints):
    return {"topologySpreadConstraints": [each for listed in constraints for each in listed]}


ZONED = [node(f"n{i}", cpu=4 + i % 5, zone="abc"[i % 3], labels={"rack": f"r{i % 7}"}) for i in range(40)]
ANYWAY = {"when": "ScheduleAnyway"}
BY_ZONE_LABEL = {"labelSelector": {"matchLabels": {ZONE: "a"}}}
KEPT = pod("p", cpu=2, schedulerName="other", status={"nominatedNodeName": "n1"})
PLANS = {
    "default spreading, until the nodes are full": (ZONED, {}, None, 200),
    "without zones": (nodes(30), {}, None, 120),
    "some nodes lack a zone": ([*ZONED, node("bare")], {}, None, 0),
    "one to a node": (ZONED, {"affinity": apart("web")}, None, 40),
    "one to a zone": (ZONED, {"affinity": apart("web", ZONE)}, None, 0),
    "together, after the first": (ZONED, {"affinity": near("web", ZONE)}, None, 75),
    "drawn to each other": (ZONED, soft("podAffinity", (30, HOST), (70, ZONE)), None, 200),
    "repelled by each other": (ZONED, soft("podAntiAffinity", (30, HOST), (70, ZONE)), None, 200),
    "even by node": (ZONED, spreads(spread("web", HOST, 2)), None, 200),
    "too few domains": (ZONED, spreads(spread("web", ZONE, 5, minDomains=4)), None, 15),
    "three soft spreads": (ZONED, spreads(*(spread("web", key, **ANYWAY) for key in (HOST, "rack", ZONE))), None, 200),
    "where a binding copies the zone": (ZONED, spreads(spread("web")), "1.35", 200),
    "and a selector heeds it": (ZONED, spreads(spread("web", HOST, **BY_ZONE_LABEL)), "1.35", 0),
    "where the change of balance is scored": (ZONED, {"memory": "300Mi"}, "1.36", 200),
    "a node is kept for a preemptor": ([*ZONED, KEPT], {}, None, 0),
}


@table(PLANS)
def test_a_plan_is_the_same_with_batches_and_without(snapshot, template, version, least_in_batches):
    def placed(batched):
        given = inputs(snapshot, [deployment("web", 200, cpu=1, **template)], kube_version=version)
        simulation, counts = given.simulation(), []
        decide = simulation.scheduler.decide_replicas

        def counted(replicas):
            counts.append(len(found := decide(replicas) if batched else []))
            return found

        simulation.scheduler.decide_replicas = counted
        given.apply(simulation)
        return {key: info.pod for key, info in simulation.cluster.pods.by_key.items()}, sum(counts)

    (pods, in_batches), (expected, _) = placed(True), placed(False)
    assert pods == expected
    assert in_batches >= least_in_batches if least_in_batches else in_batches == 0


def test_nth_counts_from_the_lowest_row():
    rows = sorted(Dice(1).sample(range(5000), 700))
    assert [nth(sum(1 << row for row in rows), n) for n in range(700)] == rows
