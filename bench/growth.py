"""Ten times the pods, workloads, namespaces or label sets should cost at most twelve times as much."""

from random import Random

from bench.clusters import RULES, App, Cluster, cluster, resource, ruled, workloads
from bench.runner import Run, Runner
from bench.tenfold import tenfold


def _pods(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    """The same hundred workloads, with more replicas."""
    apps = workloads("unique", min(size, 100), empty)
    for app in apps:
        app.replicas = size // len(apps)
    return runner.place(name, empty.objects, apps)


def _running_pods(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    loaded = cluster(len(empty.nodes), size)
    return runner.place(name, loaded.objects, workloads("mixed", size // 20, loaded))


def _workloads(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    return runner.place(name, empty.objects, workloads("unique", size, empty))


def _namespaces(runner: Runner, name: str, onto: Cluster, size: int) -> Run:
    """Every namespace uses the same labels, so only the namespace tells their pods apart."""
    random, names = Random(1), [f"team-{number}" for number in range(size)]
    onto.run([App("db", 3, ruled("anti-affinity", "db", "", random), each) for each in names], random)
    apps = [App("web", 2, ruled(random.choice(RULES), "web", "db", random), each) for each in names]
    return runner.place(name, [*(resource("v1", "Namespace", each) for each in names), *onto.objects], apps)


def _label_sets(runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    """Each running pod has a label of its own, as a StatefulSet's pods do."""
    loaded = cluster(len(empty.nodes), size)
    for pod in loaded.pods:
        pod["metadata"]["labels"] = pod["metadata"]["labels"] | {"instance": pod["metadata"]["name"]}
    return runner.place(name, loaded.objects, workloads("unique", size // 20, loaded))


MEASUREMENTS = dict(
    [
        tenfold("pods", _pods, 50_000, "new pods in 100 workloads"),
        tenfold("running-pods", _running_pods, 100_000, "running pods, and a twentieth as many new"),
        tenfold("workloads", _workloads, 10_000, "workloads of one pod"),
        tenfold("namespaces", _namespaces, 5000, "namespaces, each with 3 running pods and 2 new"),
        tenfold("label-sets", _label_sets, 50_000, "label sets, and a twentieth as many new workloads"),
    ]
)
