"""Which answers are unknown, and why."""

from collections.abc import Iterable, Sequence

from kubeplace.model.meta import ObjectRef
from kubeplace.model.words import count, listed
from kubeplace.report.document import Block, Items, Section, Text


def unknown_blocks(
    doubts: Iterable[tuple[ObjectRef, Sequence[str]]], caveats: Sequence[str], noun: str = "workload"
) -> tuple[list[Block], list[str]]:
    """Each reason once, with the workloads that it touches; and the caveats that are left to tell."""
    touched: dict[str, dict[ObjectRef, None]] = {}
    for workload, reasons in doubts:
        for reason in reasons:
            touched.setdefault(reason, {})[workload] = None
    if not touched:
        return [], [*caveats]
    lines = [[Text(f"{listed([each.title for each in refs])}: {reason}")] for reason, refs in touched.items()]
    doubted = sorted(set().union(*touched.values()))
    headline = f"The answer is unknown for {count(len(doubted), noun)}"
    section = Section("warning", "unknown", headline, [Items(None, lines)], doubts=doubted)
    return [section], [each for each in caveats if each not in touched]
