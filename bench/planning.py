"""An upgrade and a rebalance of 1,000 nodes and 20,000 pods."""

import json
from pathlib import Path
from random import Random

from bench.clusters import RULES, ZONE, App, Data, cluster, requesting, resource, ruled
from bench.recount import expect
from bench.runner import Measurement, Runner


def _snapshot(name: str, runner: Runner, *, zone_returned: bool) -> tuple[Path, str]:
    """A DaemonSet, and Deployments of 19 pods, each with a rule and a budget."""
    nodes, random = cluster(runner.size(1000)).nodes, Random(1)
    away = [each for each in nodes if zone_returned and each["metadata"]["labels"][ZONE] == "zone-f"]
    manifests = [App("agent", 0, requesting("50m")).controller("DaemonSet")]
    for number, app in enumerate(f"app-{number:04}" for number in range(len(nodes))):
        spec = ruled(RULES[number % len(RULES)], app, "agent", random)
        manifests.append(App(app, min(19, len(nodes) // 2), spec).controller())
        budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}}
        manifests.append(resource("policy/v1", "PodDisruptionBudget", app, "default", spec=budget))
    path = runner.saved(name, [each for each in nodes if each not in away], manifests)
    objects = json.loads(path.read_bytes())["items"] + away
    pods = sum(each["kind"] == "Pod" for each in objects) + len(away)
    return runner.write(path.name, objects), f"{len(nodes):,} nodes and {pods:,} pods"


def _upgrade(runner: Runner) -> Data:
    path, size = _snapshot("upgrade", runner, zone_returned=False)
    run = runner.kubeplace("whatif", "upgrade", "-s", path, "-o", "json")
    workloads = run.data["workloads"]
    expect("old nodes in use", {node for each in workloads for node in each["nodes"] if "-new" not in node}, set())
    expect("most away at once", max(each["desired"] - each["lowestServing"] for each in workloads), 1)
    work = f"upgrade of {size}, one node at a time: {sum(each['moved'] for each in workloads):,} moves"
    return {"work": work, "cost": run.cost, "target": "about 30 s"}


def _rebalance(runner: Runner) -> Data:
    path, size = _snapshot("rebalance", runner, zone_returned=True)
    run = runner.kubeplace("rebalance", "-s", path, "-o", "json")
    expect("left", run.data["left"], [])
    work = f"rebalance of {size}, after a zone came back: {len(run.data['moves']):,} moves"
    return {"work": work, "cost": run.cost, "target": "about 10 s"}


MEASUREMENTS: dict[str, Measurement] = {"upgrade": _upgrade, "rebalance": _rebalance}
