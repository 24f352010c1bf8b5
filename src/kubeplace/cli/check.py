import os
from typing import Any

import click

from kubeplace.api import Questions, scenarios_named
from kubeplace.cli import options
from kubeplace.results.check import SCENARIOS

_MOST_PROCESSES = 8
NAMES = options.parsed_with(lambda text: scenarios_named(map(str.strip, text.split(","))))


scenario_flags = options.together(
    click.option("--scenario", multiple=True, metavar="NAMES", callback=NAMES, help=f"Only: {', '.join(SCENARIOS)}."),
    click.option("--skip", multiple=True, metavar="NAMES", callback=NAMES, help="Not these."),
    click.option("--runs", type=options.RUNS, help="Seeds to try. Default: 10."),
    options.fail_on("warning", "info"),
    options.no_fixes,
    options.strict,
)


def chosen(scenario: Any, skip: Any) -> set[str]:
    return (set().union(*scenario) or set(SCENARIOS)).difference(*skip)


def processes() -> int:
    return min(os.cpu_count() or 1, _MOST_PROCESSES)


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.sources
@options.output("sarif", "github", "patch")
@options.selector("Check only workloads whose pods have these labels.")
@scenario_flags
def command(
    questions: Questions, output: str, scenario: Any, skip: Any, fail_on: str, strict: bool, **how: Any
) -> None:
    """Check that workloads survive rollouts, drains and outages.

    Tries the next rollout, each drain, and the loss of each node and zone, for the named workloads, else those in -f,
    else all. Each failure comes with the command that shows it.

    \b
    Example:
      kubeplace check -s cluster.yaml -f app.yaml
      kubeplace check -s cluster.yaml --scenario drain,zone-loss
    """
    how["fixes"] &= output not in ("sarif", "github")
    result = questions.check(chosen(scenario, skip), processes=processes(), **how)
    options.emit(result, output, fail_on=fail_on, strict=strict, origin=questions.origin)
