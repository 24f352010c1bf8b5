"""Raw results on disk, a JSON file for each table, so that parts that run apart make one report."""

import json
import os
import platform
from pathlib import Path

from bench import tables
from bench.clusters import SHAPES
from bench.tables import Rows

_TABLES = {
    "comparison": ("Beside kube-scheduler", tables.comparison, tables.COMPARISON_KEY),
    "engine": ("The engine alone", tables.engine, ""),
    "targets": ("Whole commands", tables.target, ""),
    "scale": ("Ten times the nodes and pods", tables.tenfold, ""),
    "growth": ("Ten times the size", tables.tenfold, tables.TENFOLD_KEY),
    "awkward": ("Awkward cases", tables.tenfold, tables.TENFOLD_KEY),
}


def section(table: str, rows: Rows) -> str:
    title, cells, key = _TABLES[table]
    return f"## {title}\n\n{tables.markdown(rows, cells)}\n\n{key}".rstrip() + "\n"


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def read(self, table: str) -> Rows:
        path = self.folder / f"{table}.json"
        rows = json.loads(path.read_text()) if path.exists() else {}
        return dict(sorted(rows.items(), key=_by_cluster)) if table == "comparison" else rows

    def add(self, table: str, rows: Rows) -> None:
        """Each replaces an earlier row of its name."""
        machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
        noted = {name: row | {"machine": machine, "load": os.getloadavg()[0]} for name, row in rows.items()}
        (self.folder / f"{table}.json").write_text(json.dumps(self.read(table) | noted, indent=1))

    def report(self) -> str:
        """Everything saved so far. Also writes report.md and, if there is a comparison, comparison.png."""
        saved = {table: rows for table in _TABLES if (rows := self.read(table))}
        machines = sorted({row["machine"] for rows in saved.values() for row in rows.values()})
        sections = [section(table, rows) for table, rows in saved.items()]
        text = "\n".join([*sections, f"Measured on: {'; '.join(machines) or 'nothing yet'}.\n"])
        (self.folder / "report.md").write_text(text)
        if compared := {
            name: row for name, row in saved.get("comparison", {}).items() if "live" in row and "error" not in row
        }:
            from bench.plot import draw

            draw(compared, self.folder / "comparison.png")
        return text


def _by_cluster(item: tuple[str, object]) -> tuple[int, str, int]:
    nodes, state, shape = item[0].split("/")
    return int(nodes), state, SHAPES.index(shape)
