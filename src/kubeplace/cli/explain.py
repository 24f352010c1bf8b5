from typing import Any

import click

from kubeplace.api import Questions
from kubeplace.cli import options
from kubeplace.manifests.reading import content_of


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.sources
@options.output("patch", without=["html"])
@options.selector("Without names: only pods with these labels.")
@click.option("--event", metavar="TEXT", help="Decode a FailedScheduling event, with no cluster. - reads it piped in.")
@options.no_fixes
@options.strict
def command(questions: Questions, output: str, strict: bool, event: str | None, **how: Any) -> None:
    """Say why a pod goes to its node, or why no node takes it.

    Judges the named pods or workloads, else one pod of each workload in -f, else every Pending pod. Each is judged
    alone, as if it were next in the queue; a running pod is lifted off its node first.

    \b
    Example:
      kubeplace explain -s cluster.yaml deployment/web
      kubeplace explain -s cluster.yaml -f app.yaml
      kubectl describe pod web-0 | kubeplace explain --event -
    """
    if event is not None:
        if questions.snapshot or questions.filename or questions.kustomize or how["names"] or how["selector"]:
            raise click.UsageError("--event reads only its text: leave it out to ask about names, -l, -s, -f or -k")
        text = content_of("-") if event == "-" else event
        return options.emit(questions.decode(text), output, strict=strict)
    options.emit(questions.explain(refusals=output not in ("text", "patch"), **how), output, strict=strict)
