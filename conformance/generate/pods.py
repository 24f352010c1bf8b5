"""Pod specs that the API server accepts, with every field that the scheduler reads."""

from conformance.generate.dice import (
    APPS,
    GPU,
    HOSTNAME,
    PREFERRED,
    REGION,
    REQUIRED,
    ZONE,
    ZONES,
    expression,
    present,
)

IMAGES = ["web:1", "web:2", "db", "db:latest", "registry.example:5000/tools", "cache:7"]
PRIORITIES = {"idle": -5, "low": 10, "middle": 500, "high": 9000, "polite": 9000}
TAINTS = [("spot", "true"), ("team", "a"), ("team", "b"), ("slow", "")]
EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"]
NODE_LABELS = {ZONE: ZONES, "disk": ["ssd", "hdd"], "rack": ["r1", "r2", "r3", ""], "cores": ["4", "16", "008", "many"]}

_TOPOLOGY_KEYS = [HOSTNAME, HOSTNAME, HOSTNAME, ZONE, ZONE, ZONE, REGION, "rack"]
_AMOUNTS = {
    "cpu": ["0", "10m", "100m", "250m", "333m", "0.5", "1", "1500m"],
    "memory": ["0", "64Mi", "200M", "512Mi", "1e9", "1Gi", "2500Mi", "1073741824500m"],
}
_LARGE = {"cpu": ["2", "3", "5", "9"], "memory": ["3Gi", "6Gi", "12Gi"]}


def pod_labels(dice):
    if dice.chance(0.04):
        return {}
    return {
        "app": dice.choice(APPS),
        **dice.maybe(0.5, tier=dice.pick("front", "back")),
        **dice.maybe(0.5, revision=dice.pick("1", "2")),
    }


def pod_selector(dice):
    return dice.choices(
        [
            {"matchLabels": {"app": dice.choice(APPS)}},
            {"matchExpressions": [expression("app", dice.pick("In", "NotIn"), dice.some(APPS, 3))]},
            {"matchExpressions": [expression("tier", dice.pick("Exists", "DoesNotExist"))]},
            {"matchLabels": {"app": dice.choice(APPS)}, "matchExpressions": [expression("tier", "NotIn", ["back"])]},
            {},
            None,
        ],
        weights=[12, 4, 2, 2, 1, 1],
    )[0]


def node_term(dice, nodes, *, parses=False):
    def by_label():
        key = dice.choice(list(NODE_LABELS))
        if key == "cores":
            return expression(key, dice.pick("Gt", "Lt"), [dice.pick("4", "8", "010", "20")])
        operator = dice.pick("In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist")
        return expression(key, operator, dice.some(NODE_LABELS[key], 3) if operator.endswith("In") else ())

    def by_name():
        return expression("metadata.name", dice.pick("In", "In", "In", "NotIn"), [dice.choice([*nodes, "gone"])])

    if not parses and dice.wants("unparsable", 0.04):
        return {"matchExpressions": dice.several(lambda: expression("cores", "Gt", [dice.pick("8Gi", "1.5")]))}
    if dice.wants("matchFields", 0.15):
        return {
            "matchFields": dice.several(by_name, dice.pick(1, 1, 2)),
            **dice.maybe(0.2, matchExpressions=[by_label()]),
        }
    return {} if dice.chance(0.03) else {"matchExpressions": dice.several(by_label, dice.pick(1, 2))}


def node_affinity(dice, nodes, required, preferred, *, parses=False):
    def term():
        return node_term(dice, nodes, parses=parses)

    affinity = {}
    if dice.wants("required node affinity", required):
        affinity[REQUIRED] = {"nodeSelectorTerms": dice.several(term, 3)}
    if dice.wants("preferred node affinity", preferred):
        affinity[PREFERRED] = dice.several(lambda: {"weight": dice.randint(1, 100), "preference": term()}, 3)
    return affinity


def _selecting(dice, labels):
    own = {"matchLabels": {"app": labels["app"]}} if labels and dice.chance(0.5) else None
    selector = own or pod_selector(dice)
    if selector is None:
        return {}
    return {"labelSelector": selector, **(dice.maybe(dice.emphasis("label keys") * 0.2, matchLabelKeys=["revision"]))}


def _pod_term(dice, labels):
    term = {"topologyKey": dice.choice(_TOPOLOGY_KEYS), **_selecting(dice, labels)}
    if "matchLabelKeys" in term and dice.chance(0.4):
        term["mismatchLabelKeys"] = term.pop("matchLabelKeys")
    if dice.wants("namespaces", 0.15):
        term["namespaces"] = dice.some(["default", "team-a", "team-b", "nowhere"])
    if dice.wants("namespaceSelector", 0.2):
        term["namespaceSelector"] = dice.pick(
            {},
            {"matchLabels": {"env": "prod"}},
            {"matchLabels": {"kubernetes.io/metadata.name": "team-a"}},
            {"matchExpressions": [expression("env", "NotIn", ["prod"])]},
            {"matchExpressions": [expression("env", dice.pick("Exists", "DoesNotExist"))]},
        )
    return term


