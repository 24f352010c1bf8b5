"""One line on a terminal that says what a long command is doing. It is off until the command line turns it on."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

_PATIENCE, _PAUSE = 2.0, 0.1
"""In seconds: before the line first shows, and between two drawings."""


class _Line:
    def __init__(self, terminal: int, clock: Callable[[], float]) -> None:
        self._terminal, self._clock, self._process = terminal, clock, os.getpid()
        self._start = clock()
        self._due, self._width = self._start + _PATIENCE, 0
        self.stage: Callable[[], str] | None = None

    def tick(self, doing: str) -> None:
        if (now := self._clock()) >= self._due and os.getpid() == self._process:
            self._due = now + _PAUSE
            self.draw(f"{now - self._start:.0f} s: {self.stage() if self.stage else doing}")

    def draw(self, text: str) -> None:
        with suppress(OSError):  # A terminal that has gone away is no reason to lose the answer.
            # A line that wraps could not be erased. A terminal that does not know its size says 0.
            text = text[: (os.get_terminal_size(self._terminal).columns or 80) - 1]
            if text or self._width:
                os.write(self._terminal, f"\r{text:{self._width}}\r".encode())
            self._width = len(text)


_line: _Line | None = None


@contextmanager
def shown(descriptor: int = 2, clock: Callable[[], float] = monotonic) -> Iterator[None]:
    global _line
    _line = _Line(descriptor, clock) if os.isatty(descriptor) else None
    try:
        yield
    finally:
        finish()


def finish() -> None:
    """Erase the line for good. Call it before anything else is printed."""
    global _line
    if _line:
        _line.draw("")
    _line = None


def tick(doing: str = "working") -> None:
    """Call it often. During a stage, that is what the line tells of."""
    if _line:
        _line.tick(doing)


@contextmanager
def stage(describe: Callable[[], str]) -> Iterator[None]:
    """Of stages within one another, the line tells of the outermost."""
    if not (line := _line) or line.stage:
        yield
        return
    line.stage = describe
    try:
        yield
    finally:
        line.stage = None


def counted(items: Collection[T], doing: str) -> Iterable[T]:
    """The items, as a stage."""

    def counting() -> Iterator[T]:
        done = 0
        with stage(lambda: f"{doing}, {done:,} of {len(items):,}"):
            for item in items:
                tick()
                yield item
                done += 1

    return counting() if _line else items
