"""YAML text: split into documents as kubectl splits it, and parsed again, one object at a time, to find a field."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import msgspec
import yaml

from kubeplace.manifests import causes, yaml_layouts
from kubeplace.manifests.document import Document, Source
from kubeplace.manifests.flatten import flatten
from kubeplace.manifests.marks import Mark, Outline, Span, has_words
from kubeplace.manifests.yaml_builder import Builder, Refused, encode
from kubeplace.manifests.yaml_marks import marked
from kubeplace.model.findings import InputError, Location

# There are byte order marks where files from Windows were joined. A pattern that starts with `^` is ten times slower.
_SEPARATOR = re.compile(r"---(?:(?<=^---)|(?<=^\ufeff---))[ \t]*(?:#.*)?$\n?\ufeff?", re.MULTILINE)
_CROWDED_SEPARATOR = re.compile(r"---(?<=^---)", re.MULTILINE)
_HELM_SOURCE = re.compile(r"(?:[ \t]*(?:#.*)?\n)*?# Source: (.+)")
_MARGIN = 256


@dataclass(eq=False)
class _Chunk(Source):
    """The text between two separators."""

    text: str
    first_line: int
    item_spans: list[Span]
    has_aliases: bool = False
    repeats_keys: bool = False

    @property
    def template(self) -> str:
        source = _HELM_SOURCE.match(self.text, 0, 4096)
        return source[1].strip() if source else ""

    def may_repeat_keys(self, item: int | None) -> bool:
        return self.repeats_keys

    def outline(self, item: int | None) -> Outline:
        return _recent_outline(self, item)

    def _outline(self, item: int | None) -> Outline:
        if item is None:
            return marked(Outline(self.file, self.text, self.first_line, Mark((0, 0)), template=self.template))
        if self.has_aliases or item >= len(self.item_spans):
            return self._part_of_whole(item)
        start, end = self.item_spans[item]
        line, column = self._item_positions[item]
        before = self.text[start - column : start] if column <= _MARGIN else ""
        body = self.text[start:end]
        outline = Outline(self.file, before + body, line, Mark((0, 0)), template=self.template)
        outline.first_column = column - len(before)
        if outline.first_column or has_words(before):
            outline.shared_lines = (line,)
        indent = len(before) if body.startswith("{") else column
        return marked(outline, " " * indent + body, len(before) - indent)

    @cached_property
    def _item_positions(self) -> list[tuple[int, int]]:
        positions, line, line_start, previous = [], self.first_line, 0, 0
        for start, _ in self.item_spans:
            line += self.text.count("\n", previous, start)
            line_start = self.text.rfind("\n", previous, start) + 1 or line_start
            positions.append((line, start - line_start))
            previous = start
        return positions

    @cached_property
    def _whole(self) -> Outline:
        return self._outline(None)

    def _part_of_whole(self, item: int) -> Outline:
        """An item may lean on anchors in the items before it, so it cannot be parsed alone."""
        whole, prefix = self._whole, ("items", item)
        root = whole.root
        for step in prefix:
            root = (root.children or {}).get(step, root)
        repeats = [replace(repeat, path=repeat.path[2:]) for repeat in whole.repeats if repeat.path[:2] == prefix]
        return replace(whole, root=root, repeats=repeats, listed=item)

    def error(self, message: str, index: int) -> InputError:
        cause, index = causes.of_yaml_error(self.text, index) or (message, index)
        line = self.first_line + self.text.count("\n", 0, index)
        column = index - self.text.rfind("\n", 0, index)
        return InputError(cause, Location(self.file, line, column, 1, template=self.template))


_recent_outline = lru_cache(maxsize=2)(_Chunk._outline)


def documents(text: str, file: str, namespace: str, report: Callable[[InputError], None]) -> list[Document]:
    found: list[Document] = []
    aliased = 0
    for chunk in _chunks(text, file):
        builder = Builder(chunk.text, aliased)
        try:
            found += _documents(chunk, builder, namespace)
        except InputError as error:
            report(error)
        aliased = builder.aliased
    return found


def _chunks(text: str, file: str) -> Iterator[_Chunk]:
    start, line = 0, 1
    for separator in _SEPARATOR.finditer(text):
        yield _Chunk(file, text[start : separator.start()].removesuffix("\ufeff"), line, [])
        line += text.count("\n", start, separator.end())
        start = separator.end()
    yield _Chunk(file, text[start:], line, [])


def _documents(chunk: _Chunk, builder: Builder, namespace: str) -> list[Document]:
    if crowded := _CROWDED_SEPARATOR.search(chunk.text):
        raise chunk.error("kubectl takes nothing but a comment after `---` on its line", crowded.start())
    try:
        value, chunk.item_spans = yaml_layouts.read(chunk.text) or (builder.build(), builder.item_spans)
    except Refused as refusal:
        raise chunk.error(refusal.message, refusal.index) from None
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark is not None
        opened = error.context_mark if "end of stream" in str(error.problem) or "':'" in str(error.problem) else None
        index = min((opened or error.problem_mark).index, len(chunk.text.rstrip()))
        raise chunk.error(causes.reworded(str(error.problem)), index) from None
    except yaml.reader.ReaderError as error:
        index = len(chunk.text.encode()[: error.position].decode(errors="ignore"))
        raise chunk.error("this line holds a control character, which YAML does not allow", index) from None
    if value is None:
        return []
    if cause := causes.of_misreading(chunk.text, value):
        raise chunk.error(*cause)
    chunk.has_aliases, chunk.repeats_keys = builder.has_aliases, builder.repeats_keys
    return flatten(msgspec.Raw(encode(value)), chunk, namespace)
