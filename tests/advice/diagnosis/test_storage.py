from tests.advice.fixes.cures import CLASS, OLD_ZONE, ZONAL, disk, mounting
from tests.builders import (
    HOST,
    ZONE,
    capacity,
    claim,
    planned,
    result_of,
    stateful_set,
    storage_class,
    table,
    topologies,
    tracking_driver,
    volume,
)

WAITING = claim("data", storageClassName="standard")
LOCAL = storage_class(provisioner="kubernetes.io/no-provisioner")
RELEASED = volume("old", storageClassName="standard", claimRef={"name": "gone"}) | {"status": {"phase": "Released"}}
CAUSES = {
    "volumes in two zones": (
        [*disk("data", (ZONE, "x")), *disk("logs", (ZONE, "y"))],
        mounting("data", "logs"),
        "No node can reach both its volume pv-data (claim data, in x) and its volume pv-logs (claim logs, in y).",
    ),
    "a volume and a selector apart": (
        disk("data", (ZONE, "x")),
        mounting("data", nodeSelector={ZONE: "y"}),
        f"It needs {ZONE}=y, and no node that can reach its volume pv-data (claim data, in x) matches that.",
    ),
    "a zone with no node": (disk("data", (ZONE, "z")), mounting("data"), f"{ZONE}=z, and the nodes have only x and y."),
    "a label that was renamed": (
        disk("data", (OLD_ZONE, "x")),
        mounting("data"),
        f"is pinned to {OLD_ZONE}=x, and no node has that label: on n1 it is called {ZONE}.",
    ),
    "a label that is gone": (
        disk("data", ("pool", "old")),
        mounting("data"),
        "Its volume pv-data (claim data, at pool=old) is pinned to pool=old, and no node has that label.",
    ),
    "a node that is gone": (disk("data", (HOST, "n9")), mounting("data"), "and that node is not in the cluster."),
    "no capacity is published": (
        [CLASS, tracking_driver(), WAITING],
        mounting("data"),
        "has storageCapacity: true, but publishes no CSIStorageCapacity of the class standard.",
    ),
    "none for these nodes": (
        [CLASS, tracking_driver(), capacity("standard", "z", "9Gi"), WAITING],
        mounting("data"),
        "publishes no CSIStorageCapacity of the class standard for those nodes.",
    ),
    "too little is published": (
        [CLASS, tracking_driver(), capacity("standard", "x", "5Mi"), WAITING],
        mounting("data"),
        "it asks for 1Gi, and the CSIStorageCapacity of the driver disk.example.com offers at most 5Mi.",
    ),
    "a class for another zone": (
        [storage_class(allowedTopologies=topologies(ZONE, "z")), WAITING],
        mounting("data"),
        f"the allowedTopologies of the class standard ask for {ZONE}=z.",
    ),
    "volumes that nearly suit": (
        [LOCAL, WAITING, RELEASED, volume("tiny", size="1Mi", storageClassName="standard")],
        mounting("data"),
        "(old is Released, and not free until its claimRef is removed and tiny has only 1Mi).",
    ),
    "a misspelt claim": ([CLASS, WAITING], mounting("datas"), "in the namespace default (did you mean data?)."),
    "a claim with no class": (
        [storage_class("fast")],
        stateful_set("a", claims=True),
        "Its claim data-a-0 has no volume: it names no StorageClass, and none is the default (the cluster has fast).",
    ),
}


def diagnosis(objects, workload, **options):
    return result_of(planned([*ZONAL, *objects], workload, **options), "a").diagnosis


@table(CAUSES)
def test_cause(objects, workload, ending):
    assert diagnosis(objects, workload).cause.endswith(ending)


def test_local_volumes_are_told_alike_where_they_narrow_the_nodes_by_name():
    objects, workload = [*disk("data", (HOST, "n1")), *disk("logs", (HOST, "n2"))], mounting("data", "logs")
    assert diagnosis(objects, workload, kube_version="1.30") == diagnosis(objects, workload)


BLIND = {
    "it chose without the pod": ("Immediate", {ZONE: "y"}, (ZONE, "x"), True),
    "it chose a zone with no node": ("Immediate", {}, (ZONE, "z"), True),
    "it waited": ("WaitForFirstConsumer", {ZONE: "y"}, (ZONE, "x"), False),
    "the label has changed since": ("Immediate", {}, (OLD_ZONE, "x"), False),
}


@table(BLIND)
def test_a_class_that_should_wait(mode, selector, pin, told):
    notes = diagnosis([storage_class(mode=mode), *disk("data", pin)], mounting("data", nodeSelector=selector)).notes
    assert any("WaitForFirstConsumer" in note for note in notes) == told


def test_a_zone_in_both_label_and_affinity_is_one_obstacle():
    objects = [volume("pv", "z", labels={ZONE: "z"}), claim("data", volumeName="pv")]
    assert diagnosis(objects, mounting("data")).notes == []
