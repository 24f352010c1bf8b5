"""Small builders for Kubernetes objects as plain data, and for asking kubeplace about them."""

import inspect
import json
import subprocess

import pytest
from click.testing import CliRunner

from kubeplace.cli.main import main
from kubeplace.commands.explain import explain
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.plan import plan
from kubeplace.commands.whatif import delete, whatif
from kubeplace.manifests import from_objects
from kubeplace.model.pod import Pod
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.scheduler.profile import read_config
from kubeplace.simulation.kubectl.apply import apply

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
HARD, SOFT = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
TERMINATING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


def table(cases):
    """Run a test on each row of {name: row}. A row holds the test's arguments, and any after those are fixtures."""

    def parametrized(test):
        names = list(inspect.signature(test).parameters)[: len(next(iter(cases.values())))]
        return pytest.mark.parametrize(names, cases.values(), ids=cases)(test)

    return parametrized


def obj(api_version, kind, name, namespace=None, labels=None, annotations=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def with_metadata(data, **fields):
    return data | {"metadata": data["metadata"] | fields}


def node(name, cpu=4, memory="8Gi", zone=None, labels=None, taints=(), cordoned=False, resources=None, **status):
    """Taints are written as `key=value:Effect`."""
    parsed = []
    for taint in taints:
        pair, effect = taint.split(":")
        key, _, value = pair.partition("=")
        parsed.append({"key": key, "value": value, "effect": effect})
    allocatable = {"cpu": str(cpu), "memory": memory, "pods": "110", **(resources or {})}
    labels = {HOST: name, **({ZONE: zone} if zone else {}), **(labels or {})}
    spec = {"taints": parsed, "unschedulable": cordoned}
    return obj("v1", "Node", name, labels=labels, spec=spec, status={"allocatable": allocatable, **status})


def nodes(count, zones="", **options):
    """n1, n2 and so on, dealt out over the zones, which are single letters."""
    return [node(f"n{i + 1}", zone=zones[i % len(zones)] if zones else None, **options) for i in range(count)]


def container(name="main", cpu=None, memory=None, image="app:1", limits=None, **fields):
    requests = {key: str(value) for key, value in (("cpu", cpu), ("memory", memory)) if value is not None}
    return {"name": name, "image": image, "resources": {"requests": requests, "limits": limits or {}}, **fields}


def pod_spec(cpu=None, memory=None, image="app:1", **fields):
    return {"containers": [container(cpu=cpu, memory=memory, image=image)], **fields}


def pod(name, on=None, labels=None, namespace=None, status=None, **spec):
    """Labelled app=<its name up to the first dash>, unless labels are given."""
    labels = {"app": name.split("-")[0]} if labels is None else labels
    fields = {"spec": pod_spec(**spec, **({"nodeName": on} if on else {})), **({"status": status} if status else {})}
    return obj("v1", "Pod", name, namespace, labels, **fields)


def workload(kind, name, namespace=None, labels=None, spec=None, **template):
    labels = labels or {"app": name}
    body = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod_spec(**template)},
    }
    return obj("apps/v1", kind, name, namespace, spec=body | {k: v for k, v in (spec or {}).items() if v is not None})


def deployment(name, replicas=1, spec=None, **template):
    return workload("Deployment", name, spec={"replicas": replicas, **(spec or {})}, **template)


def stateful_set(name, replicas=1, claims=False, spec=None, **template):
    claim = {"metadata": {"name": "data"}, "spec": claim_spec()}
    fields = {"replicas": replicas, "serviceName": name, "volumeClaimTemplates": [claim] if claims else None}
    return workload("StatefulSet", name, spec=fields | (spec or {}), **template)


def daemon_set(name, spec=None, **template):
    return workload("DaemonSet", name, spec=spec, **template)


def job(name, spec=None, **template):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(restartPolicy="Never", **template)}
    return obj("batch/v1", "Job", name, spec={"template": template, **(spec or {})})


def budget(app, name=None, **spec):
    return obj(
        "policy/v1", "PodDisruptionBudget", name or app, spec={"selector": {"matchLabels": {"app": app}}, **spec}
    )


def priority_class(name, value, **fields):
    return obj("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


def storage_class(name="standard", provisioner="disk.example.com", mode="WaitForFirstConsumer", **fields):
    default = {"storageclass.kubernetes.io/is-default-class": "true"} if name == "standard" else None
    fields |= {"provisioner": provisioner, "volumeBindingMode": mode}
    return obj("storage.k8s.io/v1", "StorageClass", name, annotations=default, **fields)


def claim_spec(size="1Gi", mode="ReadWriteOnce", **fields):
    return {"accessModes": [mode], "resources": {"requests": {"storage": size}}, **fields}


def mounts(*claims):
    return [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]


def claim(name, **spec):
    bound = {"pv.kubernetes.io/bind-completed": "yes"} if "volumeName" in spec else None
    return obj("v1", "PersistentVolumeClaim", name, annotations=bound, spec=claim_spec(**spec))


def volume(name, zone=None, labels=None, size="1Gi", mode="ReadWriteOnce", source=None, **spec):
    if zone:
        spec["nodeAffinity"] = pinned(ZONE, zone)
    spec |= {"capacity": {"storage": size}, "accessModes": [mode]}
    source = {"csi": {"driver": "disk", "volumeHandle": name}} if source is None else source
    return obj("v1", "PersistentVolume", name, labels=labels, spec=spec | source)


def pinned(key, value):
    """A volume's nodeAffinity."""
    return {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression(key, "In", value)]}]}}


