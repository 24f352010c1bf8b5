"""A solver bounds and proposes, and the simulation confirms."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil, inf
from time import monotonic

import numpy as np

from kubeplace.advice.diagnosis import diagnose, diagnose_workload
from kubeplace.advice.packing.groups import Group, grouped
from kubeplace.cluster.nodes import Column
from kubeplace.commands.caveats import caveats
from kubeplace.commands.check.scenarios import zone_key
from kubeplace.commands.inputs import Inputs
from kubeplace.commands.size.bound import MEDIUM, Bound
from kubeplace.commands.size.fit import undominated
from kubeplace.commands.size.search import Search
from kubeplace.commands.size.site import Site
from kubeplace.model import meta
from kubeplace.model.findings import InputError
from kubeplace.model.instance_type import InstanceType
from kubeplace.model.karpenter import NodePool
from kubeplace.model.meta import ObjectRef
from kubeplace.model.words import natural
from kubeplace.observation.doubts import unexamined
from kubeplace.observation.outcome import state_of
from kubeplace.observation.workloads import standing, workload_refs
from kubeplace.results.check import SCENARIOS
from kubeplace.results.size import NodeCount, Size
from kubeplace.simulation.loop import Simulation

_MOST_LIMITS = 8


def size(inputs: Inputs, survive: Collection[str], time_limit: float) -> Size:
    """The time limit holds once some size has worked."""
    deadline, survive = monotonic() + time_limit, [each for each in SCENARIOS[1:] if each in survive]
    site = Site(replace(inputs, autoscaled=False), survive)
    priced = all(each.price is not None for each in site.offers)
    if not priced and any(each.price is not None for each in site.offers):
        site.caveats.add("Unpriced", "some offerings have no price, so these are the fewest nodes, not the cheapest")
    with site.survey() as survey:
        if survey.cluster.has(NodePool) and not survey.cluster.has(InstanceType):
            site.caveats.add(
                "NotTried", "only the kinds of node in the snapshot were tried: give others as InstanceTypes"
            )
        refs = workload_refs(survey.cluster)
        groups, obstacles = _examine(site, survey, refs)
        prices = np.array([each.price if priced else 1 for each in site.offers], float)
        kept = undominated(survey.cluster, groups, prices)
    site.offers, prices = [site.offers[row] for row in kept], prices[kept]
    answer = Size(obstacles, survive) if obstacles else _solve(site, prices, priced, deadline)
    doubts: dict[ObjectRef, list[str]] = {ref: [text] for ref, text in unexamined(site.caveats, inputs.manifests)}
    for ref in refs:
        failing = not answer.ok or ref in site.left_out
        if texts := [each.text for each in site.caveats.touching(ref) if each.casts_doubt(failing=failing)]:
            doubts[ref] = texts
    limits, hidden = answer.limits, len(answer.limits) - _MOST_LIMITS
    if hidden > 1:
        limits = [*limits[: _MOST_LIMITS - 1], f"{hidden:,} more are not listed", limits[-1]]
    return meta.replace(answer, limits=limits, doubts=doubts, unmodelled=tuple(site.caveats))


def _examine(site: Site, survey: Simulation, refs: list[ObjectRef]) -> tuple[list[Group], list[str]]:
    """The pods, and what no number of nodes puts right. What cannot be judged is left out, and so unknown."""
    cluster, obstacles = survey.cluster, dict[ObjectRef, str]()
    site.caveats.extend(caveats(site.inputs, survey, refs))
    groups = grouped(survey.scheduler, cluster.pods.by_key.values())
    if all(group.fixed for group in groups) and not survey.server.refusals:
        raise InputError("there are no pods to find nodes for: give workloads with -f, or in the snapshot")
    for ref in (ref for ref in survey.server.refusals if ref.kind != "DaemonSet"):
        if diagnosis := diagnose_workload(survey, standing(survey, ref)):
            obstacles[ref] = diagnosis.cause
    for group in groups:
        info, ref = group.pods[0], group.workload
        if (held := survey.scheduler.holds_back(info)) or info.pod.spec.resource_claims:
            why = held.message if held else "the devices of a new node are not known"
            site.caveats.add("LeftOut", f"not counted in this size: {why}", [ref])
            site.left_out.add(ref)
        elif not group.fixed and (attempt := survey.scheduler.attempt(info)).hopeless():
            obstacles[ref] = diagnose(attempt).cause
    for ref in obstacles:
        if any(each.may_cure for each in site.caveats.touching(ref)):
            site.caveats.add("LeftOut", "not counted in this size: as far as is modelled, it cannot run", [ref])
            site.left_out.add(ref)
    texts = [
        f"{ref.title} runs on none of the nodes to choose from. {obstacles[ref].rstrip('.')}"
        for ref in obstacles.keys() - site.left_out
    ]
    if "zone-loss" in site.survive and not zone_key(cluster):
        texts.append("nothing survives the loss of its only zone, and the nodes to choose from are not in two")
    return groups, sorted(texts)


def _solve(site: Site, prices: Column, priced: bool, deadline: float) -> Size:
    def bounded(rows: Sequence[int], *, single: bool = False) -> Bound:
        return Bound(survey.cluster, counted, rows, prices, site.survive, single=single)

    with site.survey() as survey:
        groups = grouped(survey.scheduler, survey.cluster.pods.by_key.values())
        counted = [each for each in groups if each.workload not in site.left_out and each.workload not in site.hooks]
        model = bounded(range(len(prices)))
    search = Search(site, prices, groups, deadline)
    bound, start = model.cheapest(deadline)
    if bound == inf:
        return Size(model.limits(inf, deadline), site.survive)
    limits = model.limits(bound, deadline)
    search.run(model, start, _rounded(bound, priced))
    # Node by node the program is exact, but only a small one is quick.
    most = ((search.cost(search.best) - 1e-6) / prices.clip(1e-9)).clip(0, MEDIUM).astype(int)
    if search.cost(search.best) > search.bound and most.any() and most.sum() * len(counted) <= MEDIUM / 3:
        with site.survey() as survey:
            model = bounded(np.repeat(np.arange(len(prices)), most).tolist(), single=True)
        bound, start = model.cheapest(deadline)
        if start is not None:
            search.grow(start)
        if _rounded(bound := min(bound, search.cost(search.best)), priced) > search.bound:
            search.bound, limits = _rounded(bound, priced), model.limits(bound, deadline)
    return _answer(site, search, limits, priced, timed_out=monotonic() > deadline)


def _rounded(bound: float, priced: bool) -> float:
    return round(bound, 6) if priced else ceil(bound - 1e-6)


def _answer(site: Site, search: Search, limits: list[str], priced: bool, *, timed_out: bool) -> Size:
    best, cost = search.best, search.cost(search.best)
    answer = Size(limits, site.survive, lower_bound=min(search.bound, cost), timed_out=timed_out)
    if cost > search.bound and (shortfall := search.nearest_miss()):
        answer = meta.replace(answer, limits=[shortfall] if best is None else [*limits, shortfall])
    if best is None:
        return answer
    nodes = [
        NodeCount(offer.type, offer.node.zone or None, number, offer.price, offer.like)
        for offer, number in zip(site.offers, best.tolist(), strict=True)
        if number
    ]
    nodes.sort(key=lambda each: (natural(each.type), each.zone or ""))
    with site.built(best.tolist(), site.inputs.seed) as simulation:
        state = state_of(simulation)
    return meta.replace(answer, state=state, nodes=nodes, cost=cost if priced else None, runs=search.runs)
