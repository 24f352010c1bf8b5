"""What commands share: flags in, and a result out."""

import atexit
import gc
import sys
from collections.abc import Callable, Collection, Iterable
from functools import reduce, wraps
from operator import not_
from typing import Any

import click

from kubeplace import progress
from kubeplace.model.findings import InputError
from kubeplace.model.selectors import parse_selector
from kubeplace.report.render import RENDERERS, render
from kubeplace.report.terminal import printable
from kubeplace.sources import MOST_RUNS, Sources
from kubeplace.sources import read_config as read_config

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(allow_dash=True, readable=False)
SEVERITIES = ("error", "warning", "info")
RUNS = click.IntRange(1, MOST_RUNS)


def together(*decorators: Decorator) -> Decorator:
    return lambda function: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), function)


def parsed_with(parse: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """A click callback from a function that raises ValueError."""

    def callback(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        try:
            return tuple(map(parse, value)) if isinstance(value, tuple) else None if value is None else parse(value)
        except ValueError as error:
            raise click.BadParameter(printable(str(error))) from None

    return callback


def output(*more: str, without: Collection[str] = ()) -> Decorator:
    choices = click.Choice([each for each in (*RENDERERS, "json", "yaml", *more) if each not in without])
    return click.option("-o", "--output", type=choices, default="text", help="Default: text.")


def fail_on(*severities: str) -> Decorator:
    help = "Exit with 1 for a finding of this severity or worse. Default: warning."
    return click.option("--fail-on", type=click.Choice([*severities, "never"]), default="warning", help=help)


def selector(help: str) -> Decorator:
    return click.option("-l", "--selector", metavar="LABELS", callback=parsed_with(parse_selector), help=help)


connection = together(
    click.option("--kubeconfig", type=PATH, help="Default: $KUBECONFIG, else ~/.kube/config."),
    click.option("--context", help="The kubeconfig context. Default: the current one."),
    click.option("--in-cluster", is_flag=True, help="Use the pod's service account instead of a kubeconfig."),
)
scheduler_config = click.option("--scheduler-config", type=PATH, help="A KubeSchedulerConfiguration.")
kube_version = click.option("--kube-version", metavar="X.Y", help="1.30 to 1.37. Default: the cluster's, else 1.34.")
folders = together(
    click.option("-k", "--kustomize", type=PATH, multiple=True, help="A folder to build with kubectl kustomize."),
    click.option("-R", "--recursive", is_flag=True, help="Read folders within folders."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Files to leave out of -f, as in .gitignore."),
)
no_fixes = click.option("--no-fixes", "fixes", is_flag=True, callback=parsed_with(not_), help="Search for no fixes.")
strict = click.option("--strict", is_flag=True, help="Exit with 1 if an answer is unknown.")


def questions(function: Callable[..., Any]) -> Callable[..., Any]:
    """Passes the flags that name inputs to the command as one argument, its first."""

    @wraps(function)
    def command(**flags: Any) -> Any:
        from kubeplace.api import Questions

        flags["drawing"] = flags.get("output") == "html"
        flags["patching"] = flags.get("output") == "patch"
        if flags["patching"] and not (flags["fixes"] and flags["filename"]):
            raise click.UsageError("-o patch prints fixes to the files of -f: it needs -f, and not --no-fixes")
        if flags.get("mapped") and flags["output"] in ("json", "yaml", "patch"):
            raise click.UsageError(f"--map is a picture, and cannot be part of -o {flags['output']}")
        # Most objects live to the end, so frequent collections would be wasted work, and so would the one at exit.
        gc.set_threshold(200_000, 50, 1000)
        atexit.register(gc.freeze)
        named = {name: flags.pop(name) for name in Sources.__dataclass_fields__ if name in flags}
        with progress.shown():
            return function(Questions(**named), **flags)

    return command


sources = together(
    click.option("-s", "--snapshot", type=PATH, multiple=True, help="The cluster as it is. Default: the live one."),
    click.option("-f", "--filename", type=PATH, multiple=True, help="Manifests to apply: a file, a folder or -."),
    folders,
    click.option("-n", "--namespace", help="The namespace of objects that name none, and the one shown."),
    click.option("-A", "--all-namespaces", is_flag=True, help="Show every namespace, as without -n."),
    connection,
    scheduler_config,
    kube_version,
    click.option("--no-autoscaler", is_flag=True, help="Freeze the nodes: no autoscaler adds or removes one."),
    click.option("--seed", type=int, default=0, help="Decides ties, which Kubernetes breaks at random."),
    questions,
)
outcome = together(
    sources,
    output("patch"),
    click.option("--map", "mapped", is_flag=True, help="Draw the pods by zone, above the text or the Markdown."),
    click.option("--runs", type=RUNS, default=1, help="Try this many seeds and report the range."),
    click.option("--save", type=PATH, help="Write the resulting cluster as a snapshot: YAML, or JSON for *.json."),
    no_fixes,
    strict,
)


def emit(result: Any, format: str, *, fail_on: str | None = None, strict: bool = False, **how: Any) -> None:
    """Print a result and exit. With `fail_on`, its findings decide the status: nothing reaches `never`."""
    text = render(result, format, minor=fail_on == "info", **how)
    progress.finish()
    if format == "patch":
        click.echo(text, err=True)
        text = result.patch.removesuffix("\n")
    if text:
        # A file is UTF-8 whatever the locale of the pipeline.
        write(text if format in ("text", "wide") else text.encode())
    failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on in SEVERITIES else ()
    failed = any(each.severity in failing for each in result.findings) if fail_on else not result.ok
    sys.exit(1 if failed or (strict and (result.unknown or getattr(result, "interrupted", ()))) else 0)


def echo(lines: Iterable[str]) -> None:
    write("\n".join(map(printable, lines)))


def write(text: str | bytes) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None
