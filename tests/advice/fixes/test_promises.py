"""Every fix that is offered, when made as it is printed, gives the result that was promised.

KUBEPLACE_FAILURES=1000 tries that many generated failures; `pytest -s` prints the counts.
"""

import json
import os
import re
import shlex
from collections import Counter
from contextlib import contextmanager
from functools import reduce
from itertools import count
from pathlib import Path
from random import Random
from types import SimpleNamespace

from kubeplace.commands import whatif
from kubeplace.commands.lookup import find
from kubeplace.model.kinds import PLURALS, from_data, to_data
from kubeplace.model.pod import Pod
from kubeplace.model.selectors import parse_selector
from kubeplace.model.taints import OUT_OF_SERVICE
from kubeplace.model.words import spread_over
from kubeplace.observation.outcome import Played
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.simulation.controllers.node_lifecycle import set_cordon
from kubeplace.simulation.kubectl import changes
from kubeplace.simulation.kubectl.apply import apply
from kubeplace.simulation.kubectl.drain import DrainOptions
from kubeplace.sources import Sources
from tests.advice.fixes.failures import generate
from tests.builders import ZONE, cli, patch

FILES = ("-s", "cluster.json", "-f", "app.yaml")
APPLY, ADD = "# edit the manifests and apply them", "# add the nodes"


def test_every_fix_keeps_its_promise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts, broken = Counter(), []
    for seed in count():
        question = generate(Random(seed))
        try:
            hold(question, counts)
        except (AssertionError, ValueError) as error:
            broken.append(f"seed {seed}, {question}: {str(error).partition('+  where')[0]}")
        if counts["failures"] >= int(os.environ.get("KUBEPLACE_FAILURES", "30")):
            break
    print(dict(counts))
    assert not broken, "\n".join(broken)
    assert min(counts["diffs"], counts["commands"], counts["patches"]) > 0


def test_a_later_fix_in_the_patch_undoes_no_earlier_one(tmp_path, monkeypatch):
    """Here the last fixes would take the room that a drain needs."""
    monkeypatch.chdir(tmp_path)
    hold(generate(Random(393)), counts := Counter())
    assert counts["patches"] == 1


def hold(question, counts):
    result = cli(*question, *FILES, "-o", "json")
    assert result.exit_code < 2, result.stderr
    assert "hunter2" not in result.stdout
    found = failures(question, json.loads(result.stdout))
    counts["failures"] += len(found)
    for name, words, fix in ((name, words, fix) for name, words, fixes in found for fix in fixes):
        steps = [fix["command"]] if fix["command"] else fix["steps"]
        edits = any(each["file"] == "app.yaml" for each in fix["changes"])
        if (edits and not fix["diff"]) or ("created again" in fix["givesUp"] and APPLY not in steps):
            counts["edits without a diff" if edits else "left to be created by hand"] += 1
            continue
        counts["diffs" if fix["diff"] else "commands" if steps else "new nodes"] += 1
        with patched(fix["diff"]):
            if steps or " like n" in fix["summary"]:
                told = replayed(name, words, steps, fix["summary"])
                # When a command is run decides its ties, so the nodes may differ.
                counts["on other nodes"] += told not in fix["result"]
                told = re.split(",? on ", told)[0]
            else:
                told = asked_again(name, words)
        assert told in fix["result"], f"{name}: {told} after {fix['summary']} {steps}, and not {fix['result']}"
    if any(fix["diff"] for _, _, fixes in found for fix in fixes):
        hold_the_patch(question, found, counts)


def hold_the_patch(question, found, counts):
    """One that needs no command besides cures all that it says it does, at once."""
    result = cli(*question, *FILES, "-o", "patch")
    assert result.exit_code < 2, result.stderr
    assert "hunter2" not in result.stdout
    if result.stdout and not re.search(r"In the patch: .*\n(  .*\n)*  kubectl", result.stderr):
        counts["patches"] += 1
        # check tells of its findings in the order of its JSON.
        verdicts = re.findall(r"^(In|Not in) the patch: \S+/(\S+)", result.stderr, re.MULTILINE)
        questions = [words for _, words, _ in found] if question[0] == "check" else [question] * len(verdicts)
        with patched(result.stdout_bytes.decode()):
            for (verdict, name), words in zip(verdicts, questions, strict=True):
                assert verdict != "In" or " on " in asked_again(name, words), result.stderr


def asked_again(name, words):
    words = ["plan"] if words == ["explain"] else words
    out = json.loads(cli(*words, *(() if "-f" in words else FILES), "--no-fixes", "-o", "json").stdout)
    (workload,) = (SimpleNamespace(**each) for each in out["workloads"] if each["name"] == name)
    blocked = any(pod["workload"].endswith(f"/{name}") for each in out.get("drains") or () for pod in each["blocked"])
    return outcome(workload, blocked)


def outcome(workload, blocked):
    """In the words of a fix's result."""
    if blocked or workload.status != "running":
        return "it blocks the drain" if blocked else f"it is {workload.status}"
    number = f"{workload.running} of {workload.desired} run," if workload.desired > 1 else "it runs"
    return f"{number} on {spread_over(workload.nodes)}"


