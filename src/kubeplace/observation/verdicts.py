"""Heat maps for the pods whose decision was not seen, as many as a page can carry.

Each is judged as `explain` judges it: alone against the cluster as it ends, and lifted off its node if it has one.
"""

from collections import Counter
from collections.abc import Collection, Hashable

from kubeplace.model.meta import Key, ObjectRef
from kubeplace.observation.heat_map import heat_map
from kubeplace.observation.picture import DrawnPod, Picture
from kubeplace.results.answer import State
from kubeplace.results.heat_map import HeatMap
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.cycle import Scheduler

MOST_CELLS = 600_000
"""Pods judged, times nodes."""
MOST_JUDGED = 1500
_MOST_DETAILS, _FEWEST_DETAILS = 20_000, 10
_TEMPLATES_BEFORE_OTHERS = 3


def verdicts(picture: Picture, state: State, first: Collection[ObjectRef] = ()) -> dict[Key, HeatMap]:
    """Pending pods are judged first, then those that the run placed and those of `first`, then the largest groups."""
    scheduler = Scheduler(picture.cluster, state.config, Chance(state.seed))
    templates: dict[Hashable, list[DrawnPod]] = {}
    for pod in picture.after.pods:
        if pod.state != "Terminating" and not pod.decision:
            template = scheduler.template_of(pod.info) if pod.info.is_replica else pod.info.key
            templates.setdefault((template, not pod.node), []).append(pod)
    most = max(1, min(MOST_JUDGED, MOST_CELLS // max(len(picture.cluster.nodes), 1)))
    groups = _by_urgency(list(templates.values()), first)[:most]
    # Pending replicas fare alike. Running ones differ, because each frees a different place when it is lifted.
    pending, running = ([group for group in groups if bool(group[0].node) == placed] for placed in (False, True))
    others = [pod for group in running for pod in group[1:]][: most - len(groups)]
    found: dict[Key, HeatMap] = {}
    for alike in (pending, [[pod] for pod in (*(group[0] for group in running), *others)]):
        for group in alike:
            heat = _judge(scheduler, group[0], max(_MOST_DETAILS // len(alike), _FEWEST_DETAILS))
            found |= {pod.info.key: heat for pod in group}
    return found


def _by_urgency(groups: list[list[DrawnPod]], first: Collection[ObjectRef]) -> list[list[DrawnPod]]:
    """Each pod of a DaemonSet is a template of its own, so no workload may take many turns before the others."""

    def urgency(pod: DrawnPod) -> tuple[bool, bool, bool]:
        return bool(pod.node), pod.info.pod.ref not in first, not (pod.changed or pod.workload in first)

    turns: Counter[ObjectRef] = Counter()
    early: list[list[DrawnPod]] = []
    late: list[list[DrawnPod]] = []
    for group in groups:
        group.sort(key=lambda pod: (urgency(pod), pod.info.key))
    for group in sorted(groups, key=lambda group: (urgency(group[0]), -len(group))):
        turns[group[0].workload] += 1
        (early if turns[group[0].workload] <= _TEMPLATES_BEFORE_OTHERS else late).append(group)
    return early + late


def _judge(scheduler: Scheduler, pod: DrawnPod, details: int) -> HeatMap:
    cluster, key = scheduler.cluster, pod.info.key
    if held := scheduler.holds_back(pod.info):
        return HeatMap(held.message)
    with cluster.trial():
        if pod.node:
            cluster.put(pod.info.pod.with_spec(node_name="").with_status(nominated_node_name=""), pod.info)
        attempt = scheduler.attempt(cluster.pods.by_key[key])
        # Where no node fits, a decision would only add the search for victims.
        decision = scheduler.decide(attempt.info) if len(attempt.feasible().rows) else None
        if decision and decision.message:
            return HeatMap(decision.message)
        return heat_map(attempt, decision.node if decision else None, details, pod.node)
