"""Failures with the cure that an expert would give. Each is told to the simulation, and to real Kubernetes."""

from typing import NamedTuple

from tests import builders as b

OLD_ZONE = "failure-domain.beta.kubernetes.io/zone"


class Cure(NamedTuple):
    summary: str
    objects: list
    """The workload that fails is named a."""
    then: dict | None = None
    """Applied once the objects have settled."""
    drained: bool = False
    """Whether it takes a drain of n1 to fail. `then` is the node that its pods can go to."""
    crashing: bool = False


def disk(name, pin, class_name="standard"):
    """A volume, and the claim that is bound to it."""
    volume = b.volume(f"pv-{name}", nodeAffinity=b.pinned(*pin), storageClassName=class_name)
    return [volume, b.claim(name, volumeName=f"pv-{name}", storageClassName=class_name)]


def mounting(*claims, **template):
    return b.deployment("a", volumes=b.mounts(*claims), **template)


def wanting(class_name, replicas=2):
    template = {"metadata": {"name": "data"}, "spec": b.claim_spec(storageClassName=class_name)}
    return b.stateful_set("a", replicas, spec={"volumeClaimTemplates": [template]})


TARGET = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}, "maxReplicas": 5}
AUTOSCALER = b.obj("autoscaling/v2", "HorizontalPodAutoscaler", "a", spec=TARGET)
FIRST = b.expression(b.HOST, "In", "n1")
ZONAL, CLASS = b.nodes(2, "xy"), b.storage_class()
CURES = {
    "a StatefulSet keeps its bad pod": Cure(
        "Delete Pod/a-0, so that today's template takes over",
        [b.node("n1"), b.stateful_set("a", 2, memory="512Gi")],
        b.stateful_set("a", 2, memory="512Mi"),
    ),
    "a DaemonSet is shut out of a full node": Cure(
        "Give it priorityClassName: system-node-critical",
        [b.node("n1"), b.node("n2", cpu=5), b.deployment("hog", 3, cpu=2, affinity=b.prefers(100, FIRST))],
        b.daemon_set("a", cpu="500m"),
    ),
    "a crashing pod holds a drain": Cure(
        "Let pods that are not Ready go, with unhealthyPodEvictionPolicy: AlwaysAllow in the budget a",
        [b.node("n1"), b.deployment("a"), b.budget("a", minAvailable=1)],
        b.node("n2"),
        drained=True,
        crashing=True,
    ),
    "an autoscaler's minimum is all that the budget demands": Cure(
        "Raise the minReplicas of HorizontalPodAutoscaler/a to 2",
        [b.node("n1"), b.deployment("a"), AUTOSCALER, b.budget("a", minAvailable=1)],
        b.node("n2"),
        drained=True,
    ),
    "the old pod holds a ReadWriteOncePod claim": Cure(
        "Stop the old pods first, with the strategy Recreate",
        [b.node("n1"), CLASS, b.claim("data", mode="ReadWriteOncePod"), mounting("data")],
        mounting("data", image="app:2"),
    ),
    "volumes are pinned to a label of the past": Cure(
        f"Give n1 and n2 the label {OLD_ZONE}",
        [*ZONAL, CLASS, *disk("data-a-0", (OLD_ZONE, "x")), *disk("data-a-1", (OLD_ZONE, "y")), wanting("standard")],
    ),
    "a local volume's node is gone": Cure(
        "Start the claim data-a-0 anew, with an empty volume",
        [*ZONAL, CLASS, *disk("data-a-0", (b.HOST, "n9")), wanting("standard")],
    ),
    "a class put two volumes in two zones": Cure(
        "Give the StorageClass standard volumeBindingMode: WaitForFirstConsumer, "
        "and start the claim logs anew, with an empty volume",
        [
            *(*ZONAL, b.storage_class(mode="Immediate")),
            *(*disk("data", (b.ZONE, "x")), *disk("logs", (b.ZONE, "y")), mounting("data", "logs")),
        ],
    ),
    "a driver publishes no capacity": Cure(
        "Set storageCapacity: false in the CSIDriver disk.example.com",
        [*ZONAL, b.tracking_driver(), CLASS, b.claim("data"), mounting("data")],
    ),
    "a claim waits for a node that is gone": Cure(
        "Remove the annotation volume.kubernetes.io/selected-node from the claim data",
        [*ZONAL, CLASS, b.being_provisioned(b.claim("data"), "n9"), mounting("data")],
    ),
    "a claim misspells its class": Cure(
        "Give the claim the StorageClass standard",
        [*ZONAL, CLASS, b.claim("data", storageClassName="standart"), mounting("data")],
    ),
    "a StatefulSet cannot change its class": Cure(
        "Create the StorageClass gp2 as a copy of standard", [*ZONAL, CLASS, wanting("gp2")]
    ),
    "no class is the default": Cure(
        "Make fast the default StorageClass", [*ZONAL, b.storage_class("fast"), b.stateful_set("a", 2, claims=True)]
    ),
}
