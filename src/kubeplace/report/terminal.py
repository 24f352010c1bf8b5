"""Text for a terminal or a log. Colour is added with `paint`; click drops it for pipes."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from functools import lru_cache

import click

# Control characters, line breaks, the marks that reverse the direction of text, and what a CI runner obeys:
# `::name` at the start of a line, where wrapping may put any word, and `##[name` anywhere.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|:(?<![\S\n]:)(?=:[A-Za-z])|#(?=#\w*\[)"
)
_COMMAND = re.compile(r"`(?:kubeplace|kubectl|helm) [^`]*`")


def printable(text: str) -> str:
    """Users' text as one line, with anything that a terminal or a CI runner would obey written out instead."""
    return _UNPRINTABLE.sub(lambda m: f"\\x{ord(m[0]):x}" if m[0] in ":#" else ascii(m[0])[1:-1], text)


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    text, plain = printable(text), os.environ.get("NO_COLOR") or not (colour or bold or dim)
    return text if plain else click.style(text, colour, bold=bold or None, dim=dim or None)


def width() -> int:
    """Columns to wrap prose at. Piped output does not depend on the window."""
    return min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 120


def visible(line: str) -> int:
    return len(click.unstyle(line) if "\x1b" in line else line)


@lru_cache(maxsize=256)
def wrap(text: str, columns: int, lead: str = "", hanging: int = 0) -> Sequence[str]:
    """Remembered, because a rule says the same of many objects and wrapping is slow."""
    wrapper = textwrap.TextWrapper(max(columns, len(lead) + 20), lead, " " * (len(lead) + hanging))
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    # A command stays on one line, to be copied. Printable text has no NUL of its own.
    glued = _COMMAND.sub(lambda m: m[0].replace(" ", "\0"), printable(text))
    return [line.replace("\0", " ") for line in wrapper.wrap(glued)] or [lead]


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Columns three spaces apart, as kubectl prints them. The cells are already printable."""
    widths = [max(map(visible, column)) for column in zip(*rows, strict=True)]
    padded = ((cell + " " * (most - visible(cell)) for cell, most in zip(row, widths, strict=True)) for row in rows)
    return [(indent + "   ".join(cells)).rstrip() for cells in padded]
