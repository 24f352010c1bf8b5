from copy import deepcopy

from kubeplace.commands import whatif
from kubeplace.model.meta import ObjectRef
from kubeplace.simulation.kubectl.drain import DrainOptions
from tests.builders import after, container, deployment, nodes, obj, planned, result_of, saved, settled, table

ISTIO, LINKERD = "sidecar.istio.io/inject", "linkerd.io/inject"
VAULT, DAPR = {"vault.hashicorp.com/agent-inject": "true"}, {"dapr.io/enabled": "true"}
SPOT = {"key": "spot", "operator": "Exists"}


def namespace(labels=None, annotations=None):
    return obj("v1", "Namespace", "default", labels=labels, annotations=annotations)


def app(name="a", labels=None, annotations=None, replicas=1, **spec):
    data = deployment(name, replicas, **spec)
    data["spec"]["template"]["metadata"] = {"labels": {"app": name, **(labels or {})}, "annotations": annotations or {}}
    return data


def running(manifest, sidecar=None, cpu="100m", **changed):
    """The workload, with pods that a webhook has changed."""
    made = [each for each in saved(planned(nodes(2), manifest)) if each["kind"] not in ("Node", "Caveat")]
    for spec in (each["spec"] for each in made if each["kind"] == "Pod"):
        spec |= deepcopy(changed)
        spec["containers"] += [container(sidecar, cpu=cpu)] if sidecar else []
    return made


def new_pod(objects, manifest):
    simulation = settled([*nodes(2), *objects], manifest)
    (made,) = simulation.cluster.pods_of(ObjectRef("Deployment", "default", "a"))
    return made.spec, [each.reason for each in simulation.caveats if each.reason != "ControllerInferred"]


def only(kinds, objects):
    return [each for each in objects if each["kind"] in kinds]


MESHED = [namespace({"istio-injection": "enabled"}), *running(app("b"), "istio-proxy")]
LINKED = [namespace(annotations={LINKERD: "enabled"}), *running(app("b"), "linkerd-proxy")]
PROXY, UPDATE = {"istio-proxy": "100m"}, app(image="app:2")
GATEWAY = running(app("b", containers=[container("istio-proxy", cpu=2)]))
LARGER = running(app("c"), "istio-proxy", "300m")


@table(
    {
        "the namespace's": (MESHED, app(), PROXY, []),
        "its own first": ([*MESHED, *running(app(), "istio-proxy", "300m")], UPDATE, {"istio-proxy": "300m"}, []),
        "the usual size": ([*LARGER, *MESHED, *running(app("d"), "istio-proxy")], app(), PROXY, []),
        "its own pods predate the label": ([*MESHED, *running(app())], UPDATE, PROXY, []),
        "out by label": (MESHED, app(labels={ISTIO: "false"}), {}, []),
        "out by annotation": (MESHED, app(annotations={ISTIO: "false"}), {}, []),
        "on the host's network": (MESHED, app(hostNetwork=True), {}, []),
        "the namespace is out": ([namespace({"istio-injection": "disabled"})], app(labels={ISTIO: "true"}), {}, []),
        "in by label": (running(app("b", {ISTIO: "true"}), "istio-proxy"), app(labels={ISTIO: "true"}), PROXY, []),
        "only its neighbour is in": (running(app("b", {ISTIO: "true"}), "istio-proxy"), app(), {}, []),
        "on by default": (MESHED[1:], app(), PROXY, []),
        "by revision, and no pod": ([namespace({"istio.io/rev": "canary"})], app(), {}, ["SidecarUnknown"]),
        "a gateway is no sidecar": ([MESHED[0], *GATEWAY], app(), {}, ["SidecarUnknown"]),
        "sized by annotation": (MESHED, app(annotations={"sidecar.istio.io/proxyCPU": "1"}), PROXY, ["SidecarSize"]),
        "Linkerd": (LINKED, app(), {"linkerd-proxy": "100m"}, []),
        "out of Linkerd": (LINKED, app(annotations={LINKERD: "disabled"}), {}, []),
        "Vault": (running(app("b", None, VAULT), "vault-agent"), app("a", None, VAULT), {"vault-agent": "100m"}, []),
        "Vault is never a default": (running(app("b"), "vault-agent"), app(), {}, []),
        "Dapr is asked for no longer": (running(app(annotations=DAPR), "daprd"), UPDATE, {}, []),
        "Dapr, and no pod": ([], app(annotations=DAPR), {}, ["SidecarUnknown"]),
        "another webhook, its own": (running(app(), "logs"), UPDATE, {"logs": "100m"}, []),
        "another webhook, on every pod": (running(app("b"), "logs"), app(), {"logs": "100m"}, []),
        "another webhook, on some": ([*running(app("b"), "logs"), *running(app("c"))], app(), {}, ["SidecarUnknown"]),
        "no ReplicaSets": (only(("Deployment", "Pod"), running(app(), "logs")), UPDATE, {"logs": "100m"}, []),
        "only pods": (only(("Pod",), running(app(), "istio-proxy")), UPDATE, PROXY, []),
    }
)
def test_containers_are_added(objects, manifest, added, reasons):
    spec, caveats = new_pod(objects, manifest)
    assert [(each.name, each.resources.requests["cpu"]) for each in spec.containers[1:]] == list(added.items())
    assert [each for each in caveats if each != "RolloutAssumed"] == reasons


