"""Seeded clusters and workloads, as plain Kubernetes objects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

Data = dict[str, Any]

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED, PREFERRED = (f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred"))
RULES = ("plain", "node-affinity", "pod-affinity", "anti-affinity", "spread")
SHAPES = (*RULES, "mixed", "unique")
"""A rule's shape is workloads of 100 replicas with that rule. The last two draw a rule for each workload: `mixed` has
many small workloads and a few large ones, and `unique` has one replica in each."""
_POOLS = ("general", "batch", "cache", "edge")
_ZONES = "abcdef"


@dataclass
class App:
    """Replicas of one pod template."""

    name: str
    replicas: int
    spec: Data
    namespace: str = "default"
    labels: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.labels = {"app": self.name} | self.labels

    def controller(self, kind: str = "Deployment", **fields: Any) -> Data:
        spec = {
            "selector": {"matchLabels": self.labels},
            "template": {"metadata": {"labels": self.labels}, "spec": self.spec},
            **({} if kind == "DaemonSet" else {"replicas": self.replicas}),
        }
        return resource("apps/v1", kind, self.name, self.namespace, spec=spec | fields)

    def pod(self, number: int, **spec: Any) -> Data:
        pod = resource("v1", "Pod", f"{self.name}-{number:04}", self.namespace, spec=self.spec | spec)
        pod["metadata"]["labels"] = self.labels
        return pod

    def waiting(self, **spec: Any) -> list[Data]:
        """Unbound pods, owned by the ReplicaSet of the same name: default spreading looks for that owner."""
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": self.name, "uid": self.name, "controller": True}
        pods = [self.pod(number, **spec) for number in range(self.replicas)]
        for pod in pods:
            pod["metadata"]["ownerReferences"] = [owner]
        return pods


@dataclass
class Cluster:
    nodes: list[Data]
    pods: list[Data] = field(default_factory=list)
    apps: list[App] = field(default_factory=list)
    """Whose pods those are."""

    @property
    def objects(self) -> list[Data]:
        return self.nodes + self.pods

    def run(self, apps: Iterable[App], random: Random) -> None:
        """Scatter their pods, at most one of each to a node, heeding no rule: rules are ignored during execution."""
        for app in apps:
            self.apps.append(app)
            hosts = random.sample(self.nodes, app.replicas)
            self.pods += [app.pod(number, nodeName=host["metadata"]["name"]) for number, host in enumerate(hosts)]


def cluster(nodes: int, running: int = 0, seed: int = 1) -> Cluster:
    """The running pods are of the shape `mixed`, so two in five have affinity or anti-affinity to other pods."""
    random = Random(seed)
    made = Cluster([_node(number, random) for number in range(nodes)])
    counts = list(_replica_counts("mixed", running, nodes, random))
    names = [f"running-{number:05}" for number in range(len(counts))]
    specs = [ruled(random.choice(RULES), name, random.choice(names), random) for name in names]
    made.run(map(App, names, counts, specs), random)
    return made


def workloads(shape: str, pods: int, onto: Cluster, seed: int = 1) -> list[App]:
    """Pod affinity is to a running workload or, on an empty cluster, to a workload's own pods."""
    random = Random(f"{shape} {seed}")
    apps = []
    for number, replicas in enumerate(_replica_counts(shape, pods, len(onto.nodes), random)):
        name = f"{shape}-{number:05}"
        rule = shape if shape in RULES else random.choice(RULES)
        friend = random.choice(onto.apps).name if onto.apps else name
        apps.append(App(name, replicas, ruled(rule, name, friend, random)))
    return apps


def resource(api_version: str, kind: str, name: str, namespace: str = "", **fields: Any) -> Data:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def requesting(cpu: str = "100m", memory: str = "128Mi", image: str = "app:1", **fields: Any) -> Data:
    container = {"name": "app", "image": image, "resources": {"requests": {"cpu": cpu, "memory": memory}}}
    return {"containers": [container], **fields}


def pods_of(app: str, key: str) -> Data:
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}


def ruled(rule: str, app: str, friend: str, random: Random) -> Data:
    """A pod spec. Every rule but `plain` has one hard part and one soft part."""
    spec = requesting(f"{random.randrange(50, 600, 10)}m", f"{random.randrange(128, 2048, 64)}Mi", f"bench/{app}:1")
    match rule:
        case "node-affinity":
            hard = {"nodeSelectorTerms": [_labelled("pool", random.sample(_POOLS, 2))]}
            soft = [{"weight": 50, "preference": _labelled("disk", ["ssd"])}]
            spec["affinity"] = {"nodeAffinity": {REQUIRED: hard, PREFERRED: soft}}
        case "pod-affinity":
            spec["affinity"] = {"podAffinity": _between_pods(friend, ZONE, HOST, 50)}
        case "anti-affinity":
            spec["affinity"] = {"podAntiAffinity": _between_pods(app, HOST, ZONE, 100)}
        case "spread":
            spec["topologySpreadConstraints"] = [
                pods_of(app, key) | {"maxSkew": 1, "whenUnsatisfiable": otherwise}
                for key, otherwise in ((ZONE, "DoNotSchedule"), (HOST, "ScheduleAnyway"))
            ]
    return spec


def _between_pods(app: str, hard: str, soft: str, weight: int) -> Data:
    return {REQUIRED: [pods_of(app, hard)], PREFERRED: [{"weight": weight, "podAffinityTerm": pods_of(app, soft)}]}


def _labelled(key: str, values: list[str]) -> Data:
    return {"matchExpressions": [{"key": key, "operator": "In", "values": values}]}


def _node(number: int, random: Random) -> Data:
    name, cores = f"node-{number:04}", 16 << random.randrange(3)
    room = {"cpu": str(cores), "memory": f"{4 * cores}Gi", "pods": "110"}
    node = resource("v1", "Node", name, status={"capacity": dict(room), "allocatable": room})
    node["metadata"]["labels"] = {
        HOST: name,
        ZONE: f"zone-{_ZONES[number % len(_ZONES)]}",
        "pool": random.choice(_POOLS),
        "disk": random.choice(("hdd", "ssd")),
    }
    return node


def _replica_counts(shape: str, pods: int, nodes: int, random: Random) -> Iterator[int]:
    # No workload outgrows a quarter of the nodes, so that one replica to a node always fits.
    most = max(1, min(nodes // 4, 300))
    while pods > 0:
        drawn = int(3 * random.paretovariate(1.2)) if shape == "mixed" else 1 if shape == "unique" else 100
        yield min(drawn, most, pods)
        pods -= min(drawn, most)
