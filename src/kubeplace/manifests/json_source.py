"""JSON text: one value, or several one after another."""

import json
import re
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from kubeplace.manifests import limits
from kubeplace.manifests.document import Document, Source
from kubeplace.manifests.flatten import Head, flatten, read_head
from kubeplace.manifests.marks import Mark, Outline, Repeat, Span, has_words
from kubeplace.model.findings import InputError, Location, Path

_BYTE = re.compile(r"(?:JSON is malformed: )?(.*?)(?: \(byte (\d+)\))?")
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[{}\[\]]|[^\s,:{}\[\]"]+')
_VALUE_START = re.compile(rb"\S")
_MARGIN = 256
_STRIDE = 1 << 16


class Malformed(InputError):
    """Not JSON, though it may yet be YAML."""


class _Text:
    def __init__(self, content: bytes) -> None:
        self.content = content

    @cached_property
    def _lines_before(self) -> list[tuple[int, int, int]]:
        """(offset, its line, where that line starts) at every stride, so that no look-up counts from the top."""
        content, table = self.content, [(0, 1, 0)]
        for offset in range(_STRIDE, len(content), _STRIDE):
            previous, line, start = table[-1]
            line += content.count(b"\n", previous, offset)
            table.append((offset, line, content.rfind(b"\n", previous, offset) + 1 or start))
        return table

    def position(self, offset: int) -> tuple[int, int]:
        """The line of an offset, and the offset of that line."""
        previous, line, start = self._lines_before[min(offset, len(self.content) - 1) // _STRIDE]
        line += self.content.count(b"\n", previous, offset)
        return line, self.content.rfind(b"\n", previous, offset) + 1 or start


class _Value(Source):
    def __init__(self, file: str, text: _Text, span: Span, head: Head | None) -> None:
        self.file, self._text, self._span = file, text, span
        self._items = head.items if head and isinstance(head.items, list) else []

    @cached_property
    def _item_spans(self) -> list[Span]:
        spans, end, content = [], self._span[0], self._text.content
        for raw in map(bytes, self._items):
            start = content.find(b"{", end)  # Nearly always right, and much quicker than a search for the whole.
            start = start if content.startswith(raw, start) else content.find(raw, end)
            spans.append((start, end := start + len(raw)))
        return spans

    def may_repeat_keys(self, item: int | None) -> bool:
        repeated = False

        def look(pairs: list[tuple[str, Any]]) -> None:
            nonlocal repeated
            repeated = repeated or len(dict(pairs)) < len(pairs)

        start, end = self._span if item is None else self._item_spans[item]
        json.loads(self._text.content[start:end], object_pairs_hook=look, parse_int=str)
        return repeated

    def outline(self, item: int | None) -> Outline:
        return _recent_outline(self, *(self._span if item is None else self._item_spans[item]))

    def _outline(self, start: int, end: int) -> Outline:
        content = self._text.content
        line, line_start = self._text.position(start)
        cut = start - line_start > _MARGIN
        before = "" if cut else content[line_start:start].decode()
        after = content[end : end + _MARGIN].partition(b"\n")[0].decode(errors="ignore")
        body = content[start : min(end, start + limits.OBJECT_BYTES)].decode(errors="ignore")
        outline = Outline(self.file, before + body + after, line, Mark((0, 0)))
        outline.first_column = start - line_start if cut else 0
        if cut or has_words(before):
            outline.shared_lines += (line,)
        if has_words(after):
            outline.shared_lines += (line + body.count("\n"),)
        _mark(outline, len(before), len(before) + len(body))
        return outline


_recent_outline = lru_cache(maxsize=2)(_Value._outline)


def _mark(outline: Outline, start: int, end: int) -> None:
    open_: list[tuple[Mark, bool, Path]] = []
    key: tuple[str, Span] | None = None
    for token in _TOKEN.finditer(outline.text, start, end):
        first = token[0][0]
        if first in "}]":
            mark = open_.pop()[0]
            mark.span = mark.span[0], token.end()
            continue
        if open_ and open_[-1][1] and key is None:
            key = json.loads(token[0]) if "\\" in token[0] else token[0][1:-1], token.span()
            continue
        mark = Mark(token.span(), {} if first in "{[" else None, key[1] if key else None)
        path: Path = ()
        if open_:
            siblings = open_[-1][0].children
            assert siblings is not None
            step = key[0] if key else len(siblings)
            path = (*open_[-1][2], step)
            if key and step in siblings:
                outline.repeats.append(Repeat(path, siblings[step].key or key[1], key[1]))
            siblings[step], key = mark, None
        else:
            outline.root = mark
        if first in "{[":
            open_.append((mark, first == "{", path))
        else:
            outline.scalars.append((token.span(), path))


def documents(content: bytes, file: str, namespace: str) -> list[Document]:
    text, view, found = _Text(content), memoryview(content), []
    end = 0
    while first := _VALUE_START.search(content, end):
        start = first.start()
        end, head = _value_end(text, view, start, file)
        source = _Value(file, text, (start, end), head)
        found += flatten(msgspec.Raw(view[start:end]), source, namespace, head)
    return found


def _value_end(text: _Text, view: memoryview, start: int, file: str) -> tuple[int, Head | None]:
    end = len(view)
    is_object = view[start] == ord("{")
    while True:
        try:
            if is_object:
                return end, read_head(view[start:end])
            msgspec.json.decode(view[start:end], type=msgspec.Raw)
            return end, None
        except RecursionError:
            raise InputError(limits.TOO_DEEP, Location(file, text.position(start)[0])) from None
        except msgspec.DecodeError as error:
            parts = _BYTE.fullmatch(str(error))
            assert parts is not None
        if parts[1] == "trailing characters" and end == len(view):
            end = start + int(parts[2]) - 1
        elif "truncated" in parts[1]:
            message = "the JSON ends before its brackets close: the file is truncated, so save or download it again"
            raise InputError(message, Location(file, text.position(len(view) - 1)[0]))
        else:
            offset = start + int(parts[2] or 0)
            line, line_start = text.position(offset)
            raise Malformed(f"this is not valid JSON: {parts[1]}", Location(file, line, offset - line_start + 1))
