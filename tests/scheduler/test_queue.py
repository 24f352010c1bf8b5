from kubeplace.commands import whatif
from kubeplace.commands.whatif import Nodes
from kubeplace.manifests import from_objects
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.scheduler.queue import SchedulingQueue
from kubeplace.simulation.kubectl.drain import DrainOptions
from tests.builders import (
    HOST,
    TERMINATING,
    ZONE,
    apart,
    claim,
    container,
    controlled,
    daemon_set,
    deletion,
    deployment,
    go_on,
    inputs,
    mounts,
    near,
    node,
    nodes,
    obj,
    placed,
    planned,
    pod,
    priority_class,
    settled,
    spread,
    stands,
    stateful_set,
    storage_class,
    table,
    volume,
    with_metadata,
)
from tests.simulation.runners import counts

INSTALLS = {
    "a pod waits for the one it needs": (
        nodes(2),
        [deployment("web", 2, affinity=near("db")), stateful_set("db")],
        ("running", 2, 0),
    ),
    "higher priority goes first": (
        [node("n1"), priority_class("high", 1, preemptionPolicy="Never")],
        [deployment("low", cpu=4), deployment("web", cpu=4, priorityClassName="high")],
        ("running", 1, 0),
    ),
}


@table(INSTALLS)
def test_installs(snapshot, manifests, expected):
    assert counts(planned(snapshot, *manifests)) == expected


N1, N2 = Nodes(["n1"]), Nodes(["n2"])
HOG = pod("hog", "n1", cpu=4)
PORT = [container(ports=[{"containerPort": 80, "hostPort": 80}])]
DATA = {"volumes": mounts("data")}
LOCAL = [node("n1"), storage_class("local", "kubernetes.io/no-provisioner"), claim("data", storageClassName="local")]
LOPSIDED = [node("n1", zone="a"), node("n2", zone="b", taints=["x:NoSchedule"]), pod("web-1", "n1")]
SPREAD = {"topologySpreadConstraints": spread("web")}
TOLERANT = {"tolerations": [{"operator": "Exists"}]}


def written(data):
    """As a kubelet or a controller would, past `kubectl apply`."""

    def write(simulation):
        simulation.cluster.put(from_objects([data])[0].object)
        simulation.settle()

    return write


