"""Rows of results, as Markdown."""

from collections.abc import Callable, Iterable

from bench.clusters import Data

Rows = dict[str, Data]
Cells = Callable[[Data], dict[str, str]]
_COSTS = {"Wall": "wall", "CPU": "cpu", "Memory": "mb"}
_DASH = "\N{EN DASH}"

COMPARISON_KEY = """\
Rates are pods a second, and the peer is kube-scheduler with no rate limit, under the better of two profiles: its
default sampling, and scoring every node. Its timer is scheduling_algorithm_duration_seconds: filtering and scoring,
without the API server. The engine's is the first scheduling loop of a fresh process: queue, choose among all
nodes, and bind in the index. Live is from when all pods exist to the last binding, on the same API server, which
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


def ranged(value: float, span: Iterable[float]) -> str:
    return f"{figure(value)} ({_DASH.join(map(figure, sorted(span)))})"


def by_timer(trial: Data) -> float:
    return trial["attempts"] / trial["timer"]


def rates(row: Data) -> dict[str, float]:
    """Pods a second in a row of the comparison. Each of the peer's two is that of its better profile."""
    pods, trials = row["pods"], row["peer"].values()
    return {
        "peer timer": by_timer(row["peer"][row["profile"]]),
        "engine": pods / row["engine"]["wall"],
        "peer end to end": max(pods / each["cost"]["wall"] for each in trials),
        **({"kubeplace end to end": pods / row["live"]["cost"]["wall"]} if "live" in row else {}),
    }


def comparison(row: Data) -> dict[str, str]:
    timer, ours, peer_live, *live = rates(row).values()
    return {
        "Pods": f"{row['pods']:,}",
        "Peer's timer": ranged(timer, row["range"]),
        "Its profile": row["profile"],
        "Engine": _rate(row),
        "Times": figure(ours / timer),
        "Peer, live": figure(peer_live),
        **({"kubeplace, live": figure(live[0]), "Times, live": figure(live[0] / peer_live)} if live else {}),
        "plan, s": ranged(row["plan"]["wall"], row["plan"]["range"]),
        "Times, plan": figure(row["pods"] / row["plan"]["wall"] / timer),
        "plan, MB": figure(row["plan"]["mb"]),
    }


def engine(row: Data) -> dict[str, str]:
    return {"Nodes": f"{row['nodes']:,}", "Pods": f"{row['pods']:,}", "Pods a second": _rate(row)}


def target(row: Data) -> dict[str, str]:
    beside = ""
    if "yardstick" in row:
        name, seconds = row["yardstick"]
        beside = f"{figure(row['cost']['wall'] / seconds)} times {name} ({figure(seconds)} s)"
    return {"Work": row["work"], **_process(row["cost"]), "Beside": beside, "Target": row.get("target", "")}


def tenfold(row: Data) -> dict[str, str]:
    full, tenth = row["cost"], row["tenth"]
    ratios = {f"{name} ratio": figure(full[key] / tenth[key]) for name, key in _COSTS.items()}
    # A difference that is small beside the fixed cost is mostly noise.
    if (fixed := row.get("fixed")) and (extra := tenth["cpu"] - fixed["cpu"]) > fixed["cpu"] / 4:
        ratios["Net ratio"] = figure((full["cpu"] - fixed["cpu"]) / extra)
    return {"Work": row["work"], **_process(full), "A tenth, CPU s": figure(tenth["cpu"]), **ratios}


def _rate(row: Data) -> str:
    pods, cost = row["pods"], row["engine"]
    return ranged(pods / cost["wall"], (pods / seconds for seconds in cost["range"]))


def _process(cost: Data) -> dict[str, str]:
    return {"Wall s": ranged(cost["wall"], cost["range"]), "CPU s": figure(cost["cpu"]), "Peak MB": figure(cost["mb"])}
