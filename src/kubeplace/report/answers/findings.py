"""The findings of `lint`, `check` and `audit`."""

from collections.abc import Sequence
from itertools import groupby

from kubeplace.model.findings import Finding, Location
from kubeplace.model.meta import ObjectRef, replace
from kubeplace.model.words import count, listed
from kubeplace.report.document import Block, Detail, Diagnostic
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.answer import WithFindings
from kubeplace.results.check import CHECK_RULES

_UNFOLDED = 2


def diagnostic(finding: Finding, blocks: Sequence[Block] = ()) -> Diagnostic:
    place, at = _subject(finding), finding.location
    if at:
        about = ", ".join(filter(None, (place, at.template and f"from {at.template}")))
        place = (f"{at}:{at.column}" if at.line and at.column else str(at)) + (about and f" ({about})")
    section = finding.severity, finding.rule, finding.message, blocks, finding.namespace, finding.object
    return Diagnostic(*section, place=place, location=at, remarks=_remarks(finding), command=finding.command or "")


def folded(workloads: Sequence[ObjectRef], findings: Sequence[Finding], detail: Detail) -> list[Block]:
    """Findings on pods. In short, a workload's many pods with one fault are shown as the first of them."""
    blocks: list[Block] = []
    for (workload, _), group in groupby(zip(workloads, findings, strict=True), lambda pair: (pair[0], pair[1].rule)):
        shown = [finding for _, finding in group]
        others = list(dict.fromkeys(each.object.removeprefix("Pod/") for each in shown))[1:]
        if detail == "short" and len(others) >= _UNFOLDED:
            note = f"also {count(len(others), 'more pod')} of {workload.title}: {listed(others)} (-o wide shows each)"
            shown = [replace(each, notes=(note,)) for each in shown if each.object == shown[0].object]
        blocks += map(diagnostic, shown)
    return blocks


def prose(finding: Finding) -> list[str]:
    """Everything but the location, for formats that show plain text beside the line."""
    template, subject = finding.location and finding.location.template, _subject(finding)
    first, about = (finding.message, subject) if finding.rule in CHECK_RULES else (f"{subject}: {finding.message}", "")
    remarks = [("about", about), ("template", template), *_remarks(finding), ("run", finding.command)]
    return [first if subject else finding.message, *(f"{name}: {text}" for name, text in remarks if text)]


def finding_data(finding: Finding) -> Data:
    at = pick(finding.location or Location(""), "file line column template")
    data = pick(finding, "rule severity message help object namespace") | {key: at[key] or None for key in at}
    return data | {"notes": finding.notes, "command": finding.command}


def _subject(finding: Finding) -> str:
    """The object, and its namespace unless that is `default`. A message of `check` names its object itself."""
    if finding.namespace not in ("", "default"):
        return f"{finding.object} in {finding.namespace}"
    return "" if finding.rule in CHECK_RULES else finding.object


def _remarks(finding: Finding) -> list[tuple[str, str]]:
    return [("note", note) for note in finding.notes] + ([("help", finding.help)] if finding.help else [])


def waivers(result: WithFindings) -> str:
    """A sentence to end a summary with."""
    return f" {count(len(result.waived), 'finding')} waived." if result.waived else ""


def shared_data(result: WithFindings) -> Data:
    return {"waived": [*map(finding_data, result.waived)], "caveats": result.caveats}
