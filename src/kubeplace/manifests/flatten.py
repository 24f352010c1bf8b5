"""A top-level value to its documents: itself, or the items of a List."""

from functools import lru_cache
from typing import Any

import msgspec

from kubeplace import progress
from kubeplace.manifests import limits
from kubeplace.manifests.document import Document, Source
from kubeplace.manifests.objects import TYPE_WORDS
from kubeplace.manifests.replicas import PodReader
from kubeplace.model import ec2
from kubeplace.model.findings import InputError, Path
from kubeplace.model.kinds import class_of, to_data


class NotAnObject(InputError):
    """Sound YAML or JSON that is something else, such as a chart's values."""


class _Names(msgspec.Struct, rename="camel", gc=False):
    name: Any = ""
    generate_name: Any = ""
    namespace: Any = ""


class Head(msgspec.Struct, rename="camel", gc=False):
    """What is read of every object straight away. Wrong types are left for validation to report."""

    api_version: Any = ""
    kind: Any = ""
    metadata: _Names | str | int | float | bool | list[msgspec.Raw] | None = None
    spec: msgspec.Raw = msgspec.Raw()
    items: list[msgspec.Raw] | dict[str, msgspec.Raw] | str | int | float | bool | None = False
    described: msgspec.Raw = msgspec.field(default=msgspec.Raw(), name="InstanceTypes")
    """In the output of `aws ec2 describe-instance-types`."""


_NO_NAMES = _Names()
read_head = msgspec.json.Decoder(Head).decode


def flatten(raw: msgspec.Raw, source: Source, namespace: str, head: Head | None = None) -> list[Document]:
    documents: list[Document] = []

    def refuse(message: str, item: int | None, within: Path, error: type[InputError] = NotAnObject) -> InputError:
        return error(message, Document("", "", "", "", msgspec.Raw(), source, item, within).locate())

    def add(raw: msgspec.Raw, head: Head | None, item: int | None, within: Path, implied: tuple[str, str]) -> None:
        try:
            head = head or read_head(raw)
        except msgspec.DecodeError:
            raise refuse(_not_an_object(raw), item, within) from None
        api_version, kind = _text(head.api_version or implied[0]), _text(head.kind or implied[1])
        has_items = isinstance(head.items, list)
        if (has_items or head.items is None) and (kind.endswith("List") or (has_items and not kind)):
            if len(within) > limits.DEPTH:
                raise refuse(limits.TOO_DEEP, item, within, InputError)
            implied = (api_version, kind.removesuffix("List")) if kind != "List" else ("", "")
            read_pod = PodReader(namespace, implied).read
            for index, child in enumerate(head.items if isinstance(head.items, list) else ()):
                progress.tick("reading")
                if item is not None:
                    add(child, None, item, (*within, "items", index), implied)
                elif pod := read_pod(child):
                    name, home = pod.metadata.name, pod.metadata.namespace
                    documents.append(Document("v1", "Pod", name, home, child, source, index, (), pod))
                else:
                    add(child, None, index, (), implied)
            return
        if not kind and len(head.described):
            try:
                types = [ec2.instance_type(ec2.summary(each)) for each in msgspec.json.decode(head.described)]
            except (LookupError, TypeError, ValueError, AttributeError) as fault:
                message = f"`InstanceTypes` is not the whole output of `aws ec2 describe-instance-types` ({fault})"
                raise refuse(message, item, within, InputError) from None
            for each in types:
                add(msgspec.Raw(msgspec.json.encode(to_data(each))), None, item, within, implied)
            return
        if not kind:
            # A Chart.yaml has an apiVersion too.
            error = InputError if api_version and (head.metadata is not None or len(head.spec)) else NotAnObject
            raise refuse("this is not a Kubernetes object: it has no `kind`", item, within, error)
        if kind == "List":
            return
        api_version, kind, namespaced = _scope(api_version, kind)
        names = head.metadata if type(head.metadata) is _Names else _NO_NAMES
        name, home = _text(names.name or names.generate_name), _text(names.namespace) or namespace
        documents.append(Document(api_version, kind, name, home if namespaced else "", raw, source, item, within))

    progress.tick("reading")
    add(raw, head, None, (), ("", ""))
    return documents


def _text(value: object) -> str:
    return value if type(value) is str else ""


@lru_cache(maxsize=1024)
def _scope(api_version: str, kind: str) -> tuple[str, str, bool]:
    """The two names come back too, so that all documents of a kind share them."""
    cls = class_of(api_version, kind)
    return api_version, kind, cls is None or cls.namespaced


def _not_an_object(raw: msgspec.Raw) -> str:
    first = bytes(memoryview(raw)[:100]).lstrip()[:1]
    if first == b"[":
        return "this is a bare list, not a Kubernetes object: put it under `items`, with `kind: List`"
    if first == b"{":
        return "this object holds a string or a number that cannot be read"
    found = {b'"': "plain text", b"n": TYPE_WORDS[type(None)]}.get(first, "a single value")
    return f"expected a Kubernetes object, with `apiVersion` and `kind`, but found {found}"
