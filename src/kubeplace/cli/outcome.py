"""The flags and the output that `plan` and `whatif` share."""

import sys

from kubeplace import manifests
from kubeplace.analysis.results import Outcome
from kubeplace.cli import options
from kubeplace.model.snapshot import to_snapshot
from kubeplace.report.data import outcome_data
from kubeplace.report.outcome import outcome_text

flags = options.together(options.sources, options.output("wide", "json", "yaml"), options.runs, options.save)


def finish(outcome: Outcome, output: str, save: str | None) -> None:
    if save:
        manifests.save(save, to_snapshot(outcome._simulation.cluster))
    if output in ("json", "yaml"):
        options.echo_data(outcome_data(outcome), output)
    else:
        options.echo(outcome_text(outcome, wide=output == "wide"))
    sys.exit(0 if outcome.ok else 1)
