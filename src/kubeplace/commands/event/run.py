"""Takes an event apart as FitError.Error put it together, and reads each part beside the pod's description."""

import re
from collections.abc import Iterator

from kubeplace.commands.event import paste
from kubeplace.commands.event.glossary import ENTRIES, look_up
from kubeplace.commands.event.paste import HEAD, Pasted, loosely
from kubeplace.model import shell
from kubeplace.model.findings import InputError
from kubeplace.model.meta import ObjectRef, replace
from kubeplace.model.taints import NOT_READY, UNREACHABLE
from kubeplace.model.words import count, listed
from kubeplace.results.decoding import DecodedEvent, Decoding, Reading

_PREEMPTION = re.compile(rf"(?:{loosely('preemption:')})\s*(?:{HEAD})?")
# Not the dot of a name, even if a line was broken after it.
_FULL_STOP = re.compile(r"\.+(?:$| (?![\w.-]+/|[^{]*\}))")
_COMMA = re.compile(r", ?(?=[0-9][0-9 ]* \S)")
_COUNTED = re.compile(r"([0-9][0-9 ]{0,9}) (\S.*)")
_MOST_SHOWN = 8
_NO_EVENT = (
    "there is no FailedScheduling event in this text\n"
    "  help: give its message, or pipe the output of `kubectl describe pod` into --event -\n"
    "  note: events expire after an hour, and a pod that is gated, or whose scheduler does not run, gets none"
)


def decode(given: str | bytes, namespace: str | None = None) -> Decoding:
    """`namespace` is for pods whose own the text does not show."""
    pods = paste.read(given)
    if len(pods) == 1 and pods[0].bare and not any(each.meaning for each in _readings(pods[0].events[0], pods[0])):
        pods = []
    if not pods:
        raise InputError(_NO_EVENT)
    for pod in pods:
        pod.namespace = pod.namespace or namespace
    return Decoding([*map(_decoded, pods)])


def _decoded(pod: Pasted) -> DecodedEvent:
    message = pod.events[-1] if pod.events else ""
    verdict, *clause = _PREEMPTION.split(message, maxsplit=1)
    head = re.match(HEAD, verdict)
    counts, *rest = _FULL_STOP.split(verdict[head.end() :].strip(), maxsplit=1) if head else [verdict]
    tried, *more = _FULL_STOP.split(clause[-1], maxsplit=1) if clause else [""]
    nodes = int(head[1].replace(" ", "")) if head else None
    reasons = sorted(_readings(counts, pod), key=_order)
    remarks = [_reading(text, pod) for each in (*rest, *more, pod.autoscaler or "") if (text := each.strip(" .,"))]
    named = ObjectRef("Pod", pod.namespace, pod.name) if pod.namespace and pod.name else None
    return DecodedEvent(
        pod.namespace,
        pod.name,
        message or pod.autoscaler or "",
        nodes,
        reasons,
        [*map(_after_preemption, _readings(tried, pod))],
        remarks,
        list(_notes(pod, nodes, reasons)),
        next((each.partition("/")[0] for each in paste.values(pod, "Node")), None),
        shell.explain(named) if named else shell.kubeplace("explain", *([f"pod/{pod.name}"] if pod.name else [])),
    )


def _readings(counts: str, pod: Pasted) -> Iterator[Reading]:
    counts = counts.strip(" .")
    for part in _COMMA.split(counts) if _COUNTED.match(counts) else filter(None, [counts]):
        if counted := _COUNTED.fullmatch(part.strip()):
            yield replace(_reading(counted[2], pod), count=int(counted[1].replace(" ", "")))
        else:
            yield _reading(part, pod)


def _reading(text: str, pod: Pasted) -> Reading:
    if not (found := look_up(text)):
        return Reading(text, None)
    entry, value = found
    scope = ["-n", pod.namespace] if pod.namespace else ["-A"]
    words = [word for each in entry.look.split() for word in (scope if each == "NAMESPACE" else [each])]
    meaning = entry.meaning.format(value.replace(":", "=").removesuffix("="))  # A taint, as kubectl takes it.
    shown = _shown(pod, entry.field, value) if pod.fields else None
    return Reading(text, meaning, None, entry.plugin, entry.field, shown, shell.kubectl(*words) if words else None)


def _after_preemption(reading: Reading) -> Reading:
    """A filter's own words here are what is left once every pod of a lower priority is gone."""
    if reading.plugin:
        return Reading(reading.text, "This would hold even without the node's pods of lower priority.", reading.count)
    return reading


def _order(reading: Reading) -> int:
    """The glossary has the plugins in the scheduler's order. What is not theirs goes first."""
    return [None, *(entry.plugin for entry in ENTRIES)].index(reading.plugin)


def _shown(pod: Pasted, field: str | None, resource: str) -> str | None:
    def these(found: list[str], otherwise: str | None = None) -> str | None:
        return listed(found, _MOST_SHOWN) or otherwise

    match field:
        case "tolerations":
            own = [each for each in paste.values(pod, "Tolerations") if not each.startswith((NOT_READY, UNREACHABLE))]
            return these(own, "none of its own" if "Tolerations" in pod.fields else None)
        case "nodeSelector or affinity.nodeAffinity" if "Node-Selectors" in pod.fields:
            selector = these(paste.values(pod, "Node-Selectors"))
            hidden = "a description does not show affinity"
            return f"{selector} ({hidden})" if selector else f"it has no nodeSelector, so it is its affinity ({hidden})"
        case "hostPort":
            ports = ", ".join(paste.values(pod, "Containers", "Host Ports?")).split(", ")
            return these([each for each in ports if each[:1] not in "0<"])
        case "resources.requests":
            return these([*paste.requests(pod, resource)])
        case "volumes":
            return these([f"the claim {each}" for each in paste.values(pod, "Volumes", "ClaimName")])
        case "topologySpreadConstraints":
            return these([each for each in paste.values(pod, "Topology Spread Constraints") if "DoNotSchedule" in each])
        case "labels":
            return these(paste.values(pod, "Labels"))
        case "priorityClassName":
            return these([f"its priority is {each}" for each in paste.values(pod, "Priority")])
    return None


def _notes(pod: Pasted, nodes: int | None, reasons: list[Reading]) -> Iterator[str]:
    counted = [each for each in reasons if each.count]
    total, plugins = sum(each.count or 0 for each in counted), [*dict.fromkeys(each.plugin for each in counted)]
    if counted:
        text = "A node counts only under the first check that it fails, so mending one reason may bring out another."
        if len(plugins) > 1 and all(each.meaning for each in counted):
            last = listed([f'"{each.text}"' for each in counted if each.plugin == plugins[-1]])
            text += f" The checks run in the order above: the nodes under {last} got furthest, so start there."
        yield text
    if nodes and total > nodes:
        yield f"The counts add up to more than {nodes:,}, because one check can give a node several reasons."
    elif nodes and 0 < total < nodes:
        yield (
            f"It leaves out {count(nodes - total, 'node')}: either the text is cut short, or the pod is tied to "
            "certain nodes by name, and a release before 1.32 did not count the rest."
        )
    if any(each.startswith("DaemonSet/") for each in paste.values(pod, "Controlled By")):
        yield "A DaemonSet's pod is meant for one node, so only that node's reason matters."
    if earlier := len(set(pod.events)) - 1 if pod.events else 0:
        yield f"This event stands last. The text also has {count(earlier, 'different one')} before it."
    if pod.assigned and not pod.fields:
        yield 'The text also has a "Successfully assigned". If that is newer, and of this pod, the wait is over.'
