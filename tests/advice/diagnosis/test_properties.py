"""The rules that a diagnosis names do exclude every node, and without any one of them some node is left.

The slow scheduler judges each rule alone, and a step is matched to its rule by what it says.
"""

import re
from collections import Counter
from itertools import count, product
from random import Random
from typing import NamedTuple

from kubeplace.commands.explain import explain
from tests import builders as b
from tests.slow_scheduler import decide
from tests.slow_scheduler.filters import FILTERS
from tests.slow_scheduler.world import Trial, World

FAILURES = 1000
OLD_ZONE = "failure-domain.beta.kubernetes.io/zone"


def test_a_diagnosis_names_just_enough_rules():
    plugins, failures = Counter(), 0
    for seed in count():
        cluster, pod = generate(Random(seed))
        if decide(cluster, pod)["feasible"]:
            continue
        diagnosis = explain(b.inputs(cluster, [pod]), fixes=False).pods[0].diagnosis
        assert not (fault := untruth(diagnosis, cluster, pod)), f"seed {seed}: {fault}: {diagnosis}"
        plugins.update({step.plugin for step in diagnosis.steps})
        if (failures := failures + 1) == FAILURES:
            break
    assert plugins.keys() == FILTERS.keys()
    assert plugins["VolumeBinding"] > FAILURES / 4


def untruth(diagnosis, cluster, pod):
    nodes, rules = {each["metadata"]["name"] for each in cluster if each["kind"] == "Node"}, [*rules_of(cluster, pod)]
    readings = [[r for r in rules if r.plugin == s.plugin and re.search(r.words, s.text)] for s in diagnosis.steps]
    named = next((each for each in product(*readings) if agree(diagnosis.steps, each, nodes)), None)
    if named is None:
        return "a step is not true of any rule"
    if nodes - refused(named):
        return "some node is left"
    if any(refused(named, but=each) == nodes for each in named):
        return "a rule is to spare"
    if any("That is not all" in note for note in diagnosis.notes) != all(refused(rules, e) == nodes for e in named):
        return "it is wrong on whether more stands behind"
    return "" if re.search(named[-1].subject, diagnosis.cause) else "the cause is not about the last rule"


def agree(steps, rules, left):
    for step, rule in zip(steps, rules, strict=True):
        lost, left = left & rule.refused, left - rule.refused
        if step.left != len(left) or not set(re.findall(r"\bn\d\b", step.text)[: min(len(lost), 2)]) <= lost:
            return False
    return True


def refused(rules, but=None):
    return {node for rule in rules if rule is not but for node in rule.refused}


class Rule(NamedTuple):
    plugin: str
    refused: set
    words: str
    """A pattern for its step."""
    subject: str
    """A pattern for the cause, if it is the last."""


def rules_of(cluster, pod):
    spec = pod["spec"]

    def rule(plugin, words, subject="", reason="", objects=cluster, **changes):
        alone = pod | {"spec": spec | changes}
        world = World(objects, alone, None)
        verdicts = {name: FILTERS[plugin](world, alone, Trial(world, node)) for name, node in world.nodes.items()}
        failed = {
            name for name, verdict in verdicts.items() if verdict and any(re.search(reason, r) for r in verdict[1])
        }
        return Rule(plugin, failed, words, subject or words)

    def without(field, kind, keep=None):
        return [
            each | {"spec": each["spec"] | {field: None}} if each["kind"] == kind and each is not keep else each
            for each in cluster
        ]

    yield rule("NodeUnschedulable", "cordoned")
    for key in "gpu", "team":
        tolerations = [{"key": other, "operator": "Exists"} for other in ("gpu", "team") if other != key]
        yield rule("TaintToleration", f"{key}=", "taint", tolerations=tolerations + spec["tolerations"])
    for key, value in spec["nodeSelector"].items():
        yield rule("NodeAffinity", key, affinity=None, nodeSelector={key: value})
    yield rule("NodeAffinity", "disk", "node affinity", nodeSelector={})
    yield rule("NodePorts", "port")
    yield rule("NodeResourcesFit", "CPU", reason="cpu")
    yield rule("NodeResourcesFit", "memory", reason="memory")
    yield rule("PodTopologySpread", b.ZONE, reason="missing")
    yield rule("PodTopologySpread", "maxSkew", reason="constraints$")
    for field, words in ("podAffinity", "no pod with|no label"), ("podAntiAffinity", "a pod with"):
        affinity = {field: spec["affinity"].get(field)}
        yield rule("InterPodAffinity", words, "affinity|share", objects=without("affinity", "Pod"), affinity=affinity)
    for other in (each for each in cluster if each["kind"] == "Pod"):
        name = other["metadata"]["name"]
        yield rule("InterPodAffinity", f"{name}, whose", name, objects=without("affinity", "Pod", other), affinity=None)
    yield rule("NodeVolumeLimits", "attached")
    yield rule("VolumeRestrictions", "ReadWriteOncePod")
    for mount in spec["volumes"]:
        claim = f"claim {mount['name']}"
        bound = f"volume pv-{mount['name']}.*{claim}"
        yield rule("VolumeZone", bound, volumes=[mount])
        yield rule("VolumeBinding", bound, reason="affinity", volumes=[mount])
        yield rule("VolumeBinding", f"(free|Topologies|where).*{claim}", claim, "to bind", volumes=[mount])
        yield rule("VolumeBinding", f"Capacity.*{claim}", f"{claim}.*Capacity", "storage", volumes=[mount])


