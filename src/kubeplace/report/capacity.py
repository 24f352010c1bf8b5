"""`capacity` as text and as data."""

from dataclasses import asdict
from typing import Any

from kubeplace.analysis.capacity import Capacity
from kubeplace.model.words import count, listed
from kubeplace.report.explain import caveat_text
from kubeplace.report.terminal import paint, table, wrap

_MOST_NODES = 8


def capacity_text(capacity: Capacity, *, wide: bool = False) -> list[str]:
    number = capacity.replicas
    fits = f"{count(number, 'more replica')} fit{'s' * (number == 1)}" if number else "no more replicas fit"
    lines: list[str] = [paint(f"{capacity.workload}: {fits}", "green" if number else "red", bold=True)]
    if wide and capacity.nodes:
        lines += ["", *table([["NODE", "MORE"], *([name, f"{n:,}"] for name, n in capacity.nodes.items())], "  ")]
    elif len(capacity.nodes) > _MOST_NODES:
        low, high = min(capacity.nodes.values()), max(capacity.nodes.values())
        lines += ["", f"  Nodes: {len(capacity.nodes):,}, with {low if low == high else f'{low} to {high}'} on each"]
    elif capacity.nodes:
        lines += ["", *wrap(f"Nodes: {_shares(capacity.nodes)}", "  ", " " * 9)]
    if len(capacity.zones) > 1:
        lines += wrap(f"Zones: {_shares(capacity.zones)}", "  ", " " * 9)
    if capacity.limits:
        lines += ["", "What stops the next one:"]
    for limit in capacity.limits:
        where = f"{limit.what}, on {listed(limit.nodes)}: " if len(limit.nodes) > 1 else f"{limit.what}: "
        lines += wrap(f"{where}{limit.nodes[0]} {limit.evidence}", "  - ", "    ")
    event = capacity.message.startswith("0/")
    return [*lines, "", *wrap("Event: " * event + capacity.message, "", "  "), *caveat_text(capacity.caveats)]


def capacity_data(capacity: Capacity) -> dict[str, Any]:
    return asdict(capacity)


def _shares(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({number:,})" for name, number in counts.items())