def test_a_native_sidecar_keeps_its_place_among_the_init_containers():
    own = [container("migrate")]
    stored = [container("istio-proxy", restartPolicy="Always"), *own, container("istio-init")]
    spec, _ = new_pod(running(app(initContainers=own), initContainers=stored), app(image="app:2", initContainers=own))
    assert [each.name for each in spec.init_containers] == ["istio-proxy", "migrate", "istio-init"]


@table(
    {
        "its own": (running(app(), tolerations=[SPOT]), True),
        "every pod's": (running(app("b"), tolerations=[SPOT]), True),
        "some pods'": ([*running(app("b"), tolerations=[SPOT]), *running(app("c"))], False),
        "one that the template had": (running(app(tolerations=[SPOT])), False),
    }
)
def test_tolerations_are_added(objects, tolerates):
    assert any(each.key == "spot" for each in new_pod(objects, UPDATE)[0].tolerations) == tolerates


@table(
    {
        "added": (None, None, "300m", []),
        "added, and now stated": (None, "50m", "50m", []),
        "stated, and now removed": ("300m", None, None, []),
        "raised": ("50m", "50m", "50m", ["RequestsRewritten"]),
    }
)
def test_requests_are_added_but_not_rewritten(before, now, request_made, reasons):
    spec, caveats = new_pod(running(app(cpu=before), containers=[container(cpu="300m")]), app(cpu=now, image="app:2"))
    assert (spec.containers[0].resources.requests.get("cpu"), caveats) == (request_made, reasons)


@table({"whole": (("Deployment", "ReplicaSet", "Pod"),), "rebuilt from pods": (("Pod",),)})
def test_the_last_pod_is_replaced_with_one_sidecar_and_so_after_saving(kinds):
    cluster = [*nodes(2), MESHED[0], *only(kinds, running(app(), "istio-proxy"))]
    for snapshot in (cluster, saved(planned(cluster))):
        drained = saved(
            after(whatif.drain(whatif.Nodes([*result_of(planned(snapshot), "a").nodes]), DrainOptions()), snapshot)
        )
        assert [[c["name"] for c in p["spec"]["containers"]] for p in only(("Pod",), drained)] == [
            ["main", "istio-proxy"]
        ]


def test_recreate_does_not_forget_and_the_diagnosis_tells_the_sidecars_share():
    update = app(cpu="3950m", spec={"strategy": {"type": "Recreate"}})
    result = result_of(planned([*nodes(2), *running(app(), "logs")], update), "a")
    assert (result.running, result.pending) == (0, 1)
    assert result.diagnosis.notes[0].endswith("and 100m for the injected container logs.")
    assert "3900m" in result.fixes[0].summary


def test_a_snapshot_keeps_only_the_switches():
    manifest = app(annotations=VAULT | {"vault.hashicorp.com/agent-inject-secret-db": "database/creds"})
    (kept,) = only(("Deployment",), saved(planned(nodes(1), manifest)))
    assert kept["spec"]["template"]["metadata"]["annotations"].keys() == {*VAULT, "kubeplace/template-digest"}