def generate(random):
    def maybe(chance, value, otherwise=None):
        return value if random.random() < chance else otherwise

    names = [f"n{i + 1}" for i in range(random.randint(2, 6))]
    cluster = []
    for name in names:
        taints = [each for each in ("gpu=true:NoSchedule", "team=data:NoExecute") if maybe(0.12, True)]
        labels = {key: random.choice("12") for key in ("disk", "pool", "tier") if maybe(0.8, True)}
        zone, cordoned = maybe(0.93, random.choice("xyz")), maybe(0.1, True, False)
        cluster.append(b.node(name, random.choice([2, 4]), zone=zone, labels=labels, taints=taints, cordoned=cordoned))
        drivers = [{"name": "disk", "nodeID": name, "allocatable": {"count": maybe(0.15, 0, 9)}}]
        cluster.append(b.obj("storage.k8s.io/v1", "CSINode", name, spec={"drivers": drivers}))
    ports = [{"containerPort": 80, "hostPort": 80}]
    for number in range(random.randint(0, 5)):
        # Each term has a selector of its own, so each is one rule.
        term = {"labelSelector": {"matchExpressions": [b.expression("app", "In", "a", f"z{number}")]}}
        affinity = maybe(0.15, b.apart("a", random.choice([b.HOST, b.ZONE]), **term), {})
        containers = [b.container(cpu=1, memory="3Gi", ports=maybe(0.4, ports, []))]
        name = f"{random.choice('bc')}-{number}"
        cluster.append(b.pod(name, random.choice(names), containers=containers, affinity=affinity))
    claims = [f"data{number}" for number in range(random.choice([0, 0, 1, 1, 2, 2, 3]))]
    for name in claims:
        cluster += storage(random, name, names)
    key = random.choice([b.HOST, b.ZONE])
    either = [{"matchExpressions": [b.expression("disk", "In", value)]} for value in "13"]
    affinities = [b.near("b", key), b.apart("c", key), {"nodeAffinity": {b.HARD: {"nodeSelectorTerms": either}}}]
    asked = {"cpu": random.choice([1, 1, 2, 3]), "memory": random.choice(["1Gi", "1Gi", "6Gi"])}
    spec = {
        "containers": [b.container(**asked, ports=maybe(0.2, ports, []))],
        "nodeSelector": {key: random.choice("12") for key in ("pool", "tier") if maybe(0.2, True)},
        "tolerations": maybe(0.3, [{"key": "gpu", "operator": "Exists"}], []),
        "affinity": {field: value for each in affinities if maybe(0.15, True) for field, value in each.items()},
        "topologySpreadConstraints": maybe(0.3, b.spread("b", random.choice([b.HOST, b.ZONE])), []),
        "volumes": b.mounts(*claims),
    }
    # As the API server has them.
    objects = [b.with_metadata(each, namespace="default") if each["kind"] in NAMESPACED else each for each in cluster]
    return objects, b.pod("a", namespace="default", **spec)


NAMESPACED = "Pod", "PersistentVolumeClaim", "CSIStorageCapacity"


def storage(random, name, nodes):
    """A claim, and what it is bound to or waits for."""
    zone, node, volume = random.choice("xxyyzw"), random.choice([*nodes, "gone"]), f"pv-{name}"
    bound, waiting = b.claim(name, volumeName=volume), b.claim(name, storageClassName=name)
    free = b.volume(volume, zone, storageClassName=name) | {"status": {"phase": "Available"}}
    published = [b.capacity(name, each, random.choice(["10Gi", "1Mi"])) for each in random.sample("xyz", 2)]
    tracked = [waiting, b.storage_class(name, name), b.tracking_driver(name)]
    exclusive = [b.claim(name, volumeName=volume, mode="ReadWriteOncePod"), b.volume(volume)]
    return random.choice(
        [
            *[[bound, b.volume(volume, zone)]] * 8,
            *[[bound, b.volume(volume, labels={b.ZONE: zone})]] * 2,
            [bound, b.volume(volume, nodeAffinity=b.pinned(b.HOST, node))],
            [bound, b.volume(volume, nodeAffinity=b.pinned(OLD_ZONE, zone))],
            [waiting, b.storage_class(name, "kubernetes.io/no-provisioner"), free],
            [waiting, b.storage_class(name, allowedTopologies=b.topologies(b.ZONE, zone))],
            [b.being_provisioned(waiting, node), b.storage_class(name)],
            [*tracked, *published],
            tracked,
            [*exclusive, b.pod(f"user-{name}", nodes[0], volumes=b.mounts(name))],
        ]
    )
