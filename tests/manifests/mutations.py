"""Valid objects with one thing changed."""

import copy
from functools import cache
from pathlib import Path

from kubeplace.manifests import read

VALID = Path(__file__).with_name("valid.yaml")
REMOVE = object()

STRINGS = ("", "Not Valid!", "Upper", "a.b", "a/b", "x" * 64, "1", "../a", "/a", "a-", "app", "tier", "101%", "0%")
NUMBERS = (-1, 0, 1, 2, 101, 70000, 2**31, 1.5, "1", "10m")
WORDS = (
    ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Equal"),
    ("Always", "Never", "OnFailure"),
    ("NoSchedule", "NoExecute"),
    ("DoNotSchedule", "ScheduleAnyway"),
    ("RollingUpdate", "Recreate", "OnDelete"),
    ("Indexed", "NonIndexed"),
    ("linux", "windows"),
    ("Localhost", "RuntimeDefault"),
    ("HostToContainer", "Bidirectional"),
    ("Failed", "TerminatingOrFailed"),
    ("Retain", "Delete", "Recycle"),
)


def places(value, path=()):
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, step), child
        if isinstance(child, dict | list):
            yield from places(child, (*path, step))


def replacements(value):
    yield from (REMOVE, None)
    if isinstance(value, bool):
        yield from (not value, "true")
    elif isinstance(value, int):
        yield from NUMBERS
    elif isinstance(value, str):
        yield from (*STRINGS, 0, 5, *(word for group in WORDS if value in group for word in group))
    elif isinstance(value, list):
        yield from ([], value + value[:1], value[:1] + value, value[0])
    else:
        yield from ({}, [value], {**value, "Bad Key": "1"}, {**value, "other": "1"}, {**value, "other": None})


def changed(data, path, value):
    data = parent = copy.deepcopy(data)
    for step in path[:-1]:
        parent = parent[step]
    if value is REMOVE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return data


@cache
def mutations():
    """(object, path, value) for `changed`."""
    return [
        (document.data, path, value)
        for document in read([VALID])
        for path, old in places(document.data)
        if path not in (("apiVersion",), ("kind",))
        for value in replacements(old)
    ]
