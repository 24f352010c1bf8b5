"""A cluster with running pods, and a sequence of pods to schedule on it."""

from dataclasses import dataclass

from conformance.generate.configs import scheduler_config
from conformance.generate.dice import (
    APPS,
    BETA_ZONE,
    GPU,
    HOSTNAME,
    NAMESPACES,
    REGION,
    ZONE,
    Dice,
    expression,
    manifest,
    present,
)
from conformance.generate.pods import (
    EFFECTS,
    IMAGES,
    NODE_LABELS,
    PRIORITIES,
    TAINTS,
    pod_labels,
    pod_selector,
    pod_spec,
)
from conformance.generate.storage import Storage
from tests.slow_scheduler.filters import narrowed_names

_OWNER_KINDS = ["ReplicaSet", "StatefulSet", "ReplicationController"]

# The same in every cluster: namespaces cannot be deleted without a controller, and admission caches the rest.
FIXTURES = [
    manifest("Namespace", "default"),
    manifest("Namespace", "team-a", labels={"env": "prod"}),
    manifest("Namespace", "team-b", labels={"env": "test"}),
    *(
        manifest("PriorityClass", name, value=value, **present(preemptionPolicy=name == "polite" and "Never"))
        for name, value in PRIORITIES.items()
    ),
    manifest("RuntimeClass", "heavy", handler="heavy", overhead={"podFixed": {"cpu": "250m", "memory": "120Mi"}}),
    manifest(
        "RuntimeClass",
        "fenced",
        handler="fenced",
        overhead={"podFixed": {"memory": "1Gi"}},
        scheduling={"nodeSelector": {REGION: "north"}, "tolerations": [{"key": "spot", "operator": "Exists"}]},
    ),
]


@dataclass
class Trial:
    """`probes` are scheduled one after another. One that has a status stays; the others are deleted again."""

    objects: list
    probes: list
    config: dict | None


def random_trial(seed, probes):
    dice = Dice(f"decisions {seed}")
    crowded = dice.chance(0.35)  # These are for preemption.
    dice.emphasize(**{"priority": 1.5, "large": 3, "budgets": 1.2, "small nodes": 1} if crowded else {"small nodes": 0})
    nodes = [random_node(dice, f"n{i}") for i in range(dice.randint(2, 6 if crowded else 14))]
    names = [node["metadata"]["name"] for node in nodes]
    config = scheduler_config(dice, names)
    pods = _Pods(dice, names, [profile["schedulerName"] for profile in config["profiles"]] if config else [])
    running = [pods.running(f"run-{i}") for i in range(int(len(nodes) * dice.uniform(0.5, 3) + 8 * crowded))]
    waiting = [pods.nominated(f"wait-{i}") for i in range(3) if dice.wants("nominations", 0.5)]
    stay = dice.pick(0.1, 0.3, 0.9)
    sequence = [pods.probe(f"pod-{i}", stays=dice.chance(stay)) for i in range(probes)]
    objects = [*FIXTURES, *nodes, *pods.owners, *_services(dice), *_budgets(dice, running), *pods.storage.objects]
    return Trial([*objects, *running, *waiting], sequence, config)


def random_node(dice, name):
    labels = {key: dice.choice(values) for key, values in NODE_LABELS.items() if not dice.wants("unlabelled", 0.1)}
    if not dice.wants("odd hostnames", 0.03):
        labels[HOSTNAME] = "n0" if dice.wants("odd hostnames", 0.03) else name
    if ZONE in labels:
        labels |= {REGION: "south" if labels[ZONE] == "c" else "north", **dice.maybe(0.2, **{BETA_ZONE: labels[ZONE]})}
    taints = {}
    while dice.wants("taints", 0.2):
        (key, value), effect = dice.choice(TAINTS), dice.choice([*EFFECTS, "PreferNoSchedule"])
        taints[key, effect] = present(key=key, value=value, effect=effect)
    allocatable = {
        "cpu": dice.pick("3", "4") if dice.emphasis("small nodes") else dice.pick("2", "3920m", "4", "8", "16"),
        "memory": dice.pick("4Gi", "7901234Ki", "16Gi", "32G"),
        "pods": dice.pick("2", "4", "6") if dice.wants("few pods", 0.15) else "110",
        **dice.maybe(0.85, **{"ephemeral-storage": dice.pick("20Gi", "100Gi")}),
        **dice.maybe(0.5, **{GPU: dice.pick("0", "1", "2", "4")}),
        **dice.maybe(0.5, **{"hugepages-2Mi": "1Gi"}),
    }
    # An image has one size everywhere: the scheduler keeps that of whichever node it happens to see first.
    images = [
        {"names": [image], "sizeBytes": 170_000_000 * size}
        for size, image in enumerate([*IMAGES, "registry.example:5000/tools:latest"], 1)
        if dice.wants("images", 0.25)
    ]
    spec = present(taints=list(taints.values()), unschedulable=dice.wants("cordons", 0.06))
    status = present(capacity=allocatable, allocatable=allocatable, images=images)
    return manifest("Node", name, labels=labels, spec=spec, status=status)


