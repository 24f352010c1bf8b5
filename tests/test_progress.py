import os
from functools import partial
from itertools import count

import pytest

from kubeplace import progress
from tests.builders import cli, deployment, nodes, table, write

pty = pytest.importorskip("pty")


class Terminal:
    def __init__(self):
        self.screen, self.descriptor = pty.openpty()

    def lines(self):
        """Each drawing, with the blanks that cover the one before."""
        os.write(self.descriptor, b"$")
        written = b""
        while not written.endswith(b"$"):
            written += os.read(self.screen, 4096)
        return [each for each in written.decode()[:-1].split("\r") if each]


@pytest.fixture
def terminal():
    yield (made := Terminal())
    os.close(made.screen)
    os.close(made.descriptor)


def test_the_line_shows_after_two_seconds_and_is_erased(terminal):
    with progress.shown(terminal.descriptor, iter([0, 1.9, 2, 2.05, 3]).__next__):
        for doing in ("too soon", "placing pods", "too often", "reading"):
            progress.tick(doing)
    assert terminal.lines() == ["2 s: placing pods", "3 s: reading     ", " " * len("3 s: reading")]


def test_quick_work_writes_nothing(terminal):
    with progress.shown(terminal.descriptor, lambda: 0):
        progress.tick()
    assert terminal.lines() == []


def test_the_outermost_stage_is_told_of(terminal):
    with progress.shown(terminal.descriptor, count(0, 2).__next__):
        for _ in progress.counted("ab", "outer"):
            list(progress.counted("c", "inner"))
    assert [each[5:] for each in terminal.lines()[:-1]] == ["outer, 0 of 2"] * 2 + ["outer, 1 of 2"] * 2


def test_a_file_gets_no_line(tmp_path):
    with open(tmp_path / "log", "wb") as log, progress.shown(log.fileno(), count(0, 2).__next__):
        progress.tick()
    assert (tmp_path / "log").read_bytes() == b""


COMMANDS = {
    "reading": (["audit"], "reading"),
    "placing": (["plan"], "placing pods"),
    "fixes": (["whatif", "scale", "web", "--replicas", "9"], "trying fixes"),
    "drains": (["whatif", "drain", "n1", "n2"], "draining nodes, 1 of 2"),
    "upgrades": (["whatif", "upgrade"], "replacing batches of nodes, 1 of 2"),
    "scenarios": (["check", "--runs", "1"], "trying scenarios in run 1, 1 of 4"),
    "sizes": (["size"], "0 sizes tried: none works yet"),
}


@table(COMMANDS)
def test_a_command_tells_of(words, told, terminal, tmp_path, monkeypatch):
    drawn = []
    # A terminal that nobody reads would fill up.
    monkeypatch.setattr(progress._Line, "draw", lambda _, text: drawn.append(text))
    monkeypatch.setattr(progress, "shown", partial(progress.shown, terminal.descriptor, count().__next__))
    cli(*words, "-s", write(tmp_path / "cluster.json", *nodes(2), deployment("web", cpu=1)))
    assert (any(told in each for each in drawn), drawn[-1]) == (True, "")
