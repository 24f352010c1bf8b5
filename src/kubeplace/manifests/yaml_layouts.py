"""A shortcut for YAML that a program wrote, in which most objects differ only in their values.

An object's *layout* is its text with a blank for each simple value. The exact reader parses a layout once, and the
values of each object are then put into the resulting JSON. No structure is judged here: a layout is used only if the
exact reader took each blank for a whole value. All else, errors included, is left to that reader.

On a dump of real-sized pods this reads 69 MB/s, and the exact reader 7. rapidyaml reads 55, yaml-rs 41 and ryaml 38,
and each takes some scalars otherwise than kubectl does.
"""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgspec
import yaml

from kubeplace import progress
from kubeplace.manifests.marks import Span
from kubeplace.manifests.scalars import resolve
from kubeplace.manifests.yaml_builder import Builder, Refused, encode

_SIMPLE = re.compile(r""": (?<!": )([\w/][\w./:@=+-]*+(?<!:)|"[ !#-\[\]-~]*+"|'[ -&(-~]*+')\n""", re.ASCII)
"""A value that is one scalar wherever a bare word would be: on one line, with no escape, tag or anchor.

After a quoted key it is most likely JSON in an annotation, where a blank would only spoil the layout.
"""
_BLANK = f"x{os.urandom(6).hex()}"
"""No input holds it."""
_BLANK_JSON = encode(_BLANK)
_LONGEST = 100_000
"""No text of this length reaches the limits for one object, whatever its values."""
_COMMENTS = re.compile(r"\A(?:#[ -~]*\n)+\b")
_ITEMS, _ITEM, _AFTER_ITEMS = re.compile(r"^items:\n(?=- )", re.MULTILINE), re.compile(r"\n- "), re.compile(r"\n\b|\Z")

_Parse = Callable[[str], bytes | None]


def read(text: str) -> tuple[dict[str, Any], list[Span]] | None:
    """What Builder would give for a document, and its `item_spans`. None if the shortcut does not apply."""
    if opening := _ITEMS.search(text, 0, _LONGEST):
        return _list(text, opening.end())
    found = _filled(_COMMENTS.sub("", text), _object)
    return (msgspec.json.decode(found), []) if found else None


def _list(text: str, first: int) -> tuple[dict[str, Any], list[Span]] | None:
    starts = [each.start() + 1 for each in _ITEM.finditer(text, first - 1)]
    end = next(_AFTER_ITEMS.finditer(text, starts[-1])).end()
    frame = _mapping(Builder(f"{text[:first]}- {_BLANK}\n{text[end:]}", 0))
    if frame.get("items") != [msgspec.Raw(_BLANK_JSON)]:
        return None
    items, spans = [], []
    for start, stop in pairwise([*starts, end]):
        progress.tick("reading")
        if not (item := _filled(piece := text[start:stop], _item) or _item(piece)):
            return None
        items.append(msgspec.Raw(item))
        spans.append((start + len("- "), stop))
    return frame | {"items": items}, spans


def _filled(text: str, parse: _Parse) -> bytes | None:
    # After a bare word a tab is skipped, where after a quote it may be refused.
    if len(text) > _LONGEST or "\t" in text:
        return None
    parts: list[Any] = _SIMPLE.split(text)
    if not (around := _around_blanks(f": {_BLANK}\n".join(parts[::2]), parse)):
        return None
    parts[::2], parts[1::2] = around, map(_as_json, parts[1::2])
    return b"".join(parts)


@lru_cache(maxsize=1024)
def _around_blanks(layout: str, parse: _Parse) -> list[bytes] | None:
    """None also if a blank is lost in a comment, or is part of a longer string."""
    found = parse(layout)
    return found.split(_BLANK_JSON) if found and found.count(_BLANK_JSON) == layout.count(_BLANK) else None


@lru_cache(maxsize=16384)
def _as_json(value: str) -> bytes:
    return encode(value[1:-1] if value[0] in "\"'" else resolve(value))


def _object(text: str) -> bytes | None:
    value = _mapping(Builder(text, 0))
    return encode(value) if value and "items" not in value else None


def _item(text: str) -> bytes | None:
    """None unless the text is one whole item, which another can follow."""
    builder = Builder(whole := f"items:\n{text}- {_BLANK}\n", 0)
    value, span = _mapping(builder), (len("items:\n- "), whole.rindex("- "))
    return bytes(value["items"][0]) if len(value) == 1 and builder.item_spans[:-1] == [span] else None


def _mapping(builder: Builder) -> dict[str, Any]:
    """Empty if there is anything to say of the text, or if its parts lean on one another."""
    try:
        value = builder.build()
    except (Refused, yaml.YAMLError):
        return {}
    return value if type(value) is dict and not (builder.has_aliases or builder.repeats_keys) else {}
