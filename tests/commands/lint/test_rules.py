import pytest

from kubeplace.commands.lint import lint
from kubeplace.manifests import from_objects
from kubeplace.model.findings import InputError
from kubeplace.model.labels import OS
from tests.builders import (
    HARD,
    HOST,
    ZONE,
    apart,
    budget,
    container,
    daemon_set,
    deployment,
    expression,
    job,
    near,
    node,
    nodes,
    obj,
    pod,
    prefers,
    priority_class,
    requires,
    spread,
    stateful_set,
    table,
)

PLANE = "node-role.kubernetes.io/control-plane"
POOLS = [
    *nodes(3, "abc", labels={"disk": "ssd", "cores": "16"}),
    node("gpu", zone="a", labels={"pool": "gpu"}, taints=["gpu=true:NoSchedule"]),
]


def said(manifests, snapshot=None, **options):
    options.setdefault("ignore", ["info"])
    findings = lint(from_objects(manifests), None if snapshot is None else from_objects(snapshot), **options)
    return [f"{finding.rule}: {finding.message} | {finding.help}" for finding in findings]


def either(*expressions):
    return {"nodeAffinity": {HARD: {"nodeSelectorTerms": [{"matchExpressions": [each]} for each in expressions]}}}


def autoscaler(name, least):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    spec = {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": 9}
    return obj("autoscaling/v2", "HorizontalPodAutoscaler", name, spec=spec)


def web(replicas=1, **fields):
    return deployment("web", replicas, **fields)


REPORTED = {
    "a decimal bound, with the integer that means the same": (
        [web(affinity=requires(expression("cores", "Lt", "7.5")))],
        POOLS,
        'this term matches no node, whatever its label | `Lt` compares whole numbers: write "8"',
    ),
    "bounds are compared as numbers, so 16 is not below 4": (
        [web(affinity=requires(expression("cores", "Lt", "4")))],
        POOLS,
        "unknown-label-value: no node matches `cores<4`",
    ),
    "a range with no integer in it": (
        [web(affinity=requires(expression("cores", "Gt", "4"), expression("cores", "Lt", "5")))],
        POOLS,
        "contradictory-expressions: no node can match `cores>4` and `cores<5` at once",
    ),
    "three sets that clash only together": (
        [web(affinity=requires(*(expression("rack", "In", *pair) for pair in ("ab", "bc", "ac"))))],
        None,
        "contradictory-expressions: no node can match `rack in (a,b)`, `rack in (b,c)` and `rack in (a,c)`",
    ),
    "unrelated labels in separate terms": (
        [web(affinity=either(expression("disk", "In", "ssd"), expression(ZONE, "In", "a")))],
        None,
        "terms-are-alternatives: `disk=ssd` and `topology.kubernetes.io/zone=a` are alternatives",
    ),
    "a short key for a well-known one": ([web(nodeSelector={"zone": "a"})], POOLS, f"did you mean `{ZONE}`?"),
    "a deprecated key that the nodes no longer have": (
        [web(nodeSelector={"failure-domain.beta.kubernetes.io/zone": "a"})],
        POOLS,
        f"so the pods stay Pending | did you mean `{ZONE}`?",
    ),
    "a value in the wrong case, beside one that exists": (
        [web(affinity=requires(expression(ZONE, "In", "a", "B")))],
        POOLS,
        f"unknown-label-value: no node has `{ZONE}=B` | did you mean `b`?",
    ),
    "an exclusion with a misspelt key": (
        [web(affinity=requires(expression("Disk", "NotIn", "ssd")))],
        POOLS,
        "no node has the label `Disk`, so this excludes nothing | did you mean `disk`?",
    ),
    "a node name that does not exist": ([web(nodeName="gpu1")], POOLS, "no node named `gpu1` | did you mean `gpu`?"),
    "a preference for tainted nodes": (
        [web(affinity=prefers(1, expression("pool", "In", "gpu")))],
        POOLS,
        "untolerated-taint: the pods do not tolerate `gpu=true:NoSchedule` on the nodes that this selects",
    ),
    "affinity for the control plane": (
        [web(affinity=requires(expression(PLANE, "Exists")))],
        [*POOLS, node("control", labels={PLANE: ""}, taints=[f"{PLANE}:NoSchedule"])],
        f"add the toleration `{{key: {PLANE}, operator: Exists, effect: NoSchedule}}`",
    ),
    "tainted nodes are no domains for anti-affinity": (
        [stateful_set("web", 4, affinity=apart("web"))],
        POOLS,
        "the pods can use 3 nodes, so only 3 of the 4 replicas can run",
    ),
    "nor is a cordoned node": (
        [stateful_set("web", 2, affinity=apart("web"))],
        [node("n1"), node("n2", cordoned=True)],
        "the pods can use 1 node, so only 1 of the 2 replicas can run",
    ),
    "nor is a node that is too small even when empty": (
        [stateful_set("web", 2, affinity=apart("web"), containers=[container(cpu="2")])],
        [node("n1", cpu="4"), node("n2", cpu="1")],
        "the pods can use 1 node",
    ),
    "but a node of no stated size is": (
        [stateful_set("web", 3, affinity=apart("web"), containers=[container(cpu="2")])],
        [{**node("n1"), "status": {}}, node("n2", cpu="4")],
        "the pods can use 2 nodes",
    ),
    "a request that no node meets hides no other fault": (
        [stateful_set("web", 2, affinity=apart("web"), containers=[container(cpu="8")])],
        [node("n1", cpu="4")],
        "the pods can use 1 node",
    ),
    "minDomains that is not reached": (
        [web(4, topologySpreadConstraints=spread("web", minDomains=4))],
        POOLS,
        "`minDomains` is 4, and the pods can use 3 zones, so only 3 of the 4 replicas can run",
    ),
    "a rollout with no spare node": ([web(3, affinity=apart("web"))], POOLS, "the next rollout will stick"),
    "affinity to pods of another namespace": (
        [web(affinity=near("cache"))],
        [*POOLS, pod("cache", "n1", namespace="data")],
        "wrong-namespace: the selector matches Pod/cache in data, but the term looks only in default",
    ),
    "anti-affinity that ignores the same app in another namespace": (
        [web(affinity=apart("web"))],
        [*POOLS, pod("web-1", "n1", namespace="blue")],
        "so this anti-affinity ignores them",
    ),
    "affinity with a typo": (
        [web(affinity=near("cahce"))],
        [*POOLS, pod("cache", "n1")],
        "did you mean `app=cache`, as on Pod/cache?",
    ),
    "a spread that counts other pods": (
        [web(2, topologySpreadConstraints=spread("api"))],
        None,
        "selector-misses-own-pods: `app=api` does not match this Deployment's own pods, so they are not spread",
    ),
    "a percentage that rounds up to every pod": (
        [web(3), budget("web", minAvailable="90%")],
        None,
        "budget-allows-nothing: `minAvailable` is 90%, which rounds up to 3, and it covers 3 pods",
    ),
    "a budget over the cluster's own workload": (
        [budget("web", minAvailable=2)],
        [*POOLS, web(2)],
        "`minAvailable` is 2 and it covers 2 pods",
    ),
    "a budget that overlaps one in the cluster": (
        [web(3), budget("web", maxUnavailable=1)],
        [*POOLS, budget("web", "zzz", maxUnavailable=1)],
        "budgets-overlap: PodDisruptionBudget/zzz also covers Deployment/web",
    ),
    "a budget in the wrong namespace": (
        [web(namespace="shop"), budget("web", maxUnavailable=1)],
        POOLS,
        "a budget covers only its own namespace, and Deployment/web is in shop",
    ),
    "a PriorityClass that the cluster lacks": (
        [web(priorityClassName="high")],
        POOLS,
        "pods-never-created: the API server will refuse its pods: no PriorityClass with name high was found",
    ),
    "a label key that is merged in twice": (
        [web(topologySpreadConstraints=spread("web", matchLabelKeys=["app"]))],
        None,
        "pods-never-created: the API server will refuse its pods: `app` is in both",
    ),
    "an error hides the warnings that follow from it": (
        [web(affinity=requires(expression("cores", "Gt", 4)))],
        POOLS,
        "wrong-type: `values[0]` must be a string",
    ),
}

QUIET = {
    "a range": ([web(affinity=requires(expression("cores", "Gt", "4"), expression("cores", "Lt", "17")))], POOLS),
    "two spellings of one label as alternatives": (
        [web(affinity=either(expression("example.com/disk", "In", "ssd"), expression("disk", "In", "ssd")))],
        POOLS,
    ),
    "one term of two contradicts the nodeSelector": (
        [web(nodeSelector={ZONE: "a"}, affinity=either(expression(ZONE, "In", "a"), expression(ZONE, "In", "b")))],
        POOLS,
    ),
    "an exclusion for another kind of cluster": (
        [web(affinity=requires(expression("eks.amazonaws.com/compute-type", "NotIn", "fargate")))],
        POOLS,
    ),
    "more values than the cluster has": ([web(affinity=requires(expression(ZONE, "In", "a", "z")))], POOLS),
    "a cordon is no taint to tolerate": (
        [daemon_set("agent"), web(nodeSelector={HOST: "n1"})],
        [node("n1", taints=["node.kubernetes.io/unschedulable:NoSchedule"], cordoned=True), node("n2")],
    ),
    "a DaemonSet for a platform that the cluster lacks": (
        [daemon_set("agent", nodeSelector={"kubernetes.io/os": "windows"})],
        nodes(2, labels={"kubernetes.io/os": "linux"}),
    ),
    "a DaemonSet tolerates everything": ([daemon_set("agent", tolerations=[{"operator": "Exists"}])], POOLS),
    "a DaemonSet stays off the control plane": (
        [daemon_set("agent")],
        [node("n1"), node("control", taints=[f"{PLANE}:NoSchedule"])],
    ),
    "a spread that honours taints": (
        [web(9, topologySpreadConstraints=spread("web", HOST, nodeTaintsPolicy="Honor"))],
        POOLS,
    ),
    "a tainted node in a zone that has others": ([web(9, topologySpreadConstraints=spread("web"))], POOLS),
    "anti-affinity to a workload that is there": ([web(2, affinity=apart("db")), stateful_set("db")], None),
    "one pod avoids pods that are not known": ([pod("web", affinity=apart("db"))], None),
    "affinity to its own kind": ([web(2, affinity=near("web", ZONE))], POOLS),
    "a Job selects the label that its controller adds": (
        [job("train", topologySpreadConstraints=spread("", labelSelector={"matchLabels": {"job-name": "train"}}))],
        None,
    ),
    "a rollout with a spare node": ([web(2, affinity=apart("web"))], POOLS),
    "a rollout that may take a pod down": ([web(4, affinity=apart("web"))], None),
    "a rollout whose revisions ignore each other": (
        [web(3, affinity=apart("web", matchLabelKeys=["pod-template-hash"]))],
        POOLS,
    ),
    "a rollout by Recreate": ([web(3, spec={"strategy": {"type": "Recreate"}}, affinity=apart("web"))], POOLS),
    "an autoscaler lifts the replicas above the budget": (
        [web(None), autoscaler("web", 3), budget("web", minAvailable=2)],
        None,
    ),
    "a manifest replaces the cluster's workload": ([web(3), budget("web", minAvailable=2)], [*POOLS, web(2)]),
    "a budget replaces its namesake": (
        [web(3), budget("web", maxUnavailable=1)],
        [*POOLS, budget("web", maxUnavailable=2)],
    ),
    "a budget whose pods are in another file": ([budget("web", minAvailable=1)], None),
    "a PriorityClass among the manifests": ([pod("web", priorityClassName="high"), priority_class("high", 9)], POOLS),
    "a PriorityClass that may well exist": ([pod("web", priorityClassName="high")], None),
    "memory as the server writes 1.1Gi": ([web(containers=[container(memory="1181116006400m")])], None),
    "a custom resource": ([obj("example.com/v1", "Deployment", "Any Name", spec={"replicas": "x"})], None),
}


@pytest.mark.parametrize(("manifests", "snapshot", "words"), REPORTED.values(), ids=list(REPORTED))
def test_reported_once(manifests, snapshot, words):
    (finding,) = said(manifests, snapshot)
    assert words in finding


@pytest.mark.parametrize(("manifests", "snapshot"), QUIET.values(), ids=list(QUIET))
def test_no_false_alarm(manifests, snapshot):
    assert said(manifests, snapshot) == []


LINUX, WINDOWS = (
    node("linux", labels={OS: "linux", "pool": "a"}),
    node("win", cpu=16, labels={OS: "windows", "iis": ""}),
)
TAINTED = node("win", labels={OS: "windows"}, taints=["os=windows:NoSchedule"])
FOR_LINUX = obj("node.k8s.io/v1", "RuntimeClass", "runc", handler="runc", scheduling={"nodeSelector": {OS: "linux"}})


@table(
    {
        "no selector": (web(), [WINDOWS], "linux"),
        "a DaemonSet": (daemon_set("agent"), [WINDOWS], "linux"),
        "only a preference": (web(affinity=prefers(9, expression(OS, "In", "linux"))), [WINDOWS], "linux"),
        "a term that leaks": (
            web(affinity=either(expression(OS, "In", "linux"), expression(OS, "Exists"))),
            [WINDOWS],
            "linux",
        ),
        "too large for Linux": (web(cpu=8), [WINDOWS], "linux"),
        "the taint is tolerated": (web(tolerations=[{"key": "os", "operator": "Exists"}]), [TAINTED], "linux"),
        "os.name selects nothing": (web(os={"name": "linux"}), [WINDOWS], "linux"),
        "a Windows pod can reach Linux": (web(os={"name": "windows"}), [TAINTED], "windows"),
        "no Windows node": (web(), [], None),
        "a taint": (web(), [TAINTED], None),
        "a selector": (web(os={"name": "linux"}, nodeSelector={OS: "linux"}), [WINDOWS], None),
        "an exclusion": (web(affinity=requires(expression(OS, "NotIn", "windows"))), [WINDOWS], None),
        "a label that only Linux nodes have": (web(nodeSelector={"pool": "a"}), [WINDOWS], None),
        "a label that only Windows nodes have": (web(nodeSelector={"iis": ""}), [WINDOWS], None),
        "both, on purpose": (web(affinity=requires(expression(OS, "In", "linux", "windows"))), [WINDOWS], None),
        "a RuntimeClass": (web(runtimeClassName="runc"), [WINDOWS, FOR_LINUX], None),
        "a RuntimeClass that the snapshot lacks": (web(runtimeClassName="runc"), [WINDOWS], None),
        "a nodeName": (pod("web", on="linux"), [WINDOWS], None),
    }
)
def test_pods_that_can_land_on_another_system(manifest, more, label):
    found = said([manifest], [LINUX, *more], select=["no-os-selector"])
    assert [f"add `{OS}: {label}`" in each for each in found] == ([True] if label else [])


def test_errors_and_warnings_of_one_object_come_in_one_run():
    misspelt = {"nodeAfinity": prefers(0, expression("cores", "Gt", "8Gi"))["nodeAffinity"]}
    found = said([web(affinity=misspelt, tolerations=[{"operator": "Exists"}])])
    assert {each.partition(":")[0] for each in found} == {
        *("unknown-field", "invalid-value", "non-integer-comparison", "tolerates-everything")
    }


def test_an_annotation_silences_a_warning_but_not_an_error():
    manifest = web(-1, tolerations=[{"operator": "Exists"}])
    manifest["metadata"]["annotations"] = {"kubeplace/ignore": "tolerates-everything, invalid-value"}
    assert said([manifest]) == ["invalid-value: `replicas` must be at least 0, but it is -1 | "]


def test_node_labels_that_differ_in_spelling_are_reported_on_the_rarer():
    snapshot = [*POOLS, node("odd", labels={"disk": "SSD"})]
    (finding,) = lint([], from_objects(snapshot))
    assert (finding.object, finding.message) == ("Node/odd", "`disk=SSD` on 1 node is spelled `disk=ssd` on 3 others")


def test_a_snapshot_without_nodes_is_refused():
    with pytest.raises(InputError, match="no nodes"):
        said([web()], [pod("web")])
