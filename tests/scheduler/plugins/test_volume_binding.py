import pytest

from kubeplace.model.storage import PersistentVolumeClaim
from kubeplace.scheduler.cycle import Scheduler
from tests.builders import (
    HOST,
    TERMINATING,
    ZONE,
    claim,
    claim_spec,
    controlled,
    expression,
    inputs,
    judged,
    mounts,
    node,
    nodes,
    obj,
    pod,
    settled,
    storage_class,
    table,
    topologies,
    volume,
    with_metadata,
)
from tests.scheduler.plugins.runners import filtered, fitting_nodes, rejected, without_plugins

FILTERS = {
    "a bound volume pins its pod": (
        [*nodes(2, "ab"), claim("data", volumeName="v"), volume("v", "b")],
        pod("p", volumes=mounts("data")),
        "n2",
        "node(s) didn't match PersistentVolume's node affinity",
        f"cannot reach the volume v of the claim data, which needs {ZONE}=b",
    ),
    "a waiting claim keeps to the allowed topologies": (
        [
            *nodes(2, "ab"),
            claim("data", storageClassName="standard"),
            storage_class(allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["b"]}]}]),
        ],
        pod("p", volumes=mounts("data")),
        "n2",
        "node(s) didn't find available persistent volumes to bind",
        "is outside the allowedTopologies of the class standard for the claim data",
    ),
    "two claims cannot share one local volume": (
        [
            *nodes(2, "ab"),
            storage_class("local", "kubernetes.io/no-provisioner"),
            *(claim(name, storageClassName="local") for name in "xy"),
            *(volume(name, name[0], storageClassName="local") for name in ("a1", "b1", "b2")),
        ],
        pod("p", volumes=mounts("x", "y")),
        "n2",
        "node(s) didn't find available persistent volumes to bind",
        "has no free volume of the class local for the claim y",
    ),
}


@table(FILTERS)
def test_filters(snapshot, candidate, fitting, reason, evidence):
    assert filtered(snapshot, candidate) == (fitting, [reason], [evidence])


DATA = pod("p", volumes=mounts("data"))
SCRATCH = pod("p", volumes=[{"name": "tmp", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec()}}}])
BOUND = claim("data", volumeName="v")
REJECTIONS = {
    "a lost claim": (
        [BOUND | {"status": {"phase": "Lost"}}],
        'persistentvolumeclaim "data" bound to non-existent persistentvolume "v"',
    ),
    "one that is being deleted": (
        [with_metadata(BOUND, **TERMINATING), volume("v")],
        'persistentvolumeclaim "data" is being deleted',
    ),
    "one whose class is missing": (
        [claim("data", storageClassName="x")],
        "pod has unbound immediate PersistentVolumeClaims",
    ),
}


@table(REJECTIONS)
def test_rejections(snapshot, message):
    assert rejected(snapshot, DATA) == message


EPHEMERAL = {
    "is not there yet": ([], 'waiting for ephemeral volume controller to create the persistentvolumeclaim "p-tmp"'),
    "has no owner": ([claim("p-tmp")], "PVC default/p-tmp was not created for pod default/p (pod is not owner)"),
    "has another": (
        [controlled(claim("p-tmp"), "Pod", "other", "v1")],
        "PVC default/p-tmp was not created for pod default/p (pod is not owner)",
    ),
}


@table(EPHEMERAL)
def test_an_ephemeral_claim(snapshot, message):
    cluster = inputs([node("n1"), *snapshot, SCRATCH]).cluster()
    assert Scheduler(cluster).attempt(cluster.pods.by_key["default", "p"]).rejection[:2] == ("VolumeBinding", message)


LOCAL = storage_class("local", "kubernetes.io/no-provisioner")


def local(name="v", zone="a", **spec):
    return volume(name, zone, storageClassName="local", **spec)


def kept_for(name, **fields):
    return {"claimRef": {"namespace": "default", "name": name, **fields}}


# the volumes, which are in n1's zone unless they say otherwise, the claim's spec, and the nodes that take its pod
STATIC = {
    "one of the very size": ([local()], {}, "n1"),
    "one too small": ([local(size="1023Mi")], {}, ""),
    "one of another class": ([volume("v", "a")], {}, ""),
    "of another mode": ([local(volumeMode="Block")], {}, ""),
    "of other attributes": ([local(volumeAttributesClassName="fast")], {}, ""),
    "without the access mode": ([local()], {"mode": "ReadWriteMany"}, ""),
    "one that is being deleted": ([with_metadata(local(), **TERMINATING)], {}, ""),
    "an Available one": ([local() | {"status": {"phase": "Available"}}], {}, "n1"),
    "a Released one": ([local() | {"status": {"phase": "Released"}}], {}, ""),
    "those that the claim selects": (
        [local(), local("w", "b", labels={"a": "b"})],
        {"selector": {"matchLabels": {"a": "b"}}},
        "n2",
    ),
    "one that is kept for it decides": ([local(), local("w", "b", **kept_for("data"))], {}, "n2"),
    "not one kept for an earlier claim of its name": (
        [local(), local("w", "b", **kept_for("data", uid="old"))],
        {},
        "n1",
    ),
    "one kept for another": ([local(**kept_for("other"))], {}, ""),
    "one without affinity": ([local(zone=None)], {}, "n1 n2"),
}


