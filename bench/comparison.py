"""kubeplace and the real kube-scheduler, one after the other, with the same pods on the same cluster."""

import time
from collections.abc import Callable, Iterable, Iterator

import click

from bench import contenders
from bench.clusters import Data, workloads
from bench.engine import cluster_of, time_engine, verify_pods
from bench.runner import Runner
from kubeplace.live.control_plane import API_SERVER, ControlPlane
from kubeplace.live.kubelets import load

_NO_THROTTLING = [
    "--enable-priority-and-fairness=false",
    "--max-requests-inflight=0",
    "--max-mutating-requests-inflight=0",
]


def compare(runner: Runner, nodes: int, state: str, pods: int, shapes: Iterable[str]) -> dict[str, Data]:
    """A row for each shape. Raises Wrong unless every side places every pod within the hard rules."""
    cluster = cluster_of(runner.size(nodes), state)
    apps = {shape: workloads(shape, pods, cluster) for shape in shapes}
    rows = {shape: {"nodes": len(cluster.nodes), "state": state, "pods": pods, "peer": {}} for shape in apps}
    say = _progress(f"{len(cluster.nodes):,} {state} nodes")

    def trials(contender: contenders.Contender, names: Iterable[str]) -> Iterator[tuple[str, str, Data]]:
        contender.await_ready()
        for shape in apps:
            for name in names:
                result, placed = contender.trial(apps[shape], name)
                verify_pods(cluster, apps[shape], placed)
                say(f"{shape}, {name}: {pods} pods bound in {result['cost']['wall']:.1f} s")
                yield shape, name, result

    with ControlPlane(flags={API_SERVER: _NO_THROTTLING}) as plane:
        load(
            plane.client, [*cluster.objects, *(app.controller("ReplicaSet") for each in apps.values() for app in each)]
        )
        say(f"loaded, with {len(cluster.pods):,} running pods")
        contenders.favour_schedulers(plane)
        version = plane.client.version()
        with contenders.kube_scheduler(plane) as peer:
            for shape, profile, result in trials(peer, contenders.PROFILES):
                rows[shape]["peer"][profile] = result | {"version": version}
        with contenders.kubeplace_scheduler(plane) as ours:
            for shape, _, result in trials(ours, ["kubeplace"]):
                rows[shape]["live"] = result
    for shape, row in rows.items():
        name = f"{nodes}-{state}-{shape}"
        row["engine"] = time_engine(runner, name, cluster, apps[shape])
        row["plan"] = runner.place(name, cluster.objects, apps[shape]).cost
    say("the engine and plan are measured")
    return rows


def _progress(subject: str) -> Callable[[str], None]:
    start = time.monotonic()
    return lambda step: click.echo(f"{subject}, at {time.monotonic() - start:.0f} s: {step}", err=True)
