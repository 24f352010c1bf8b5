"""A second pass over YAML that is known to be sound, to note where each field is."""

from typing import Any

from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent
from yaml._yaml import CParser

from kubeplace.manifests.marks import Mark, Outline, Repeat, Span
from kubeplace.manifests.scalars import as_key
from kubeplace.manifests.secrecy import may_show_key
from kubeplace.manifests.yaml_builder import is_merge, scalar
from kubeplace.model.findings import Path

_Children = dict[str | int, Mark]


def marked(outline: Outline, text: str | None = None, shift: int = 0) -> Outline:
    """Fill in an outline from its own text, or from `text`, which starts `shift` characters into it."""
    marker = _Marker(outline, outline.text if text is None else text, shift)
    marker.next(), marker.next()
    outline.root = marker.mark(marker.next(), (), None)
    return outline


class _Marker:
    def __init__(self, outline: Outline, text: str, shift: int) -> None:
        self.next: Any = CParser(text).get_event
        self._outline, self._shift = outline, shift
        self._anchors: dict[str | None, tuple[_Children | None, Any]] = {}

    def mark(self, event: Any, path: Path, key: Span | None) -> Mark:
        kind, shift, last = type(event), self._shift, event
        children: _Children | None = None
        if kind is AliasEvent:
            children = self._anchors[event.anchor][0]
        elif kind is not ScalarEvent:
            children = {}
            last = self._mapping(children, path) if kind is MappingStartEvent else self._sequence(children, path)
        span = event.start_mark.index + shift, last.end_mark.index + shift
        if kind is ScalarEvent:
            self._outline.scalars.append((span, path))
        if event.anchor and kind is not AliasEvent:
            self._anchors[event.anchor] = children, event
        return Mark(span, children, key)

    def _sequence(self, children: _Children, path: Path) -> Any:
        while type(event := self.next()) is not SequenceEndEvent:
            children[len(children)] = self.mark(event, (*path, len(children)), None)
        return event

    def _mapping(self, children: _Children, path: Path) -> Any:
        following, shift = self.next, self._shift
        written: dict[str, Span] = {}
        keys_are_public = may_show_key((*path, ""))
        while type(event := following()) is not MappingEndEvent:
            name = scalar(self._anchors[event.anchor][1] if type(event) is AliasEvent else event)
            if name == "<<" and is_merge(event):
                merged = self.mark(following(), path, None).children or {}
                for other in [each.children for each in reversed(merged.values())] if 0 in merged else [merged]:
                    children.update(other or {})
                continue
            if event.anchor and type(event) is ScalarEvent:
                self._anchors[event.anchor] = None, event
            name = name if type(name) is str else as_key(name)
            here, key = (*path, name), (event.start_mark.index + shift, event.end_mark.index + shift)
            if name in written:
                self._outline.repeats.append(Repeat(here, written[name], key))
            written[name] = key
            value = following()
            bare = type(value) is ScalarEvent and not value.value and not value.style
            if not keys_are_public or (bare and not may_show_key(here, doubtful=True)):
                self._outline.scalars.append((key, here))
            children[name] = self.mark(value, here, key)
        return event
