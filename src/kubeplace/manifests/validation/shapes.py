"""Strict decoding: every field must be known, and of its declared type."""

import base64
import re
from collections import deque
from datetime import datetime
from functools import lru_cache
from typing import Any

from kubeplace.manifests.causes import odd_character
from kubeplace.manifests.objects import TYPE_WORDS, dotted
from kubeplace.manifests.schema import not_yet, schema
from kubeplace.manifests.secrecy import may_show, may_show_key
from kubeplace.manifests.validation.field import Inspection, label_of, quoted
from kubeplace.model.findings import Fault, Path
from kubeplace.model.quantity import milli
from kubeplace.model.versions import NEWEST
from kubeplace.model.words import listed, nearest

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)
_SCALARS: dict[str, tuple[str, tuple[type, ...]]] = {
    "string": ("a string", (str,)),
    "boolean": ("a boolean", (bool,)),
    "int32": ("an integer", (int,)),
    "int64": ("an integer", (int,)),
    "number": ("a number", (int, float)),
    "intOrString": ("an integer or a string", (int, str)),
    "quantity": ("a quantity", (str, int, float)),
    "time": ("a time", (str,)),
    "base64": ("base64 text", (str,)),
}
_BITS = {"int32": 31, "intOrString": 31, "int64": 63}
_UNIT_SLIPS = re.compile(r"([0-9.]+) *(?:([kmgtp])i?b?|cores?|cpus?)?", re.IGNORECASE)
_DURING_EXECUTION = (
    "Kubernetes has no such rule: write `requiredDuringSchedulingIgnoredDuringExecution`, and run `kubeplace enforce` "
    "to evict pods whose rules break later"
)
_MISTAKES = {
    "NodeSelectorTerm.matchLabels": "a node selector term takes `matchExpressions`; for labels use `nodeSelector`",
    "PreferredSchedulingTerm.nodeSelectorTerms": "a preferred term has one `preference`, with `matchExpressions` in it",
}


