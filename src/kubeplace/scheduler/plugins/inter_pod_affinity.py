"""Pod affinity and anti-affinity: the pod's own terms, and those of the pods that are already placed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import floor, inf

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Column, Domains, Mask
from kubeplace.cluster.pods import LabelGroup, PodInfo
from kubeplace.cluster.shape import Term
from kubeplace.model.affinity import REQUIRED
from kubeplace.model.labels import HOSTNAME
from kubeplace.model.meta import Key
from kubeplace.model.words import domain_noun
from kubeplace.scheduler.arguments import InterPodAffinityArgs
from kubeplace.scheduler.constraints import Apart, Near
from kubeplace.scheduler.framework import (
    MAX_SCORE,
    Count,
    Feasible,
    Plugin,
    Rule,
    Scorer,
    Scores,
    largest,
    pod_names,
    smallest,
)


def selects(term: Term, group: LabelGroup, cluster: Cluster, *, incoming: bool) -> bool:
    """Whether a term of the incoming pod, or of a placed one, matches these pods."""
    if term.selector is None or not term.selector.matches(group.labels):
        return False
    if group.namespace in term.namespaces:
        return True
    if term.namespace_selector is None:
        return False
    if incoming and cluster.features.namespace_selector_quirk and term.namespace_selector.matches({}):
        return True
    return term.namespace_selector.matches(cluster.namespace_labels(group.namespace))


def selected(terms: tuple[Term, ...], cluster: Cluster) -> dict[Key, int]:
    """The placed pods that all of these terms of the incoming pod match, with their rows."""
    first, rows = terms[0], {}
    for group in cluster.pods.select(first.selector, first.namespaces if first.namespace_selector is None else None):
        if group.rows and all(selects(term, group, cluster, incoming=True) for term in terms):
            rows.update(group.rows)
    return rows


def terms_against(group: LabelGroup, cluster: Cluster) -> list[Term]:
    """The terms of placed pods that match these pods."""
    candidates = cluster.pods.terms.matching(group.namespace, group.labels)
    return [term for term in candidates if selects(term, group, cluster, incoming=False)]


class Tally:
    """A sum for each domain of each topology key. Nodes without a key add nothing to it."""

    def __init__(self, cluster: Cluster) -> None:
        self._nodes = cluster.nodes
        self.by_key: dict[str, tuple[Domains, Column]] = {}

    def add(self, key: str, rows: Iterable[int], amount: float = 1) -> None:
        domains, sums = self.of(key)
        np.add.at(sums, domains.of.take(np.fromiter(rows, np.intp)), float(amount))
        sums[0] = 0

    def add_one(self, key: str, row: int, amount: float) -> None:
        domains, sums = self.of(key)
        if domain := domains.of_row[row]:
            sums[domain] += amount

    def of(self, key: str) -> tuple[Domains, Column]:
        if key not in self.by_key:
            domains = self._nodes.domains(key)
            self.by_key[key] = domains, np.zeros(len(domains.values))
        return self.by_key[key]


class _TermRule(Rule):
    plugin = "InterPodAffinity"
    dynamic, local = True, False

    def __init__(self, cluster: Cluster, info: PodInfo) -> None:
        self.cluster, self.group, self.tally = cluster, info.group, Tally(cluster)
        self._grouped: dict[Term, tuple[int, dict[int, list[PodInfo]]]] = {}

    def _sharing(self, term: Term, row: int, placed: Callable[[], dict[Key, int]]) -> list[PodInfo]:
        """Those of the pods that are in the node's domain. Grouped once, since every node may be asked about."""
        pods, of_row = self.cluster.pods, self.cluster.nodes.domains(term.topology_key).of_row
        clock, by_domain = self._grouped.get(term, (-1, {}))
        if clock != pods.clock:
            by_domain = {}
            for key, at in sorted(placed().items()):
                by_domain.setdefault(of_row[at], []).append(pods.by_key[key])
            self._grouped[term] = pods.clock, by_domain
        return by_domain.get(of_row[row], []) if of_row[row] else []

    def _place(self, key: str, row: int) -> str:
        return "" if key == HOSTNAME else f"is in {self.cluster.nodes.by_row[row].labels[key]}, which "


