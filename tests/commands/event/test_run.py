import json
import textwrap

import pytest

from kubeplace.commands.event.run import decode
from tests.builders import cli, table

EVENT = (
    "0/12 nodes are available: 1 Insufficient nvidia.com/gpu, 1 node(s) had untolerated taint {example.com/db: }, "
    "10 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/12 nodes are "
    "available: 1 No preemption victims found for incoming pod, 11 Preemption is not helpful for scheduling."
)
COUNTS = [(1, "TaintToleration"), (10, "NodeAffinity"), (1, "NodeResourcesFit")]
ROW = "  Warning  FailedScheduling  4s (x3 over 2m)  default-scheduler  "
DESCRIPTION = f"""\
Name:           web-0
Namespace:      shop
Priority:       7
Node:           <none>
Labels:         app=web
Init Containers:
  setup:
    Requests:
      cpu:        1
    Environment:  <none>
Containers:
  main:
    Ports:       80/TCP, 81/TCP
    Host Ports:  80/TCP, 0/TCP
    Limits:
      cpu:  9
    Requests:
      cpu:  3
    Environment:
      cpu:  secret
Volumes:
  data:
    ClaimName:  data-web-0
  settings:
    Name:      settings
Node-Selectors:               disk=ssd
                              pool=a
Tolerations:                  node.kubernetes.io/not-ready:NoExecute op=Exists for 300s
                              x op=Exists
Topology Spread Constraints:  zone:DoNotSchedule when max skew 1 is exceeded for selector app=web
                              rack:ScheduleAnyway when max skew 1 is exceeded for selector app=web
Events:
  Type     Reason            Age   From               Message
  ----     ------            ----  ----               -------
{ROW}{EVENT}
"""


def parts(text):
    (event,) = decode(text).events
    return [(each.count, each.text, bool(each.meaning)) for each in (*event.reasons, *event.preemption, *event.remarks)]


@table(
    {
        "the message": (EVENT, None, None),
        "a description": (DESCRIPTION, "shop", "web-0"),
        "indented, and before a prompt": (textwrap.indent(DESCRIPTION, "    ") + "$ ls", "shop", "web-0"),
        "from PowerShell": (DESCRIPTION.replace("\n", "\r\n").encode("utf-16"), "shop", "web-0"),
        "from a chat": (f"```\n{EVENT}\n```\nany ideas?".replace("'", "\u2019"), None, None),
        "in colour": (f"\x1b[33m{ROW}\x1b[0m{EVENT}\x1b[0m", None, None),
        "get events": (
            f"4s   Warning   FailedScheduling   pod/a   {EVENT}\n1s   Normal   Pulled   pod/b   ok",
            None,
            "a",
        ),
        "of every namespace, wide": (f"shop   4s   Warning   FailedScheduling   pod/a   {EVENT}   4s   1", "shop", "a"),
        "JSON": (json.dumps({"message": EVENT, "reason": "Unschedulable"}, indent=1), None, None),
        "YAML": ("- message: '" + textwrap.fill(EVENT.replace("'", "''")) + "'\n  status: 'False'", None, None),
        "after an earlier event": (f"{ROW}0/1 nodes are available: 1 Too many pods.\n{ROW}{EVENT}", None, None),
    }
)
def test_the_event_is_found(text, namespace, name):
    (event,) = decode(text).events
    assert (event.namespace, event.name, event.message, event.nodes) == (namespace, name, EVENT, 12)
    assert [(each.count, each.plugin) for each in event.reasons] == COUNTS


def test_lines_may_be_broken_anywhere():
    line = ROW + EVENT
    for width in range(70, 200):
        cut = "\n".join(line[at : at + width] for at in range(0, len(line), width))
        for text in (cut, textwrap.fill(line, width, subsequent_indent=" " * 8)):
            (event,) = (decoding := decode(text)).events
            assert ([(each.count, each.plugin) for each in event.reasons], decoding.unknown) == (COUNTS, 0), text
            assert [each.count for each in event.preemption] == [1, 11]


OLD_TAINT, UNBOUND = (
    "node(s) had taint {a: b}, that the pod didn't tolerate",
    "pod has unbound immediate PersistentVolumeClaims",
)
NO_NODE = "pod didn't trigger scale-up: 1 max node group size reached"


