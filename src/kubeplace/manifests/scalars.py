"""Unquoted YAML scalars as kubectl reads them: go-yaml v2's resolve(), then the trip through JSON."""

import math
import re
from functools import lru_cache

Scalar = str | int | float | bool | None


def _spellings(words: str, value: Scalar) -> dict[str, Scalar]:
    return {form: value for word in words.split() for form in (word, word.capitalize(), word.upper())}


_WORDS = {
    **_spellings("y yes true on", True),
    **_spellings("n no false off", False),
    **_spellings("null ~", None),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{f"{sign}.{word}": math.inf for sign in ("", "+", "-") for word in ("inf", "Inf", "INF")},
    "": None,
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 400


@lru_cache(maxsize=16384)
def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or len(text) > _LONGEST_NUMBER:
        return text
    digits = text if text[0] == "." else text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match[1] else 0)
        if -(2**63) <= integer < 2**64:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return whole(number)
    return text


def whole(number: float) -> int | float:
    """kubectl sends 3.0 as 3, so the API server takes it for an integer."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def as_key(value: Scalar) -> str:
    """JSON has only string keys, so `on: x` reaches the server as `"true": "x"`."""
    return str(value).lower() if isinstance(value, bool) else str(value)
