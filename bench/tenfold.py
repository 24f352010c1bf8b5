"""Runs a job at a tenth of its size and at its full size, on the same nodes."""

from collections.abc import Callable

from bench.clusters import Cluster, Data, cluster
from bench.runner import Measurement, Run, Runner

Job = Callable[[Runner, str, Cluster, int], Run]
"""Takes a name for its files, an empty cluster that it may change, and its size. It checks its own outcome."""


def tenfold(name: str, job: Job, size: int, unit: str) -> tuple[str, Measurement]:
    def measure(runner: Runner) -> Data:
        nodes, tenth = runner.size(5000), runner.size(size // 10)
        # Start-up and the nodes cost the same at both sizes, which would hide some growth.
        fixed = runner.kubeplace("plan", "-s", runner.write("nodes.json", cluster(nodes).nodes), "-o", "json")
        small, large = (job(runner, f"{name}-{each}", cluster(nodes), each) for each in (tenth, 10 * tenth))
        work = f"{10 * tenth:,} {unit}"
        return {"work": work, "nodes": nodes, "fixed": fixed.cost, "tenth": small.cost, "cost": large.cost}

    return name, measure
