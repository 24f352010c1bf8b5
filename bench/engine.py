"""The engine alone: each shape, on an empty and on a loaded cluster."""

from functools import cache, partial

from bench import clusters
from bench.clusters import SHAPES, App, Cluster, Data
from bench.recount import verify
from bench.runner import Measurement, Runner

PODS_PER_NODE = {"empty": 0, "loaded": 4}


@cache
def cluster_of(nodes: int, state: str) -> Cluster:
    return clusters.cluster(nodes, nodes * PODS_PER_NODE[state])


def verify_pods(cluster: Cluster, apps: list[App], nodes: dict[str, str]) -> None:
    """`nodes` is by the name of a pod of `App.waiting`."""
    by_name = {app.name: app for app in apps}
    placed = [(by_name[pod.rpartition("-")[0]], node) for pod, node in nodes.items() if node]
    verify(cluster.objects, placed, sum(app.replicas for app in apps))


def time_engine(runner: Runner, name: str, cluster: Cluster, apps: list[App]) -> Data:
    waiting = [each for app in apps for each in (app.controller("ReplicaSet"), *app.waiting())]
    path = runner.write(f"{name}-waiting.json", cluster.objects + waiting)
    run = runner.python("-m", "bench.timed_loop", "-s", path, clock=lambda each: each.data["seconds"])
    verify_pods(cluster, apps, run.data["nodes"])
    return run.cost


def measurements(pods: int) -> dict[str, Measurement]:
    return {f"{state}/{shape}": partial(_measure, state, shape, pods) for state in PODS_PER_NODE for shape in SHAPES}


def _measure(state: str, shape: str, pods: int, runner: Runner) -> Data:
    cluster, pods = cluster_of(runner.size(5000), state), runner.size(pods)
    cost = time_engine(runner, f"{state}-{shape}", cluster, clusters.workloads(shape, pods, cluster))
    return {"nodes": len(cluster.nodes), "pods": pods, "engine": cost}
