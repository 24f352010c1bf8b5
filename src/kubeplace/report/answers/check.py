"""The report of `check`."""

from kubeplace.model.findings import Finding
from kubeplace.model.words import count
from kubeplace.report.answers.advice import advice_data, diagnosis_blocks, fix_blocks
from kubeplace.report.answers.findings import diagnostic, finding_data, shared_data, waivers
from kubeplace.report.answers.new_nodes import refusal_blocks
from kubeplace.report.answers.unknown import unknown_blocks
from kubeplace.report.document import (
    Block,
    Detail,
    Items,
    Report,
    Rows,
    Table,
    Text,
    Tone,
    cut,
    joined,
    more,
    namespaced,
)
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.check import CHECK_RULES, Advice, Cell, Check, Row

RULES = CHECK_RULES
_MOST_ROWS, _MOST_FINDINGS, _MOST_INFO = 60, 30, 10
TONES: dict[str, Tone] = {"ok": "ok", "info": "info", "unknown": "warning", "fail": "error"}
NO_ADVICE = Advice(beforehand=False)


def document(check: Check, detail: Detail) -> Report:
    # In a terminal, what is only worth knowing gets a line each.
    full = [each for each in check.findings if each.severity != "info" or detail == "whole"]
    brief = [each for each in check.findings if each.severity == "info" and detail != "whole"]
    full, brief = cut(full, _MOST_FINDINGS, detail), cut(brief, _MOST_INFO, detail)
    blocks = _table(check, detail) + _waits(check, detail)
    blocks += [failure(each, check.advice.get(each, NO_ADVICE)) for each in full]
    if brief:
        blocks.append(Items(Text("Worth knowing:", "info"), [[Text(each.message)] for each in brief]))
    unknown, caveats = unknown_blocks(((row.workload, row.unknown) for row in check.rows), check.caveats)
    blocks += [*more(len(check.findings) - len(full) - len(brief), "finding"), *unknown, summary := _summary(check)]
    return Report("check", check.ok, summary, blocks, caveats, check.state, unknown=check.unknown)


def data(check: Check) -> Data:
    def scenarios(row: Row) -> Data:
        cells = {name: row.cells[name] for name in check.scenarios if name in row.cells}
        return {name: _cell_data(cell) for name, cell in cells.items()}

    workloads = [
        pick(row.workload, "kind namespace name") | {"scenarios": scenarios(row), "unknown": row.unknown}
        for row in check.rows
    ]
    found = [finding_data(f) | advice_data(check.advice.get(f, NO_ADVICE), notes=False) for f in check.findings]
    return {"ok": check.ok, "workloads": workloads, "findings": found} | shared_data(check)


def _cell_data(cell: Cell) -> Data:
    data = pick(cell, "verdict failedRuns runs")
    return data if cell.lowest_serving is None else data | pick(cell, "lowestServing")


def _waits(check: Check, detail: Detail) -> list[Block]:
    lines = []
    for row in check.rows:
        waits = [f"{c.lowest_serving:,} in {name}" for name, c in row.cells.items() if c.lowest_serving is not None]
        lines += [[Text(f"{row.workload.title}: {', '.join(waits)}")]] if waits else []
    shown, title = cut(lines, _MOST_INFO, detail), Text("* Once a new node has booted. The fewest serving until then:")
    return joined(Items(title, shown), *more(len(lines) - len(shown), "workload")) if lines else []


def _summary(check: Check) -> Text:
    if not check.rows:
        return Text("There is no workload to check.")
    workloads = count(len(check.rows), "workload")
    tried = f"({count(check.tried, 'scenario')}, {count(check.runs, 'run')}).{waivers(check)}"
    unknown = f"{'is' if check.unknown == 1 else 'are'} unknown"
    if failing := sum(map(_fails, check.rows)):
        also = f", and {check.unknown:,} {unknown}" if check.unknown else ""
        return Text(f"{failing:,} of {workloads} {'fails' if failing == 1 else 'fail'}{also} {tried}", "error")
    if check.unknown:
        return Text(f"{check.unknown:,} of {workloads} {unknown}; none is known to fail {tried}", "warning")
    return Text(f"{workloads} {'passes' if len(check.rows) == 1 else 'pass'} {tried}", "ok")


def failure(finding: Finding, advice: Advice) -> Block:
    fixes = fix_blocks(advice.fixes, advice.fixes_note, beforehand=advice.beforehand)
    return diagnostic(finding, diagnosis_blocks(advice.diagnosis) + refusal_blocks(advice.autoscaler_message) + fixes)


def _table(check: Check, detail: Detail) -> list[Block]:
    shown = sorted(check.rows, key=lambda row: not _fails(row)) if detail == "whole" else check.rows
    if detail == "short" and len(shown) > _MOST_ROWS:
        shown = [*filter(_fails, shown)][:_MOST_ROWS]
    if not shown:
        return [Text(f"{count(len(check.rows), 'workload')} (-o wide lists them)")] if check.rows else []
    columns = [name for name in check.scenarios if any(name in row.cells for row in check.rows)]
    rows: Rows = [(r.workload.namespace, r.workload.title, *(_cell(r.cells.get(c)) for c in columns)) for r in shown]
    table = Table("Workloads", *namespaced(["Workload", *map(str.capitalize, columns)], rows))
    return joined(table, *more(len(check.rows) - len(shown), "workload"))


def _cell(cell: Cell | None) -> Text:
    if cell is None or cell.verdict != "fail":
        mark = "*" if cell and cell.lowest_serving is not None else ""
        return Text(cell.verdict + mark, TONES[cell.verdict]) if cell else Text("-")
    return Text("FAIL" if cell.failed_runs == cell.runs else f"FAIL {cell.failed_runs}/{cell.runs}", "error")


def _fails(row: Row) -> bool:
    return any(cell.verdict == "fail" for cell in row.cells.values())
