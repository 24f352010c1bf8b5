import json
import sys
import tempfile
import time
from pathlib import Path

import click

from bench import awkward, engine, growth, tables, targets
from bench.recount import Wrong
from bench.runner import ROOT, Runner


@click.command()
@click.argument("part", type=click.Choice(["engine", "targets", "growth", "awkward"]))
@click.option("--only", multiple=True, metavar="NAME", help="Only this case, or those with this word between slashes.")
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the input files here, and print each command.")
@click.option("--pods", type=click.IntRange(1), help="How many pods `engine` places.")
@click.option("--shrink", type=click.IntRange(1, 50), default=1, help="Divide every size by this, for a trial.")
@click.option("--timeout", default=180, help="Seconds that one command may take.")
def main(part: str, only: tuple[str, ...], keep: Path | None, pods: int | None, shrink: int, timeout: int) -> None:
    measurements, cells = {
        "engine": (engine.measurements(pods or 5000), tables.engine),
        "targets": (targets.MEASUREMENTS, tables.target),
        "growth": (growth.MEASUREMENTS, tables.tenfold),
        "awkward": (awkward.MEASUREMENTS, tables.tenfold),
    }[part]
    chosen = [name for name in measurements if not only or any(f"/{word}/" in f"/{name}/" for word in only)]
    if not chosen:
        raise click.UsageError(f"the cases are {', '.join(measurements)}")
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner((keep or Path(scratch)).resolve(), shrink, timeout, bool(keep))
        for name in chosen:
            start = time.monotonic()
            try:
                rows[name] = measurements[name](runner)
            except Wrong as error:
                rows[name] = {"error": str(error)}
            click.echo(f"{name}: {time.monotonic() - start:.0f} s", err=True)
    path = ROOT / f"build/bench/{'trial/' * (shrink > 1)}{part}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | rows, indent=1))
    click.echo(tables.markdown(rows, cells))
    sys.exit(any("error" in row for row in rows.values()))


if __name__ == "__main__":
    main()
