"""A result in a format. Only the two files that this takes are imported, to keep start-up short."""

from importlib import import_module
from typing import Any

RENDERERS = {
    "text": ("text", "short"),
    "wide": ("text", "wide"),
    "markdown": ("markdown", "whole"),
    "html": ("html", "whole"),
}
"""The formats of the document tree: the file in formats/, and the detail that it is given."""


def render(result: Any, format: str, *, mapped: bool = False, origin: str = "<cluster>", minor: bool = False) -> str:
    """With no final newline. `mapped` adds the map. `origin` is the file to name for what is written in none.

    `minor` says that findings which are only worth knowing need action too. For `patch`, this is what goes beside it.
    """
    answer = import_module(f"kubeplace.report.answers.{type(result).__name__.lower()}")
    if format == "patch":
        from kubeplace.report.formats.patch import remarks

        return remarks(result, answer.document(result, "short"))
    file, detail = RENDERERS.get(format, ("data" if format in ("json", "yaml") else format, None))
    write = import_module(f"kubeplace.report.formats.{file}").render
    if file == "data":
        return str(write(answer.data(result), format))
    if detail is None:
        headline = [answer.document(result, "short").summary.text] if getattr(result, "unknown", 0) else []
        return str(write(result, headline + result.caveats, descriptions=answer.RULES, origin=origin, minor=minor))
    report = answer.document(result, detail)
    if mapped:
        from kubeplace.report.answers.map import map_lines
        from kubeplace.report.document import Drawing

        report.blocks.insert(0, Drawing(lambda columns: map_lines(result, columns)))
    return str(write(report))
