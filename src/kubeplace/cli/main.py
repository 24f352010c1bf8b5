"""The command group. A command's module is imported only when it runs, to keep start-up short."""

import importlib
import os
import sys

import click

from kubeplace.model.findings import InputError
from kubeplace.report.terminal import printable

# No matrix is ever multiplied, and starting a thread for each core is a good part of importing NumPy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

COMMANDS = (
    *("plan", "explain", "lint", "whatif", "check", "capacity", "audit"),
    *("snapshot", "sketch", "scheduler", "enforce", "sandbox"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"kubeplace.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            click.echo(printable(f"error: {error}"), err=True)
            sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="kubeplace", prog_name="kubeplace")
def main() -> None:
    """Where will these pods run, why is this one Pending, and what breaks next?

    Kubernetes' own answers, without a cluster. Exit status: 0 all is well, 1 the answer is no, 2 no answer.

    \b
    Example:
      kubeplace sketch --nodes 6 --zones 3 > cluster.yaml
      kubeplace plan -s cluster.yaml -f app.yaml
    """
