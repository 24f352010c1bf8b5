"""Writes input files, and runs commands on them as fresh processes."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import msgspec

from bench.clusters import App, Data
from bench.recount import Wrong, verify

ROOT = Path(__file__).parent.parent
# An installed package has compiled bytecode.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
Measurement = Callable[["Runner"], Data]
"""Gives one row of a table. Raises Wrong."""
Clock = Callable[["Run"], float]
T = TypeVar("T")


@dataclass
class Run:
    cost: Data
    """`wall` and `cpu` in seconds, the `range` of the first, and the peak memory of the largest process in `mb`."""
    output: bytes

    @property
    def data(self) -> Data:
        return msgspec.json.decode(self.output)


@dataclass
class Runner:
    folder: Path
    shrink: int = 1
    seconds: int = 180
    """The longest that one command may take."""
    shows_commands: bool = False
    runs: int = 1

    def size(self, full: int) -> int:
        return max(1, full // self.shrink)

    def write(self, name: str, content: list[Data] | str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            path.write_bytes(msgspec.json.encode({"apiVersion": "v1", "kind": "List", "items": content}))
        return path

    def python(self, *arguments: object, statuses: tuple[int, ...] = (0,), clock: Clock | None = None) -> Run:
        """The median of `runs` runs. `clock` reads the seconds off a command that times itself."""
        command = [sys.executable, *map(str, arguments)]
        if self.shows_commands:
            print(f"$ {shlex.join(command)}", file=sys.stderr)
        runs = [self._once(command, statuses) for _ in range(self.runs)]
        for run in runs if clock else ():
            run.cost["wall"] = clock(run)
        median, span = middle(runs, lambda run: run.cost["wall"])
        return Run(median.cost | {"range": span}, median.output)

    def kubeplace(self, *arguments: object, statuses: tuple[int, ...] = (0,)) -> Run:
        return self.python("-m", "kubeplace", *arguments, statuses=statuses)

    def plan(self, name: str, snapshot: list[Data], manifests: list[Data], *flags: str, status: int = 0) -> Run:
        files = "-s", self.write(f"{name}-snapshot.json", snapshot), "-f", self.write(f"{name}-apply.json", manifests)
        return self.kubeplace("plan", *files, "-o", "json", *flags, statuses=(status,))

    def saved(self, name: str, snapshot: list[Data], manifests: list[Data]) -> Path:
        """The snapshot that a plan leaves. Making it is not measured."""
        path = self.folder / f"{name}-snapshot.json"
        replace(self, runs=1).plan(f"{name}-setup", snapshot, manifests, "--save", str(path))
        return path

    def place(self, name: str, snapshot: list[Data], apps: list[App], kind: str = "Deployment") -> Run:
        """A plan in which every replica must be placed, and placed well."""
        run = self.plan(name, snapshot, [app.controller(kind) for app in apps])
        verify(snapshot, placements(run.data, apps), sum(app.replicas for app in apps))
        return run

    def _once(self, command: list[str], statuses: tuple[int, ...]) -> Run:
        report = self.write("cost.json", "")
        meter = [sys.executable, "-IS", str(ROOT / "bench/meter.py"), str(report), str(self.seconds)]
        done = subprocess.run(
            [*meter, *command], cwd=ROOT, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True
        )
        status, cost = msgspec.json.decode(report.read_bytes())
        if cost["wall"] >= self.seconds:
            raise Wrong(f"stopped after {self.seconds} s")
        if status not in statuses or b"Traceback" in done.stderr or not (done.stdout or status == 0):
            raise Wrong(f"exit status {status}: {' '.join(done.stderr.decode().splitlines()[-1:])}")
        return Run(cost, done.stdout)


def middle(runs: list[T], figure: Callable[[T], float]) -> tuple[T, tuple[float, float]]:
    """The median run by this figure, and the figure's range."""
    ordered = sorted(runs, key=figure)
    return ordered[len(ordered) // 2], (figure(ordered[0]), figure(ordered[-1]))


def placements(plan: Data, apps: list[App]) -> list[tuple[App, str]]:
    by_name = {(app.namespace, app.name): app for app in apps}
    named = ((pod["namespace"], pod["workload"].partition("/")[2], pod["node"]) for pod in plan["pods"])
    return [(by_name[namespace, name], node) for namespace, name, node in named if node]
