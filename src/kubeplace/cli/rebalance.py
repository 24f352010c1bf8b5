from typing import Any

import click

from kubeplace.api import Questions
from kubeplace.cli import options


@click.command()
@options.sources
@options.selector("Mend only the pods with these labels.")
@options.output()
@options.strict
def command(questions: Questions, output: str, strict: bool, **how: Any) -> None:
    """Find evictions that restore broken rules, or let a Pending pod in.

    Each respects the budgets, and was simulated. The commands are printed in order, and nothing is evicted.
    Exit status 1 means that something is left which no move mends.

    \b
    Example:
      kubeplace rebalance --context prod
      kubeplace rebalance -s cluster.json -n shop
    """
    options.emit(questions.rebalance(**how), output, strict=strict)
