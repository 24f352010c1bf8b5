"""Rows of results, as Markdown."""

from collections.abc import Callable

from bench.clusters import Data

Rows = dict[str, Data]
Cells = Callable[[Data], dict[str, str]]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def markdown(rows: Rows, cells: Cells) -> str:
    good = {name: cells(row) for name, row in rows.items() if "error" not in row}
    columns = list(dict.fromkeys(column for row in good.values() for column in row))
    grid = [["Case", *columns], *([name, *(row.get(column, "") for column in columns)] for name, row in good.items())]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    lines = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in grid] if good else []
    failures = [f"\nFAILED {name}: {row['error']}" for name, row in rows.items() if "error" in row]
    return "\n".join(lines + failures)


def engine(row: Data) -> dict[str, str]:
    cost = row["engine"]
    return {
        "Nodes": f"{row['nodes']:,}",
        "Pods": f"{row['pods']:,}",
        "Wall ms": figure(1000 * cost["wall"]),
        "CPU ms": figure(1000 * cost["cpu"]),
        "Pods/s": figure(row["pods"] / cost["wall"]),
        "Pods/CPU s": figure(row["pods"] / cost["cpu"]),
    }


def target(row: Data) -> dict[str, str]:
    beside = ""
    if "yardstick" in row:
        name, seconds = row["yardstick"]
        beside = f"{figure(row['cost']['wall'] / seconds)} times {name} ({figure(seconds)} s)"
    return {"Work": row["work"], **_process(row["cost"]), "Beside": beside, "Target": row.get("target", "")}


def tenfold(row: Data) -> dict[str, str]:
    full, tenth, fixed = row["cost"], row["tenth"], row["fixed"]
    ratios = {f"{name} ratio": figure(full[key] / tenth[key]) for name, key in _COSTS.items()}
    # A difference that is small beside the fixed cost is mostly noise.
    extra = tenth["cpu"] - fixed["cpu"]
    net = figure((full["cpu"] - fixed["cpu"]) / extra) if extra > fixed["cpu"] / 4 else "-"
    return {"Work": row["work"], **_process(full), "A tenth, CPU s": figure(tenth["cpu"]), **ratios, "Net ratio": net}


_COSTS = {"Wall": "wall", "CPU": "cpu", "Memory": "mb"}


def _process(cost: dict[str, float]) -> dict[str, str]:
    return {"Wall s": figure(cost["wall"]), "CPU s": figure(cost["cpu"]), "Peak MB": figure(cost["mb"])}
