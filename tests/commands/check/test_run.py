import json
import shlex
from collections import Counter

import pytest

from kubeplace.commands.check import run
from kubeplace.commands.check.run import check
from kubeplace.results.check import Cell
from tests.builders import (
    HOST,
    ZONE,
    apart,
    budget,
    cli,
    deployment,
    inputs,
    node,
    nodes,
    obj,
    planned,
    saved,
    spread,
    stateful_set,
    storage_class,
    write,
)

SIX = nodes(6, "abc")
BY_ZONE = spread("web", nodeTaintsPolicy="Honor", matchLabelKeys=["pod-template-hash"])
UNEVEN = [node("n1", 16, "64Gi"), node("n2", 2)]


def autoscaler(most):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    return obj("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "maxReplicas": most})


CASES = {
    "a well-made application": (
        SIX,
        [deployment("web", 3, topologySpreadConstraints=BY_ZONE), budget("web", minAvailable=2)],
        [],
    ),
    "a StatefulSet with a volume in each zone": (
        [*SIX, storage_class()],
        [stateful_set("web", 3, True, affinity=apart("web", ZONE)), budget("web", maxUnavailable=1)],
        [],
    ),
    "a lone replica": (SIX, [deployment("web")], []),
    "too large": (SIX, [deployment("web", cpu=5)], ["does-not-fit"]),
    "no node to surge onto": (nodes(3), [deployment("web", 3, affinity=apart("web"))], ["rollout-stuck"]),
    "spread that counts the old revision": (
        UNEVEN,
        [deployment("web", 2, cpu="500m", memory="2Gi", topologySpreadConstraints=spread("web", HOST))],
        ["rollout-unbalances"],
    ),
    "a budget that allows nothing": (SIX, [deployment("web"), budget("web", minAvailable=1)], ["drain-blocked"]),
    "a pool of one node": (SIX, [deployment("web", nodeSelector={HOST: "n1"})], ["drain-stops-service"]),
    "a toleration of the cordon": (
        UNEVEN,
        [deployment("web", cpu=1, tolerations=[{"operator": "Exists"}])],
        ["drain-not-empty"],
    ),
    "every replica in one zone": (SIX, [deployment("web", 2, nodeSelector={ZONE: "a"})], ["loss-stops-service"]),
    "a budget that a zone's loss breaks": (
        SIX,
        [deployment("web", 6, topologySpreadConstraints=BY_ZONE), budget("web", maxUnavailable=1)],
        ["loss-breaks-budget"],
    ),
    "an autoscaler that outgrows the cluster": (
        SIX,
        [deployment("web", 3, cpu=3, topologySpreadConstraints=BY_ZONE), autoscaler(7)],
        ["autoscale-does-not-fit"],
    ),
}


@pytest.mark.parametrize(("snapshot", "manifests", "rules"), CASES.values(), ids=CASES)
def test_failures(snapshot, manifests, rules):
    result = check(inputs(snapshot, manifests))
    assert [each.rule for each in result.findings if each.severity != "info"] == rules
    assert result.ok == (not rules)


ADVICE = {
    "too large": ("5 CPU", "Lower the request"),
    "no node to surge onto": ("one pod per node", "maxUnavailable: 1"),
    "spread that counts the old revision": (None, "matchLabelKeys"),
    "a budget that allows nothing": ("minAvailable: 1", "Run 2 replicas"),
    "a toleration of the cordon": (None, "Remove that toleration"),
    "an autoscaler that outgrows the cluster": ("3 CPU", "request"),
}


@pytest.mark.parametrize("case", ADVICE)
def test_a_failure_comes_with_its_cause_and_fixes(case):
    (snapshot, manifests, _), (cause, fix) = CASES[case], ADVICE[case]
    result, unsearched = (check(inputs(snapshot, manifests), fixes=fixes) for fixes in (True, False))
    advice = result.advice[result.findings[0]]
    assert cause in advice.diagnosis.cause if cause else advice.diagnosis is None
    assert fix in advice.fixes[0].summary
    assert (unsearched.findings, unsearched.rows) == (result.findings, result.rows)
    kept = [(each.diagnosis, each.fixes) for each in unsearched.advice.values()]
    assert kept == ([(advice.diagnosis, [])] if cause else [])


def test_only_the_first_failures_are_diagnosed_and_it_says_so():
    result = check(inputs(SIX, [deployment(f"app{i:02}", cpu=5) for i in range(12)]), fixes=False)
    assert list(result.advice) == result.findings[:10]
    assert result.caveats == ["only 10 failures are diagnosed here: for any other, run the command given with it"]


def test_a_lone_replica_is_worth_knowing():
    assert [(each.rule, each.severity) for each in check(inputs(SIX, [deployment("web")])).findings] == [
        ("lone-replica", "info")
    ]


def test_a_failure_by_chance_says_how_often_and_its_command_shows_it(tmp_path):
    # Whether web has a node to go to depends on which of three tied nodes the other workload took.
    snapshot = [node("n1", 2), node("n2", 2, labels={"big": "yes"}), node("n3", 2, labels={"big": "yes"})]
    manifests = [deployment("a", cpu=2), deployment("web", cpu=2, nodeSelector={"big": "yes"})]
    files = ["-s", write(tmp_path / "s.json", *snapshot), "-f", write(tmp_path / "m.json", *manifests)]
    result = json.loads(cli("check", "web", "--scenario", "drain", *files, "-o", "json").stdout)
    (finding,), cell = result["findings"], result["workloads"][0]["scenarios"]["drain"]
    assert 0 < cell["failedRuns"] < cell["runs"] == 10
    assert finding["message"].endswith(f"(in {cell['failedRuns']} of 10 runs)")
    assert "big=yes" in json.dumps(finding["diagnosis"])
    shown = cli(*shlex.split(finding["command"])[1:], "-o", "json")
    assert (shown.exit_code, [each["pending"] for each in json.loads(shown.stdout)["workloads"]]) == (1, [0, 1])


def failing_runs(*results):
    counts = Counter()
    for result in results:
        for row in result.rows:
            counts.update({(row.workload, kind): c.failed_runs for kind, c in row.cells.items() if c.verdict == "fail"})
    return counts


@pytest.mark.parametrize("most", [0, 300], ids=["large", "small"])
def test_runs_that_share_work_fail_as_often_as_runs_of_their_own(most, monkeypatch):
    monkeypatch.setattr(run, "SMALL", most)
    uneven, held = deployment("web", 4, topologySpreadConstraints=spread("web")), budget("db", minAvailable=2)
    snapshot = saved(planned(nodes(9, "abc"), uneven, deployment("db", 2), held, deployment("api", 2)))
    shared = failing_runs(check(inputs(snapshot), fixes=False))
    assert shared == failing_runs(*(check(inputs(snapshot, seed=seed), runs=1, fixes=False) for seed in range(10)))
    assert 0 < min(shared.values()) < max(shared.values()) == 10


def test_in_a_large_cluster_recovery_is_said_to_be_of_one_run(monkeypatch):
    monkeypatch.setattr(run, "SMALL", 0)
    result = check(inputs(nodes(3), [deployment("web", 3, affinity=apart("web"))]), kinds=["node-loss"])
    assert (result.runs, result.rows[0].cells["node-loss"]) == (10, Cell("info", 1, 1))
    assert result.findings[0].message.endswith("is away")


def test_processes_change_no_answer():
    given = inputs(
        nodes(110, "abc"), [deployment(f"app{i}", 5, cpu=1, nodeSelector={ZONE: "abc"[i % 3]}) for i in range(64)]
    )
    alone, shared = check(given), check(given, processes=2)
    assert (shared.rows, shared.findings, len(alone.findings) >= 64) == (alone.rows, alone.findings, True)


def test_a_run_fails_whichever_rule_it_breaks():
    result = check(
        inputs(nodes(4, "ab"), [deployment("web", 2), budget("web", minAvailable=2)]), kinds=["zone-loss"], runs=8
    )
    cell = result.rows[0].cells["zone-loss"]
    assert (cell.verdict, cell.failed_runs, cell.runs) == ("fail", 8, 8)


def test_a_loop_is_not_put_down_to_chance():
    brief = [{"key": "k", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30}]
    result = check(inputs(nodes(1, taints=["k:NoExecute"]), [deployment("web", tolerations=brief)]), kinds=["fit"])
    (advice,) = result.advice.values()
    assert (advice.fixes_note, "tolerate k:NoExecute for 30 s" in advice.diagnosis.cause) == ("No fix found.", True)


CEILINGS = {
    "more than the nodes have places for": (900_000, "fail", "only 110 of its autoscaler's 900,000 maxReplicas fit"),
    "none": (2**31 - 1, "info", "its autoscaler's maxReplicas of 2,147,483,647 is no ceiling, so there is none to try"),
}


@pytest.mark.parametrize(("most", "verdict", "message"), CEILINGS.values(), ids=CEILINGS)
def test_a_high_ceiling(most, verdict, message):
    result = check(inputs(nodes(1), [deployment("web"), autoscaler(most)]), kinds=["autoscale"], fixes=False)
    assert (result.rows[0].cells["autoscale"].verdict, result.findings[0].message) == (
        verdict,
        f"Deployment/web: {message}",
    )


@pytest.mark.parametrize(("scenario", "replicas"), [("fit", 2), ("rollout", 1)])
def test_the_printed_command_fails_whatever_the_namespace_was(tmp_path, scenario, replicas):
    namesakes = deployment("web", replicas, cpu=3, namespace="default"), deployment("web", namespace="shop")
    snapshot = write(tmp_path / "cluster.json", *nodes(1), *namesakes)
    ran = cli("check", "default/web", "-n", "shop", "-s", snapshot, "--scenario", scenario, "-o", "json")
    assert cli(*shlex.split(json.loads(ran.stdout)["findings"][0]["command"])[1:]).exit_code == 1
