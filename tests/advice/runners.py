"""What the tables of diagnoses, notes and fixes share."""

from tests.builders import HARD, node, nodes, planned, readiness, result_of

GPU = node("gpu", taints=["gpu=true:NoSchedule"])
FAST = [node("n1", labels={"disk": "ssd"}), node("n2")]
SSD = nodes(2, labels={"disk": "ssd"})


def terms(*expressions):
    return {"nodeAffinity": {HARD: {"nodeSelectorTerms": [{"matchExpressions": [each]} for each in expressions]}}}


def crashing(objects):
    return [each | {"status": readiness(False)} if each["kind"] == "Pod" else each for each in objects]


def diagnosed(cluster, workload):
    """The cause, and each step with the nodes that it leaves."""
    diagnosis = result_of(planned(cluster, workload), "a").diagnosis
    return diagnosis.cause, [(step.left, step.text) for step in diagnosis.steps]


def noted(cluster, workload):
    """The one note on a workload that runs."""
    outcome = planned(cluster, workload)
    (note,) = result_of(outcome, "a").notes
    assert outcome.ok
    return note


def offered(cluster, workload):
    return [fix.summary for fix in result_of(planned(cluster, workload), "a").fixes]
