"""Whole commands at the sizes that the project promises, some beside a yardstick."""

import json
from dataclasses import replace
from functools import partial

import yaml

from bench import cluster_autoscaler, dumps, karpenter, planning, sizing
from bench.clusters import App, Data, cluster, requesting, resource, workloads
from bench.engine import cluster_of
from bench.recount import expect
from bench.runner import Measurement, Runner


def _plan(shape: str, state: str, pods: int, target: str, runner: Runner) -> Data:
    onto, pods = cluster_of(runner.size(5000), state), runner.size(pods)
    run = runner.place(shape, onto.objects, workloads(shape, pods, onto))
    work = f"plan of {pods:,} `{shape}` pods on {len(onto.nodes):,} {state} nodes"
    return {"work": work, "cost": run.cost, "target": target}


def _demo(runner: Runner) -> Data:
    run = runner.kubeplace("plan", "-s", "examples/cluster.yaml", "-f", "examples/shop.yaml", statuses=(0, 1))
    yardstick = ["`import numpy`", runner.python("-c", "import numpy").cost["wall"]]
    return {"work": "the demo's plan", "cost": run.cost, "yardstick": yardstick, "target": "at most 3 times"}


def _diff(runner: Runner) -> Data:
    """Both sides hold every Deployment. One gets a larger request, and another a budget that blocks drains."""
    empty = cluster(runner.size(1000))
    apps = [replace(app, replicas=10) for app in workloads("unique", len(empty.nodes), empty)]
    path = runner.saved("diff", empty.objects, [app.controller() for app in apps])
    base = runner.write("diff-base.json", [app.controller() for app in apps])
    manifests = json.loads(base.read_bytes())["items"]
    manifests[-1]["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "700m"
    held = {"maxUnavailable": 0, "selector": manifests[0]["spec"]["selector"]}
    manifests.append(
        resource("policy/v1", "PodDisruptionBudget", "held", manifests[0]["metadata"]["namespace"], spec=held)
    )
    head = runner.write("diff-head.json", manifests)
    run = runner.kubeplace("diff", "-s", path, "--base", base, "-f", head, "-o", "json", statuses=(1,))
    expect("what is worse", {each["name"] for each in run.data["worse"]}, {manifests[0]["metadata"]["name"]})
    work = f"diff of two changes on {len(apps):,} nodes, as many Deployments and {10 * len(apps):,} pods"
    return {"work": work, "cost": run.cost}


def _lint(runner: Runner) -> Data:
    apps = workloads("unique", runner.size(10_000), cluster(6))
    apps[-1].replicas = -1
    plain = json.loads(json.dumps([app.controller() for app in apps]))  # Shared parts would be written as aliases.
    path = runner.write("lint.yaml", yaml.dump_all(plain, Dumper=yaml.CSafeDumper))
    run = runner.kubeplace("lint", "-f", path, "-o", "json", statuses=(1,))
    expect("errors found", sum(each["severity"] == "error" for each in run.data["findings"]), 1)
    return {"work": f"lint of {len(apps):,} Deployments in YAML", "cost": run.cost}


def _pending(flags: tuple[str, ...], runner: Runner) -> Data:
    onto = cluster_of(runner.size(5000), "loaded")
    app = App("pending", 10, requesting("40", nodeSelector={"pool": "batch", "disk": "nvme"}))
    run = runner.plan("pending", onto.objects, [app.controller()], *flags, status=1)
    expect("Pending pods", sum(not pod["node"] for pod in run.data["pods"]), app.replicas)
    work = f"plan of a Pending workload on {len(onto.nodes):,} loaded nodes, {'without' if flags else 'with'} fixes"
    return {"work": work, "cost": run.cost}


MEASUREMENTS: dict[str, Measurement] = {
    "limit": partial(_plan, "plain", "empty", 150_000, "10 s"),
    **dumps.MEASUREMENTS,
    "demo": _demo,
    "diff": _diff,
    "lint": _lint,
    "mixed": partial(_plan, "mixed", "loaded", 10_000, ""),
    "pending/fixes": partial(_pending, ()),
    "pending/no-fixes": partial(_pending, ("--no-fixes",)),
    **cluster_autoscaler.MEASUREMENTS,
    **karpenter.MEASUREMENTS,
    **planning.MEASUREMENTS,
    "size": sizing.measure,
}
