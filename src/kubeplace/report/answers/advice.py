"""Diagnoses, fixes and notes."""

from collections.abc import Sequence

from kubeplace.model.findings import Location, Why
from kubeplace.model.meta import replace
from kubeplace.model.words import count, sentence
from kubeplace.report.document import Aside, Block, Commands, Items, Steps, Text, joined
from kubeplace.report.formats.data import Data, pick
from kubeplace.results.advice import Advised, Diagnosis, Fix, Note


def diagnosis_blocks(diagnosis: Diagnosis | None) -> list[Block]:
    if diagnosis is None:
        return []
    cause, notes, digits = Text(diagnosis.cause), map(Text, _notes(diagnosis)), len(f"{diagnosis.nodes:,}")
    steps = [(f"{step.left:>{digits},} left", Text(step.text, where=step.location)) for step in diagnosis.steps]
    return [cause, Steps(count(diagnosis.nodes, "node"), steps), *joined(*notes)] if steps else joined(cause, *notes)


def why_blocks(why: Why | None, *, diagnosed: bool) -> list[Block]:
    """The scheduler's event word for word. Any other message only where no diagnosis says it better."""
    if why and why.is_event:
        return [Aside("The scheduler's event", [why.message], "Event: ", folded=diagnosed)]
    return [Text(sentence(why.message))] if why and why.message and not diagnosed else []


def fix_blocks(fixes: Sequence[Fix], note: str = "", *, beforehand: bool = False) -> list[Block]:
    when = " to make beforehand" if beforehand and not all(fix.afterwards for fix in fixes) else ""
    number = next((number for number, fix in enumerate(fixes, 1) if fix.diff and fix.edits_only), 0)
    patch = f" (-o patch prints {f'number {number}' if fixes[1:] else 'it'} as a diff)" if number else ""
    title = Text(f"Fixes{when}, each tried{patch}:" if fixes[1:] else f"Fix{when}, tried{patch}:", strong=True)
    marked = (replace(f, summary=f"Only afterwards: {f.summary}") if when and f.afterwards else f for f in fixes)
    tried = [Items(title, [*map(fix_item, marked)], "1.")] if fixes else []
    return joined(*tried, Text(note)) if note else [*tried]


def note_blocks(notes: Sequence[Note]) -> list[Block]:
    return [block for note in notes for block in (Text(note.text, where=note.location), *fix_blocks(note.fixes))]


def advice_data(advice: Advised, *, notes: bool = True) -> Data:
    data: Data = {"diagnosis": None, "fixes": [*map(fix_data, advice.fixes)], "fixesNote": advice.fixes_note or None}
    if diagnosis := advice.diagnosis:
        steps = [pick(step, "left text plugin") | _place(step.location) for step in diagnosis.steps]
        data["diagnosis"] = pick(diagnosis, "cause nodes") | {"steps": steps, "notes": _notes(diagnosis)}
    told = [pick(n, "rule text") | _place(n.location) | {"fixes": [*map(fix_data, n.fixes)]} for n in advice.notes]
    return data | {"notes": told} if notes else data


def fix_item(fix: Fix) -> list[Block]:
    blocks: list[Block] = [Text(f"{fix.summary}: {fix.result}")]
    if fix.gives_up:
        blocks.append(Text(f"Cost: {fix.gives_up}", hanging=2))
    if fix.changes:
        blocks.append(Aside("The change in the manifest", [f"{each.location}: {each.text}" for each in fix.changes]))
    return [*blocks, Commands(commands)] if (commands := [fix.command] if fix.command else fix.steps) else blocks


def fix_data(fix: Fix) -> Data:
    changes = [_place(change.location) | {"text": change.text} for change in fix.changes]
    return pick(fix, "summary command steps result givesUp diff") | {"changes": changes}


def _notes(diagnosis: Diagnosis) -> list[str]:
    return [*diagnosis.notes, diagnosis.arrangement] if diagnosis.arrangement else diagnosis.notes


def _place(location: Location | None) -> Data:
    return {"file": location.file, "line": location.line or None} if location else {"file": None, "line": None}