# the cluster, the spec of a pod that it keeps Pending, and the change that lets it onto n1
WAKINGS = {
    "a node is added": ([], {}, node("n1")),
    "a node grows": ([node("n1", cpu=1)], {"cpu": 2}, written(node("n1"))),
    "a node is labelled": ([node("n1")], {"nodeSelector": {"a": "b"}}, whatif.label(N1, ["a=b"])),
    "a taint goes": ([node("n1", taints=["x:NoSchedule"])], {}, whatif.taint(N1, ["x-"])),
    "a pod is deleted": ([node("n1"), HOG], {"cpu": 1}, deletion("pod/hog")),
    "a pod ends": ([node("n1"), HOG], {"cpu": 1}, written(HOG | {"status": {"phase": "Succeeded"}})),
    "a pod is resized": ([node("n1"), HOG], {"cpu": 1}, written(pod("hog", "n1", cpu=3))),
    "a resize is carried out": (
        [node("n1"), pod("hog", "n1", cpu=3, status={"containerStatuses": [container(cpu=4)]})],
        {"cpu": 1},
        written(pod("hog", "n1", cpu=3, status={"containerStatuses": [container(cpu=3)]})),
    ),
    "a port is freed": ([node("n1"), pod("hog", "n1", containers=PORT)], {"containers": PORT}, deletion("pod/hog")),
    "its partner is placed": ([node("n1")], {"affinity": near("db")}, pod("db")),
    "its partner starts on a named node": ([node("n1")], {"affinity": near("db")}, pod("db", "n1")),
    "its partner is in another namespace": (
        [node("n1")],
        {"affinity": near("db", namespaces=["data"])},
        pod("db", namespace="data"),
    ),
    "a pod is relabelled into its partner": (
        [node("n1"), pod("x", "n1")],
        {"affinity": near("db")},
        pod("x", labels={"app": "db"}),
    ),
    "its partner's namespace is labelled": (
        [node("n1"), pod("db", "n1", namespace="data")],
        {"affinity": near("db", namespaceSelector={"matchLabels": {"a": "b"}})},
        obj("v1", "Namespace", "data", labels={"a": "b"}),
    ),
    "the pod that it avoids is relabelled": (
        [node("n1"), pod("db", "n1")],
        {"affinity": apart("db")},
        pod("db", labels={"app": "x"}),
    ),
    "a pod that avoids it is deleted": ([node("n1"), pod("shy", "n1", affinity=apart("web"))], {}, deletion("pod/shy")),
    "the lagging zone gets a pod": (LOPSIDED, SPREAD, pod("web-2", nodeSelector={ZONE: "b"}, **TOLERANT)),
    "the lagging zone is deleted": (LOPSIDED, SPREAD, deletion("node/n2")),
    "a pod of the leading zone starts to terminate": (
        LOPSIDED,
        SPREAD,
        written(with_metadata(pod("web-1", "n1"), **TERMINATING)),
    ),
    "a pod that avoids its zone leaves another node": (
        [*nodes(2, "a"), pod("shy", "n2", affinity=apart("web", ZONE))],
        {"nodeSelector": {HOST: "n1"}},
        deletion("pod/shy"),
    ),
    "the lagging zone is tainted, and then does not count": (
        [node("n1", zone="a"), node("n2", 1, zone="b"), pod("web-1", "n1")],
        {"cpu": 2, "topologySpreadConstraints": spread("web", nodeTaintsPolicy="Honor")},
        whatif.taint(Nodes(["n2"]), ["a=b:NoSchedule"]),
    ),
    "what is left on a node is its to preempt": (
        [*nodes(2), pod("low", "n1", cpu=2), pod("high", "n1", cpu=2, priority=9), pod("big", "n2", cpu=4, priority=9)],
        {"cpu": 4, "priorityClassName": "five"},
        deletion("pod/high"),
    ),
    "its claim is created": ([node("n1"), storage_class()], DATA, claim("data")),
    "its claim's class is created": ([node("n1"), claim("data", storageClassName="x")], DATA, storage_class("x")),
    "a free volume is created": (LOCAL, DATA, volume("v", storageClassName="local")),
    "a volume is created for its claim": (
        LOCAL,
        DATA,
        volume("v", storageClassName="local", claimRef={"namespace": "default", "name": "data"}),
    ),
}


@table(WAKINGS)
def test_a_pending_pod_wakes_when(cluster, spec, change):
    simulation = settled([*cluster, priority_class("five", 5)], pod("web", **spec))
    assert placed(simulation)["web"] == ""
    with simulation.trial() as trial, trial.trial() as inner:
        assert placed(go_on(inner, change))["web"] == "n1"
    assert placed(go_on(simulation, change))["web"] == "n1"


def test_a_pending_pod_wakes_when_it_is_relabelled_itself():
    simulation = settled([node("n1"), pod("shy", "n1", affinity=apart("web"))], pod("web"))
    assert placed(go_on(simulation, pod("web", labels={"app": "other"})))["web"] == "n1"


PINNED = {
    "room is made on its node": ([HOG], {"cpu": 1}),
    "the pod that it avoids leaves another node of the zone": (
        [pod("hog", "n2")],
        {"affinity": apart("hog", ZONE), "nodeSelector": {HOST: "n1"}},
    ),
}


@table(PINNED)
def test_a_pod_that_is_pinned_to_a_node_wakes_when(others, spec):
    simulation = settled([*nodes(2, "a"), *others], daemon_set("web", **spec))
    assert stands(simulation)[2] == 1
    assert stands(go_on(simulation, deletion("pod/hog")))[2] == 0


def test_as_many_replicas_wake_as_fit_each_time():
    hogs = [pod(f"hog-{i}", "n1", cpu=cpu) for i, cpu in enumerate((2, 1, 1))]
    simulation = settled([node("n1"), *hogs], deployment("web", 6, cpu=1))
    changes = deletion("pod/hog-0"), deletion("pod/hog-1"), whatif.scale(["web"], 5, "default"), node("n2")
    assert [stands(go_on(simulation, each))[1:] for each in changes] == [(2, 4), (3, 3), (3, 2), (5, 0)]