def being_provisioned(claim, node):
    return with_metadata(claim, annotations={"volume.kubernetes.io/selected-node": node})


def tracking_driver(name="disk.example.com"):
    return obj("storage.k8s.io/v1", "CSIDriver", name, spec={"storageCapacity": True})


def capacity(class_name, zone, size):
    fields = {"storageClassName": class_name, "nodeTopology": {"matchLabels": {ZONE: zone}}, "capacity": size}
    return obj("storage.k8s.io/v1", "CSIStorageCapacity", f"{class_name}-{zone}", **fields)


def expression(key, operator, *values):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def term(app, key=HOST, **fields):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key, **fields}


def requires(*expressions):
    return {"nodeAffinity": {HARD: {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}]}}}


def prefers(weight, *expressions):
    return {"nodeAffinity": {SOFT: [{"weight": weight, "preference": {"matchExpressions": list(expressions)}}]}}


def near(app, key=HOST, **fields):
    return {"podAffinity": {HARD: [term(app, key, **fields)]}}


def apart(app, key=HOST, **fields):
    return {"podAntiAffinity": {HARD: [term(app, key, **fields)]}}


def spread(app, key=ZONE, skew=1, when="DoNotSchedule", **fields):
    return [{**term(app, key), "maxSkew": skew, "whenUnsatisfiable": when, **fields}]


def inputs(snapshot, manifests=(), profiles=None, **options):
    config = None
    if profiles:
        data = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
        config = read_config(from_objects([data | {"profiles": profiles}]))
    return Inputs(from_objects(snapshot), from_objects(manifests), config, **options)


def judged(snapshot, candidate, **options):
    """What `explain` says of one pod."""
    return explain(inputs(snapshot, [candidate], **options)).pods[0]


def planned(snapshot, *manifests, **options):
    return plan(inputs(snapshot, manifests, **options))


def settled(snapshot, *manifests, **options):
    """A simulation at rest."""
    given = inputs(snapshot, manifests, **options)
    given.come_to_rest(simulation := given.simulation())
    return simulation


def after(action, snapshot, *manifests, **options):
    return whatif(inputs(snapshot, manifests, **options), action)


def saved(outcome):
    """The resulting cluster, as the objects that --save writes."""
    from kubeplace.model.snapshot import to_snapshot

    return to_snapshot(outcome.state.objects, outcome.unmodelled)["items"]


def result_of(outcome, name):
    return next(each for each in outcome.workloads if each.name == name)


def write(path, *objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1))
    return path


def cli(*arguments, stdin=None, crashes=False):
    result = CliRunner().invoke(main, [str(each) for each in arguments], input=stdin, catch_exceptions=False)
    assert crashes or "unexpected fault" not in result.stderr, "a crash also gives status 2"
    return result


def controlled(data, kind, name, api_version="apps/v1"):
    owner = {"apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": True}
    return with_metadata(data, ownerReferences=[owner])


def readiness(ready, since=None):
    """The status of a running pod."""
    return {"phase": "Running", "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": since}]}


def go_on(simulation, *steps):
    """A step is a manifest to apply, or an action of `whatif`. The simulation settles after each."""
    for step in steps:
        if callable(step):
            step(simulation)
        else:
            apply(simulation, from_objects([step]))
            simulation.settle()
    return simulation


def deletion(*references, namespace="default"):
    return delete(references, namespace)


def stands(simulation, name="web"):
    """A workload's status, and how many of its pods run and are Pending."""
    (ref,) = (each for each in workload_refs(simulation.cluster) if each.name == name)
    result = standing(simulation, ref)
    return result.status, result.running, result.pending


def placed(simulation):
    """Each pod's node, which is empty while it is Pending."""
    return {each.name: each.spec.node_name for each in simulation.cluster.all(Pod)}


def configured(plugin, **args):
    """Scheduler profiles, in which one plugin has these arguments."""
    return [{"pluginConfig": [{"name": plugin, "args": args}]}]


def topologies(key, *values):
    return [{"matchLabelExpressions": [{"key": key, "values": list(values)}]}]


def cron_job(name, spec=None, **template):
    fields = {"schedule": "* * * * *", "jobTemplate": {"spec": job(name, spec, **template)["spec"]}}
    return obj("batch/v1", "CronJob", name, spec=fields)


def patch(diff):
    """With the real program, in the working folder. A hunk that lands anywhere but where it says is a failure."""
    done = subprocess.run(["patch", "-p0", "--fuzz=0", "--batch"], input=diff.encode(), capture_output=True)
    assert (done.returncode, b"Hunk" in done.stdout) == (0, False), f"{done.stdout + done.stderr}\n{diff}"
