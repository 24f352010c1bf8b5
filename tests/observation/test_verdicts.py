"""Heat maps say what `explain` and `plan --explain` say."""

from kubeplace.commands.explain import explain
from kubeplace.commands.plan import plan
from kubeplace.observation import heat_map
from kubeplace.observation.outcome import state_of
from kubeplace.observation.picture import picture_of
from kubeplace.observation.verdicts import verdicts
from tests.builders import apart, deployment, inputs, node, nodes, pod, spread, table

ODD = [node("tiny", 1, "1Gi", "a"), node("gpu", zone="b", taints=["gpu=true:NoSchedule"]), node("off", cordoned=True)]


def assert_agrees(heat, explained):
    assert (heat.winner, heat.nodes) == (explained.node, len(explained.nodes))
    for each in explained.nodes:
        if each.feasible:
            assert (heat.cells[each.name], heat.scores[each.name]) == (each.total, [*each.scores.values()])
        else:
            assert heat.refusals[-1 - heat.cells[each.name]] == ", ".join(each.reasons)
            assert heat.evidence[each.name] == "; ".join(each.evidence)


@table({"with ties": (6, 0), "with ties under another seed": (6, 3), "with a Pending pod": (2, 0)})
def test_a_pod_that_was_there_is_judged_as_by_explain(roomy, seed):
    web = [
        pod(f"web-{n}", on=on, cpu=2, memory="2Gi", affinity=apart("web")) for n, on in enumerate(["n1", "n2", None])
    ]
    given = inputs([*nodes(roomy, "ab"), *ODD, *web], seed=seed)
    state = state_of(given.simulation())
    found = verdicts(picture_of(state), state)
    assert len(found) == 3
    for (_, name), heat in found.items():
        assert_agrees(heat, explain(given, [name]).pods[0])


def placed_and_explained(**options):
    web = deployment("web", 8, cpu="1100m", topologySpreadConstraints=spread("web", when="ScheduleAnyway"))
    outcome = plan(inputs([*nodes(9, "abc"), *ODD], [web], **options), explain=["web"])
    return outcome.state.decisions, {(each.namespace, each.name): each for each in outcome.explanations}


def test_a_decision_is_kept_as_plan_explains_it():
    decisions, explained = placed_and_explained(drawing=True)
    assert len(decisions) == 8
    for key, heat in decisions.items():
        assert_agrees(heat, explained[key])


def test_past_the_limits_a_decision_keeps_its_best_nodes_and_then_nothing(monkeypatch):
    monkeypatch.setattr(heat_map, "MOST_WHOLE", 2)
    monkeypatch.setattr(heat_map, "MOST_DECISIONS", 5)
    decisions, explained = placed_and_explained(drawing=True)
    assert [len(heat.cells) for heat in decisions.values()] == [12, 12, 0, 0, 0]
    for key, heat in decisions.items():
        ranked = sorted(explained[key].nodes, key=lambda each: -each.total)
        best = [each for each in ranked if each in ranked[:5] or each.name == explained[key].node]
        assert {each.name: [*each.scores.values()] for each in best}.items() <= heat.scores.items()


def test_nothing_is_kept_but_for_a_page():
    assert placed_and_explained()[0] == {}