class Shapes:
    def __init__(self, inspection: Inspection, root: str) -> None:
        self._inspection = inspection
        self._minor = inspection.features.minor
        self._types = schema(self._minor).types
        self._root = root

    def check(self) -> None:
        self._struct(self._inspection.data, self._root, ())

    def _struct(self, data: dict[str, Any], name: str, path: Path) -> None:
        fields = self._types[name]
        for key, value in list(data.items()):
            wanted = fields.get(key)
            if wanted == "string" and type(value) is str:
                continue
            if value is None:  # kubectl apply drops these before it sends the object
                del data[key]
            elif wanted is None:
                self._unknown(data, key, name, path)
            elif type(value) is dict and wanted in self._types:
                self._struct(value, wanted, (*path, key))
            elif not self._value(value, wanted, (*path, key)):
                del data[key]

    def _value(self, value: Any, wanted: str, path: Path) -> bool:
        collection = self._collection(wanted)
        if collection is None:
            return wanted == "any" or self._scalar(value, wanted, path)
        found: type = type(value)
        if found is not collection:
            return self._wrong_type(value, wanted, path)
        inner = wanted[2:]
        if wanted in self._types:
            self._struct(value, wanted, path)
        elif collection is list:
            for index, item in enumerate(value):
                if item is None or not self._value(item, inner, (*path, index)):
                    value[index] = {} if inner in self._types else 0 if inner in _BITS else ""
        else:
            for key, item in list(value.items()):
                if inner == "string" and type(item) is str:
                    continue
                if item is None or not self._value(item, inner, (*path, key)):
                    del value[key]
        return True

    def _collection(self, wanted: str) -> type | None:
        return dict if wanted in self._types or wanted[0] == "{" else list if wanted[0] == "[" else None

    def _scalar(self, value: Any, wanted: str, path: Path) -> bool:
        if type(value) not in _SCALARS[wanted][1]:
            return self._wrong_type(value, wanted, path)
        try:
            if wanted == "quantity":
                milli(value)
            elif wanted == "base64":
                base64.b64decode(value.replace("\n", "").replace("\r", ""), validate=True)
            elif wanted == "time":
                datetime.fromisoformat(value if _TIME.fullmatch(value) else "")
        except ValueError:
            return self._unparsable(value, wanted, path)
        if type(value) is int and wanted in _BITS and not -(1 << _BITS[wanted]) <= value < 1 << _BITS[wanted]:
            return self._fault("invalid-value", path, f"{label_of(path)} does not fit in {_BITS[wanted] + 1} bits")
        return True

    def _unparsable(self, value: Any, wanted: str, path: Path) -> bool:
        shown = self._inspection.show(path, value)
        if wanted == "base64":
            advice = "encode it, or move it to `stringData`" if path[0] == "data" else ""
            return self._fault("invalid-value", path, f"{label_of(path)} is not base64", advice)
        if wanted == "time":
            return self._fault("invalid-value", path, f"{shown} is not a time", "write it as 2025-01-31T12:00:00Z")
        advice = "write a number with an optional suffix, such as `500m`, `2`, `1G` or `4Gi`"
        slip = _UNIT_SLIPS.fullmatch(str(value))
        if slip and slip[1].count(".") < 2 and may_show(self._inspection.kind, path):
            unit = "m" if path[-1] == "cpu" else f"{(slip[2] or '').upper()}i"
            advice = f"did you mean `{slip[1]}{unit if slip[2] else ''}`?"
        return self._fault("invalid-quantity", path, f"{shown} is not a quantity", odd_character(str(value)) or advice)

    def _wrong_type(self, value: Any, wanted: str, path: Path) -> bool:
        words = _SCALARS[wanted][0] if wanted in _SCALARS else "a list" if wanted[0] == "[" else "a mapping"
        found = type(value)
        message = f"{label_of(path)} must be {words}, but it is {TYPE_WORDS[found]}"
        advice = ""
        if found is str and odd_character(value):
            advice = odd_character(value)
        elif wanted == "string" and found in (bool, int, float):
            advice = "put the value in quotes"
            if found is bool:
                advice += ": YAML reads a bare true, false, yes, no, on, off, y or n as a boolean"
        elif wanted == "string" and found is dict:
            advice = "put the value in quotes if it holds `: ` or starts with `{`"
        elif found is str and wanted in ("int32", "int64", "boolean") and re.fullmatch(r"-?\d+|true|false", value):
            advice = "remove the quotes"
        elif wanted[0] == "[" and found is dict:
            advice = "start each item with `- `"
        elif wanted[0] == "[":
            advice = "put it in brackets, or after `- ` on its own line"
        elif found is list and wanted not in _SCALARS:
            advice = "write its keys directly under it, with no `- ` or brackets"
        elif found is str and wanted[0] == "{":
            advice = "write each entry as `key: value`, with a space after the colon"
        return self._fault("wrong-type", path, message, advice)

    def _unknown(self, data: dict[str, Any], key: str, name: str, path: Path) -> None:
        value, here = data.pop(key), (*path, key)
        if self._inspection.full:
            return
        fields = self._types[name]
        odd = odd_character(key)
        meant, exact = _meant(self._minor, name, key[:100])
        homes = [] if exact or odd else self._homes(key, path)
        if later := not_yet(self._minor, lambda table: key in table.types.get(name, ())):
            advice, meant = later, None
        elif "RequiredDuringExecution" in key:
            advice = _DURING_EXECUTION
        elif mistake := _MISTAKES.get(f"{name.rpartition('.')[2]}.{key}"):
            advice, meant = mistake, None
        elif homes:
            advice, meant = f"it belongs under `{dotted(homes[0]).replace('[-1]', '[]') or 'the top level'}`", None
            home = homes[0][: homes[0].index(-1)] if -1 in homes[0] else (*homes[0], key)
            self._inspection.unsure.add(home)
        elif meant:
            advice = odd or f"did you mean `{meant}`?"
        elif "matchLabels" in fields and type(value) is str and not odd:
            advice = "labels go under `matchLabels`"
            self._inspection.unsure.add(path)
        elif self._minor == NEWEST:
            advice = f"kubeplace knows the fields of Kubernetes 1.{NEWEST}; a newer server may take this one"
        else:
            names = [f"`{field}`" for field in fields]
            advice = odd or (f"the fields here are {listed(names, 8)}" if len(names) <= 8 else "")
        public = may_show_key(here, doubtful=not key.isidentifier())
        within = f" in {label_of(path)}" if path else ""
        message = f"unknown field {quoted(key)}{within}" if public or meant else f"unknown field{within}"
        self._inspection.faults.append(Fault("unknown-field", here, message, advice, key=True))
        if meant and meant not in data:
            self._mend(data, meant, value, fields[meant], here)
        else:
            self._inspection.unsure.add(here)

    def _mend(self, data: dict[str, Any], meant: str, value: Any, wanted: str, written: Path) -> None:
        """Go on as if the field had its proper name, so that faults inside it are found in the same run."""
        path = (*written[:-1], meant)
        self._inspection.misspelt[path] = str(written[-1])
        if type(value) is self._collection(wanted) and self._value(value, wanted, path):
            data[meant] = value
        else:
            self._inspection.unsure.add(path)

    def _homes(self, key: str, path: Path) -> list[Path]:
        """The places that have a field of this name, nearest first. -1 stands for any item of a list."""
        ancestors: list[tuple[Path, str]] = [((), self._root)]
        wanted = self._root
        for depth, step in enumerate(path, 1):
            wanted = wanted[2:] if wanted[0] in "[{" else self._types[wanted][str(step)]
            if wanted in self._types:
                ancestors.append((path[:depth], wanted))
        found = [
            (steps_up * 1.5 + len(way), (*place, *way))
            for steps_up, (place, name) in enumerate(reversed(ancestors))
            if (way := _way_down(self._minor, name, key)) is not None and (steps_up < 3 or not way)
        ]
        return [place for _, place in sorted(found, key=lambda pair: pair[0])]

    def _fault(self, rule: str, path: Path, message: str, advice: str = "") -> bool:
        if not self._inspection.full:
            self._inspection.faults.append(Fault(rule, path, message, advice))
            self._inspection.unsure.add(path)
        return False


@lru_cache(maxsize=1024)
def _meant(minor: int, name: str, key: str) -> tuple[str | None, bool]:
    """The field that a key is closest to, and whether only case, punctuation or a plural differs."""
    fields = schema(minor).types[name]
    bare = re.sub("[^a-z0-9]", "", key.lower()).removesuffix("s")
    if same := [field for field in fields if field.lower().removesuffix("s") == bare]:
        return same[0], True
    return next(iter(nearest(key, fields, 1, 0.72)), None), False


@lru_cache(maxsize=1024)
def _way_down(minor: int, name: str, key: str) -> Path | None:
    types = schema(minor).types
    waiting: deque[tuple[Path, str]] = deque([((), name)])
    while waiting:
        way, name = waiting.popleft()
        if key in types[name]:
            return way
        for field, wanted in types[name].items():
            inner = wanted.removeprefix("[]")
            if inner in types and len(way) < 4 and field not in ("status", "volumes", "managedFields"):
                waiting.append(((*way, field) if inner == wanted else (*way, field, -1), inner))
    return None