@table(
    {
        "an old taint": (f"0/2 nodes are available: 2 {OLD_TAINT}.", [(2, OLD_TAINT, True)]),
        "no counts": (
            f"0/2 nodes are available: {UNBOUND}. preemption: 0/2 nodes are available: .",
            [(None, UNBOUND, True)],
        ),
        "a claim": (
            '0/2 nodes are available: persistentvolumeclaim "a.b" not found. not found',
            [(None, 'persistentvolumeclaim "a.b" not found', True), (None, "not found", True)],
        ),
        "one reason alone": ("3 Too many pods", [(3, "Too many pods", True)]),
        "another plugin's reason": (
            "0/3 nodes are available: 1 Too many pods, 2 cannot align NUMA. gang is not ready",
            [(2, "cannot align NUMA", False), (1, "Too many pods", True), (None, "gang is not ready", False)],
        ),
        "another scheduler's event": (f"{ROW}pod group is not ready", [(None, "pod group is not ready", False)]),
        "the Cluster Autoscaler": (
            f"{ROW}0/1 nodes are available: 1 Too many pods.\n  Normal  NotTriggerScaleUp  1s  ca  {NO_NODE}",
            [(1, "Too many pods", True), (None, NO_NODE, True)],
        ),
        "Karpenter, under the same reason": (
            f"{ROW}0/1 nodes are available: 1 Too many pods.\n{ROW}Failed to schedule pod, no instance type",
            [(1, "Too many pods", True), (None, "Failed to schedule pod, no instance type", True)],
        ),
    }
)
def test_its_parts(text, expected):
    assert parts(text) == expected


@table(
    {
        "requests": ("Insufficient cpu", "3 for main and 1 for the init container setup"),
        "a request that is not shown": ("Insufficient memory", None),
        "tolerations": ("node(s) had untolerated taint(s)", "x op=Exists"),
        "selector": (
            "node(s) didn't match node selector",
            "disk=ssd and pool=a (a description does not show affinity)",
        ),
        "ports": ("node(s) didn't have free ports for the requested pod ports", "80/TCP"),
        "claims": ("node(s) had volume node affinity conflict", "the claim data-web-0"),
        "spread": (
            "node(s) didn't match pod topology spread constraints",
            "zone:DoNotSchedule when max skew 1 is exceeded for selector app=web",
        ),
        "another's rule": ("node(s) didn't satisfy existing pods anti-affinity rules", "app=web"),
    }
)
def test_the_rule_is_quoted_from_the_description(reason, shown):
    (event,) = decode(DESCRIPTION.replace(EVENT, f"0/1 nodes are available: 1 {reason}.")).events
    assert event.reasons[0].shown == shown


@table(
    {
        "where to start": (EVENT, 'the nodes under "Insufficient nvidia.com/gpu" got furthest'),
        "too many": ("0/1 nodes are available: 1 Insufficient cpu, 1 Insufficient memory.", "add up to more than 1"),
        "too few": ("0/3 nodes are available: 1 Insufficient cpu.", "It leaves out 2 nodes"),
        "assigned too": (
            f"{ROW}{EVENT}\n  Normal  Scheduled  1s  x  Successfully assigned a/b to c",
            "the wait is over",
        ),
    }
)
def test_notes(text, words):
    assert words in " ".join(decode(text).events[0].notes)


def test_each_pod_gets_its_own_answer_and_the_users_context():
    placed = DESCRIPTION.replace("web-0", "web-1").replace("Node:           <none>", "Node:  n1/10.0.0.1")
    ran = cli("explain", "--event", "-", "--context", "a b", "-o", "json", stdin=f"{DESCRIPTION}\n\n{placed}")
    first, second = json.loads(ran.stdout)["events"]
    assert (ran.exit_code, first["node"], second["node"]) == (1, None, "n1")
    assert first["command"] == "kubeplace explain shop/pod/web-0 --context 'a b'"
    assert first["reasons"][1]["command"] == "kubectl --context 'a b' get nodes --show-labels"
    assert cli("explain", "--event", placed).exit_code == 0


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_what_is_not_known_is_said(output):
    said = cli("explain", "--event", "0/1 nodes are available: 1 out of luck.", "-o", output).stdout
    assert "does not know these words" in said
    assert "1 part unknown." in said


@table(
    {
        "nothing": (["--event", ""], "no FailedScheduling event"),
        "a file's name": (["--event", "pod.txt"], "pipe the output"),
        "no event": (["--event", DESCRIPTION.partition("Events:")[0]], "events expire"),
        "a snapshot": (["--event", EVENT, "-s", "cluster.json"], "reads only its text"),
    }
)
def test_no_answer(words, message):
    ran = cli("explain", *words)
    assert (ran.exit_code, message in ran.stderr) == (2, True)
