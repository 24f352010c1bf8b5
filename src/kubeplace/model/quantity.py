"""Kubernetes quantities, in exact integer arithmetic. Mirrors resource.ParseQuantity."""

import re
from functools import lru_cache

from kubeplace.model.meta import Quantity

_QUANTITY = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?[0-9]{1,10}))?")
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_LARGEST = (2**63 - 1) * 1000
_LONGEST = 1000


@lru_cache(maxsize=65536, typed=True)
def milli(quantity: Quantity) -> int:
    """The quantity in thousandths, rounded away from zero as the API server does. Raises ValueError."""
    text = str(quantity).strip()
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= _LONGEST else None
    if match is None:
        raise ValueError(f"{quantity!r} is not a quantity, such as 500m, 2 or 4Gi")
    sign, whole, fraction, binary, decimal, exponent = match.groups("")
    digits = int(whole + fraction or "0") << _BINARY.get(binary, 0)
    power = 3 - len(fraction) + _DECIMAL.get(decimal, 0) + int(exponent or 0)
    # Past these bounds the result is already the smallest or the largest one, and 10**power would take forever.
    power = max(-2 * _LONGEST, min(power, 30))
    value = min(digits * 10**power if power >= 0 else -(-digits // 10**-power), _LARGEST)
    return -value if sign == "-" else value


def to_units(resource: str, thousandths: int) -> int:
    """As the scheduler counts: millicores for cpu, whole units rounded up for the rest."""
    return thousandths if resource == "cpu" else -(-thousandths // 1000)


def units(resource: str, quantity: Quantity) -> int:
    return to_units(resource, milli(quantity))


def format_units(resource: str, amount: int) -> str:
    """The shortest exact quantity for an amount in the scheduler's units."""
    if resource == "cpu":
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if amount and is_bytes(resource):
        for suffix, bits in reversed(_BINARY.items()):
            if amount % (1 << bits) == 0:
                return f"{amount >> bits}{suffix}"
        for suffix in "TGMk":
            if amount % 10 ** _DECIMAL[suffix] == 0:
                return f"{amount // 10 ** _DECIMAL[suffix]}{suffix}"
    return str(amount)


def approximate(resource: str, amount: int) -> str:
    """An amount for people to read: bytes with a long exact form are cut, downward, to Mi or to a tenth of a Gi."""
    exact = format_units(resource, amount)
    if len(exact) <= 6 or not is_bytes(resource) or amount < 1 << 20:
        return exact
    return f"{amount >> 20}Mi" if amount < 10_000 << 20 else f"{(amount * 10 >> 30) / 10:g}Gi"


def is_bytes(resource: str) -> bool:
    return resource in ("memory", "storage", "ephemeral-storage") or resource.startswith("hugepages-")
