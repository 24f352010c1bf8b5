from kubeplace.commands import whatif
from tests.advice.runners import crashing
from tests.builders import after, budget, controlled, deployment, nodes, result_of, stateful_set, table
from tests.simulation.runners import drain, on_n1


def test_a_budget_is_loosened_before_the_drain():
    fixes = result_of(after(drain("n1"), nodes(2), deployment("a", 2), budget("a", minAvailable=2)), "a").fixes
    assert [fix.summary for fix in fixes] == ["Run 3 replicas", "Loosen the budget a to minAvailable: 1"]
    assert all(fix.result.startswith("the drain finishes") for fix in fixes)


OPERATED = controlled(budget("a", minAvailable=1), "Database", "db", "example.com/v1")
# the cluster, how its one fix starts, but for a looser budget, and a word of the diagnosis's notes
DRAINS = {
    "a share takes more than one more": (on_n1(deployment("a"), budget("a", minAvailable="60%")), "Run 3 replicas", ""),
    "more pods would crash too": (crashing(on_n1(deployment("a"), budget("a", minAvailable=1))), "Let", "not Ready"),
    "an operator would undo it": (on_n1(deployment("a"), OPERATED), "", "Not tried"),
}


@table(DRAINS)
def test_what_holds_a_drain_decides_the_cure(cluster, first, note):
    result = result_of(after(drain("n1"), cluster), "a")
    summaries = [fix.summary for fix in result.fixes if not fix.summary.startswith("Loosen the budget a to max")]
    assert [each[: len(first)] for each in summaries] == ([first] if first else [])
    assert note in " ".join(result.diagnosis.notes)


def test_a_stateful_set_gets_its_pod_back_from_a_lost_node():
    (fix,) = result_of(after(whatif.outage(whatif.Nodes(["n1"])), on_n1(stateful_set("a"))), "a").fixes
    assert (fix.summary, fix.afterwards) == ("Once sure of the loss, taint n1 out-of-service", True)
