"""Writes to an object's fields: as the changed object, as a `kubectl patch`, and as words for its manifest."""

import json
import os
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, cast

import msgspec

from kubeplace.advice.locations import locate
from kubeplace.advice.notes.subject import REMOVE, Write, as_data
from kubeplace.cluster.cluster import Cluster
from kubeplace.manifests import Document
from kubeplace.manifests.objects import dotted
from kubeplace.manifests.writing import flow
from kubeplace.model import shell
from kubeplace.model.affinity import PREFERRED, REQUIRED
from kubeplace.model.findings import Location, Path
from kubeplace.model.meta import Object, ObjectRef
from kubeplace.results.advice import Change

RECREATE = {"type": "Recreate"}
"""It cannot be merged in: the API server refuses it beside the rollingUpdate that it filled in itself."""
_Operation = tuple[str, Path, Any]
_VOID_WHEN_EMPTY = frozenset({"nodeSelector", "affinity", "nodeAffinity", "podAffinity", "podAntiAffinity"})


def kubectl(verb: str, obj: Object, *arguments: str) -> str:
    """The namespace is always named, because the reader's context may have another."""
    scope = ["-n", obj.namespace] if obj.namespaced else []
    return shell.kubectl(verb, obj.kind.lower(), obj.name, *scope, *arguments)


class Patch:
    def __init__(self, obj: Object, writes: Sequence[Write], data: Any = None) -> None:
        """Raises LookupError if a write has nothing to act on. `data` is written to in place of the object's own."""
        self._original = obj
        self._data = data or as_data(obj)
        self._operations = [self._write(path, value) for path, value in writes]

    @cached_property
    def result(self) -> Any:
        return msgspec.convert(self._data, type(self._original))

    @property
    def command(self) -> str:
        """A merge patch reads better, but can only replace a list whole, and the model does not hold every field."""
        body: Any
        if any(
            op == "replace whole" or value == RECREATE or "-" in path or int in map(type, path)
            for op, path, value in self._operations
        ):
            kind, body = "json", [_json_operation(*each) for each in self._operations]
        else:
            kind, body = "merge", {}
            for _, path, value in self._operations:
                _merge(body, _nested(path, value))
        return kubectl("patch", self._original, f"--type={kind}", "-p", json.dumps(body, separators=(",", ":")))

    def piped_to(self, *verb: str) -> str:
        """For a new object. kubectl hands over the whole of the old one, of which the model holds only a part."""
        return f"{self.command} --dry-run=client -o json | {shell.kubectl(*verb, '-f', '-')}"

    def changes(self, cluster: Cluster) -> list[Change]:
        located = [(locate(cluster, self._original.ref, path), text) for path, text in _in_words(self._operations)]
        return [Change(location, text) for location, text in located if location]

    def _write(self, path: Path, value: Any) -> _Operation:
        """Carry out one write. The operation that it gives back starts where the object's fields end."""
        parent: Any = self._data
        depth = 0
        while depth < len(path) - 1 and _has(parent, path[depth]):
            parent, depth = parent[path[depth]], depth + 1
        step = path[depth]
        if value is REMOVE:
            if isinstance(parent, list) and len(parent) == 1 and depth == len(path) - 1:
                return self._write(path[:-1], REMOVE)
            del parent[step]
            return "remove", path, None
        value = _nested(path[depth + 1 :], value)
        if step == "-":
            parent.append(deepcopy(value))
            return "add", path, value
        exists = _has(parent, step)
        parent[step] = deepcopy(value)
        return (
            ("replace whole" if isinstance(value, dict) else "replace") if exists else "add",
            path[: depth + 1],
            value,
        )


class Revision(Patch):
    """Writes to the manifest of an object."""

    def __init__(self, id: ObjectRef, writes: list[Write], document: Document) -> None:
        super().__init__(cast("Object", document.object), writes, document.fresh_data())
        for op, path, _ in self._operations:
            if op == "remove":
                _prune(self._data, path)
        self.id, self.document = id, document.with_data(self._data)

    def changes(self, cluster: Cluster) -> list[Change]:
        """A line is of no use without a file to open: there the field is named, and Helm's template."""
        if os.path.isfile(self.document.file):
            return [Change(self.document.locate(path, key=True), text) for path, text in _in_words(self._operations)]
        where = Location(self.document.locate().template or self.document.file)
        told = _in_words(self._operations, by_field=True)
        return [Change(where, f"at {dotted(path)} of {self.document.title}, {text}") for path, text in told]


def _prune(data: Any, path: Path) -> None:
    """Drop the mappings along a path that a removal has left with nothing to say."""
    if path and isinstance(data, dict) and _has(data, path[0]):
        _prune(data[path[0]], path[1:])
        if path[0] in _VOID_WHEN_EMPTY and not data[path[0]]:
            del data[path[0]]


def _in_words(operations: list[_Operation], *, by_field: bool = False) -> Iterator[tuple[Path, str]]:
    """A rule that is made a preference, or a key that is respelt, takes two operations but is one change."""
    preferences = [each for each in operations if each[0] == "add" and PREFERRED in f"{each[1][-2:]}{each[2]}"]
    removals = [path for op, path, _ in operations if op == "remove"]
    softened = [path for path in removals if REQUIRED in path or "nodeSelector" in path] if preferences else []
    added = {path[:-1]: (path[-1], value) for op, path, value in operations if op == "add" and isinstance(value, str)}
    respelt = {path[:-1] for path in removals if path[-2] in ("nodeSelector", "matchLabels") and path[:-1] in added}
    for operation in operations:
        op, path, value = operation
        name = next(step for step in reversed(path) if isinstance(step, str) and step != "-")
        if path[:-1] in respelt:
            key, new = added[path[:-1]]
            if op == "remove":
                yield path, f"change this to {key}: {flow(new)}"
        elif path in softened:
            into = "nodeAffinity's " if "nodeSelector" in path else ""
            yield path, f"move this to {into}{PREFERRED}, with weight: 100"
        elif op == "remove":
            yield path, f"remove this entry of {name}" if isinstance(path[-1], int) else f"remove {name}"
        elif softened and operation in preferences:
            continue
        elif path[-1] == "-":
            yield path[:-1], f"add {flow(value)} to {name}"
        elif isinstance(path[-1], int):
            yield path, f"change this entry of {name} to {flow(value)}"
        elif op == "add" and by_field:
            yield path[:-1], f"add {name}: {flow(value)}"
        elif op == "add":
            parent = "the template's spec" if path[-3:-1] == ("template", "spec") else ("the object", *path)[-2]
            yield (
                path,
                f"{'to this entry' if isinstance(parent, int) else f'under {parent}'}, add {name}: {flow(value)}",
            )
        else:
            yield path, f"set {name}: {flow(value)}"


def _has(parent: Any, step: str | int) -> bool:
    """In a manifest, null is as good as absent."""
    return isinstance(parent, list) or parent.get(step) is not None


def _nested(path: Path, value: Any) -> Any:
    for step in reversed(path):
        if isinstance(step, int):
            raise IndexError(step)
        value = [value] if step == "-" else {step: value}
    return value


def _merge(into: dict[str, Any], more: dict[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = deepcopy(value)


def _json_operation(op: str, path: Path, value: Any) -> dict[str, Any]:
    pointer = "".join(f"/{str(step).replace('~', '~0').replace('/', '~1')}" for step in path)
    return {"op": op.partition(" ")[0], "path": pointer, **({} if op == "remove" else {"value": value})}
