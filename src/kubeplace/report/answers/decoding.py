"""The report of `explain --event`."""

from kubeplace.model.words import count
from kubeplace.report.document import Block, Commands, Detail, Items, Report, Section, Text, cut, joined, more, tone_of
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.decoding import DecodedEvent, Decoding, Reading

_MOST_PODS = 5
_UNKNOWN = "kubeplace does not know these words. They may be those of another scheduler, plugin or release."


def document(decoding: Decoding, detail: Detail) -> Report:
    events = decoding.events
    text = f"{count(len(events), 'event')} decoded, without the cluster."
    text += f" {count(decoding.unknown, 'part')} unknown." if decoding.unknown else ""
    summary = Text(text, tone_of(decoding.ok, decoding.unknown))
    sections = [*map(_section, cut(events, _MOST_PODS, detail))]
    blocks = [*sections, *more(len(events) - len(sections), "pod"), summary]
    return Report("explain", decoding.ok, summary, blocks, unknown=decoding.unknown)


def data(decoding: Decoding) -> Data:
    def parts(readings: list[Reading]) -> list[Data]:
        return [pick(each, "count text meaning plugin field shown command") for each in readings]

    events = [
        pick(each, "namespace name message nodes node")
        | {"reasons": parts(each.reasons), "preemption": parts(each.preemption), "remarks": parts(each.remarks)}
        | pick(each, "notes command")
        for each in decoding.events
    ]
    return {"ok": decoding.ok, "events": events, "caveats": decoding.caveats}


def _section(event: DecodedEvent) -> Section:
    subject = "The pod"
    if event.name:
        subject = f"Pod/{event.name}" + ("" if event.namespace in (None, "default") else f" in {event.namespace}")
    verdict = f"0 of {count(event.nodes, 'node')} would take it" if event.nodes else "it got no node"
    verdict += f", but it has since been placed on {event.node}" if event.node else ""
    blocks: list[Block] = [Items(None, [*map(_item, event.reasons)])] if event.reasons else []
    blocks += joined(*map(Text, event.notes))
    for title, parts in (
        ("Preemption, the eviction of pods of lower priority:", event.preemption),
        ("Also:", event.remarks),
    ):
        blocks += [Items(Text(title), [*map(_item, parts)])] if parts else []
    if not event.node:
        lead = Text("Next, ask the cluster for every reason of each node, and for fixes:", strong=True)
        blocks += joined(lead, Commands([event.command]))
    return Section("ok" if event.node else "error", "event", f"{subject}: {verdict}", blocks)


def _item(reading: Reading) -> list[Block]:
    blocks: list[Block] = [Text(f"{reading.count or ''} {reading.text}".lstrip(), hanging=2)]
    blocks.append(Text(reading.meaning) if reading.meaning else Text(_UNKNOWN, "warning"))
    if reading.field:
        blocks.append(
            Text(f"See the pod's {reading.field}" + (f": {reading.shown}" if reading.shown else "."), hanging=2)
        )
    return [*blocks, Commands([reading.command])] if reading.command else blocks
