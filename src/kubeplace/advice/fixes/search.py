"""Single changes first, then pairs."""

from collections.abc import Sequence
from copy import copy
from math import ceil
from typing import NamedTuple

from kubeplace.advice.draft import Draft, Edited
from kubeplace.advice.fixes.edits import Candidate, Edit, Rank
from kubeplace.advice.fixes.trials import Effort, TooMuchWork, Trials, Tried
from kubeplace.manifests.diffs import NoDiff
from kubeplace.model.meta import ObjectRef, replace
from kubeplace.model.words import count, listed
from kubeplace.observation.outcome import Action
from kubeplace.results.advice import CURED_TOO, NOT_SEARCHED, Fix
from kubeplace.simulation.loop import Simulation

_MOST_FIXES, _MOST_PAIRS, _ENOUGH_PAIRS = 3, 16, 2


class Found(NamedTuple):
    fixes: list[Fix]
    note: str = ""
    """Says so if none was found, or the search was cut short."""


def find_fixes(
    before: Simulation, action: Action | None, id: ObjectRef, effort: Effort, draft: Draft, *, note_rule: str = ""
) -> Found:
    """Each fix is applied to `before` and settled, and then the action is played. `before` is left as it was.

    With no action, the failure is in `before` itself. `note_rule` is the rule of a note that is to go away.
    """
    trials = Trials(before, action, id, effort, note_rule, draft)
    try:
        failure = trials.untouched()
    except TooMuchWork:
        return Found([], NOT_SEARCHED)
    if failure is None and draft.patch:
        draft.cured.append((action, id, note_rule))
        return Found([], CURED_TOO)
    if failure is None:
        return Found([], "This depends on chance, and did not happen again when fixes were to be tried.")
    search = _Search(trials)
    found = [(each.fix, each.edited) for each in search.run(failure) if each.fix]
    if not draft.patching:
        return Found([_with_diff(fix, edited, draft) for fix, edited in found], search.note())
    note = search.note()
    for fix, edited in (each for each in found if each[0].edits_only):
        ahead = copy(draft)
        ahead.manifests = {**draft.manifests, **edited}
        # Under this same action, the trial has already shown that it harms no other.
        earlier = (Trials(before, a, ref, effort, rule, ahead) for a, ref, rule in draft.cured if a is not action)
        try:
            if any(each.untouched(seeds=1) for each in earlier):
                note = "Its fix would undo one that is in the patch."
                continue
            draft.patch, draft.manifests = draft.diff(edited), ahead.manifests
        except (NoDiff, TooMuchWork) as why:
            note = f"{why}." if isinstance(why, NoDiff) else NOT_SEARCHED
        else:
            draft.cured.append((action, id, note_rule))
            return Found([replace(fix, diff=draft.patch)])
    return Found([fix for fix, _ in found], note)


def _with_diff(fix: Fix, edited: Edited, draft: Draft) -> Fix:
    try:
        return replace(fix, diff=draft.diff(edited)) if edited else fix
    except NoDiff:
        return fix


class _Search:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._found: list[tuple[tuple[int, ...], Tried]] = []
        self._families: set[tuple[str, str]] = set()
        self._worked: list[str] = []
        self._untried: list[str] = []
        self._tried = 0

    def run(self, failure: Tried) -> list[Tried]:
        pairs: list[tuple[Candidate, Tried, Candidate]] = []
        for first in failure.follow_ups:
            tried = self._try([], first, failure.shortfall)
            if tried.fix and first.rank == Rank.LEFT_BEHIND:
                return [tried]  # Today's template is sound, and the rest would mend what is not broken.
            seconds = [each for each in tried.follow_ups if first.rank != Rank.NEW_NODES or each.rank == Rank.ROLLOUT]
            pairs += [(first, tried, each) for each in seconds if each.sized(1) != first.sized(1)]
        # A change to a template starts a rollout, which may need a hand of its own: that is one fix, not a last resort.
        enough = any(ranks[0] < Rank.NEW_NODES for ranks, _ in self._found)
        pairs = [pair for pair in pairs if not enough or (pair[2].rank == Rank.ROLLOUT and pair[0].rank < Rank.DRASTIC)]
        pairs.sort(key=lambda pair: (max(pair[0].rank, pair[2].rank), pair[0].rank + pair[2].rank))
        singles, used = set(self._worked), set[frozenset[str]]()
        for first, tried, second in pairs[:_MOST_PAIRS]:
            both = frozenset((first.key, second.key))
            works_alone = both & singles or ("", second.family) in self._families
            if len(self._found) - len(singles) < _ENOUGH_PAIRS and not works_alone and both not in used:
                used.add(both)
                again = self._try([first], second, tried.shortfall)
                for third in again.follow_ups if Rank.ROLLOUT not in (first.rank, second.rank) else ():
                    if third.rank == Rank.ROLLOUT:
                        self._try([first, second], third, again.shortfall)
        ranked = sorted(self._found, key=lambda each: (len(each[0]) > 2, each[0]))
        more_nodes = [each for ranks, each in ranked[_MOST_FIXES - 1 :] if ranks == (Rank.NEW_NODES,)]
        return [each for _, each in ranked[: _MOST_FIXES - len(more_nodes)]] + more_nodes

    def note(self) -> str:
        if self._untried:
            untried = listed(list(dict.fromkeys(self._untried)))
            return f"{'' if self._found else 'No fix found. '}Not tried, to keep this quick: {untried}."
        if self._found:
            return ""
        tried = f": {count(self._tried, 'change')} tried, alone or in pairs" if self._tried > 1 else ""
        return f"No fix found{tried}."

    def _try(self, earlier: list[Candidate], last: Candidate, shortfall: int) -> Tried:
        """Returns the tried on the smallest size that works, or else on size 1."""
        before = [each.sized(1) for each in earlier]
        family = "".join(each.key for each in earlier), last.family
        if family in self._families:
            return Tried()
        try:
            tried = self._smallest(before, last, shortfall)
        except TooMuchWork:
            lead = earlier[0] if earlier else last
            summary = "Add nodes" if lead.rank == Rank.NEW_NODES else lead.sized(1).summary
            self._untried.append(f'"{summary}" with a second change' if earlier else f'"{summary}"')
            return Tried()
        self._tried += 1
        if tried.fix:
            ranks = sorted((each.rank for each in (*earlier, last)), reverse=True)
            self._found.append((tuple(ranks), tried))
            self._worked.append(last.key)
            self._families |= {family} if last.family else set()
        return tried

    def _smallest(self, before: Sequence[Edit], candidate: Candidate, shortfall: int) -> Tried:
        def judge(size: int) -> Tried:
            return self._trials.judge([*before, candidate.sized(size)])

        least = judge(1)
        if least.fix or candidate.most == 1:
            return least
        # What one achieves tells how many are needed, which saves most of the halving.
        progress = shortfall - least.shortfall
        guess = max(min(ceil(shortfall / progress), candidate.most), 2) if progress > 0 else candidate.most
        fails, works, best = 1, guess, judge(guess)
        if not best.fix and guess < candidate.most:
            fails, works, best = guess, candidate.most, judge(candidate.most)
        if not best.fix:
            return least
        size = works - 1 if fails == 1 and progress > 0 else fails + 1
        try:
            while fails + 1 < works:
                tried = judge(size)
                fails, works, best = (fails, size, tried) if tried.fix else (size, works, best)
                size = (fails + works) // 2
        except TooMuchWork:
            assert best.fix is not None
            return best._replace(fix=replace(best.fix, result=f"{best.fix.result} (fewer may do)"))
        return best
