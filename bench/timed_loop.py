"""usage: python -m bench.timed_loop -s SNAPSHOT   Schedules the snapshot's unbound pods, and prints what that took.

The clock runs for one call of `Simulation.settle`: every pod is taken from the queue, given the best of all
nodes, and bound in the index. The first pod is included, with whatever the engine builds on first use. Reading files
and indexing objects as they arrive come before, as kube-scheduler's informers do that outside its timer.
"""

import json
import sys
import time

import click

from kubeplace.cli import options
from kubeplace.sources import Sources


@click.command()
@options.sources
def main(sources: Sources) -> None:
    simulation = sources.read().simulation()
    pods = simulation.cluster.pods
    waiting = list(pods.unbound)
    start = time.perf_counter()
    simulation.settle()
    seconds = time.perf_counter() - start
    nodes = {key[1]: pods.by_key[key].pod.spec.node_name for key in waiting}
    json.dump({"seconds": seconds, "nodes": nodes}, sys.stdout)


if __name__ == "__main__":
    main()
