import sys

import click

from kubeplace.report import terminal
from kubeplace.report.render import render
from tests.builders import apart, deployment, node, nodes, planned


def test_only_commands_pass_the_edge_of_a_narrow_terminal(monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "50")
    outcome = planned([*(node(f"a-long-node-name-{i}") for i in range(3)), deployment("a", 4, affinity=apart("a"))])
    too_long = [line for line in click.unstyle(render(outcome, "text")).splitlines() if len(line) > terminal.width()]
    assert {line.split()[0].strip("`") for line in too_long} == {"kubectl"}


def test_no_color(monkeypatch):
    outcome = planned(nodes(1), deployment("a", 2, affinity=apart("a")))
    assert "\x1b" in render(outcome, "text")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in render(outcome, "text")


def test_escape_sequences_in_a_snapshot_stay_text(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    outcome = planned([node("n\x1b[2J", taints=["t=\x1b[2J:NoSchedule"], cordoned=True)], deployment("a"))
    shown = render(outcome, "text")
    assert "\x1b" not in shown
    assert "n\\x1b[2J" in shown
