import json

import pytest

from tests.builders import cli, deployment, nodes, obj, table, write

CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: c\n", "chart/values.yaml": "kind: Deployment\nreplicas: 2\n"}
TEMPLATE = {"chart/templates/web.yaml": "kind: Deployment\n{{- if .Values.on }}\nspec: {}\n{{- end }}\n"}
PATCH = {"k/more.yaml": json.dumps(deployment("a", 40)), "k/kustomization.yaml": "patches: [{path: ./more.yaml}]\n"}
FLUX = obj("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", spec={})


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """In a repository whose folder `deploy` holds the Deployments a and sub/b, and these files."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "cluster.json", *nodes(2))

    def ask(files, *words):
        whole = {"a.yaml": json.dumps(deployment("a")), "sub/b.yaml": json.dumps(deployment("b"))}
        for name, text in (whole | files).items():
            (path := tmp_path / "deploy" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return cli(*words, "-s", "cluster.json", "-R", "-f", "deploy", "-o", "json")

    return ask


EXCLUDED = {
    "a name at any depth": (["b.yaml"], "a"),
    "a folder": (["sub/"], "a"),
    "from the folder that is read": (["sub/*.yaml"], "a"),
    "from the current one": (["/deploy/a.yaml"], "b"),
    "a slash anchors it": (["/b.yaml"], "ab"),
    "the last pattern wins": (["*.yaml", "!deploy/sub/b.yaml"], "b"),
}


@table(EXCLUDED)
def test_exclude(patterns, left, ask):
    answer = json.loads(ask({}, "plan", *(f"--exclude={each}" for each in patterns)).stdout)
    assert [each["name"] for each in answer["workloads"]] == [*left]


SKIPPED = {
    "a chart's own files": (CHART, ["skipped, as no manifests: deploy/chart/Chart.yaml and deploy/chart/values.yaml"]),
    "a patch": (
        PATCH,
        [
            "skipped, as no manifests: deploy/k/kustomization.yaml and deploy/k/more.yaml",
            "-f does not apply the kustomization in deploy/k: read it with -k deploy/k",
        ],
    ),
    "a kustomization that only lists": (
        {"kustomization.yaml": "resources: [a.yaml]"},
        ["skipped, as no manifests: deploy/kustomization.yaml"],
    ),
    "Flux beside manifests": (
        {"f.yaml": json.dumps(FLUX)},
        ["no HelmRelease is examined: render each with `helm template`, and pass that to -f"],
    ),
}


@table(SKIPPED)
def test_what_is_left_out_is_said(files, caveats, ask):
    planned, linted = (json.loads(ask(files, command).stdout) for command in ("plan", "lint"))
    assert planned["caveats"] == linted["caveats"] == caveats
    assert {each["name"]: each["desired"] for each in planned["workloads"] if each["desired"]} == {"a": 1, "b": 1}


REFUSED = {
    "a template": (CHART | TEMPLATE, [], "pipe `helm template ./deploy/chart` into -f -"),
    "an object without its kind": ({"c.yaml": "apiVersion: v1\nmetadata: {name: c}\n"}, [], "it has no `kind`"),
    "stray text beside an object": ({"c.yaml": "---\n" + json.dumps(FLUX) + "\n---\nx: 1\n"}, [], "it has no `kind`"),
    "a named file": (CHART, ["-f", "deploy/chart/Chart.yaml"], "it has no `kind`"),
    "everything excluded": ({}, ["--exclude", "*.yaml"], "no objects to apply in deploy; see whether --exclude"),
    "Flux alone": ({"f.json": json.dumps(FLUX)}, ["--exclude", "*.yaml"], "render them with `helm template`"),
}


@table(REFUSED)
def test_refusals(files, flags, words, ask):
    result = ask(files, "plan", *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
