"""Text for a terminal. Colour is added with these functions; click drops it for pipes."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence

import click

# Control characters other than the newline, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Styled(str):
    """A piece of text that is safe to print, and whose escape sequences are ours."""


def printable(text: str) -> str:
    """Users' text with anything that a terminal would obey written out instead."""
    if isinstance(text, Styled):
        return text
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> Styled:
    text = printable(text)
    return Styled(text if os.environ.get("NO_COLOR") else click.style(text, colour, bold=bold or None, dim=dim or None))


def width() -> int:
    """Columns to wrap prose at. Piped output does not depend on the window."""
    return min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 120


def wrap(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    return textwrap.wrap(
        printable(text),
        max(width(), len(indent) + 20),
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Columns three spaces apart, as kubectl prints them."""
    cells = [[printable(cell).replace("\n", "\\n") for cell in row] for row in rows]
    lengths = [[len(click.unstyle(cell) if "\x1b" in cell else cell) for cell in row] for row in cells]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    return [
        Styled((indent + "   ".join(c + " " * (w - n) for c, n, w in zip(row, sizes, widths, strict=True))).rstrip())
        for row, sizes in zip(cells, lengths, strict=True)
    ]
