"""python -m bench"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from bench import awkward, engine, growth, scale, targets
from bench.clusters import SHAPES
from bench.recount import Wrong
from bench.results import Results, section
from bench.runner import ROOT, Runner
from bench.tables import Rows

_COMPARISONS = {
    "quick": [(500, "empty", 100, SHAPES), (500, "loaded", 100, SHAPES)],
    "large-empty": [(5000, "empty", 1000, SHAPES)],
    "large-loaded": [(5000, "loaded", 300, SHAPES)],
    "long": [(2000, "loaded", 20_000, ("mixed",))],
}
"""Nodes, their state, how many pods each side places, and of which shapes."""
_PARTS = [*_COMPARISONS, "engine", "targets", "scale", "growth", "awkward", "report"]


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.argument("part", type=click.Choice(_PARTS), default="quick", metavar="[PART]")
@click.option("--only", multiple=True, metavar="NAME", help="Only this case, or those with this word between slashes.")
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the input files here, and print each command.")
@click.option("--pods", type=click.IntRange(1), help="How many pods to place, in a comparison or in `engine`.")
@click.option("--shrink", type=click.IntRange(1, 50), default=1, help="Divide the sizes by this, for a trial.")
@click.option("--timeout", type=click.IntRange(1), default=180, help="Seconds that one command may take.")
@click.option("--runs", type=click.IntRange(1), default=3, help="Each figure is the median of so many runs.")
def main(
    part: str, only: tuple[str, ...], keep: Path | None, pods: int | None, shrink: int, timeout: int, runs: int
) -> None:
    """Measure kubeplace, check each answer, and print a table. Results add up under build/bench.

    \b
    Beside the real kube-scheduler, on a control plane that listens on 127.0.0.1 only:
      quick         500 nodes and few pods; the default, saved apart
      large-empty   5,000 empty nodes
      large-loaded  5,000 nodes with four running pods on each
      long          20,000 mixed pods on 2,000 such nodes

    \b
    Without a control plane:
      engine        the scheduling loop alone, for each shape
      targets       whole commands at the promised sizes
      scale         each command at ten times the nodes and pods
      growth        ten times the pods, workloads, namespaces or label sets
      awkward       pods that never fit, long chains, preemption, slow rollouts, bulky dumps
      report        the tables and the plot of every part that has run

    \b
    Example:
      make bench ARGS="engine --only loaded/unique --keep build/inputs"
    """
    results = Results(ROOT / "build/bench" / ("trial" if shrink > 1 else "quick" if part == "quick" else ""))
    if part == "report":
        return click.echo(results.report(), nl=False)

    def chosen(name: str) -> bool:
        return not only or any(f"/{word}/" in f"/{name}/" for word in only)

    table, measure = ("comparison", _compare) if part in _COMPARISONS else (part, _measure_offline)
    rows: Rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner((keep or Path(scratch)).resolve(), shrink, timeout, bool(keep), runs)
        for measured in measure(part, runner, pods, chosen):
            results.add(table, measured)
            rows |= measured
    if not rows:
        raise click.UsageError(f"{part} has no case {' or '.join(only)}")
    results.report()
    click.echo(section(table, rows))
    click.echo(f"Saved in {results.folder}", err=True)
    sys.exit(any("error" in row for row in rows.values()))


def _compare(part: str, runner: Runner, pods: int | None, chosen: Callable[[str], bool]) -> Iterator[Rows]:
    from bench.comparison import compare

    for nodes, state, usual, shapes in _COMPARISONS[part]:
        if names := {shape: name for shape in shapes if chosen(name := f"{nodes}/{state}/{shape}")}:
            try:
                rows = compare(runner, nodes, state, pods or usual, names)
            except Wrong as error:
                rows = {shape: {"error": str(error)} for shape in names}
            yield {names[shape]: row for shape, row in rows.items()}


def _measure_offline(part: str, runner: Runner, pods: int | None, chosen: Callable[[str], bool]) -> Iterator[Rows]:
    measurements = {
        "engine": engine.measurements(pods or 5000),
        "targets": targets.MEASUREMENTS,
        "scale": scale.MEASUREMENTS,
        "growth": growth.MEASUREMENTS,
        "awkward": awkward.MEASUREMENTS,
    }[part]
    for name in filter(chosen, measurements):
        start = time.monotonic()
        try:
            row = measurements[name](runner)
        except Wrong as error:
            row = {"error": str(error)}
        click.echo(f"{name}: {time.monotonic() - start:.0f} s", err=True)
        yield {name: row}


if __name__ == "__main__":
    main()