def test_the_others_wake_though_the_first_replica_is_gone():
    simulation = settled([node("n1"), HOG], deployment("web", 3, cpu=1))
    first = next(name for name in placed(simulation) if name != "hog")
    assert stands(go_on(simulation, deletion(f"pod/{first}"), deletion("pod/hog"))) == ("running", 3, 0)


# the spec of three replicas that fit nowhere, a change, and how many decisions are then made
SLEEPS = {
    "a pod that comes frees nothing": ({"cpu": 1}, pod("small", "n1"), 0),
    "no pod can help one that no node matches": ({"nodeSelector": {"a": "b"}}, deletion("pod/hog"), 0),
    "storage is nothing to one without claims": ({"cpu": 1}, storage_class(), 0),
    "a cordon opens no node": ({"cpu": 1}, whatif.cordon(N1, cordoned=True), 0),
    "nor does a taint": ({"cpu": 1}, whatif.taint(N1, ["a=b:NoSchedule"]), 0),
    "the room on a drained node is for nobody": ({"cpu": 1}, whatif.drain(N1, DrainOptions(force=True)), 0),
    "too little room is made": ({"cpu": 1}, deletion("pod/mouse"), 0),
    "a pod that starts to terminate keeps its room": (
        {"cpu": 1},
        written(with_metadata(HOG, **TERMINATING)),
        0,
    ),
    "the room is on a node that it may not use": ({"cpu": 1, "nodeSelector": {HOST: "n2"}}, deletion("pod/hog"), 0),
    "one replica is tried for all": ({"cpu": 1}, whatif.label(N1, ["a=b"]), 1),
}


@table(SLEEPS)
def test_no_attempt_is_wasted(spec, change, attempts):
    full = [*nodes(2), HOG, pod("hog-2", "n2", cpu=4), pod("mouse", "n1")]
    simulation, decisions = settled(full, deployment("web", 3, **spec)), []
    simulation.on_decision = decisions.append
    go_on(simulation, change)
    assert len(decisions) == attempts


def test_of_equal_priority_the_pod_that_has_waited_longest_goes_first():
    pods = [
        with_metadata(pod(name, cpu=4), creationTimestamp=f"2026-01-0{day}T00:00:00Z") for name, day in ("a2", "b1")
    ]
    assert placed(settled([node("n1"), *pods])) == {"a": "", "b": "n1"}


def test_a_preemptor_gets_the_room_that_it_made_before_its_equals_do():
    pods = [pod("a", cpu=4, priority=9), pod("b", cpu=4, priority=9)]
    assert placed(settled([node("n1"), HOG, *pods])) == {"a": "n1", "b": ""}


def test_without_folding_each_new_replica_is_tried_once():
    cluster = inputs([node("n1", cpu=1)]).cluster()
    scheduler = Scheduler(cluster)
    queue, tried = SchedulingQueue(scheduler), []
    cluster.watchers.append(queue.observe)
    for name in "abc":
        cluster.put(from_objects([controlled(pod(name, labels={}, cpu=2), "ReplicaSet", "web")])[0].object)
    assert queue
    while info := queue.pop():
        tried.append(info.pod.name)
        queue.park(scheduler.attempt(info))
    assert (tried, bool(queue)) == (["a", "b", "c"], False)


def test_a_pending_pod_sleeps_on_in_a_trial():
    simulation, decisions = settled([node("n1"), HOG], deployment("web", cpu=1)), []
    with simulation.trial() as trial:
        trial.on_decision = decisions.append
        trial.settle()
    assert decisions == []


def test_a_trial_tries_it_again_after_changes_that_the_queue_has_missed():
    simulation = settled([node("n1"), HOG], pod("web", cpu=1))
    with simulation.cluster.trial():
        simulation.cluster.delete(simulation.cluster.pods.by_key["default", "hog"].pod)
        with simulation.trial() as trial:
            trial.settle()
            assert placed(trial) == {"web": "n1"}
