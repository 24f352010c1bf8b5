"""Findings as a SARIF 2.1.0 log, which code scanning services read."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kubeplace.model.findings import Finding
from kubeplace.report.findings import prose

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif(findings: Sequence[Finding], descriptions: Mapping[str, str]) -> dict[str, Any]:
    """A description's first line is the rule's summary."""
    indexes = {rule: index for index, rule in enumerate(dict.fromkeys(finding.rule for finding in findings))}
    rules = [_rule(rule, descriptions.get(rule, "")) for rule in indexes]
    run = {
        "tool": {"driver": {"name": "kubeplace", "version": version("kubeplace"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, indexes[finding.rule]) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str, description: str) -> dict[str, Any]:
    if not description:
        return {"id": name}
    summary = description.partition("\n")[0]
    return {"id": name, "shortDescription": {"text": summary}, "help": {"text": description, "markdown": description}}


def _result(finding: Finding, rule_index: int) -> dict[str, Any]:
    place: dict[str, Any] = {}
    if location := finding.location:
        path = Path(location.file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
        physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
        if location.line:
            physical["region"] = {"startLine": location.line}
            if location.column:
                physical["region"] |= {"startColumn": location.column, "endColumn": location.column + location.length}
        place["physicalLocation"] = physical
    if finding.object:
        qualified = f"{finding.namespace}/{finding.object}".removeprefix("/")
        place["logicalLocations"] = [{"name": finding.object, "fullyQualifiedName": qualified, "kind": "resource"}]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": prose(finding)},
        "locations": [place] if place else [],
    }
