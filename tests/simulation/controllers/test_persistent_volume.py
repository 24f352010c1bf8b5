from kubeplace.model.storage import PersistentVolumeClaim
from tests.builders import (
    claim,
    go_on,
    mounts,
    node,
    obj,
    pod,
    settled,
    stands,
    storage_class,
    table,
    volume,
    with_metadata,
)

WAITING = [node("n1"), claim("data", storageClassName="x"), pod("web", volumes=mounts("data"))]
# what the pod and its claim are beside, and what then arrives
ARRIVALS = {
    "a volume that suits": (WAITING, volume("v", storageClassName="x")),
    "a class that provisions at once": (WAITING, storage_class("x", mode="Immediate")),
    "a default class, for a claim that has none": ([*WAITING, claim("data")], storage_class()),
    "or a class that becomes the default": (
        [*WAITING, claim("data"), with_metadata(storage_class(), annotations={})],
        storage_class(),
    ),
}


@table(ARRIVALS)
def test_a_claim_that_was_waiting_is_bound_when_there_comes(snapshot, arrival):
    assert stands(settled(snapshot)) == ("pending", 0, 1)
    assert stands(settled(snapshot, arrival)) == ("running", 1, 0)


def test_a_claim_that_waits_for_its_first_consumer_takes_no_volume_before():
    storage = [storage_class("x"), volume("v", storageClassName="x"), claim("data", storageClassName="x")]
    simulation = settled([node("n1"), *storage])
    assert not simulation.cluster.get(PersistentVolumeClaim, "default", "data").bound
    bound = go_on(simulation, pod("web", volumes=mounts("data"))).cluster.get(PersistentVolumeClaim, "default", "data")
    assert (bound.bound, bound.spec.volume_name) == (True, "v")


def test_a_waiting_claim_does_not_count_twice_against_its_quota():
    quota = obj("v1", "ResourceQuota", "q", spec={"hard": {"persistentvolumeclaims": "1"}})
    assert stands(settled([*WAITING, quota], volume("v", storageClassName="x"))) == ("running", 1, 0)
