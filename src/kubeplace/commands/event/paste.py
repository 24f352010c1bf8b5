"""What people paste: `kubectl describe pod`, tables of events, YAML, JSON, logs, or the message alone."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_LONGEST_MESSAGE = 20_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\xa0\r", "''\"\" \n")


def loosely(*phrases: str) -> str:
    """A pattern for any of them. A terminal breaks a line anywhere, even in a word."""
    return "|".join(r"\s*".join(map(re.escape, phrase.replace(" ", ""))) for phrase in phrases)


HEAD = rf"\b0\s*/\s*([0-9][0-9\s]{{0,12}})(?:{loosely('nodes are available')})\s*:?"
AUTOSCALERS = (
    "pod didn't trigger scale-up",
    "pod triggered scale-up",
    "Failed to schedule pod",
    "Pod should schedule on",
)
_AUTOSCALER = re.compile(loosely(*AUTOSCALERS), re.IGNORECASE)
_START = re.compile(
    rf"{HEAD}|{loosely('no nodes available to schedule pods')}|(?i:{_AUTOSCALER.pattern})|Successfully assigned "
    r'|\brunning (?:\w+ plugin \\?"|\\?"\w+\\?" filter)'
    # Any other message is known by its row: it is the first cell that starts with three words.
    r"|(?<=FailedScheduling )(?:(?!\b0/).)*?  (?P<other>)(?=[A-Za-z]\S* \S+ \S)"
)
_END = re.compile(
    r"\n\s*\n|(?<=\S) {3,}(?=\S)"  # An empty line, or the next column.
    r"|\n(?=.*\b(?:Normal|Warning)\s+[A-Z])"  # The next event.
    r"|\n(?=\s*(?:[$>#`]|PS |[A-Z][\w -]*:\s|reason:))"  # A prompt, a fence or a heading.
)
_QUOTED = {"'": re.compile(r"(?:[^']|'')*"), '"': re.compile(r'(?:[^"\\]|\\.)*', re.DOTALL)}
_OBJECT = re.compile(r"(?:^([a-z][a-z0-9-]*) .*)?\b[Pp]od/([a-z0-9][a-z0-9.-]*)")
_DESCRIPTION = re.compile(r"^(?=[ \t]*Name:[ \t]+\S+[ \t]*\n[ \t]*Namespace:)", re.MULTILINE)


@dataclass
class Pasted:
    """What is told of one pod."""

    namespace: str | None = None
    name: str | None = None
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The lines under each heading of its description."""
    events: list[str] = field(default_factory=list)
    autoscaler: str | None = None
    assigned: bool = False
    """Whether an event says so. It may be older than the others, or of an earlier pod of this name."""
    bare: bool = False
    """Whether nothing marks its text as an event."""


def read(given: str | bytes) -> list[Pasted]:
    text = given if isinstance(given, str) else given.decode(json.detect_encoding(given), "replace")
    text = _COLOUR.sub("", text).replace("\r\n", "\n").translate(_TYPOGRAPHY).expandtabs()
    pods: dict[tuple[str | None, str | None], Pasted] = {}
    for part in _DESCRIPTION.split(text):
        fields = _fields(part) if _DESCRIPTION.match(part) else {}
        described = next(iter(fields.get("Namespace", ())), None), next(iter(fields.get("Name", ())), None)
        for begin, message in _messages(part):
            named = None if fields else _OBJECT.search(part[part.rfind("\n", 0, begin) + 1 : begin])
            key = (named[1], named[2]) if named else described
            pod = pods.setdefault(key, Pasted(key[0], key[1], fields))
            if message.startswith("Successfully assigned"):
                pod.assigned = True
            elif _AUTOSCALER.match(message):
                pod.autoscaler = message
            else:
                pod.events.append(message)
    if not pods and "\n" not in text.strip():
        return [Pasted(events=[text.strip()[:_LONGEST_MESSAGE]], bare=True)]
    return [pod for pod in pods.values() if pod.events or pod.autoscaler]


def _messages(text: str) -> Iterator[tuple[int, str]]:
    """Each with where it starts."""
    position = 0
    while start := _START.search(text, position):
        begin = start.start() if start["other"] is None else start.end()
        rest, quote = text[begin : begin + _LONGEST_MESSAGE], text[begin - 1 : begin]
        if quote in _QUOTED and (quoted := _QUOTED[quote].match(rest)):
            raw, message = quoted[0], quoted[0].replace("''", "'").replace('\\"', '"')
        else:
            raw = message = _END.split(rest, maxsplit=1)[0]
        position = max(begin + len(raw), start.end())
        yield begin, " ".join(message.split())


def _fields(description: str) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    lines: list[str] = []
    margin = len(description) - len(description.lstrip(" "))
    for line in (line[margin:].rstrip() for line in description.split("\n")):
        if line[:1].isalpha():
            heading, _, line = line.partition(":")
            lines, line = fields.setdefault(heading, []), line.strip()
        if line.strip() not in ("", "<none>"):
            lines.append(line)
    return fields


def requests(pod: Pasted, resource: str) -> Iterator[str]:
    """As `500m for app`. A description does not tell a sidecar from an init container, so nothing is added up."""
    for heading, role in (
        ("Resources", "the whole pod"),
        ("Containers", ""),
        ("Init Containers", "the init container "),
    ):
        name, section = "", ""
        for line in pod.fields.get(heading, ()):
            key, _, value = (each.strip() for each in line.partition(":"))
            if heading != "Resources" and not line.startswith("   "):
                name = key
            if not value or key[:1].isupper():
                section = key
            elif section == "Requests" and key == resource:
                yield f"{value} for {role}{name}"


def values(pod: Pasted, heading: str, key: str = "") -> list[str]:
    """The lines under a heading, or the values of those with a key that matches."""
    lines = [line.strip() for line in pod.fields.get(heading, ())]
    return [found[1] for line in lines if (found := re.fullmatch(rf"{key}:\s+(.+)", line))] if key else lines
