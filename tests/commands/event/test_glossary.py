"""Every event that the engine can produce decodes."""

import ast
from pathlib import Path

import pytest

from conformance.generate.clusters import random_trial
from kubeplace.commands.event.glossary import ENTRIES, look_up
from kubeplace.commands.event.run import decode
from kubeplace.commands.explain import explain
from kubeplace.scheduler import cycle
from kubeplace.scheduler.profile import default_config
from tests.builders import inputs


def literal(node):
    """With a name for each blank."""
    if isinstance(node, ast.JoinedStr):
        return "".join(literal(each) or "x" for each in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def wordings(tree):
    """What is given as a reason or a rejection, or returned by a helper that words one."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and "reason" in ast.unparse(node.targets[0]):
            yield from (node.value.elts if isinstance(node.value, ast.Tuple) else [node.value])
        elif isinstance(node, ast.IfExp) and "single_writer" in ast.unparse(node.test):
            yield from (node.body, node.orelse)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("Rejection", "NoPreemption", "VolumeRule"):
            yield node.args[1]
        elif isinstance(node, ast.FunctionDef) and node.name in ("_claims", "_not_delayed"):
            yield from (each.value for each in ast.walk(node) if isinstance(each, ast.Return))


def test_each_wording_in_the_schedulers_source_is_known():
    trees = [ast.parse(file.read_text()) for file in Path(cycle.__file__).parent.rglob("*.py")]
    found = {text.removesuffix(".") for tree in trees for each in wordings(tree) if (text := literal(each))}
    assert len(found) > 30
    # In these two, the blank holds the words that matter. The random clusters fill them in.
    assert {text for text in found if not look_up(text)} == {"node(s) x", "node(s) didn't satisfy x"}


@pytest.mark.parametrize("version", ["1.32", "1.34", "1.37"])
def test_the_events_of_random_clusters_decode_whole(version):
    messages = set()
    for seed in range(25):
        trial = random_trial(seed, probes=8)
        pods = explain(inputs(trial.objects, trial.probes, kube_version=version), fixes=False).pods
        messages |= {pod.message for pod in pods if pod.why and pod.why.is_event}
    assert len(messages) > 30
    assert [each for each in messages if decode(each).unknown] == []


def test_the_plugins_stand_in_the_schedulers_order():
    order = [plugin.name for plugin in default_config().profiles["default-scheduler"].filters]
    assert [*dict.fromkeys(entry.plugin for entry in ENTRIES if entry.plugin)] == order
