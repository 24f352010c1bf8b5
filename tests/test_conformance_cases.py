"""Replays the cases in cases/: each once disagreed with real Kubernetes, whose answer it holds."""

from pathlib import Path

import pytest
import yaml

from conformance import decisions, stories
from conformance.shrink import fewer, simpler

CASES = {file.stem: yaml.safe_load(file.read_text()) for file in sorted(Path(__file__).parent.glob("cases/*.yaml"))}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_what_kubernetes_did(name):
    case = CASES[name]
    assert (stories if "step" in case else decisions).fault(case) is None


def test_a_different_decision_is_a_disagreement():
    case = CASES["nominated-pod-anti-affinity-unseen"]
    fault = decisions.fault(case | {"real": {"feasible": ["other"]}})
    assert fault == "feasible: ['n1'], but really ['other']"


def test_a_different_outcome_is_a_disagreement_and_no_race(monkeypatch):
    monkeypatch.setattr(stories, "SEEDS", 1)
    case = CASES["daemon-set-update-refused"]
    wrong = case | {"real": case["real"] | {"agent agent:2 placed": 1}}
    assert stories.fault(wrong, seeds=10) == "{}, but really {'agent agent:2 placed': 1}"
    assert not stories.is_race(wrong)


def test_shrinking_keeps_only_what_the_failure_needs():
    assert fewer(list(range(20)), lambda items: {3, 17} <= set(items)) == [3, 17]
    pod = {"spec": {"containers": ["a", "b"], "tolerations": ["x", "y"], "nodeSelector": {"disk": "ssd"}}}
    small = simpler(pod, lambda data: "y" in data["spec"].get("tolerations", []))
    assert small == {"spec": {"containers": ["b"], "tolerations": ["y"]}}