class AffinityRule(_TermRule):
    """All required terms at once, because a pod counts only if it matches every one."""

    reason = "node(s) didn't match pod affinity rules"
    path = ("affinity", "podAffinity", REQUIRED)

    def __init__(self, cluster: Cluster, info: PodInfo) -> None:
        super().__init__(cluster, info)
        self.terms = info.shape.affinity
        self.matches_itself = self._matches(info)
        rows = selected(self.terms, cluster).values()
        for key in dict.fromkeys(term.topology_key for term in self.terms):
            self.tally.add(key, rows)

    @property
    def is_first(self) -> bool:
        """The first pod of a group that wants to be together may go anywhere."""
        return self.matches_itself and not any(sums.any() for _, sums in self.tally.by_key.values())

    def passes(self) -> Mask:
        mask, first = self.cluster.nodes.present, self.is_first
        for domains, sums in self.tally.by_key.values():
            mask = mask & (domains.labelled if first else domains.by_row(sums > 0))
        return mask

    def passes_at(self, row: int) -> bool:
        tallies = self.tally.by_key.values()
        if all(sums[domains.of_row[row]] > 0 for domains, sums in tallies):
            return True
        return all(domains.of_row[row] for domains, _ in tallies) and self.is_first

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        matches = self._matches(other)
        if matches:
            for key in self.tally.by_key:
                self.tally.add_one(key, row, delta)
        return matches

    def room(self) -> float | None:
        # After the first, a replica joins only domains that already pass.
        return None if self.is_first else inf

    def evidence(self, row: int) -> str:
        wanted = " and ".join(dict.fromkeys(str(term.selector or "a null selector") for term in self.terms))
        tallies = self.tally.by_key
        for key, (domains, _) in tallies.items():
            if not domains.of_row[row]:
                return f"has no label {key}, which the pod's affinity needs"
        key = min(tallies, key=lambda key: tallies[key][1][tallies[key][0].of_row[row]])
        return f"{self._place(key, row)}runs no pod with {wanted}"

    def constraints(self) -> Iterator[Near]:
        for term in self.terms:
            text = f"must share a {domain_noun(term.topology_key)} with a pod with {term.selector}"
            yield Near((self.terms, term), text, self._matches, term.topology_key)

    def _matches(self, other: PodInfo) -> bool:
        return all(selects(term, other.group, self.cluster, incoming=True) for term in self.terms)


class _KeepApartRule(_TermRule):
    unresolvable = False

    def passes(self) -> Mask:
        mask = self.cluster.nodes.present
        for number, (domains, sums) in enumerate(self.tally.by_key.values()):
            free = domains.by_row(sums <= 0)
            mask = mask & free if number else free
        return mask

    def passes_at(self, row: int) -> bool:
        return all(sums[domains.of_row[row]] <= 0 for domains, sums in self.tally.by_key.values())


class AntiAffinityRule(_KeepApartRule):
    reason = "node(s) didn't match pod anti-affinity rules"

    def __init__(self, cluster: Cluster, info: PodInfo, term: Term) -> None:
        super().__init__(cluster, info)
        self.term, self.path = term, ("affinity", "podAntiAffinity", REQUIRED, term.position)
        if rows := selected((term,), cluster):
            self.tally.add(term.topology_key, rows.values())

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        matches = selects(self.term, other.group, self.cluster, incoming=True)
        if matches:
            self.tally.add_one(self.term.topology_key, row, delta)
        return matches

    def room(self) -> float | None:
        if not selects(self.term, self.group, self.cluster, incoming=True):
            return inf
        return 1 if self.cluster.nodes.domains(self.term.topology_key).one_each else None

    def constraints(self) -> Iterator[Apart]:
        term = self.term
        text = f"may not share a {domain_noun(term.topology_key)} with another pod with {term.selector}"
        yield Apart(term, text, lambda pod: selects(term, pod.group, self.cluster, incoming=False), term.topology_key)

    def evidence(self, row: int) -> str:
        blockers = self._sharing(self.term, row, lambda: selected((self.term,), self.cluster))
        names = pod_names(blockers, self.group.namespace)
        return f"{self._place(self.term.topology_key, row)}already runs a pod with {self.term.selector} ({names})"