def _pod_affinity(dice, labels, kind, required):
    def weighted():
        return {"weight": dice.randint(1, 100), "podAffinityTerm": _pod_term(dice, labels)}

    affinity = {}
    if dice.wants(f"required {kind}", required):
        affinity[REQUIRED] = dice.several(lambda: _pod_term(dice, labels), dice.pick(1, 2))
    if dice.wants(f"preferred {kind}", 0.15):
        affinity[PREFERRED] = dice.several(weighted)
    return affinity


def spread(dice, select=dict):
    pairs = [(key, action) for key in (HOSTNAME, ZONE, "rack") for action in ("DoNotSchedule", "ScheduleAnyway")]
    return [
        {
            "topologyKey": key,
            "whenUnsatisfiable": action,
            "maxSkew": dice.pick(1, 1, 1, 2, 4),
            **select(),
            **dice.maybe(0.25 * (action == "DoNotSchedule"), minDomains=dice.randint(1, 5)),
            **dice.maybe(0.25, nodeAffinityPolicy=dice.pick("Honor", "Ignore")),
            **dice.maybe(0.3, nodeTaintsPolicy=dice.pick("Honor", "Honor", "Ignore")),
        }
        for key, action in dice.some(pairs, 3)
    ]


def _toleration(dice):
    key, value = dice.choice([*TAINTS, ("node.kubernetes.io/unschedulable", "")])
    how = dice.pick(present(key=key, value=value), {"key": key, "operator": "Exists"})
    return ({"operator": "Exists"} if dice.chance(0.12) else how) | dice.maybe(0.5, effect=dice.choice(EFFECTS))


def _resources(dice, large):
    asked = {
        resource: dice.choice(_LARGE[resource] if dice.wants("large", large) else amounts)
        for resource, amounts in _AMOUNTS.items()
        if dice.chance(0.75)
    }
    if dice.wants("ephemeral storage", 0.1):
        asked["ephemeral-storage"] = dice.pick("1Gi", "8Gi", "30Gi")
    fixed = {GPU: dice.pick("0", "1", "1", "2")} if dice.wants("gpu", 0.05) else {}
    if "cpu" in asked and dice.wants("hugepages", 0.03):
        fixed["hugepages-2Mi"] = dice.pick("128Mi", "512Mi")
    return present(limits=asked | fixed) if dice.chance(0.15) else present(requests=asked | fixed, limits=fixed)


def _containers(dice, large):
    ports, host_network = dice.sample([80, 443, 53], 3), dice.wants("host ports", 0.03)

    def container(name, **fields):
        if ports and dice.wants("host ports", 0.1):
            port = {"containerPort": ports.pop(), **dice.maybe(0.25, protocol="UDP")}
            if not host_network:
                port["hostPort"] = port["containerPort"]
                port |= dice.maybe(0.4, hostIP=dice.pick("10.0.0.1", "10.0.0.2", "0.0.0.0", "::"))
            fields["ports"] = [port]
        return present(name=name, image=dice.choice(IMAGES), resources=_resources(dice, large), **fields)

    starting = dice.randint(1, 3) if dice.wants("init containers", 0.2) else 0
    return present(
        containers=[container(f"c{i}") for i in range(dice.pick(1, 1, 1, 2))],
        initContainers=[container(f"i{i}", **dice.maybe(0.5, restartPolicy="Always")) for i in range(starting)],
        hostNetwork=host_network,
    )


def _with_pod_level_resources(dice, spec):
    """The containers get small requests or none, because the pod's must cover them."""
    for container in [*spec["containers"], *spec.get("initContainers", [])]:
        small = dice.maybe(0.4, cpu="50m") | dice.maybe(0.4, memory="32Mi")
        container["resources"] = present(requests=small)
    amounts = {"cpu": dice.pick("500m", "1", "3"), "memory": dice.pick("256Mi", "2Gi")}
    chosen = {resource: amounts[resource] for resource in dice.some(list(amounts))}
    return spec | {"resources": dict.fromkeys(dice.some(["requests", "limits"]), chosen)}


def pod_spec(dice, labels, nodes, *, running):
    """Running pods are smaller and have fewer hard rules, or nothing more would ever fit."""
    spec = _containers(dice, large=0.02 if running else 0.12)
    if dice.wants("pod-level resources", 0.08):
        spec = _with_pod_level_resources(dice, spec)
    if dice.wants("overhead", 0.06):
        spec["runtimeClassName"] = dice.pick("heavy", "fenced")
    if dice.wants("priority", 0.6):
        spec["priorityClassName"] = dice.choice(list(PRIORITIES)[:4] if running else list(PRIORITIES)[1:])
    if dice.wants("nodeSelector", 0.08):
        key = dice.pick(ZONE, "disk")
        spec["nodeSelector"] = {key: dice.choice(NODE_LABELS[key])}
    if dice.wants("tolerations", 0.4):
        spec["tolerations"] = dice.several(lambda: _toleration(dice), 3)
    if dice.wants("spread", 0.25):
        spec["topologySpreadConstraints"] = spread(dice, lambda: _selecting(dice, labels))
    affinity = present(
        nodeAffinity={} if running else node_affinity(dice, nodes, required=0.18, preferred=0.25),
        podAffinity=_pod_affinity(dice, labels, "affinity", required=0.1),
        podAntiAffinity=_pod_affinity(dice, labels, "anti-affinity", required=0.06 if running else 0.15),
    )
    return spec | present(affinity=affinity)