def _services(dice):
    selectors = [*({"app": app} for app in APPS), {"tier": "front"}, {}]
    return [
        manifest("Service", f"service-{i}", dice.choice(NAMESPACES), spec={"clusterIP": "None", "selector": selector})
        for i, selector in enumerate(selectors)
        if dice.wants("services", 0.3)
    ]


def _budgets(dice, running):
    budgets = []
    while len(budgets) < 5 and dice.wants("budgets", 0.7):
        disrupted = {pod["metadata"]["name"]: dice.moment() for pod in running if dice.chance(0.05)}
        status = {"disruptionsAllowed": dice.pick(0, 0, 1, 2), "observedGeneration": 1, "disruptedPods": disrupted}
        spec = {"minAvailable": 1} | ({} if (selector := pod_selector(dice)) is None else {"selector": selector})
        name = f"budget-{len(budgets)}"
        budgets.append(manifest("PodDisruptionBudget", name, dice.choice(NAMESPACES), spec=spec, status=status))
    return budgets


class _Pods:
    def __init__(self, dice, nodes, schedulers):
        self._dice, self._nodes, self._schedulers = dice, nodes, schedulers
        self._ports = set()
        self.storage = Storage(dice, nodes)
        self.owners = [self._owner(app) for app in APPS if dice.wants("owners", 0.6)]

    def _owner(self, app):
        kind, labels = self._dice.choice(_OWNER_KINDS), {"app": app}
        selector = self._dice.pick({"matchLabels": labels}, {"matchExpressions": [expression("app", "In", [app, "x"])]})
        template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "c", "image": app}]}}
        spec = {
            "replicas": 0,
            "selector": labels if kind == "ReplicationController" else selector,
            "template": template,
        }
        return manifest(kind, app, "default", metadata={"uid": app}, spec=spec)

    def _pod(self, name, *, running):
        dice = self._dice
        namespace, labels = dice.choice(NAMESPACES), pod_labels(dice)
        spec = pod_spec(dice, labels, self._nodes, running=running)
        spec |= present(volumes=self.storage.volumes(name, namespace, running=running))
        if self._schedulers:
            spec["schedulerName"] = dice.choice(self._schedulers)
        owners = [
            {key: owner[key] for key in ("apiVersion", "kind")}
            | {"name": app, "uid": app, "controller": dice.chance(0.9)}
            for owner in self.owners
            if (app := owner["metadata"]["name"]) == labels.get("app") and namespace == "default" and dice.chance(0.8)
        ]
        return manifest("Pod", name, namespace, labels, present(ownerReferences=owners), spec=spec)

    def running(self, name):
        dice, pod = self._dice, self._pod(name, running=True)
        node = pod["spec"]["nodeName"] = dice.choice(self._nodes)
        # A kubelet refuses a second pod on one host port, and the scheduler's cache cannot hold two.
        for container in [*pod["spec"]["containers"], *pod["spec"].get("initContainers", [])]:
            for port in container.pop("ports", []):
                if (node, port["containerPort"]) not in self._ports:
                    self._ports.add((node, port["containerPort"]))
                    container["ports"] = [port]
        status = pod["status"] = {"phase": "Running", "startTime": dice.moment()}
        if dice.wants("terminating", 0.1):
            pod["metadata"]["deletionTimestamp"] = dice.moment()
            reason = dice.pick("PreemptionByScheduler", "PreemptionByScheduler", "EvictionByEvictionAPI")
            status["conditions"] = [{"type": "DisruptionTarget", "status": "True", "reason": reason}]
        elif dice.wants("finished", 0.04):
            status["phase"] = dice.pick("Succeeded", "Failed")
        elif dice.wants("resizing", 0.12):
            status |= self._resizing(pod["spec"])
        return pod

    def _resizing(self, spec):
        dice = self._dice

        def amounts():
            return {"cpu": dice.pick("50m", "700m", "2"), "memory": dice.pick("100Mi", "3Gi")}

        def statuses(containers):
            return [
                {"name": each["name"], "image": each["image"], "allocatedResources": amounts()}
                | dice.maybe(0.8, resources=present(requests=amounts()))
                for each in containers
            ]

        pending = {"type": "PodResizePending", "status": "True", "reason": dice.pick("Infeasible", "Deferred")}
        return present(
            containerStatuses=statuses(spec["containers"]),
            initContainerStatuses=statuses(spec.get("initContainers", [])),
            **dice.maybe(0.6, conditions=[pending]),
        )

    def nominated(self, name):
        pod = self._pod(name, running=True)
        return pod | {"status": {"phase": "Pending", "nominatedNodeName": self._dice.choice(self._nodes)}}

    def probe(self, name, *, stays):
        dice, pod = self._dice, self._pod(name, running=False)
        # Scheduling a pod changes its claims for good, so such a pod stays too.
        claims = any(volume["name"] != "disk" for volume in pod["spec"].get("volumes", []))
        # Preemption nominates only a node that the pod's matchFields and volumes allow.
        allowed = [] if claims else sorted(narrowed_names(pod) or [*self._nodes, "gone"])
        nominated = allowed and dice.wants("nominations", 0.1) and dice.choice(allowed)
        if stays or nominated or claims:
            pod["metadata"]["uid"] = name
            pod["status"] = present(phase="Pending", startTime=dice.moment(), nominatedNodeName=nominated)
        return pod
