"""Runs every scenario under several seeds, and folds the faults into a table and findings."""

from collections.abc import Collection, Sequence

from kubeplace.cluster.cluster import Cluster
from kubeplace.commands.caveats import caveats
from kubeplace.commands.check.advice import MOST_ADVISED, Adviser
from kubeplace.commands.check.findings import Seen
from kubeplace.commands.check.judge import Judge, Judgement
from kubeplace.commands.check.scenarios import Scenario, scenarios, zone_key
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.lookup import find, references
from kubeplace.commands.scope import EVERYTHING, Scope
from kubeplace.commands.waivers import is_waived
from kubeplace.model.kinds import WORKLOADS
from kubeplace.model.meta import ObjectRef, listing_order, replace
from kubeplace.model.pod import MIRROR, Pod
from kubeplace.model.workloads import Workload
from kubeplace.observation.doubts import unexamined
from kubeplace.observation.heat_map import record_decisions
from kubeplace.observation.outcome import state_of
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.results.check import SCENARIOS, Cell, Check, Row, Verdict

RUNS = 10
SMALL = 300
"""Above this many pods to check, recovery from a loss is by default played in the first run only."""
_RECOVERY = "loss-not-recovered"
"""The one rule that takes playing a loss. It is no failure, and a zone's pods take longer to place than all else."""


def check(
    inputs: Inputs,
    names: Sequence[str] = (),
    *,
    kinds: Collection[str] = SCENARIOS,
    scope: Scope = EVERYTHING,
    runs: int | None = None,
    fixes: bool = True,
    processes: int = 1,
) -> Check:
    """The named workloads, else those of the manifests, else all."""
    root, adviser = inputs.simulation(), Adviser(inputs.draft(), fixes=fixes)
    seen: dict[tuple[ObjectRef, str, str, bool], Seen] = {}
    tried: dict[ObjectRef, dict[str, list[Seen]]] = {}
    unknown: dict[tuple[ObjectRef, str], list[str]] = {}
    lowest: dict[tuple[ObjectRef, str], int] = {}

    def record(scenario: Scenario, judgement: Judgement, seed: int) -> None:
        root.caveats.extend(judgement.caveats)
        for ref in scenario.workloads:
            tried.setdefault(ref, {}).setdefault(scenario.kind, [])
        unknown.update(((ref, scenario.kind), texts) for ref, texts in judgement.unknown.items())
        for ref, serving in judgement.lowest_serving.items():
            lowest[ref, scenario.kind] = min(serving, lowest.get((ref, scenario.kind), serving))
        for ref, fault in judgement.faults:
            if (key := (ref, scenario.kind, fault.rule, fault.minor)) not in seen:
                seen[key] = Seen(ref, fault, scenario, seed, is_waived(root.cluster, fault.rule, ref))
                tried[ref][scenario.kind].append(seen[key])
            seen[key].failed.add(seed)
            if seed == seen[key].seed:
                seen[key].targets[scenario.target.rpartition("=")[2]] = None

    total, large = runs or RUNS, False
    certain: dict[Scenario, Judgement] = {}
    """What no seed changes, if no tie arose before the scenarios."""
    for run in range(total):
        with root.trial(seed := inputs.seed + run) as simulation:
            inputs.come_to_rest(simulation)
            before = {ref: standing(simulation, ref) for ref in _chosen(simulation.cluster, inputs, names, scope)}
            planned = scenarios(simulation.cluster, list(before.values()), kinds)
            root.caveats.extend(caveats(inputs, simulation, before))
            if not run:
                size = len(planned)
                large = runs is None and sum(each.running + each.pending for each in before.values()) > SMALL
            judge, tied = Judge(simulation, before, recovery=not (large and run)), simulation.chance.draws > 0
            unsure = [scenario for scenario in planned if scenario not in certain]
            judgements = certain | judge.each(unsure, processes, f"trying scenarios in run {run + 1}")
            for scenario in planned:
                record(scenario, judgements[scenario], seed)
            for entry in sorted(seen.values(), key=Seen.order):
                if entry.fails and entry.seed == seed:
                    entry.advice = adviser.advise(simulation, entry.scenario, entry.workload, entry.fault)
        certain = {} if tied else {scenario: each for scenario, each in judgements.items() if not each.by_chance}
        if not (run or tied) and len(certain) == len(planned):
            total = 1
            break
    decisions = record_decisions(root) if inputs.drawing else {}
    inputs.come_to_rest(root)

    def runs_of(entry: Seen) -> int:
        return max(len(entry.failed), 1 if large and entry.fault.rule == _RECOVERY else total)

    entries = [each for each in sorted(seen.values(), key=Seen.order) if not _said_already(each, seen)]
    told = {e.finding(root.cluster, runs_of(e), inputs.namespace): e for e in entries}
    findings, waived = ([each for each, entry in told.items() if entry.waived == flag] for flag in (False, True))
    advice = {finding: entry.advice for finding, entry in told.items() if entry.advice}
    if "zone-loss" in kinds and zone_key(root.cluster) is None and tried:
        root.caveats.add(
            "NotTried", "no zone's loss was tried, because the nodes are not labelled with two or more zones"
        )
    if adviser.passed_over:
        text = f"only {MOST_ADVISED} failures are diagnosed here: for any other, run the command given with it"
        root.caveats.add("NotTried", text)
    for ref, text in unexamined(root.caveats, inputs.manifests):
        tried.setdefault(ref, {}).setdefault("fit", [])
        unknown[ref, "fit"] = [text]

    def row(ref: ObjectRef) -> Row:
        cells = {
            kind: _cell(each, max(map(runs_of, each), default=total), (ref, kind) in unknown)
            for kind, each in tried[ref].items()
        }
        cells = {kind: replace(cell, lowest_serving=lowest.get((ref, kind))) for kind, cell in cells.items()}
        return Row(ref, cells, [*dict.fromkeys(text for kind in cells for text in unknown.get((ref, kind), ()))])

    names, rows = [kind for kind in SCENARIOS if kind in kinds], list(map(row, sorted(tried, key=listing_order)))
    state, unmodelled, patch = replace(state_of(root), decisions=decisions), tuple(root.caveats), adviser.draft.patch
    return Check(findings, waived, names, rows, size, total, advice, state, unmodelled=unmodelled, patch=patch)


