"""Runs every scenario under several seeds, and folds the faults into a table and findings."""

from collections.abc import Collection, Sequence

from kubeplace.cluster.cluster import Cluster
from kubeplace.commands.caveats import caveats
from kubeplace.commands.check.advice import MOST_ADVISED, Adviser
from kubeplace.commands.check.findings import Seen
from kubeplace.commands.check.judge import Judge, Judgement
from kubeplace.commands.check.parallel import in_parallel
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
from kubeplace.observation.outcome import state_of
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.results.check import SCENARIOS, Cell, Check, Row, Verdict
from kubeplace.results.outcome import WorkloadResult
from kubeplace.simulation.loop import Simulation

RUNS = 10
SMALL = 300
"""Up to this many pods to check, everything is run RUNS times. Beyond, only what failed once is."""
_MOST_REPEATED = 2000
"""In a large cluster, how many pods' worth of failed scenarios are run again."""


def check(
    inputs: Inputs,
    names: Sequence[str] = (),
    *,
    kinds: Collection[str] = SCENARIOS,
    scope: Scope = EVERYTHING,
    runs: int | None = None,
    fixes: bool = True,
    flags: Sequence[str] = (),
    processes: int = 1,
) -> Check:
    """The named workloads, else those of the manifests, else all. `flags` name the inputs in commands to reproduce."""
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

    def one_run(simulation: Simulation, run: int) -> tuple[int, int]:
        """Returns how many scenarios it tried, and how many runs there should be in all."""
        inputs.come_to_rest(simulation)
        before = {ref: standing(simulation, ref) for ref in _chosen(simulation.cluster, inputs, names, scope)}
        planned, seed = scenarios(simulation.cluster, list(before.values()), kinds), simulation.chance.seed
        total = runs or (RUNS if sum(each.running + each.pending for each in before.values()) <= SMALL else 1)
        root.caveats.extend(caveats(inputs, simulation, before))
        judge, by_chance = Judge(simulation, before), simulation.chance.draws > 0
        for scenario, judgement in zip(
            planned, in_parallel(judge, planned, processes, "trying scenarios"), strict=True
        ):
            record(scenario, judgement, seed)
            by_chance |= judgement.by_chance
        if total == 1 and runs is None:
            _repeat_failures(judge, before, list(seen.values()), seed, processes)
        for entry in sorted(seen.values(), key=Seen.order):
            if entry.fails and entry.seed == seed:
                entry.advice = adviser.advise(simulation, entry.scenario, entry.workload, entry.fault)
        return len(planned), total if by_chance or run else 1

    with root.trial(inputs.seed) as first:
        planned, total = one_run(first, 0)
    for run in range(1, total):
        with root.trial(inputs.seed + run) as later:
            one_run(later, run)
    inputs.come_to_rest(root)

    entries = [each for each in sorted(seen.values(), key=Seen.order) if not _said_already(each, seen)]
    told = {entry.finding(root.cluster, total, flags, scope.namespace, inputs.namespace): entry for entry in entries}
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
        cells = {kind: _cell(each, total, (ref, kind) in unknown) for kind, each in tried[ref].items()}
        cells = {kind: replace(cell, lowest_serving=lowest.get((ref, kind))) for kind, cell in cells.items()}
        return Row(ref, cells, [*dict.fromkeys(text for kind in cells for text in unknown.get((ref, kind), ()))])

    names, rows = [kind for kind in SCENARIOS if kind in kinds], list(map(row, sorted(tried, key=listing_order)))
    state, unmodelled, patch = state_of(root), tuple(root.caveats), adviser.draft.patch
    return Check(findings, waived, names, rows, planned, total, advice, state, unmodelled=unmodelled, patch=patch)


def _chosen(cluster: Cluster, inputs: Inputs, names: Sequence[str], scope: Scope) -> list[ObjectRef]:
    if names:
        found = [find(cluster, name, inputs.namespace, WORKLOADS) for name in references(names)]
        return list(dict.fromkeys(map(cluster.workload_of, found)))
    written = dict.fromkeys(o.ref for each in inputs.manifests if isinstance(o := each.object, Workload) and o.name)
    every = list(written) or [ref for ref in workload_refs(cluster) if not _is_static(cluster, ref)]
    return scope.narrow(cluster, every, written)


def _is_static(cluster: Cluster, ref: ObjectRef) -> bool:
    return isinstance(pod := cluster.find(ref), Pod) and MIRROR in pod.metadata.annotations


def _repeat_failures(
    judge: Judge, before: dict[ObjectRef, WorkloadResult], seen: list[Seen], seed: int, processes: int
) -> None:
    """Find out how much the first failures hang on chance, with every pod where the first run had it."""
    entries: dict[Scenario, list[Seen]] = {}
    spent = 0
    for entry in seen:
        scenario = entry.scenario
        if entry.fails and scenario.kind in ("rollout", "drain", "autoscale"):
            size = max(before[entry.workload].running, scenario.replicas, len(scenario.workloads))
            spent += 0 if scenario in entries else size * RUNS
            if spent <= _MOST_REPEATED or scenario in entries:
                entries.setdefault(scenario, []).append(entry)
    tries = [(scenario, seed + run) for scenario in entries for run in range(1, RUNS)]
    for (scenario, drawn), judgement in zip(
        tries, in_parallel(lambda t: judge(*t), tries, processes, "repeating"), strict=True
    ):
        for entry in entries[scenario]:
            entry.runs = RUNS
            if any((ref, fault.rule) == (entry.workload, entry.fault.rule) for ref, fault in judgement.faults):
                entry.failed.add(drawn)


def _cell(entries: list[Seen], runs: int, unknown: bool) -> Cell:
    """A run fails if it breaks any rule."""
    failures = [each for each in entries if each.fails]
    failed = set[int]().union(*(each.failed for each in failures or entries))
    verdict: Verdict = "fail" if failures else "unknown" if unknown else "info" if entries else "ok"
    return Cell(verdict, len(failed), max([runs, *(each.runs for each in failures)]))


def _said_already(entry: Seen, seen: dict[tuple[ObjectRef, str, str, bool], Seen]) -> bool:
    """What the loss of a node does, the loss of its zone does too."""
    on_node = seen.get((entry.workload, "node-loss", entry.fault.rule, entry.fault.minor))
    return entry.scenario.kind == "zone-loss" and on_node is not None and len(on_node.failed) >= len(entry.failed)
