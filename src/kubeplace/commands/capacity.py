"""How many more replicas fit, where, and what runs out?"""

from collections import Counter
from itertools import islice

import numpy as np

from kubeplace.cluster.pods import PodInfo
from kubeplace.commands.caveats import caveats
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.lookup import find
from kubeplace.model.findings import InputError, Why
from kubeplace.model.kinds import WORKLOADS
from kubeplace.model.labels import POD_INDEX
from kubeplace.model.meta import replace
from kubeplace.model.policy import ResourceQuota
from kubeplace.model.words import natural
from kubeplace.model.workloads import Job, StatefulSet, Workload
from kubeplace.observation.new_nodes import nodes_added
from kubeplace.results.capacity import Capacity, Limit
from kubeplace.scheduler.attempt import UNLIMITED, Attempt
from kubeplace.scheduler.cycle import Decision
from kubeplace.scheduler.plugins.inter_pod_affinity import AntiAffinityRule, RepelledRule
from kubeplace.scheduler.plugins.node_resources_fit import ResourceRule
from kubeplace.simulation.apiserver.attachments import wait_of
from kubeplace.simulation.apiserver.server import MOST_PODS
from kubeplace.simulation.loop import Simulation

_MOST_ON_NEW_NODES, _MOST_NEW_NODES = 10_000, 1_000
_WHAT = {
    "NodeUnschedulable": "cordon",
    "TaintToleration": "taints",
    "NodeAffinity": "node labels",
    "NodePorts": "host ports",
    "PodTopologySpread": "spread",
    "InterPodAffinity": "pod affinity",
    "DynamicResources": "devices",
}


def capacity(inputs: Inputs, name: str) -> Capacity:
    """The manifests are applied first, and their own replicas placed."""
    simulation = inputs.simulation()
    inputs.come_to_rest(simulation)
    cluster = simulation.cluster
    subject = find(cluster, name, inputs.namespace, WORKLOADS)
    if subject.replicas is None:
        raise InputError(f"{subject.title} has one pod for each node, not replicas: add nodes with `whatif`")
    with simulation.trial() as trial:
        placed, why, last = _fill(trial, subject)
        limits = _limits(last.attempt) if last else []
        added = [each for each in nodes_added(trial) if each.name in placed]
        refusal = trial.growth.refusals.get(last.attempt.info.key) if trial.growth and last else None
        zones: Counter[str] = Counter()
        for node, number in placed.items():
            zones[cluster.nodes.by_row[cluster.nodes.row_of[node]].zone] += number
        simulation.caveats.extend(trial.caveats)
    if last and last.preemption:
        text = "more would fit by preempting pods of lower priority, which is not counted"
        simulation.caveats.add("Preemption", text, [subject.ref])
    by_node, by_zone = ({key: each[key] for key in sorted(each, key=natural) if key} for each in (placed, zones))
    unmodelled = caveats(inputs, simulation, [subject.ref])
    unknown = [each.text for each in simulation.caveats.touching(subject.ref) if each.casts_doubt(failing=True)]
    return Capacity(
        subject.ref, placed.total(), why, by_node, by_zone, limits, unknown, added, refusal, unmodelled=unmodelled
    )


