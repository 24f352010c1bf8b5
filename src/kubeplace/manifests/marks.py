"""Where each field of one object is written. Worked out only for objects that something is said about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from kubeplace.manifests.secrecy import may_show
from kubeplace.model.findings import Location, Path

_LONGEST_SHOWN = 240
_WORD = re.compile(r"\w")
_COMMENT = re.compile(r"\s+#.*")

Span = tuple[int, int]


@dataclass(slots=True)
class Mark:
    """A value's place in the text, with its key's if it has one."""

    span: Span
    children: "dict[str | int, Mark] | None" = None
    key: Span | None = None


@dataclass(slots=True)
class Repeat:
    """A key that is written twice in one mapping."""

    path: Path
    first: Span
    second: Span


@dataclass
class Outline:
    """The text of one object, from the start of its first line to the end of its last, and its marks."""

    file: str
    text: str
    first_line: int
    root: Mark
    scalars: list[tuple[Span, Path]] = field(default_factory=list)
    """Every value, and every key that may be part of a secret."""
    repeats: list[Repeat] = field(default_factory=list)
    template: str = ""
    shared_lines: tuple[int, ...] = ()
    """Lines that also hold text from outside the object."""
    first_column: int = 0
    """How much of the first line was cut off."""
    listed: int | None = None
    """The object's place in its List, if the text is that of the whole List."""

    def find(self, path: Path, key: bool) -> Span:
        mark = self.root
        for step in path:
            if mark.children is None or step not in mark.children:
                key = True
                break
            mark = mark.children[step]
        if mark is self.root and mark.children and "kind" in mark.children:
            return mark.children["kind"].span
        start, end = mark.span
        one_line = start < end and self.text.find("\n", start, end) < 0
        return mark.key if mark.key and (key or not one_line) else mark.span

    def location(self, span: Span, kind: str) -> Location:
        start, end = span
        line_start = self.text.rfind("\n", 0, start) + 1
        line_end = self.text.find("\n", start)
        line_end = len(self.text) if line_end < 0 else line_end
        line = self.first_line + self.text.count("\n", 0, start)
        hidden = line in self.shared_lines or line_end - line_start > _LONGEST_SHOWN
        shown = "" if hidden else self._masked(line_start, line_end, kind)
        column = start - line_start + 1 + (0 if line_start else self.first_column)
        end = min(end, line_start + len(shown) if shown else line_end)
        return Location(self.file, line, column, max(end - start, 1), shown, self.template)

    def _masked(self, line_start: int, line_end: int, kind: str) -> str:
        """The line without its comment, and with stars for every value that could be a secret."""
        line = self.text[line_start:line_end]
        last = 0
        for start, end, path in self._scalars_within(line_start, line_end):
            last = max(last, end)
            own = self.listed is None or path[:2] == ("items", self.listed)
            if not may_show(kind if own else "", path if self.listed is None else path[2:]):
                line = line[:start] + "*" * (end - start) + line[end:]
        return (line[:last] + _COMMENT.sub("", line[last:])).rstrip()

    def _scalars_within(self, low: int, high: int) -> Iterator[tuple[int, int, Path]]:
        for (start, end), path in self.scalars:
            if start < high and end > low:
                yield max(start, low) - low, min(end, high) - low, path


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None