def failures(question, out):
    """The name of each workload that fails, the question that shows it, and its fixes."""
    if "findings" in out:
        failed = [each for each in out["findings"] if each["severity"] != "info"]
        return [(f["object"].partition("/")[2], shlex.split(f["command"])[1:], f["fixes"]) for f in failed]
    if question == ["explain"]:
        told = [
            (p, p["fixes"] + [fix for n in p["notes"] if "all-replicas" in n["rule"] for fix in n["fixes"]])
            for p in out["pods"]
        ]
        return [(p["workload"].partition("/")[2], question, fixes) for p, fixes in told if p["message"] or fixes]
    return [(each["name"], question, each["fixes"]) for each in out["workloads"] if each.get("diagnosis")]


@contextmanager
def patched(diff):
    file = Path("app.yaml")
    before = file.read_bytes()
    try:
        if diff:
            patch(diff)
            after = file.read_bytes()
            assert sorted(re.findall(rb"# note \d+", after)) == sorted(re.findall(rb"# note \d+", before)), diff
            assert after.count(b"\r\n") == (after.count(b"\n") if b"\r" in before else 0)
            assert after.startswith(b"\xef") == before.startswith(b"\xef")
        yield
    finally:
        file.write_bytes(before)


def replayed(name, words, steps, summary):
    """From the files, with nothing of the search's."""
    seed = int(words[-1]) if "--seed" in words else 0
    inputs = Sources(["cluster.json"], ["app.yaml"], seed=seed).read()
    (simulation := inputs.simulation()).start()
    first = steps.index(APPLY) if APPLY in steps else 0
    afterwards = [step for step in steps if "out-of-service" in step]
    for step in steps[:first]:
        kubectl(simulation, step)
    apply(simulation, inputs.manifests)
    simulation.settle()
    for step in steps[first:] or [ADD]:
        for number, like in re.findall(r"(\d+)(?: nodes?)? like (n\d)", summary) if step == ADD else ():
            apart = [(1, {ZONE: f"new-{i}"}) for i in range(int(number))]
            for batch in apart if "new zone" in summary else [(int(number), {})]:
                added = changes.add_nodes(simulation.server, simulation.cluster.node(like), *batch)
                simulation.boot({node.name for node in added})
        if " delete " in step and "pod" in step and "Move" not in summary:
            simulation.settle()
        kubectl(simulation, "" if step in afterwards else step)
    simulation.settle()
    drains = action(words)(simulation).drains
    for step in afterwards:
        kubectl(simulation, step)
        simulation.settle()
    (ref,) = (each for each in workload_refs(simulation.cluster) if each.name == name)
    return outcome(workload := standing(simulation, ref), workload.blocked(drains))


def action(words):
    match words:
        case ["whatif", "drain", node, *_]:
            return whatif.drain(whatif.Nodes([node]), DrainOptions(ignore_daemonsets=True, force=True))
        case ["whatif", "outage", node, *_]:
            return whatif.outage(whatif.Nodes([node]))
        case ["whatif", "restart", workload, *_]:
            return whatif.restart([workload], "default")
    return lambda _: Played()


def kubectl(simulation, line):
    cluster = simulation.cluster
    match shlex.split(line, comments=True)[1:]:
        case ["uncordon", *names]:
            for name in names:
                set_cordon(simulation.server, cluster.node(name), cordoned=False)
        case ["label", "nodes", *names, label]:
            for node in map(cluster.node, names):
                cluster.put(node.with_metadata(labels=node.labels | whatif.parse_labels([label])))
        case ["taint", "nodes", name, taint] if taint == str(OUT_OF_SERVICE):
            cluster.put(cluster.node(name).with_spec(taints=(*cluster.node(name).spec.taints, OUT_OF_SERVICE)))
        case ["delete", "pod", "-n", _, "-l", labels, "--field-selector=spec.nodeName="]:
            for pod in cluster.all(Pod):
                if parse_selector(labels).matches(pod.labels) and not pod.spec.node_name:
                    changes.delete(simulation.server, pod)
        case ["delete", kind, name, "-n", namespace] | ["delete", kind, name, "-n", namespace, "--wait=false"]:
            changes.delete(simulation.server, find(cluster, f"{kind}/{name}", namespace, list(PLURALS)))
        case ["patch", kind, name, "-n", namespace, how, "-p", body]:
            obj = find(cluster, f"{kind}/{name}", namespace, list(PLURALS))
            data = (merge_patch if how == "--type=merge" else json_patch)(to_data(obj), json.loads(body))
            changes.update(simulation, from_data(type(obj), data))
        case other:
            assert not other, line


def merge_patch(data, body):
    if not isinstance(body, dict):
        return body
    merged = (data or {}) | {key: merge_patch((data or {}).get(key), value) for key, value in body.items()}
    return {key: value for key, value in merged.items() if value is not None}


def json_patch(data, operations):
    for each in operations:
        steps = [step.replace("~1", "/") for step in each["path"].split("/")[1:]]
        *way, last = (int(step) if step.isdigit() else step for step in steps)
        parent = reduce(lambda value, step: value[step], way, data)
        if each["op"] == "remove":
            del parent[last]
        elif last == "-":
            parent.append(each["value"])
        else:
            parent[last] = each["value"]
    return data
