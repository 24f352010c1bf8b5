"""The comparison as a picture: a panel for each cluster, and a line for each shape."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from bench.tables import Rows, figure, rates

_PEER, _OURS = "#c8641e", "#1f62b0"
_PAIRS = (
    ("Choosing nodes", "peer timer", "engine"),
    ("End to end, on a real API server", "peer end to end", "kubeplace end to end"),
)


def draw(rows: Rows, path: Path) -> None:
    clusters: dict[str, dict[str, dict[str, float]]] = {}
    for name, row in rows.items():
        title = f"{row['nodes']:,} nodes, {row['state']}\n{row['pods']:,} pods"
        clusters.setdefault(title, {})[name.rpartition("/")[2]] = rates(row)
    picture = Figure(figsize=(11, 1 + 2 * len(clusters)), layout="constrained")
    grid = picture.subplots(len(clusters), len(_PAIRS), sharex="col", sharey="row", squeeze=False)
    for panels, (title, shapes) in zip(grid, clusters.items(), strict=True):
        for panel, (_, theirs, ours) in zip(panels, _PAIRS, strict=True):
            _panel(panel, {shape: (each[theirs], each[ours]) for shape, each in shapes.items()})
        panels[0].set_ylabel(title, fontweight="bold")
    for top, bottom, (heading, _, _) in zip(grid[0], grid[-1], _PAIRS, strict=True):
        top.set_title(heading)
        bottom.set_xlabel("pods a second (logarithmic)")
    picture.legend(*grid[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    picture.savefig(path, dpi=110)


def _panel(panel, pairs: dict[str, tuple[float, float]]) -> None:
    theirs, ours = zip(*pairs.values(), strict=True)
    lines = range(len(pairs))
    panel.hlines(lines, theirs, ours, color="0.75")
    panel.plot(theirs, lines, "s", color=_PEER, label="kube-scheduler")
    panel.plot(ours, lines, "o", color=_OURS, label="kubeplace")
    for line, pair in enumerate(pairs.values()):
        times = f"{figure(pair[1] / pair[0])}\N{MULTIPLICATION SIGN}"
        panel.annotate(times, (max(pair), line), (7, 0), textcoords="offset points", va="center", fontsize=9)
    panel.set(xscale="log", yticks=lines, yticklabels=list(pairs), ylim=(len(pairs) - 0.4, -0.6), xmargin=0.15)
    panel.xaxis.set(
        major_locator=LogLocator(subs=(1, 3)),
        major_formatter=StrMethodFormatter("{x:,.0f}"),
        minor_locator=NullLocator(),
    )
    panel.grid(axis="x", color="0.92")
    panel.spines[["top", "right"]].set_visible(False)
