import json
import shlex
from functools import partial

from kubeplace.manifests import dump
from kubeplace.simulation.kubectl.merge import LAST_APPLIED
from tests.advice.runners import GPU, SSD
from tests.builders import (
    cli,
    deployment,
    job,
    nodes,
    obj,
    planned,
    pod,
    result_of,
    saved,
    stateful_set,
    table,
    with_metadata,
    workload,
    write,
)

PATCH = """--type=merge -p '{"spec":{"template":{"spec":{"nodeSelector":{"disk":"ssd"}}}}}'"""
COMMANDS = {
    "a Deployment": (deployment, f"kubectl patch deployment a -n default {PATCH}", []),
    "a StatefulSet waits for its Pending pod": (
        stateful_set,
        None,
        [f"kubectl patch statefulset a -n default {PATCH}", "kubectl delete pod a-0 -n default --wait=false"],
    ),
    "a ReplicaSet's pods have names that cannot be foreseen": (
        partial(workload, "ReplicaSet"),
        None,
        [
            f"kubectl patch replicaset a -n default {PATCH}",
            "kubectl delete pod -n default -l app=a --field-selector=spec.nodeName=",
        ],
    ),
    "a Job is immutable": (job, None, []),
    "so is a pod": (pod, None, []),
}


@table(COMMANDS)
def test_command(kind, command, steps):
    fix = result_of(planned([*SSD, kind("a", nodeSelector={"disk": "SSD"})]), "a").fixes[0]
    assert (fix.summary, fix.command, fix.steps) == ("Correct disk=SSD to disk=ssd", command, steps)


APPLY = "# edit the manifests and apply them"
# the kind, and the steps if it is in the cluster already
STEPS = {
    "a Deployment": (deployment, []),
    "a StatefulSet waits for its Pending pod": (
        stateful_set,
        [APPLY, "kubectl delete pod a-0 -n default --wait=false"],
    ),
    "a Job is immutable": (job, ["kubectl delete job a -n default", APPLY]),
    "so is a pod": (pod, ["kubectl delete pod a -n default", APPLY]),
}


@table(STEPS)
def test_a_manifest_is_edited_and_not_patched(kind, steps):
    manifest = kind("a", nodeSelector={"disk": "SSD"})
    new = planned(SSD, manifest)
    fixes = [result_of(each, "a").fixes[0] for each in (new, planned(saved(new), manifest))]
    assert [(fix.command, fix.steps) for fix in fixes] == [(None, []), (None, steps)]


def test_a_hook_is_cured_though_it_ends():
    hook = with_metadata(job("a"), annotations={"helm.sh/hook": "pre-install"})
    assert [fix.result for fix in result_of(planned([GPU], hook), "a").fixes] == ["the hook runs"]


def test_a_field_that_only_the_live_object_has_is_patched_there():
    manifest = deployment("a")
    live = with_metadata(
        deployment("a", nodeSelector={"a": "1", "b": "2"}), annotations={LAST_APPLIED: json.dumps(manifest)}
    )
    fix = result_of(planned([*nodes(1, labels={"a": "1"}), live], manifest), "a").fixes[-1]
    assert fix.command.startswith("kubectl patch deployment a")


def test_a_rollouts_template_is_changed_where_its_workload_ref_points():
    spec = {"workloadRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "source"}}
    both = obj("argoproj.io/v1alpha1", "Rollout", "a", spec=spec), deployment("source", 0, nodeSelector={"disk": "SSD"})
    assert (
        result_of(planned([*SSD, *both]), "a").fixes[0].command == f"kubectl patch deployment source -n default {PATCH}"
    )
    (change,) = result_of(planned(SSD, *both), "a").fixes[0].changes
    assert change.text == "at spec.template.spec.nodeSelector.disk of Deployment/source, set disk: ssd"


def test_what_helm_pipes_in_is_named_by_template_and_field(tmp_path):
    text = "---\n# Source: shop/templates/a.yaml\n" + dump(deployment("a"), "yaml")
    result = cli("plan", "-s", write(tmp_path / "nodes.json", GPU), "-f", "-", "-o", "json", stdin=text)
    fix = json.loads(result.stdout)["workloads"][0]["fixes"][0]
    told = 'at spec.template.spec of Deployment/a, add tolerations: [{key: gpu, value: "true", effect: NoSchedule}]'
    assert (fix["diff"], fix["changes"]) == (None, [{"file": "shop/templates/a.yaml", "line": None, "text": told}])


def test_a_json_pointer_escapes_its_slashes():
    gpus = [{"name": "main", "image": "app:1", "resources": {"limits": {"example.com/gpu": "4"}}}]
    outcome = planned([*nodes(1, resources={"example.com/gpu": "2"}), deployment("a", namespace="ml", containers=gpus)])
    words = shlex.split(result_of(outcome, "a").fixes[0].command)
    at = "/spec/template/spec/containers/0/resources"
    assert words[:-1] == ["kubectl", "patch", "deployment", "a", "-n", "ml", "--type=json", "-p"]
    assert json.loads(words[-1]) == [
        {"op": "add", "path": f"{at}/requests", "value": {"example.com/gpu": "2"}},
        {"op": "replace", "path": f"{at}/limits/example.com~1gpu", "value": "2"},
    ]
