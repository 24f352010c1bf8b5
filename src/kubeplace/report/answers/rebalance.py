"""The report of `rebalance`."""

from collections.abc import Sequence

from kubeplace.model.words import count, listed
from kubeplace.report.answers.findings import finding_data, folded
from kubeplace.report.answers.unknown import unknown_blocks
from kubeplace.report.document import Block, Commands, Detail, Report, Table, Text, joined, namespaced, tone_of
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.outcome import PodResult, RemovedPod
from kubeplace.results.rebalance import Move, Rebalance


def document(result: Rebalance, detail: Detail) -> Report:
    moves, left = result.moves, len({(each.namespace, each.object) for each in result.left})
    if left:
        text = f"{count(len(moves), 'move')} to make. " if moves else ""
        text += f"{count(left, 'pod')} left, for which no move was found."
    elif moves:
        text = f"After {count(len(moves), 'move')}, no pod breaks a rule and none is Pending."
    else:
        text = "Nothing to move: no pod breaks a rule, and none is Pending."
    text += f" {count(result.unknown, 'workload')} unknown." if result.unknown else ""
    summary = Text(text + (" Nothing was evicted." if moves else ""), tone_of(result.ok, result.unknown))
    unknown, caveats = unknown_blocks(result.doubts.items(), result.caveats)
    blocks = [*move_blocks(moves), *folded(result.workloads, result.left, detail), *unknown, summary]
    drawn = [*map(as_removal, moves)]
    return Report("rebalance", result.ok, summary, blocks, caveats, result.state, unknown=result.unknown, moves=drawn)


def data(result: Rebalance) -> Data:
    moves = [
        pick(each, "namespace name workload")
        | {"from": each.from_node, "to": each.to_node}
        | pick(each, "reason command")
        for each in result.moves
    ]
    left = [
        finding_data(each) | {"workload": ref.title} for each, ref in zip(result.left, result.workloads, strict=True)
    ]
    unknown = [pick(ref, "kind namespace name") | {"unknown": texts} for ref, texts in result.doubts.items()]
    return {"ok": result.ok, "moves": moves, "left": left, "workloads": unknown, "caveats": result.caveats}


def as_removal(move: Move) -> RemovedPod:
    """Its replacement has no name yet."""
    replacement = PodResult(move.namespace, "", move.workload_ref, move.to_node, None)
    return RemovedPod(move.namespace, move.name, move.workload_ref, move.from_node, "to be evicted", "", replacement)


def move_blocks(moves: Sequence[Move]) -> list[Block]:
    """The commands are one chain, which stops at the first that fails."""
    if not moves:
        return []
    rows = [(each.namespace, each.name, each.from_node, each.to_node, each.reason) for each in moves]
    blocks: list[Block] = [Table("Moves", *namespaced(["Evict", "From", "To", "Why"], rows))]
    if alone := list(dict.fromkeys(each.workload for each in moves if each.alone)):
        blocks.append(
            Text(f"Down until the replacement is Ready, for lack of another pod: {listed(alone, 5)}.", "warning")
        )
    if cordoned := list(dict.fromkeys(each.from_node for each in moves if each.cordons)):
        blocks.append(Text(f"Cordoned for a moment, or the replacement might come back: {listed(cordoned, 5)}."))
    steps = [step for each in moves for step in each.steps]
    commands = Commands([*(f"{step} &&" for step in steps[:-1]), steps[-1]])
    return [*blocks, *joined(Text("The commands, in order:", strong=True), commands)]
