"""The flags and the log of the commands that keep running."""

import logging

import click

from kubeplace.cli import options
from kubeplace.report.terminal import printable


def service_options(listen: str) -> options.Decorator:
    return options.together(
        options.connection,
        options.scheduler_config,
        click.option("--leader-elect/--no-leader-elect", default=True, help="Act only while holding a Lease."),
        click.option("--lease-namespace", default="kube-system", metavar="NAME", help="Where the Lease is."),
        click.option(
            "--lease-seconds",
            type=click.IntRange(1, 3600),
            default=15,
            metavar="N",
            help="How long after a leader dies another takes over.",
        ),
        click.option(
            "--listen", default=listen, metavar="HOST:PORT", help="For /healthz, /readyz and /metrics; '' for none."
        ),
    )


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = "warning: " if record.levelno >= logging.WARNING else ""
        message = printable(record.getMessage()).replace("\n", " ")
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {level}{message}"


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("kubeplace")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
