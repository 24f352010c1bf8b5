"""The command lines that an answer offers. Each runs as printed, because it repeats the flags of the question.

Any layer may offer one, so the flags are not handed down: reading a question's sources sets them for its thread.
"""

import os
import re
import shlex
from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple

from kubeplace.model.meta import Labels, ObjectRef
from kubeplace.model.selectors import Selector, equalities

# What a renderer would escape or fold, or what would end a span of code.
_FRAGILE = re.compile(r"[\x00-\x1f\x7f-\x9f`\u2028-\u202e\u2066-\u2069\udc80-\udcff]|(?<= ) ")


class Asked(NamedTuple):
    inputs: Sequence[str] = ()
    """The flags that name files, and that say how to read them."""
    connection: Sequence[str] = ()
    """Those that kubectl takes too."""
    shown: str | None = None
    """The one namespace that answers are narrowed to."""
    seed: int = 0


ASKED = ContextVar("asked", default=Asked())  # noqa: B039 (it is immutable)


def kubeplace(*words: str, about: ObjectRef | None = None, seed: int | None = None) -> str:
    """`about` is what its answer must show, whatever namespace was asked for."""
    asked = ASKED.get()
    seed = asked.seed if seed is None else seed
    everywhere = ["-A"] if about and asked.shown not in (None, about.namespace) else []
    seeded = ["--seed", str(seed)] if seed else []
    return joined("kubeplace", *words, *asked.inputs, *asked.connection, *everywhere, *seeded)


def explain(ref: ObjectRef) -> str:
    return kubeplace("explain", f"{ref.namespace}/{ref.kind.lower()}/{ref.name}", about=ref)


def kubectl(*words: str) -> str:
    return joined("kubectl", *ASKED.get().connection, *words)


def delete_pending(namespace: str, labels: Labels) -> str:
    selector = str(Selector(equalities(labels)))
    return kubectl("delete", "pod", "-n", namespace, "-l", selector, "--field-selector=spec.nodeName=")


def joined(*words: str) -> str:
    """shlex has put any fragile character within quotes. It is spelt in bytes, as bash and zsh read them."""
    return _FRAGILE.sub(lambda m: "'$'" + "".join(f"\\x{b:02x}" for b in os.fsencode(m[0])) + "''", shlex.join(words))