def _fill(trial: Simulation, subject: Workload) -> tuple[Counter[str], Why, Decision | None]:
    """Place replicas until one does not fit. Returns where they went, and why that one does not."""
    cluster, server, scheduler = trial.cluster, trial.server, trial.scheduler
    server.refusals.clear()
    placed: Counter[str] = Counter()
    draft, like, ordinal, grown_at, total = None, None, -1, MOST_PODS, -1
    numbered, rationed = isinstance(subject, StatefulSet | Job), cluster.in_namespace(ResourceQuota, subject.namespace)
    while (total := total + 1) < MOST_PODS:
        if draft is None or numbered:
            draft, like = trial.controller_of(subject).next_pod(subject, ordinal), None
            ordinal = int(draft.labels[POD_INDEX]) if draft and isinstance(subject, StatefulSet) else total
        if draft and like:
            draft = draft.with_metadata(name=server.generate_name(f"{subject.name}-", subject.namespace))
        if not (draft and (like := server.create(draft, draft.name, like))):
            return placed, server.refusals.popitem()[1].why, None
        if like.pod.spec.node_name:
            placed[like.pod.spec.node_name] += 1
            continue
        if held := scheduler.holds_back(like):
            return placed, held, None
        if not (total or trial.growth or rationed):
            placed = _fill_at_once(trial, like)
        if not (numbered or rationed):
            placed.update(nodes := _fill_in_a_batch(trial, like, MOST_PODS - total - 1))
            total += len(nodes)
        decision = scheduler.decide(like)
        if decision.why and trial.growth:
            grown_at = min(grown_at, total)
            if total - grown_at >= _MOST_ON_NEW_NODES or len(trial.growth.added) >= _MOST_NEW_NODES:
                return placed, Why("Limit", "the count was stopped here, short of the autoscaler's limits"), None
            _grow(trial, like, min(max(total - grown_at, 100), _MOST_ON_NEW_NODES + grown_at - total))
            decision = scheduler.decide(like)
        if decision.why:
            return placed, decision.why, decision
        trial.carry_out(decision)
        if wait := wait_of(cluster, cluster.pods.by_key[like.key].pod):
            return placed, wait.why, None
        placed[decision.node or ""] += 1
    return placed, Why("Limit", f"counting stopped at the limit of {MOST_PODS:,} pods"), None


def _grow(trial: Simulation, info: PodInfo, replicas: int) -> None:
    """Boot the nodes that the autoscaler would add for so many replicas at once."""
    cluster, growth = trial.cluster, trial.growth
    assert growth
    with cluster.trial():
        copies = [info.pod.with_metadata(name=f"{info.key[1]}-{number}") for number in range(1, replicas)]
        for copy in copies:
            cluster.put(copy, info)
        pending = [info, *(cluster.pods.by_key[each.key] for each in copies)]
        nodes, refusals = growth.ask(pending, _MOST_NEW_NODES - len(growth.added))
    growth.refusals = dict(refusals)
    trial.boot(growth.add(nodes))


def _fill_at_once(trial: Simulation, info: PodInfo) -> Counter[str]:
    """Where replicas affect each other only by using up a node, each node's share is known without placing them."""
    attempt = trial.scheduler.attempt(info)
    room, ceilings = attempt.bounds() or (None, [])
    if room is None or ceilings or room.max() == UNLIMITED:
        return Counter()
    attempt.fill(room)
    nodes = trial.cluster.nodes.by_row
    return Counter({nodes[row].name: int(room[row]) for row in np.flatnonzero(room).tolist()})


def _fill_in_a_batch(trial: Simulation, info: PodInfo, most: int) -> list[str]:
    """Bind copies of the pod for as long as a batch can. Returns their nodes."""
    namespace, name = info.key
    names = islice(trial.server.generate_names(name, namespace), most)
    copies = (replace(info, pod=info.pod.with_metadata(name=each), key=(namespace, each)) for each in names)
    if bindings := trial.scheduler.decide_replicas(copies):
        trial.server.bind(bindings)
    return [node for _, node in bindings]


def _limits(attempt: Attempt) -> list[Limit]:
    limits = []
    for rule, failed in () if attempt.rejection else attempt.refusals():
        names = sorted(attempt.cluster.nodes.names(failed), key=natural)
        what = rule.resource if isinstance(rule, ResourceRule) else _WHAT.get(rule.plugin, "volumes")
        what = "pod anti-affinity" if isinstance(rule, AntiAffinityRule | RepelledRule) else what
        limits.append(Limit(what, names, rule.evidence(attempt.cluster.nodes.row_of[names[0]])))
    return sorted(limits, key=lambda limit: -len(limit.nodes))
