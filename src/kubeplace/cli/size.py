from typing import Any

import click

from kubeplace.api import Questions
from kubeplace.cli import options
from kubeplace.cli.check import NAMES
from kubeplace.results.check import SCENARIOS


@click.command()
@options.sources
@options.output()
@click.option("--survive", multiple=True, metavar="NAMES", callback=NAMES, help=f"Of: {', '.join(SCENARIOS[1:])}.")
@click.option("--time-limit", type=float, default=60, metavar="SECONDS", help="Then give the best so far. Default: 60.")
@click.option("--save", type=options.PATH, help="Write that cluster as a snapshot: YAML, or JSON for *.json.")
@options.strict
def command(questions: Questions, output: str, survive: Any, strict: bool, **how: Any) -> None:
    """Find the cheapest nodes on which everything runs.

    It chooses among the InstanceTypes, else the node groups, else the kinds of node in the snapshot; without prices,
    it finds the fewest. With --survive, every replica must also run again after each of those scenarios of `check`.
    Exit status 1 means that no size was found.

    \b
    Example:
      kubeplace size -s cluster.yaml -f app.yaml
      kubeplace size -s cluster.yaml -s types.yaml --survive drain,zone-loss --save sized.yaml
    """
    options.emit(questions.size(set().union(*survive), **how), output, strict=strict)
