"""Every command that an answer offers runs as printed."""

import json
import os
import re
import subprocess

import pytest

from kubeplace.model import shell
from tests.builders import budget, cli, deployment, nodes, planned, pod, saved, table, with_metadata, write

CLUSTER, APP = "my  cluster's.json", "app `$(id)`\t.json"
FLAGS = ["-s", CLUSTER, "-f", APP, "-n", "shop", "--seed", "7", "--kube-version", "1.33", "--context", "a b"]
OFFERS = re.compile(r"(?:= run: |^ *|`)(kubeplace [^`\n]+)", re.MULTILINE)


def words_of(command):
    """As a real shell splits it."""
    done = subprocess.run(["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True, check=True)
    return os.fsdecode(done.stdout).split("\0")[:-1]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """One pod is only unlucky, one fits nowhere, and one, in another namespace, holds up a drain."""
    monkeypatch.chdir(tmp_path)
    small = [deployment(name, cpu=1, namespace="shop") for name in "ab"]
    cluster = saved(planned(nodes(2, "ab", cpu=3), *small))
    write(tmp_path / CLUSTER, *cluster)
    held = [deployment("held", namespace="bank"), with_metadata(budget("held", minAvailable=1), namespace="bank")]
    write(tmp_path / APP, deployment("unlucky", cpu=3), *held, deployment("huge", cpu=9, namespace="bank"))
    write(tmp_path / "base.json", held[0])


def offers(*question, output):
    text = cli(*question, *FLAGS, "-o", output).stdout
    if output == "json":
        text = "\n".join(map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', text)))
    return set(OFFERS.findall(text))


@table(
    {
        "plan": (["plan"], {"rebalance"}),
        "check": (["check", "--runs", "1"], {"plan", "whatif"}),
        "check of every namespace": (["check", "-A", "--runs", "1"], {"plan", "whatif"}),
        "diff, which -n does not narrow": (["diff", "--base", "base.json", "--runs", "1"], {"plan", "whatif"}),
        "rebalance": (["rebalance", "-A"], {"explain"}),
        "not after an action, which the command would not see": (["whatif", "restart", "a"], set()),
    }
)
def test_what_is_offered_in_any_format_runs(question, verbs, files):
    offered = offers(*question, output="json")
    assert all(offers(*question, output=each) <= offered for each in ("text", "markdown"))
    commands = [words_of(each)[1:] for each in offered]
    assert {words[0] for words in commands} == verbs
    for words in commands:
        assert "\0".join(FLAGS[:6]) in "\0".join(words)
        assert words[-2:] == ["--seed", "7"]
        assert cli(*words).stderr == ""


@pytest.mark.parametrize("question", ["whatif scale a --replicas 7", "rebalance"])
def test_kubectl_is_sent_to_the_cluster_that_was_asked_about(question, files):
    text = cli(*question.split(), *FLAGS, "-A", "--kubeconfig", "k").stdout
    assert set(re.findall(r"kubectl (.{30})", text)) == {"--kubeconfig k --context 'a b'"}


def test_a_command_that_reads_standard_input_says_so(files):
    ran = cli("check", "-s", CLUSTER, "-f", "-", "--no-fixes", stdin=json.dumps(pod("huge", cpu=9)))
    assert "note: pipe the same input into the command" in ran.stdout


@pytest.mark.parametrize("name", [b"a\nb", b"\xff.yaml", b"it's \x1b[0m", "\u202e\x85".encode(), b"`a`   b"])
def test_any_name_is_printable_and_reaches_the_program(name):
    command = shell.joined(os.fsdecode(name))
    assert command.isprintable()
    assert words_of(command) == [os.fsdecode(name)]


def test_a_failure_outside_the_namespace_is_shown_by_its_command(files):
    found = json.loads(cli("diff", "--base", "base.json", *FLAGS, "--runs", "1", "-o", "json").stdout)["findings"]
    (command,) = (each["command"] for each in found if each["object"] == "Deployment/huge")
    assert "Deployment/huge in bank" in cli(*words_of(command)[1:]).stdout
