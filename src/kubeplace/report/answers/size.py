"""The report of `size`."""

from kubeplace.model.words import count, listed, sentence
from kubeplace.report.answers.new_nodes import dollars
from kubeplace.report.answers.unknown import unknown_blocks
from kubeplace.report.document import Block, Detail, Items, Report, Table, Text, tone_of
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.size import Size


def document(size: Size, detail: Detail) -> Report:
    headline = _headline(size) + (f", as far as is known: {len(size.doubts):,} unknown." if size.doubts else ".")
    summary = Text(headline, tone_of(size.ok, len(size.doubts)), strong=True)
    blocks: list[Block] = [summary]
    if size.nodes:
        priced = size.cost is not None
        rows = [
            (each.type, each.zone or "-", f"{each.count:,}", *([dollars(each.price or 0)] if priced else []), each.like)
            for each in size.nodes
        ]
        header = ["Type", "Zone", "Nodes", *(["Each", "Bought as"] if priced else ["Like"])]
        blocks += Table("Nodes", header, rows), Text(_gap(size))
    if size.limits:
        title = Text("What forces it:" if size.ok else "Why:")
        blocks.append(Items(title, [[Text(sentence(each))] for each in size.limits]))
    if size.timed_out and size.ok and not size.proved:
        blocks.append(Text("The time limit ended the search: a higher --time-limit may find better."))
    unknown, caveats = unknown_blocks(size.doubts.items(), size.caveats)
    return Report("size", size.ok, summary, blocks + unknown, caveats, size.state, unknown=len(size.doubts))


def data(size: Size) -> Data:
    nodes = [pick(each, "type zone count price like") for each in size.nodes]
    return {"ok": size.ok, "nodes": nodes} | pick(size, "count cost lowerBound proved limits unknown caveats")


def _headline(size: Size) -> str:
    def does(ending: str) -> str:
        return f"run{ending} everything" + (f" and survive{ending} {listed(size.survives, 5)}" if size.survives else "")

    if not size.ok:
        return f"No size can {does('')}" if size.proved else f"No size was found that {does('s')}"
    price = "" if size.cost is None else f" at {dollars(size.cost)} an hour"
    return f"{count(size.count, 'node')}{price} {does('s' if size.count == 1 else '')}"


def _gap(size: Size) -> str:
    confirmed, bound = f"The simulation confirms it under {size.runs} seeds.", size.lower_bound or 0
    if size.proved:
        return f"No {'fewer' if size.cost is None else 'cheaper'} nodes can do it: that is proved. {confirmed}"
    spent = size.count if size.cost is None else size.cost
    least = count(int(bound), "node") if size.cost is None else f"{dollars(bound)} an hour"
    return f"The lower bound is {least}, so no other choice saves more than {1 - bound / spent:.1%}. {confirmed}"
