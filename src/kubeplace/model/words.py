"""Counts, lists and near misses in plain English."""

import re
from collections.abc import Iterable, Sequence

_DIGITS = re.compile(r"([0-9]+)")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def span(low: int, high: int) -> str:
    return str(low) if low == high else f"{low} to {high}"


def listed(names: Sequence[str], most: int = 3, last: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`, `a, b and 7 more`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key that puts node-2 before node-10."""
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(_DIGITS.split(name))]


def nearest(word: str, known: Iterable[str], most: int = 3, cutoff: float = 0.6) -> list[str]:
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    return [by_lower[name] for name in get_close_matches(word.lower(), by_lower, most, cutoff)]
