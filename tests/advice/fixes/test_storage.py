from kubeplace.commands import whatif
from tests.advice.fixes.cures import CLASS, ZONAL, disk, mounting, wanting
from tests.builders import (
    HOST,
    ZONE,
    after,
    claim,
    cli,
    deletion,
    pinned,
    planned,
    result_of,
    saved,
    storage_class,
    table,
    volume,
    write,
)
from tests.simulation.runners import drain

ANEW = "Start the claim data anew, with an empty volume"
LOCAL = [
    storage_class(provisioner="kubernetes.io/no-provisioner", mode="Immediate"),
    *(volume(f"pv-{name}", nodeAffinity=pinned(HOST, name), storageClassName="standard") for name in ("n1", "n2")),
    claim("data"),
]
# the cluster, the manifests, and the first fixes
FIXES = {
    "a zone with no node": (
        [CLASS, *disk("data", (ZONE, "z"))],
        [mounting("data")],
        [f"Add 1 node like n1, but with {ZONE}=z", ANEW],
    ),
    "a new class need only wait": (
        [],
        [*LOCAL, mounting("data", nodeSelector={HOST: "n2"})],
        ["Give the StorageClass standard volumeBindingMode: WaitForFirstConsumer"],
    ),
    "a new StatefulSet can change its class": ([CLASS], [wanting("gp2")], ["Give the claim the StorageClass standard"]),
}


@table(FIXES)
def test_fixes(cluster, manifests, first):
    fixes = result_of(planned([*ZONAL, *cluster], *manifests), "a").fixes
    assert [fix.summary for fix in fixes[: len(first)]] == first


ACTIONS = {
    "its node is deleted": (deletion("node/n1"), [True]),
    "its node is only drained": (drain("n1"), []),
    "its node is only lost": (whatif.outage(whatif.Nodes(["n1"])), []),
}


@table(ACTIONS)
def test_data_is_given_up_only_once_no_node_can_ever_serve(action, afterwards):
    running = saved(planned([*ZONAL, CLASS, *disk("data", (HOST, "n1"))], mounting("data")))
    assert [fix.afterwards for fix in result_of(after(action, running), "a").fixes if fix.summary == ANEW] == afterwards


def test_what_must_wait_for_the_action_says_so(tmp_path):
    cluster = write(tmp_path / "c.json", *saved(planned([*ZONAL, CLASS, *disk("data", (ZONE, "x"))], mounting("data"))))
    text = cli("whatif", "delete", "node/n1", "-s", cluster).stdout
    assert "Fixes to make beforehand" in text
    assert f"Only afterwards: {ANEW}" in text
