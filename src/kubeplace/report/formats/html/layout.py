"""What the page asks of the document tree: where a block goes, and what a finding marks."""

from kubeplace.model.meta import ObjectRef
from kubeplace.report.document import Block, Commands, Diagnostic, Items, Section, Table
from kubeplace.report.terminal import printable


def divided(blocks: list[Block]) -> tuple[list[Block], list[list[Block]]]:
    """What is read with the findings; and each table, with the footnotes that are joined to it."""
    remarks, tables = list[Block](), list[list[Block]]()
    current = remarks
    for block in blocks:
        if isinstance(block, Table):
            tables.append(current := [])
        elif not block.joined:
            current = remarks
        current.append(block)
    return remarks, tables


def has_fix(section: Section) -> bool:
    return any(isinstance(b, Commands) or (isinstance(b, Items) and b.marker == "1.") for b in section.blocks)


def mark(section: Section) -> str:
    """A finding of `check` or `audit` that is a warning fails the command, so it is marked as any failure is."""
    if isinstance(section, Diagnostic) and section.tone == "warning":
        return "error"
    return "unknown" if section.doubts else section.tone


def subjects(section: Section) -> list[ObjectRef]:
    kind, _, name = section.object.partition("/")
    return [ObjectRef(kind, section.namespace, name)] if name else [*section.doubts]


def about(section: Section) -> list[str]:
    """Its subjects, as the script names them."""
    return [printable(f"{ref.namespace}/{ref.title}") for ref in subjects(section)]
