"""Cases in which a simple simulator does far more work than the job needs."""

from collections import Counter
from functools import partial
from itertools import pairwise

from bench.clusters import HOST, REQUIRED, ZONE, App, Cluster, pods_of, requesting, resource, workloads
from bench.dumps import plan_on_bulky
from bench.recount import expect, verify
from bench.runner import Run, Runner, placements
from bench.tenfold import tenfold


def _never_fit(replicas: int, runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    """As many pods again do fit, and each of their bindings is a chance to try the others in vain."""
    replicas = min(replicas, size)
    large = [App(f"large-{n}", replicas, requesting(f"{65_000 + n}m")) for n in range(size // replicas)]
    apps = large + workloads("plain", size, empty)
    run = runner.plan(name, empty.objects, [app.controller() for app in apps], status=1)
    verify(empty.objects, placements(run.data, apps), size)
    refused = sum("Insufficient cpu" in (pod["message"] or "") for pod in run.data["pods"])
    expect("pods refused for cpu", refused, replicas * len(large))
    return run


def _chain(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    """The worst order: only the last workload fits at first."""
    apps = [App(f"link-{number:04}", 2, requesting()) for number in range(size)]
    for app, following in pairwise(apps):
        app.spec["affinity"] = {"podAffinity": {REQUIRED: [pods_of(following.name, ZONE)]}}
    return runner.place(name, empty.objects, apps)


def _preemption(runner: Runner, name: str, full: Cluster, size: int) -> Run:
    """Four pods fill each node, so each new pod needs exactly one victim."""
    for node in full.nodes:
        host, quarter = node["metadata"]["name"], int(node["status"]["allocatable"]["cpu"]) // 4
        filler = App(f"filler-{host}", 4, requesting(str(quarter)))
        full.pods += [filler.pod(number, nodeName=host) for number in range(4)]
    urgent = App("urgent", size, requesting("4", priorityClassName="urgent"))
    priority = resource("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000)
    files = runner.write(f"{name}-snapshot.json", [priority, *full.objects])
    manifests = runner.write(f"{name}-apply.json", [urgent.controller()])
    run = runner.kubeplace("plan", "-s", files, "-f", manifests, "-o", "json", statuses=(0, 1))
    victims = {pod["name"] for pod in run.data["removed"] if pod["cause"] == "preempted"}
    expect("at most one victim a pod", len(victims) <= size, True)
    left = [each for each in full.objects if each["metadata"]["name"] not in victims]
    verify(left, placements(run.data, [urgent]), size)
    return run


def _stateful_set(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    spec = requesting(affinity={"podAntiAffinity": {REQUIRED: [pods_of("db", HOST)]}})
    return runner.place(name, empty.objects, [App("db", size, spec)], "StatefulSet")


def _rollout(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    old, new = (App("web", size, requesting(image=image)) for image in ("web:1", "web:2"))
    run = runner.plan(name, [*empty.objects, old.controller(strategy=strategy)], [new.controller(strategy=strategy)])
    expect("old pods removed", len(run.data["removed"]), size)
    verify(empty.objects, placements(run.data, [new]), size)
    return run


def _daemon_sets(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    apps = [App(f"agent-{number}", len(empty.nodes), requesting(f"{10 + number}m")) for number in range(size)]
    run = runner.place(name, empty.objects, apps, "DaemonSet")
    expect("pods on a node", set(Counter(pod["node"] for pod in run.data["pods"]).values()), {size})
    return run


MEASUREMENTS = dict(
    [
        tenfold("never-fit/replicas", partial(_never_fit, 5000), 5000, "replicas that never fit, and as many that do"),
        tenfold("never-fit/workloads", partial(_never_fit, 1), 5000, "workloads that never fit"),
        tenfold("chain", _chain, 500, "workloads, each needing the next"),
        tenfold("preemption", _preemption, 1000, "pods that must preempt on full nodes"),
        tenfold("stateful-set", _stateful_set, 5000, "replicas of a StatefulSet, one to a node"),
        tenfold("rollout", _rollout, 2000, "replicas rolled out one at a time"),
        tenfold("daemon-sets", _daemon_sets, 50, "DaemonSets"),
        tenfold("bulky/json", partial(plan_on_bulky, "json"), 20_000, "pods as bulky as a dump's, in JSON"),
        tenfold("bulky/yaml", partial(plan_on_bulky, "yaml"), 20_000, "pods as bulky as a dump's, in YAML"),
    ]
)