def _chosen(cluster: Cluster, inputs: Inputs, names: Sequence[str], scope: Scope) -> list[ObjectRef]:
    if names:
        found = [find(cluster, name, inputs.namespace, WORKLOADS) for name in references(names)]
        return list(dict.fromkeys(map(cluster.workload_of, found)))
    written = dict.fromkeys(o.ref for each in inputs.manifests if isinstance(o := each.object, Workload) and o.name)
    every = list(written) or [ref for ref in workload_refs(cluster) if not _is_static(cluster, ref)]
    return scope.narrow(cluster, every, written)


def _is_static(cluster: Cluster, ref: ObjectRef) -> bool:
    return isinstance(pod := cluster.find(ref), Pod) and MIRROR in pod.metadata.annotations


def _cell(entries: list[Seen], runs: int, unknown: bool) -> Cell:
    """A run fails if it breaks any rule."""
    failures = [each for each in entries if each.fails]
    failed = set[int]().union(*(each.failed for each in failures or entries))
    verdict: Verdict = "fail" if failures else "unknown" if unknown else "info" if entries else "ok"
    return Cell(verdict, len(failed), runs)


def _said_already(entry: Seen, seen: dict[tuple[ObjectRef, str, str, bool], Seen]) -> bool:
    """What the loss of a node does, the loss of its zone does too."""
    on_node = seen.get((entry.workload, "node-loss", entry.fault.rule, entry.fault.minor))
    return entry.scenario.kind == "zone-loss" and on_node is not None and len(on_node.failed) >= len(entry.failed)
