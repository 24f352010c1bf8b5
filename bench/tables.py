"""Rows of results, as Markdown."""

from collections.abc import Callable

from bench.clusters import Data

Rows = dict[str, Data]
Cells = Callable[[Data], dict[str, str]]
_COSTS = {"Wall": "wall", "CPU": "cpu", "Memory": "mb"}


COMPARISON_KEY = """\
Rates are pods a second, and the peer is kube-scheduler with no rate limit, under the better of two profiles: its
default sampling, and scoring every node. Its timer is scheduling_algorithm_duration_seconds: filtering and scoring,
without the API server. The engine's is the first scheduling loop of a fresh process: queue, filter and score every
node, and bind in the index. Live is from when all pods exist to the last binding, on the same API server, which
runs at a lower priority than either scheduler. plan is a whole process: start, read the cluster, place the same pods
and print JSON."""
TENFOLD_KEY = """\
Each is a whole `kubeplace plan -o json`. A ratio is the full size's cost over that of a tenth, on the same nodes. The
net ratio is of CPU time, less that of a plan of the nodes alone; it is left out where little else is left."""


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


def rates(row: Data) -> dict[str, float]:
    """Pods a second in a row of the comparison. Each of the peer's two is that of its better profile."""
    pods, trials = row["pods"], row["peer"].values()
    return {
        "peer timer": max(map(_by_timer, trials)),
        "engine": pods / row["engine"]["wall"],
        "peer end to end": max(pods / each["cost"]["wall"] for each in trials),
        "kubeplace end to end": pods / row["live"]["cost"]["wall"],
    }


def comparison(row: Data) -> dict[str, str]:
    timer, ours, peer_live, ours_live = rates(row).values()
    return {
        "Pods": f"{row['pods']:,}",
        "Peer's timer": figure(timer),
        "Its profile": max(row["peer"], key=lambda profile: _by_timer(row["peer"][profile])),
        "Engine": figure(ours),
        "Times": figure(ours / timer),
        "Peer, live": figure(peer_live),
        "kubeplace, live": figure(ours_live),
        "Times, live": figure(ours_live / peer_live),
        "plan, s": figure(row["plan"]["wall"]),
        "plan, MB": figure(row["plan"]["mb"]),
    }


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


def _process(cost: dict[str, float]) -> dict[str, str]:
    return {"Wall s": figure(cost["wall"]), "CPU s": figure(cost["cpu"]), "Peak MB": figure(cost["mb"])}


def _by_timer(trial: Data) -> float:
    return trial["attempts"] / trial["timer"]
