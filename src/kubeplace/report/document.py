"""The tree that each result is turned into once, and that text, Markdown and HTML are each rendered from.

All its text is plain and may be a user's: escaping is the renderer's job.
"""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

from msgspec import Struct

from kubeplace.model.findings import Location
from kubeplace.model.meta import Key, ObjectRef, replace
from kubeplace.model.words import count
from kubeplace.results.answer import State
from kubeplace.results.outcome import RemovedPod

T = TypeVar("T")
Tone = Literal["error", "warning", "info", "ok", ""]
Detail = Literal["short", "whole", "wide"]
"""`short` is cut for a terminal. `whole` is for a format that cuts for itself. `wide` names every pod and node."""


class Block(Struct, kw_only=True):
    joined: bool = False
    """Whether a terminal leaves out the empty line above it."""


class Text(Block):
    text: str
    tone: Tone = ""
    where: Location | None = None
    hanging: int = 0
    strong: bool = False


Rows = Sequence[Sequence[str | Text]]


class Commands(Block):
    """Never wrapped, so that they can be copied."""

    lines: Sequence[str]


class Aside(Block):
    """A page may fold it under `title`. A terminal puts `lead` before each line."""

    title: str
    lines: Sequence[str]
    lead: str = ""
    folded: bool = True


class Items(Block):
    title: Text | None
    items: Sequence[Sequence[Block]]
    marker: Literal["-", "1.", ""] = "-"


class Steps(Block):
    """A number, and what is left of it after each step."""

    start: str
    steps: Sequence[tuple[str, Text]]


class Table(Block):
    title: str
    header: Sequence[str]
    rows: Rows
    spare_column: bool = False
    """Whether a narrow terminal is better without the last column than folded."""


class Drawing(Block):
    draw: Callable[[int], list[str]]
    """Gives a terminal's lines, for a number of columns."""


class Section(Block):
    """One thing that the reader should know."""

    tone: Tone
    label: str
    headline: str
    blocks: Sequence[Block] = ()
    namespace: str = ""
    object: str = ""
    """As `Kind/name`: the page shows the section when this is chosen."""
    doubts: Sequence[ObjectRef] = ()
    """The objects whose answer it says is unknown."""


class Diagnostic(Section, kw_only=True):
    """A section that points at a line, in the manner of rustc. Its label is a rule."""

    place: str
    location: Location | None
    remarks: Sequence[tuple[str, str]]
    command: str


class Report(Struct):
    command: str
    ok: bool
    summary: Text
    """A page leads with it. A terminal shows it where it stands among the blocks, if it does."""
    blocks: list[Block]
    caveats: Sequence[str] = ()
    state: State | None = None
    """The cluster for a page to draw, with the scheduler's `events` for its Pending pods."""
    events: dict[Key, str] = {}
    unknown: int = 0
    moves: Sequence[RemovedPod] = ()
    """For a page: the pods that were taken away, each with its replacement."""
    overview: Table | None = None
    """For a page, which opens with it."""

    @property
    def verdict(self) -> tuple[Tone, str]:
        tone = tone_of(self.ok, self.unknown)
        return tone, {"ok": "OK", "warning": "unknown", "error": "not OK"}[tone]

    @property
    def sections(self) -> list[Section]:
        """The worst first, because a page cuts the last."""
        found = [each for each in self.blocks if isinstance(each, Section)]
        return [each for tone in ("error", "warning", "info", "ok", "") for each in found if each.tone == tone]

    @property
    def rest(self) -> list[Block]:
        return [each for each in self.blocks if not isinstance(each, Section | Drawing) and each is not self.summary]


def tone_of(ok: bool, unknown: int) -> Tone:
    return "error" if not ok else "warning" if unknown else "ok"


def joined(*blocks: Block) -> list[Block]:
    return [*blocks[:1], *(replace(block, joined=True) for block in blocks[1:])]


def cut(items: list[T], most: int, detail: Detail) -> list[T]:
    return items[:most] if detail == "short" else items


def more(number: int, noun: str, hint: str = "-o wide lists them") -> list[Block]:
    return [Text(f"and {count(number, f'more {noun}')} ({hint})")] if number else []


def namespaced(header: list[str], rows: Rows, namespaces: Sequence[str] = ()) -> tuple[list[str], Rows]:
    """Each row opens with its namespace, which is dropped if those and `namespaces` are all `default`."""
    if any(each != "default" for each in (*namespaces, *(row[0] for row in rows))):
        return ["Namespace", *header], rows
    return header, [row[1:] for row in rows]
