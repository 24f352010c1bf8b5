"""Findings as text in the manner of rustc, as data, and as GitHub's workflow commands."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from kubeplace.manifests import dump
from kubeplace.model.findings import Finding, Location
from kubeplace.model.words import count
from kubeplace.report.terminal import paint, printable, wrap

FORMATS = ("text", "json", "yaml", "sarif", "github")
SEVERITIES = ("error", "warning", "info")

_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}


def render(findings: Sequence[Finding], format: str, *, rules: Mapping[str, str] | None = None) -> str:
    """Findings in one of FORMATS, with no final newline and no summary. `rules` describes each rule, for SARIF."""
    if format == "text":
        return "\n\n".join(map(text, findings))
    if format == "github":
        return "\n".join(map(_github, findings))
    if format == "sarif":
        from kubeplace.report.sarif import sarif

        return dump(sarif(findings, rules or {}), "json").rstrip()
    return dump({"findings": [as_data(finding) for finding in findings]}, format).rstrip()


def fails(findings: Sequence[Finding], level: str) -> bool:
    """Whether any finding is at least as severe as `level`. Nothing reaches `never`."""
    return level in SEVERITIES and any(SEVERITIES.index(f.severity) <= SEVERITIES.index(level) for f in findings)


def tally(findings: Sequence[Finding]) -> str:
    """`1 error, 2 warnings, 3 info`, or an empty string."""
    counts: Counter[str] = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[name], name, "info" if name == "info" else "") for name in SEVERITIES if counts[name])


def as_data(finding: Finding) -> dict[str, Any]:
    location = finding.location or Location("")
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        "object": finding.object,
        "namespace": finding.namespace,
        "file": location.file or None,
        "line": location.line or None,
        "column": location.column or None,
        "template": location.template or None,
        "notes": list(finding.notes),
        "command": finding.command,
    }


def text(finding: Finding) -> str:
    colour, location = _COLOURS[finding.severity], finding.location
    label = f"{finding.severity}[{finding.rule}]"
    first, *rest = _wrapped(f"{label}: {finding.message}", "", "    ")
    lines: list[str] = [paint(label, colour, bold=True) + paint(first.removeprefix(label), bold=True)]
    lines += [paint(line, bold=True) for line in rest]

    gutter = " " * len(str(location.line)) if location else " "
    if where := _where(finding):
        lines.append(f"{gutter}{paint('-->', 'blue')} {_one_line(where)}")
    if location and location.source_line:
        bar, source, start = paint("|", "blue"), location.source_line, location.column - 1
        before, marked = _one_line(source[:start]), _one_line(source[start : start + location.length])
        lines += [
            f"{gutter} {bar}",
            f"{paint(str(location.line), 'blue')} {bar} {_one_line(source)}",
            f"{gutter} {bar} {' ' * len(before)}{paint('^' * max(len(marked), 1), colour, bold=True)}",
        ]
    remarks = [*(("note", note) for note in finding.notes), *([("help", finding.help)] if finding.help else [])]
    for name, remark in remarks:
        lead = f"{gutter} = {name}: "
        lines += _wrapped(remark, lead, " " * len(lead))
    if finding.command:
        lines.append(f"{gutter} = run: {_one_line(finding.command)}")
    return "\n".join(lines)


def subject(finding: Finding) -> str:
    """The object, with its namespace unless that is `default`."""
    named = finding.object and finding.namespace not in ("", "default")
    return f"{finding.object} in {finding.namespace}" if named else finding.object


def prose(finding: Finding) -> str:
    """Everything but the location, for formats that show a block of plain text beside the line."""
    template = finding.location.template if finding.location else ""
    lines = [
        f"{subject(finding)}: {finding.message.removeprefix(f'{finding.object}: ')}"
        if finding.object
        else finding.message
    ]
    lines += [f"note: {note}" for note in finding.notes]
    extras = {"template": template, "help": finding.help, "run": finding.command}
    return "\n".join(lines + [f"{name}: {value}" for name, value in extras.items() if value])


def _where(finding: Finding) -> str:
    location = finding.location
    if location is None:
        return subject(finding)
    place = f"{location}:{location.column}" if location.line and location.column else str(location)
    about = ", ".join(filter(None, (subject(finding), location.template and f"from {location.template}")))
    return f"{place} ({about})" if about else place


@lru_cache(maxsize=256)
def _wrapped(words: str, indent: str, hanging: str) -> tuple[str, ...]:
    """Remembered, because a rule says the same of many objects and wrapping is slow."""
    return tuple(wrap(words, indent, hanging))


def _one_line(words: str) -> str:
    return printable(words.replace("\t", " ")).replace("\n", "\\n")


def _github(finding: Finding) -> str:
    properties: dict[str, object] = {"title": f"kubeplace {finding.rule}"}
    if (location := finding.location) and not location.file.startswith("<"):
        properties |= {"file": location.file, "line": location.line, "col": location.column}
        properties["endColumn"] = location.column and location.column + location.length
    written = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{_GITHUB_LEVELS[finding.severity]} {written}::{_escaped(prose(finding))}"


def _escaped(words: str) -> str:
    return printable(words).replace("%", "%25").replace("\n", "%0A")
