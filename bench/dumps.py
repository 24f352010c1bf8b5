"""Commands on large snapshots, each beside the least that reading its file could take."""

import json
from functools import partial
from pathlib import Path
from string import Template

import yaml

from bench.clusters import ZONE, App, Cluster, Data, cluster, requesting
from bench.recount import expect
from bench.runner import ROOT, Measurement, Run, Runner
from bench.scenarios import deployed

# The call alone, without Python's start or the freeing of the result.
_JSON_LOAD = """
import json, sys, time
start = time.perf_counter()
data = json.load(open(sys.argv[1]))
print(time.perf_counter() - start)
"""
_YAML_LIST = "apiVersion: v1\nitems:\n%skind: List\n"
NEW = App("new", 10, requesting())
CHECK = "check", "--no-fixes", "--runs", "1"
DRAIN = "whatif", "drain", "-l", f"{ZONE}=zone-a", "--no-fixes"


def plan_new(runner: Runner, snapshot: Path) -> Run:
    run = runner.kubeplace("plan", "-s", snapshot, "-f", runner.write("new.json", [NEW.controller()]))
    expect("the new pods run", f"{NEW.replicas}/{NEW.replicas}".encode() in run.output, True)
    return run


def plan_on_bulky(suffix: str, runner: Runner, name: str, empty: Cluster, size: int) -> Run:
    """A List, as `kubectl get -o json` or `-o yaml` writes it."""
    if suffix == "json":
        dump, joint, frame = partial(json.dumps, indent=4), ",\n", '{"apiVersion": "v1", "items": [%s], "kind": "List"}'
    else:
        dump, joint, frame = lambda item: yaml.dump([item], Dumper=yaml.CSafeDumper), "", _YAML_LIST
    pod = Template(dump(yaml.safe_load((ROOT / "bench/bulky_pod.yaml").read_text())))
    hosts = [node["metadata"]["name"] for node in empty.nodes]
    items = [dump(node) for node in empty.nodes]
    items += [pod.substitute(app=f"app{n // 10}", n=f"{n:06}", node=hosts[n % len(hosts)]) for n in range(size)]
    snapshot = runner.write(f"{name}-snapshot.{suffix}", frame % joint.join(items))
    run = runner.kubeplace("plan", "-s", snapshot, "-f", runner.write("new.json", [NEW.controller()]), "-o", "json")
    expect("pods running", sum(each["running"] for each in run.data["workloads"]), size + NEW.replicas)
    return run


def _beside_json_load(runner: Runner, path: Path, work: str, run: Run, times: float) -> Data:
    seconds = runner.python("-c", _JSON_LOAD, path, clock=lambda each: float(each.output)).cost["wall"]
    work = f"{work} ({path.stat().st_size / 1e6:.0f} MB)"
    return {"work": work, "cost": run.cost, "yardstick": ["`json.load`", seconds], "target": f"{times} times"}


def _json(owned: bool, runner: Runner) -> Data:
    nodes = runner.size(5000)
    objects = deployed(nodes, replicas=30) if owned else cluster(nodes, 30 * nodes).objects
    path = runner.write(f"json-{owned}-snapshot.json", objects)
    work = f"plan of one Deployment among {30 * nodes:,} {'pods of Deployments' if owned else 'bare pods'}"
    return _beside_json_load(runner, path, work, plan_new(runner, path), 1)


def _yaml(runner: Runner) -> Data:
    empty, pods = cluster(runner.size(5000)), runner.size(20_000)
    in_json, in_yaml = (plan_on_bulky(suffix, runner, "bulky", empty, pods).cost for suffix in ("json", "yaml"))
    work = f"plan of one Deployment among {pods:,} real-sized pods in YAML"
    return {"work": work, "cost": in_yaml, "yardstick": ["the same in JSON", in_json["wall"]], "target": "3 times"}


def _scenario(work: str, command: tuple[str, ...], times: float, runner: Runner) -> Data:
    nodes = runner.size(5000)
    path = runner.write("deployed-snapshot.json", deployed(nodes))
    run = runner.kubeplace(*command, "-s", path, statuses=(0, 1))
    return _beside_json_load(runner, path, f"{work}, {nodes:,} Deployments of ten pods", run, times)


MEASUREMENTS: dict[str, Measurement] = {
    "json/bare": partial(_json, False),
    "json/owned": partial(_json, True),
    "yaml": _yaml,
    "check": partial(_scenario, "check of every scenario, one run", CHECK, 8),
    "audit": partial(_scenario, "audit", ("audit",), 1.5),
    "drain": partial(_scenario, "drain of one zone", DRAIN, 3),
}
