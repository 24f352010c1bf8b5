"""A fault that scenarios showed, and the finding that tells of it."""

from dataclasses import dataclass, field

from kubeplace.cluster.cluster import Cluster
from kubeplace.commands.check.scenarios import Scenario
from kubeplace.model import shell
from kubeplace.model.findings import Fault, Finding
from kubeplace.model.kinds import TEMPLATE_PATHS
from kubeplace.model.meta import ObjectRef, listing_order
from kubeplace.model.words import listed, natural
from kubeplace.results.check import SCENARIOS, Advice


@dataclass
class Seen:
    """One rule broken by one workload in one kind of scenario, with the first example."""

    workload: ObjectRef
    fault: Fault
    scenario: Scenario
    seed: int
    waived: bool = False
    failed: set[int] = field(default_factory=set)
    targets: dict[str, None] = field(default_factory=dict)
    advice: Advice | None = None

    @property
    def fails(self) -> bool:
        return not (self.fault.minor or self.waived)

    def order(self) -> tuple[object, ...]:
        return self.fault.minor, listing_order(self.workload), SCENARIOS.index(self.scenario.kind), self.fault.rule

    def finding(self, cluster: Cluster, runs: int, home: str) -> Finding:
        """`home` is where the command that reproduces it looks for a bare name."""
        fault, ref = self.fault, self.workload
        chance = f" (in {len(self.failed)} of {runs} runs)" if len(self.failed) < runs else ""
        others = sorted(list(self.targets)[1:], key=natural)
        source = cluster.sources.get(ref)
        path = (*TEMPLATE_PATHS.get(ref.kind, ()), "spec", *fault.path) if fault.path else ("metadata", "name")
        notes = [f"the same goes for {listed(others, 5)}"] if others else []
        notes += ["pipe the same input into the command"] if "-" in shell.ASKED.get().inputs else []
        return Finding(
            fault.rule,
            "info" if fault.minor else "warning",
            f"{ref.title}: {fault.message}{chance}",
            fault.help,
            ref.title,
            ref.namespace,
            source.locate(path) if source else None,
            tuple(notes),
            shell.kubeplace(*self.scenario.arguments(ref, home), about=ref, seed=self.seed),
        )
