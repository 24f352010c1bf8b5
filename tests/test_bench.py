"""The benchmark's generator, its recount, and its offline runs at a tiny size. Nothing here is timed."""

from collections import Counter
from random import Random

import pytest

from bench import clusters, tables
from bench.clusters import HOST, REQUIRED, SHAPES, App, pods_of, requesting, ruled
from bench.engine import time_engine
from bench.recount import Wrong, verify
from bench.results import Results
from bench.runner import Runner, placements
from bench.scenarios import deployed
from kubeplace import audit
from kubeplace.report.answers.outcome import data as outcome_data
from tests.builders import node, planned, pod, requires


def rule_of(app):
    return next(iter(app.spec.get("affinity", ())), "spread" if "topologySpreadConstraints" in app.spec else "plain")


def test_one_seed_gives_one_cluster():
    assert clusters.cluster(30, 120).objects == clusters.cluster(30, 120).objects
    assert clusters.cluster(30, 120).objects != clusters.cluster(30, 120, seed=2).objects


def test_two_in_five_running_workloads_have_rules_about_other_pods():
    loaded = clusters.cluster(1000, 4000)
    rules = Counter(map(rule_of, loaded.apps))
    assert (len(loaded.nodes), len(loaded.pods), len(rules)) == (1000, 4000, 5)
    assert (rules["podAffinity"] + rules["podAntiAffinity"]) / len(loaded.apps) == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize(
    ("shape", "replicas", "rules"),
    [
        ("plain", [100, 100, 50], {"plain"}),
        ("node-affinity", [100, 100, 50], {"nodeAffinity"}),
        ("pod-affinity", [100, 100, 50], {"podAffinity"}),
        ("anti-affinity", [100, 100, 50], {"podAntiAffinity"}),
        ("spread", [100, 100, 50], {"spread"}),
        ("unique", [1] * 250, {"plain", "nodeAffinity", "podAffinity", "podAntiAffinity", "spread"}),
    ],
)
def test_shapes(shape, replicas, rules):
    apps = clusters.workloads(shape, 250, clusters.cluster(400))
    assert ([app.replicas for app in apps], set(map(rule_of, apps))) == (replicas, rules)


@pytest.mark.parametrize("running", [0, 96])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_valid_and_fits(shape, running):
    onto = clusters.cluster(24, running)
    apps = clusters.workloads(shape, 30, onto)
    outcome = planned(onto.objects, *(app.controller() for app in apps))
    assert outcome.ok
    verify(onto.objects, placements(outcome_data(outcome), apps), 30)


def test_the_deployed_pods_obey_their_rules():
    result = audit(objects := deployed(120, pending=2))
    kinds = Counter(each["kind"] for each in objects)
    assert kinds == {"Node": 120, "Deployment": 122, "ReplicaSet": 122, "Pod": 1202, "PodDisruptionBudget": 60}
    assert [each for each in result.findings if each.severity != "info"] == []


def web(rule, friend="db"):
    return App("web", 2, ruled(rule, "web", friend, Random(1)))


SNAPSHOT = [
    node("a1", zone="a", labels={"disk": "ssd"}),
    node("a2", zone="a", labels={"disk": "hdd"}, resources={"pods": "2"}),
    node("b1", zone="b", labels={"disk": "hdd"}),
    pod("db", "a1", namespace="default", cpu=1, affinity={"podAntiAffinity": {REQUIRED: [pods_of("noisy", HOST)]}}),
]
ON_SSD = requires({"key": "disk", "operator": "In", "values": ["ssd"]})


@pytest.mark.parametrize(
    ("app", "good", "bad", "message"),
    [
        (App("web", 2, requesting("2")), "b1 b1", "a1 a1", "a1 has too little cpu"),
        (App("web", 2, requesting(memory="4097Mi")), "a1 b1", "b1 b1", "b1 has too little memory"),
        (App("web", 3, requesting()), "a2 a2 b1", "a2 a2 a2", "a2 has too little pods"),
        (App("web", 2, requesting(affinity=ON_SSD)), "a1 a1", "a1 b1", "web on b1 breaks node affinity"),
        (web("pod-affinity"), "a1 a2", "a1 b1", "web on b1 breaks pod affinity"),
        (web("pod-affinity", "web"), "b1 b1", "a1 b1", "web on a1 breaks pod affinity"),
        (web("anti-affinity"), "a1 a2", "a2 a2", "web on a2 breaks pod anti-affinity"),
        (App("noisy", 1, requesting()), "a2", "a1", "noisy on a1 breaks another workload's anti-affinity"),
        (web("spread"), "a1 b1", "a1 a2", "web on a1 breaks topology spread"),
        (web("plain"), "a1 a1", "a1", "pods placed: 1, not 2"),
        (web("plain"), "a1 a1", "a1 c1", "there is no node c1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_recount_catches(app, good, bad, message):
    verify(SNAPSHOT, [(app, name) for name in good.split()], app.replicas)
    with pytest.raises(Wrong, match=f"^{message}$"):
        verify(SNAPSHOT, [(app, name) for name in bad.split()], app.replicas)


def test_the_timed_loop_gives_no_figure_unless_every_pod_is_placed(tmp_path):
    apps = [App("small", 3, requesting()), App("huge", 1, requesting("100"))]
    with pytest.raises(Wrong, match="pods placed: 3, not 4"):
        time_engine(Runner(tmp_path), "case", clusters.cluster(6), apps)


def test_a_command_that_fails_gives_no_figure(tmp_path):
    with pytest.raises(Wrong, match="exit status 1: no good"):
        Runner(tmp_path).python("-c", "raise SystemExit('no good')")


def test_a_figure_is_the_median_run_with_the_range(tmp_path):
    seconds = iter([5.0, 1.0, 2.0])
    cost = Runner(tmp_path, runs=3).python("-c", "pass", clock=lambda run: next(seconds)).cost
    assert (cost["wall"], cost["range"]) == (2, (1, 5))


def test_the_peer_gets_its_better_profile_for_each_figure():
    sampling = {"attempts": 100, "timer": 2, "cost": {"wall": 5}}
    every_node = {"attempts": 100, "timer": 2.5, "cost": {"wall": 4}}
    row = {"pods": 100, "peer": {"every-node": every_node, "sampling": sampling}}
    row |= {"profile": "sampling", "range": (45, 52), "engine": {"wall": 0.02, "range": (0.01, 0.04)}}
    row |= {"live": {"cost": {"wall": 1}}, "plan": {"wall": 1, "range": (1, 1), "mb": 50}}
    cells = tables.comparison(row)
    wanted = {"Engine": "5,000 (2,500\N{EN DASH}10,000)", "Times": "100", "Peer, live": "25", "Times, live": "4.0"}
    assert {column: cells[column] for column in wanted} == wanted


def test_parts_merge_into_one_report(tmp_path):
    row = {"nodes": 10, "pods": 70, "engine": {"wall": 0.1, "range": (0.1, 0.2)}}
    Results(tmp_path).add("engine", {"first": {"error": "old"}, "second": {"error": "too slow"}})
    Results(tmp_path).add("engine", {"first": row})
    report = Results(tmp_path).report()
    assert "| first | 10    | 70   | 700 (350" in report
    assert "FAILED second: too slow" in report
    assert "FAILED first" not in report
