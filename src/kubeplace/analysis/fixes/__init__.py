"""Changes that cure a workload, each tried in the simulation."""

from typing import NamedTuple

from kubeplace.analysis.outcome import Action
from kubeplace.analysis.results import Fix
from kubeplace.scheduler.owners import OwnerId
from kubeplace.simulation.loop import Simulation


class Budget:
    """How much searching is left."""


class Found(NamedTuple):
    fixes: list[Fix]
    note: str = ""


def find_fixes(before: Simulation, action: Action | None, id: OwnerId, budget: Budget | None = None) -> Found:
    return Found([], "Fixes were not searched.")
