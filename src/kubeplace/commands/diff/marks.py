"""How each workload fares on one side under one seed, and whether a difference between the sides is only chance."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kubeplace.commands.check.findings import Seen
from kubeplace.commands.check.judge import Judge
from kubeplace.commands.check.scenarios import Scenario, scenarios
from kubeplace.model.findings import Fault
from kubeplace.model.meta import ObjectRef
from kubeplace.observation.workloads import standing
from kubeplace.results.check import Verdict
from kubeplace.simulation.loop import Simulation

MOST_RUNS = 60
Cell = tuple[ObjectRef, str]
"""A workload, and a kind of scenario."""


class Mark(NamedTuple):
    faults: Sequence[Seen] = ()
    unknown: Sequence[str] = ()
    serving: int = 0
    """With `missing`, only for `fit`."""
    missing: int = 0

    @property
    def failure(self) -> Seen | None:
        return next((each for each in self.faults if not each.fault.minor), None)

    @property
    def verdict(self) -> Verdict:
        return "fail" if self.failure else "unknown" if self.unknown else "info" if self.faults else "ok"


Pair = tuple[Mark | None, Mark | None]
"""Before and after. None where the scenario does not apply."""


def marks(simulation: Simulation, cells: Collection[Cell], processes: int) -> dict[Cell, Mark]:
    """Every workload that exists has a mark for `fit`, asked for or not."""
    cluster, seed, refusals = simulation.cluster, simulation.chance.seed, simulation.server.refusals
    refs = dict.fromkeys(ref for ref, _ in cells)
    results = {
        ref: standing(simulation, ref) for ref in refs if cluster.find(ref) or cluster.pods_of(ref) or ref in refusals
    }
    planned = scenarios(cluster, list(results.values()), {"fit", *(kind for _, kind in cells)})
    planned = [s for s in planned if s.kind == "fit" or any((ref, s.kind) in cells for ref in s.workloads)]
    found: dict[Cell, Mark] = {}
    # Finding a workload's headroom pays only if several of its nodes are drained.
    judge = Judge(simulation, results, recovery=False, thorough=len(planned) < len(cluster.nodes))
    for scenario, judgement in judge.each(planned, processes, f"trying scenarios under seed {seed}").items():
        seen: dict[ObjectRef, list[Seen]] = {ref: [] for ref in scenario.workloads}
        for ref, fault in judgement.faults:
            seen[ref].append(Seen(ref, fault, scenario, seed))
        for ref, faults in seen.items():
            earlier, result = found.get((ref, scenario.kind), Mark()), results[ref]
            unknown = judgement.unknown.get(ref, earlier.unknown)
            counts = (result.serving, result.desired - result.serving) if scenario.kind == "fit" else ()
            found[ref, scenario.kind] = Mark([*earlier.faults, *faults], unknown, *counts)
    for _, ref, cause, detail in simulation.server.removals:
        if ref in refs and ref not in results and cause != "deleted":
            fault = Fault("does-not-fit", (), f"it is {cause} {detail}, and nothing brings it back")
            found[ref, "fit"] = Mark([Seen(ref, fault, Scenario("fit", ref.title, (ref,)), seed)], missing=1)
    return found


@dataclass
class Tally:
    """A sign test for one cell. By chance alone either side fails as often, which passes about once in 100 times."""

    worse: list[Pair] = field(default_factory=list)
    better: list[Pair] = field(default_factory=list)
    runs: int = 0
    one_sided: bool = False
    """Whether the workload is new or removed, so that one run shows enough."""

    def add(self, cell: Cell, base: Mapping[Cell, Mark], head: Mapping[Cell, Mark]) -> None:
        pair = before, after = base.get(cell), head.get(cell)
        fit = head.get((cell[0], "fit"))
        self.runs, self.one_sided = self.runs + 1, fit is None or (cell[0], "fit") not in base
        if after and after.failure:
            if not (before and before.failure) or after.serving < before.serving:
                self.worse.append(pair)
            elif after.serving > before.serving:
                self.better.append(pair)
        # A scenario that no longer applies because the pods do not run is not mended.
        elif before and before.failure and not (after.unknown if after else fit and fit.failure):
            self.better.append(pair)

    def shows(self, pairs: list[Pair], more: int = 0) -> bool:
        against = len(self.worse) + len(self.better) - len(pairs)
        return len(pairs) + more >= (1 if self.one_sided else 7 + 3 * against)

    @property
    def open(self) -> bool:
        """Whether more runs could still show a difference that some have hinted at."""
        few, many = sorted((self.worse, self.better), key=len)
        return bool(many) and len(few) < 2 and not self.shows(many) and self.shows(many, MOST_RUNS - self.runs)
