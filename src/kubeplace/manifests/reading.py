"""Files, folders, standard input and kustomizations to documents."""

import io
import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec

from kubeplace.manifests import json_source, limits
from kubeplace.manifests.document import Document, Source
from kubeplace.manifests.flatten import flatten
from kubeplace.model.findings import InputError, Location

Report = Callable[[InputError], None]

_EXTENSIONS = (".json", ".yaml", ".yml")
_LOOKS_LIKE_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_LOGS_START = re.compile(rb"\n==== START( logs for [^\r\n]*)")
_DUMP_END = re.compile(rb"^Cluster info dumped to .*\s*\Z", re.MULTILINE)
_BOUND = re.compile(rb'\bnodeName"?:')
_KUSTOMIZE_SECONDS = 300


def refuse(error: InputError) -> None:
    raise error from None


def read(
    paths: Iterable[str | os.PathLike[str]],
    *,
    recursive: bool = False,
    namespace: str = "default",
    on_error: Report = refuse,
) -> list[Document]:
    """The objects in files, folders and `-`.

    Text that cannot be parsed goes to `on_error`, and reading goes on with the next document. A path that cannot be
    opened always raises InputError.
    """
    documents: list[Document] = []
    for path in (os.fspath(each) for each in paths):
        found = [
            document
            for file in files(path, recursive)
            for document in parse(content_of(file), _shown(file), namespace=namespace, on_error=on_error)
        ]
        if not recursive and os.path.isdir(path) and any(document.kind == "Node" for document in found):
            _require_no_pods_below(path)
        documents += found
    return documents


def parse(
    text: str | bytes, file: str = "<text>", *, namespace: str = "default", on_error: Report = refuse
) -> list[Document]:
    """The objects in YAML or JSON text."""
    try:
        content = _as_utf8(text, file)
        if _LOOKS_LIKE_JSON.match(content):
            return _parse_json(content, file, namespace)
    except InputError as error:
        on_error(error)
        return []
    return _parse_yaml(content, file, namespace, on_error)


def from_objects(
    items: Iterable[dict[str, Any]], file: str = "<objects>", *, namespace: str = "default"
) -> list[Document]:
    """Documents for plain data. They have no lines."""
    source = Source(file)
    try:
        encoded = [msgspec.Raw(msgspec.json.encode(item)) for item in items]
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"an object cannot be written as JSON: {error}", Location(file)) from None
    return [document for raw in encoded for document in flatten(raw, source, namespace)]


def kustomize(directory: str | os.PathLike[str], *, namespace: str = "default") -> list[Document]:
    """The objects that `kubectl kustomize` builds from a folder. Their lines are those of its output."""
    import subprocess

    folder = os.fspath(directory)
    if not os.path.isdir(folder):
        raise InputError("-k needs a folder that holds a kustomization.yaml", Location(folder))
    try:
        command = ["kubectl", "kustomize", os.path.abspath(folder)]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_KUSTOMIZE_SECONDS)
    except FileNotFoundError:
        raise InputError("-k runs `kubectl kustomize`, but kubectl is not on the PATH") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"`kubectl kustomize` did not finish: {error}", Location(folder)) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise InputError(f"`kubectl kustomize` failed: {said}", Location(folder))
    return parse(done.stdout, f"<kustomize {_shown(folder)}>", namespace=namespace)


def files(path: str, recursive: bool) -> list[str]:
    if path == "-" or not os.path.isdir(path):
        return [path]
    if found := list(_walk(path, recursive)):
        return found
    advice = "" if recursive else "; -R also reads the folders inside it"
    raise InputError(f"this folder has no .yaml, .yml or .json file{advice}", Location(path))


def _require_no_pods_below(folder: str) -> None:
    """`kubectl cluster-info dump` writes a folder for each namespace. Its nodes alone would be an empty cluster."""
    for file in map(Path, _walk(folder, recursive=True)):
        if file.parent != Path(folder) and file.is_file() and _BOUND.search(content_of(str(file))):
            message = f"this folder holds nodes, but pods are in {file}: add -R to read the folders inside it"
            raise InputError(message, Location(folder))


def _shown(file: str) -> str:
    """A name that is not UTF-8 is escaped, since no report could hold it."""
    return "<stdin>" if file == "-" else os.fsencode(file).decode(errors="backslashreplace")


def _walk(folder: str, recursive: bool) -> Iterator[str]:
    """In kubectl's order: by name, with a subfolder's files where its name falls."""
    try:
        entries = sorted(Path(folder).iterdir())
    except OSError as error:
        raise InputError(f"cannot read this folder: {error.strerror}", Location(folder)) from None
    for entry in entries:
        if not entry.is_dir():
            if entry.suffix in _EXTENSIONS:
                yield str(entry)
        elif recursive and not entry.is_symlink():
            yield from _walk(str(entry), recursive)


def content_of(file: str) -> bytes:
    try:
        if file == "-":
            if sys.stdin is None:
                raise InputError("standard input is closed", Location("<stdin>"))
            return _piped(sys.stdin.buffer, "<stdin>")
        with open(file, "rb") as stream:
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode):
                return _piped(stream, file)
            if status.st_size > limits.FILE_BYTES:
                message = f"this file is larger than the limit of {limits.FILE_BYTES // limits.MIB:,} MiB"
                raise InputError(f"{message}; `kubeplace snapshot` writes a much smaller one", Location(file))
            return stream.read()
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", Location(file)) from None


def _piped(stream: IO[bytes], file: str) -> bytes:
    content = stream.read(limits.PIPE_BYTES + 1)
    if len(content) > limits.PIPE_BYTES:
        message = f"piped input is limited to {limits.PIPE_BYTES // limits.MIB} MiB: save it to a file first"
        raise InputError(message, Location(file))
    return content


def _as_utf8(text: str | bytes, file: str) -> bytes:
    content = text.encode(errors="replace") if isinstance(text, str) else text
    encoding = json.detect_encoding(content)
    try:
        # Logs go before UTF-8 is checked: a container may print any bytes.
        content = _without_logs(content if encoding == "utf-8" else content.decode(encoding).encode(), file)
        return content if content.isascii() else content.decode().encode()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise InputError("this is not UTF-8 or UTF-16 text: save the file as UTF-8", Location(file, line)) from None


def _without_logs(content: bytes, file: str) -> bytes:
    """`kubectl cluster-info dump` puts containers' logs between its lists. Blank lines keep the line numbers."""
    parts, position = [], 0
    if last := _DUMP_END.search(content, max(len(content) - 4096, 0)):
        content = content[: last.start()]
    while start := _LOGS_START.search(content, position):
        end = content.find(closing := b"==== END" + start[1], start.end())
        if end < 0:
            message = "the dump ends inside a container's logs: the file is truncated, so save it again"
            raise InputError(message, Location(file, content.count(b"\n", 0, start.end()) + 1))
        parts += [content[position : start.start()], b"\n" * content.count(b"\n", start.start(), end)]
        position = end + len(closing)
    return b"".join([*parts, content[position:]]) if parts else content


def _parse_json(content: bytes, file: str, namespace: str) -> list[Document]:
    try:
        return json_source.documents(content, file, namespace)
    except json_source.Malformed as malformed:
        # Like kubectl, take flow-style YAML that only starts like JSON.
        try:
            return _parse_yaml(content, file, namespace, refuse)
        except InputError:
            raise malformed from None


def _parse_yaml(content: bytes, file: str, namespace: str, on_error: Report) -> list[Document]:
    from kubeplace.manifests import yaml_source

    return yaml_source.documents(io.TextIOWrapper(io.BytesIO(content), "utf-8").read(), file, namespace, on_error)
