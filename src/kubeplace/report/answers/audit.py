"""The report of `audit`."""

from kubeplace.model.meta import Key
from kubeplace.model.words import count, listed
from kubeplace.report.answers.advice import fix_data
from kubeplace.report.answers.findings import finding_data, folded, shared_data, waivers
from kubeplace.report.answers.rebalance import as_removal, move_blocks
from kubeplace.report.document import Detail, Report, Section, Text
from kubeplace.report.formats.data import Data
from kubeplace.results.advice import Fix
from kubeplace.results.audit import AUDIT_RULES, Audit
from kubeplace.results.rebalance import Move

RULES = AUDIT_RULES


def document(audit: Audit, detail: Detail) -> Report:
    blocks = folded(audit.workloads, audit.findings, detail)
    if moves := audit.moves:
        blocks.append(Section("info", "fix", f"Fix, tried: {count(len(moves), 'move')}", move_blocks(moves)))
    summary = Text(_summary(audit) + waivers(audit))
    return Report(
        "audit", audit.ok, summary, [*blocks, summary], audit.caveats, audit.state, moves=[*map(as_removal, moves)]
    )


def data(audit: Audit) -> Data:
    findings, by_pod = [], dict[Key, list[Move]]()
    for move in audit.moves:
        by_pod.setdefault(move.subject, []).append(move)
    for finding, workload in zip(audit.findings, audit.workloads, strict=True):
        moves = by_pod.get((finding.namespace, finding.object.removeprefix("Pod/")))
        fixes = [fix_data(_fix(moves))] if moves else []
        findings.append(finding_data(finding) | {"workload": workload.title, "fixes": fixes})
    return {"ok": audit.ok, "findings": findings} | shared_data(audit)


def _fix(moves: list[Move]) -> Fix:
    names, nodes = listed([each.name for each in moves]), listed([each.to_node for each in moves])
    steps = [step for each in moves for step in each.steps]
    return Fix(f"Evict {names}", f"a restart of {names}", f"replaced on {nodes}", None, steps)


def _summary(audit: Audit) -> str:
    broken, missed = (
        len({(each.namespace, each.object) for each in audit.findings if each.severity == severity})
        for severity in ("warning", "info")
    )
    if not audit.examined:
        return "No running pods to audit."
    rules = f"{broken:,} {'breaks' if broken == 1 else 'break'} a rule" if broken else "none breaks a rule"
    better = f", and {missed:,} could now meet a preference" if missed else ""
    return f"Of {count(audit.examined, 'running pod')}, {rules}{better}."