@table(STATIC)
def test_a_waiting_claim_takes(volumes, spec, expected):
    assert (
        fitting_nodes([*nodes(2, "ab"), LOCAL, *volumes, claim("data", storageClassName="local", **spec)], DATA)
        == expected
    )


def test_the_smallest_claim_chooses_first_and_takes_the_smallest_volume():
    claims = [claim("big", size="2Gi", storageClassName="local"), claim("small", storageClassName="local")]
    volumes = [local(name, size=size) for name, size in {"a": "9Gi", "b": "3Gi", "c": "2Gi"}.items()]
    cluster = settled(
        [node("n1", zone="a"), LOCAL, *volumes, *claims], pod("p", volumes=mounts("big", "small"))
    ).cluster
    assert {each.name: each.spec.volume_name for each in cluster.all(PersistentVolumeClaim)} == {
        "small": "c",
        "big": "b",
    }


def room(zone, class_name="standard", **sizes):
    fields = {"storageClassName": class_name, "nodeTopology": {"matchLabels": {ZONE: zone}}, **sizes}
    return obj("storage.k8s.io/v1", "CSIStorageCapacity", zone, **fields)


def driver(tracks=True):
    return obj("storage.k8s.io/v1", "CSIDriver", "disk.example.com", spec={"storageCapacity": tracks})


WAITING = [*nodes(2, "ab"), storage_class(), claim("data", storageClassName="standard")]
CAPACITIES = {
    "the very size is enough": ([driver(), room("a", capacity="1Gi"), room("b", capacity="1023Mi")], "n1"),
    "the largest volume counts before the total": (
        [driver(), room("a", capacity="9Gi", maximumVolumeSize="1Mi"), room("b", maximumVolumeSize="1Gi")],
        "n2",
    ),
    "each zone has its own": ([driver(), room("a", capacity="1Gi"), room("b", capacity="1Gi")], "n1 n2"),
    "another class's is no use, nor one without a size": (
        [driver(), room("a", "other", capacity="9Gi"), room("b")],
        "",
    ),
    "a volume that is there needs none": ([driver(), volume("v", "b", storageClassName="standard")], "n2"),
    "nor does a driver that does not track it": ([driver(False)], "n1 n2"),
    "within the allowed topologies": (
        [
            driver(),
            room("a", capacity="1Gi"),
            room("b", capacity="1Gi"),
            storage_class(allowedTopologies=topologies(ZONE, "a")),
        ],
        "n1",
    ),
}


@table(CAPACITIES)
def test_storage_capacity(storage, expected):
    assert fitting_nodes([*WAITING, *storage], DATA) == expected


def test_a_node_without_capacity_is_told_apart_from_one_that_is_not_allowed():
    result = judged([*WAITING, driver(), storage_class(allowedTopologies=topologies(ZONE, "a"))], DATA)
    assert [each.reasons for each in result.nodes] == [
        ["node(s) did not have enough free storage"],
        ["node(s) didn't find available persistent volumes to bind"],
    ]


def reaching(*terms):
    return volume("v", nodeAffinity={"required": {"nodeSelectorTerms": list(terms)}})


NOT_HERE = {"matchFields": [expression("metadata.name", "In", "nowhere")]}
ON_N2 = {"matchExpressions": [expression(HOST, "In", "n2")]}


@pytest.mark.parametrize(("term", "expected"), [(NOT_HERE, "n1 n2"), (NOT_HERE | ON_N2, "n2")])
def test_a_volumes_match_fields_always_hold(term, expected):
    assert fitting_nodes([*nodes(2), BOUND, reaching(term)], DATA) == expected


def test_a_bound_claim_without_its_volume_fails_every_node():
    _, reasons, _ = filtered([node("n1"), BOUND], DATA, profiles=without_plugins("VolumeZone"))
    assert reasons == ["node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"]


def test_before_1_33_the_reason_was_a_conflict():
    _, reasons, _ = filtered([node("n1"), BOUND, volume("v", "b")], DATA, kube_version="1.32")
    assert reasons == ["node(s) had volume node affinity conflict"]
