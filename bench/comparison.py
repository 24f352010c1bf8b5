"""kubeplace and the real kube-scheduler, one after the other, with the same pods on the same cluster."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from bench import contenders
from bench.clusters import Data, workloads
from bench.engine import cluster_of, time_engine, verify_pods
from bench.recount import Wrong
from bench.runner import Runner, middle
from bench.tables import by_timer
from kubeplace.live.sandbox.control_plane import API_SERVER, ControlPlane
from kubeplace.live.sandbox.kubelets import load

_LONG_TRIAL = 2000
_NO_THROTTLING = [
    "--enable-priority-and-fairness=false",
    "--max-requests-inflight=0",
    "--max-mutating-requests-inflight=0",
]


def compare(runner: Runner, nodes: int, state: str, pods: int, shapes: Iterable[str]) -> dict[str, Data]:
    """A row for each shape. It holds an error unless every side placed every pod within the hard rules."""
    cluster = cluster_of(runner.size(nodes), state)
    apps = {shape: workloads(shape, pods, cluster) for shape in shapes}
    rows = {shape: {"nodes": len(cluster.nodes), "state": state, "pods": pods} for shape in apps}
    say = _progress(f"{len(cluster.nodes):,} {state} nodes")

    @contextmanager
    def checked(shape: str, side: str) -> Iterator[None]:
        try:
            yield
        except Wrong as error:
            rows[shape]["error"] = f"{side}: {error}"
            say(f"{shape}, {side}: {error}")

    def trial(contender: contenders.Contender, shape: str, name: str) -> Data:
        result, placed = contender.trial(apps[shape], name)
        say(f"{shape}, {name}: {len(placed)} pods bound in {result['cost']['wall']:.1f} s")
        with checked(shape, name):
            verify_pods(cluster, apps[shape], placed)
        return result

    for shape, row in rows.items():
        name = f"{nodes}-{state}-{shape}"
        with checked(shape, "offline"):
            row["engine"] = time_engine(runner, name, cluster, apps[shape])
            row["plan"] = runner.place(name, cluster.objects, apps[shape]).cost
    say("measured the engine and plan; loading a control plane")
    with ControlPlane(flags={API_SERVER: _NO_THROTTLING}) as plane:
        owners = [app.controller("ReplicaSet") for each in apps.values() for app in each]
        load(plane.client, cluster.objects + owners)
        say(f"loaded, with {len(cluster.pods):,} running pods")
        contenders.favour_schedulers(plane)
        with contenders.kube_scheduler(plane) as peer:
            peer.await_ready()
            for shape, row in rows.items():
                # The better profile is tried again. A trial that takes minutes uses the default one.
                profiles = list(contenders.PROFILES)[: 1 if pods > _LONG_TRIAL else None]
                first = {profile: trial(peer, shape, profile) for profile in profiles}
                best = max(first, key=lambda profile: by_timer(first[profile]))
                again = [trial(peer, shape, best) for _ in range(runner.runs - 1)]
                median, row["range"] = middle([first[best], *again], by_timer)
                row["peer"], row["profile"] = first | {best: median}, best
                row["version"] = plane.client.version()
        if pods <= _LONG_TRIAL:
            with contenders.kubeplace_scheduler(plane) as ours:
                ours.await_ready()
                for shape, row in rows.items():
                    trials = [trial(ours, shape, "kubeplace") for _ in range(runner.runs)]
                    row["live"] = middle(trials, lambda each: each["cost"]["wall"])[0]
    return rows


def _progress(subject: str) -> Callable[[str], None]:
    start = time.monotonic()
    return lambda step: click.echo(f"{subject}, at {time.monotonic() - start:.0f} s: {step}", err=True)