class RepelledRule(_KeepApartRule):
    """The required anti-affinity of placed pods, which binds newcomers too."""

    reason = "node(s) didn't satisfy existing pods anti-affinity rules"

    def __init__(self, cluster: Cluster, info: PodInfo, terms: list[Term] | None = None) -> None:
        super().__init__(cluster, info)
        self._info, self._only = info, terms
        for term in self.terms:
            self.tally.add(term.topology_key, cluster.pods.term_owners[term].values())
        self._placed_marks = sum(sums.sum() for _, sums in self.tally.by_key.values())

    @property
    def terms(self) -> list[Term]:
        return self._only or [t for t in terms_against(self.group, self.cluster) if t.role == "anti-affinity"]

    def update(self, other: PodInfo, row: int, delta: int) -> bool:
        marks = self._mark(other, row, delta)
        self._placed_marks += delta * marks
        return marks > 0

    def suppose(self, other: PodInfo, row: int, delta: int) -> None:
        # With nothing to test, PreFilter skips the plugin, and so a nominated pod's anti-affinity goes unseen.
        if self._placed_marks or self._info.shape.affinity or self._info.shape.anti_affinity:
            self._mark(other, row, delta)

    def _mark(self, other: PodInfo, row: int, delta: int) -> int:
        marks = 0
        for term in other.shape.anti_affinity:
            if selects(term, self.group, self.cluster, incoming=False):
                self.tally.add_one(term.topology_key, row, delta)
                marks += term.topology_key in self.cluster.nodes.by_row[row].labels
        return marks

    def evidence(self, row: int) -> str:
        for term in self.terms:
            if owners := self._sharing(term, row, self.cluster.pods.term_owners[term].copy):
                place, names = self._place(term.topology_key, row), pod_names(owners, self.group.namespace)
                return f"{place}runs {names}, whose anti-affinity keeps out {term.selector}"
        return "runs a pod whose anti-affinity keeps this one out"

    def room(self) -> float:
        # Where a replica repels the next, that one's own AntiAffinityRule fails too.
        return inf

    def parts(self) -> list[Rule]:
        return [RepelledRule(self.cluster, self._info, [term]) for term in self.terms]


class _AffinityScorer(Scorer):
    dynamic = True

    def __init__(self, cluster: Cluster, info: PodInfo, hard_weight: int) -> None:
        self._cluster, self._group, self._own = cluster, info.group, info.shape.preferred
        self._hard_weight = hard_weight
        self._tally = Tally(cluster)
        for term in self._own:
            if rows := selected((term,), cluster):
                self._tally.add(term.topology_key, rows.values(), term.weight)
        for term in terms_against(info.group, cluster):
            if weight := self._weight(term):
                self._tally.add(term.topology_key, cluster.pods.term_owners[term].values(), weight)
        self._cached: tuple[Feasible, Scores] | None = None

    def update(self, other: PodInfo, row: int, delta: int) -> None:
        for term in self._own:
            if selects(term, other.group, self._cluster, incoming=True):
                self._tally.add_one(term.topology_key, row, delta * term.weight)
                self._cached = None
        for term in other.shape.terms:
            if (weight := self._weight(term)) and selects(term, self._group, self._cluster, incoming=False):
                self._tally.add_one(term.topology_key, row, delta * weight)
                self._cached = None

    def score(self, feasible: Feasible) -> Scores:
        if self._cached is None or self._cached[0] is not feasible:
            self._cached = feasible, self._normalised(feasible)
        return self._cached[1]

    def counts(self, replica: PodInfo) -> list[Count]:
        steps: Counter[str] = Counter()
        for term in self._own:
            steps[term.topology_key] += term.weight * selects(term, self._group, self._cluster, incoming=True)
        for term in replica.shape.terms:
            steps[term.topology_key] += self._weight(term) * selects(term, self._group, self._cluster, incoming=False)
        counts = []
        for key in dict.fromkeys((*self._tally.by_key, *(key for key in steps if steps[key]))):
            domains, sums = self._tally.of(key)
            counts.append(
                Count(sums, domains, steps[key], domains.labelled) if steps[key] else Count(domains.by_row(sums))
            )
        return counts

    def score_classes(self, values: Sequence[Sequence[float]], sizes: list[int]) -> Sequence[float]:
        raw = values[0] if len(values) == 1 else list(map(sum, zip(*values, strict=True)))
        low = min(raw)
        span = max(raw) - low or 1
        return [floor((each - low) / span * MAX_SCORE) for each in raw]

    def _normalised(self, feasible: Feasible) -> Scores:
        parts = [domains.by_row(sums) for domains, sums in self._tally.by_key.values()]
        if not parts:
            return 0.0
        raw = feasible.pick(sum(parts[1:], parts[0]))
        low, high = smallest(raw), largest(raw)
        if low == high:
            return 0.0
        # Dividing first is upstream's order, and its float error shows: 29 of 100 scores 28.
        scores = raw - low
        scores /= high - low
        scores *= MAX_SCORE
        return np.floor(scores, scores)

    def _weight(self, term: Term) -> int:
        return self._hard_weight if term.role == "affinity" else term.weight


class InterPodAffinity(Plugin):
    def __init__(self, args: InterPodAffinityArgs) -> None:
        self._args = args

    def pre_filter(self, info: PodInfo, cluster: Cluster) -> list[Rule]:
        rules: list[Rule] = [AffinityRule(cluster, info)] if info.shape.affinity else []
        rules += [AntiAffinityRule(cluster, info, term) for term in info.shape.anti_affinity]
        return [*rules, RepelledRule(cluster, info)]

    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer | None:
        if self._args.ignore_preferred_terms_of_existing_pods and not info.shape.preferred:
            return None
        return _AffinityScorer(cluster, info, self._args.hard_pod_affinity_weight)
