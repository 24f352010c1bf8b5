"""A cluster at rest for `check`, `audit` and drains: as many Deployments as nodes, with ten Ready pods each."""

from random import Random
from uuid import UUID

from bench.clusters import REQUIRED, RULES, ZONE, App, Data, cluster, requesting, resource, ruled

_TEAM = 50
_BUDGETS = ({"maxUnavailable": 1}, {"maxUnavailable": "25%"}, {"minAvailable": 7}, {"minAvailable": "50%"})
_CREATED, _HASH = "2026-01-01T00:00:00Z", "5d8f7c9b6"
_CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    for key in ("not-ready", "unreachable")
]
_ADMITTED = {
    "priority": 0,
    "preemptionPolicy": "PreemptLowerPriority",
    "securityContext": {},
    "tolerations": _TOLERATIONS,
}


def deployed(nodes: int, pending: int = 0, seed: int = 1, replicas: int = 10) -> list[Data]:
    """Each Deployment has its own requests and one of the rules, which its pods obey. Every other one has a budget.

    It takes 120 nodes or more. `pending` more Deployments have one pod each, which needs a whole node of the largest.
    """
    random, objects = Random(seed), cluster(nodes, seed=seed).nodes
    zones: dict[str, list[Data]] = {}
    for node in objects:
        zones.setdefault(node["metadata"]["labels"][ZONE], []).append(node["metadata"])
    friend: tuple[str, list[str]] = "", []
    for number in range(nodes):
        # Pod affinity is to the Deployment before, which the first of a namespace lacks.
        name, rule = f"app-{number:05}", random.choice(RULES) if number % _TEAM else "plain"
        app = App(name, replicas, ruled(rule, name, friend[0], random), f"team-{number // _TEAM:03}")
        hosts = friend[1] if rule == "pod-affinity" else _hosts(app, list(zones.values()), random)
        friend = name, hosts
        objects += _running(app, hosts, random)
        if number % 2:
            spec = {"selector": {"matchLabels": app.labels}, **random.choice(_BUDGETS)}
            objects.append(resource("policy/v1", "PodDisruptionBudget", name, app.namespace, spec=spec))
    for number in range(pending):
        objects += _running(App(f"large-{number:05}", 1, requesting("64", f"{number + 1}Mi"), "large"), [""], random)
    return objects


def _hosts(app: App, zones: list[list[Data]], random: Random) -> list[str]:
    """A node for each pod, dealt out over the zones. It is one that the pod prefers, where the zone has enough."""
    required = app.spec.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED)
    pools = required["nodeSelectorTerms"][0]["matchExpressions"][0]["values"] if required else ()
    hosts = []
    for turn, zone in enumerate(random.sample(zones, len(zones))):
        wanted = len(range(turn, app.replicas, len(zones)))
        drawn = random.sample(zone, min(len(zone), 60 if pools else wanted))
        allowed = [node for node in drawn if not pools or node["labels"]["pool"] in pools]
        hosts += [node["name"] for node in sorted(allowed, key=lambda node: node["labels"]["disk"] != "ssd")[:wanted]]
    return hosts


def _running(app: App, hosts: list[str], random: Random) -> list[Data]:
    """The Deployment, its ReplicaSet and its pods, with the fields that the control plane adds to them."""

    def stored(obj: Data, owner: Data | None) -> Data:
        obj["metadata"] |= {"uid": str(UUID(int=random.getrandbits(128))), "creationTimestamp": _CREATED}
        if owner:
            named = {key: owner["metadata"][key] for key in ("name", "uid")}
            obj["metadata"]["ownerReferences"] = [
                {"apiVersion": "apps/v1", "kind": owner["kind"], **named, "controller": True}
            ]
        return obj

    revision = App(
        f"{app.name}-{_HASH}", app.replicas, app.spec, app.namespace, app.labels | {"pod-template-hash": _HASH}
    )
    deployment = stored(app.controller(), None)
    replica_set = stored(revision.controller("ReplicaSet"), deployment)
    pods = [stored(revision.pod(n, **_ADMITTED), replica_set) for n in range(len(hosts))]
    for pod, host in zip(pods, hosts, strict=True):
        pod["status"] = {"phase": "Pending"}
        if host:
            pod["spec"]["nodeName"] = host
            conditions = [{"type": each, "status": "True", "lastTransitionTime": _CREATED} for each in _CONDITIONS]
            container = {"name": "app", "ready": True, "restartCount": 0, "state": {"running": {"startedAt": _CREATED}}}
            pod["status"] = {
                "phase": "Running",
                "startTime": _CREATED,
                "conditions": conditions,
                "containerStatuses": [container],
            }
    return [deployment, replica_set, *pods]
