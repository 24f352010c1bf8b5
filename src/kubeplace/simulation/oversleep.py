"""Where the real scheduler leaves a pod Pending until its five-minute sweep, though the pod has come to fit.

It tries a pod again only if a plugin that refused it takes an interest in a change, and InterPodAffinity's queueing
hint misses some. Here a deleted pod is gone at once, so its successor may never wait: it is tried again, in a trial,
with the cluster as it was before the change that the hint misses.
"""

from collections.abc import Hashable, Iterable, Sequence

from kubeplace.cluster.pods import PodInfo
from kubeplace.cluster.selector_index import SelectorIndex
from kubeplace.cluster.shape import Term
from kubeplace.model import shell
from kubeplace.model.caveats import OVERSLEEP
from kubeplace.model.meta import ObjectRef
from kubeplace.model.pod import Pod
from kubeplace.model.workloads import Workload
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.cycle import Scheduler
from kubeplace.scheduler.plugins.inter_pod_affinity import selected, selects
from kubeplace.simulation.apiserver.server import DISRUPTIONS, Removal, Server


class Oversleep:
    def __init__(self, server: Server) -> None:
        self._server, self._cluster = server, server.cluster
        self._told: set[ObjectRef] = set()
        self.forget()

    def forget(self) -> None:
        """The pods that were removed up to now have finished terminating."""
        self._heard = self._glanced = len(self._server.removals)
        self._leaving: dict[Hashable, tuple[PodInfo, list[Removal]]] = {}
        """By template."""
        self._repelling: SelectorIndex[tuple[Hashable, Term]] = SelectorIndex()
        self._judged: set[Hashable] = set()

    def judge(self, info: PodInfo, behind: Iterable[PodInfo]) -> None:
        """Before the pod is tried, with the replicas that are queued behind it."""
        removals, shape = self._server.removals, info.shape
        if len(removals) > self._heard and (shape.affinity or shape.anti_affinity or self._any_repels(removals)):
            self._hear()
        if not (self._leaving or shape.affinity) or (template := _template(info)) in self._judged:
            return
        self._judged.add(template)
        if not self._cluster.features.queueing_hints or info.pod.spec.scheduler_name == "kubeplace":
            return
        if (workload := self._cluster.workload_of(info.pod)) in self._told:
            return
        gone, come = self._unnoticed_departures(info, workload), self._unnoticed_arrivals(info)
        if (gone or come) and self._sleeps([info, *behind], gone, come):
            self._told.add(workload)
            self._server.caveats.add(OVERSLEEP, self._text(workload, (gone or come)[0], bool(gone)), [workload])

    def _any_repels(self, removals: list[Removal]) -> bool:
        """Of those that are new since the last call. Where none does, a plain pod costs no more than this."""
        new, self._glanced = removals[self._glanced :], len(removals)
        return any(each.pod.spec.affinity.pod_anti_affinity.required for each in new)

    def _hear(self) -> None:
        for removal in self._server.removals[self._heard :]:
            if removal.pod.spec.node_name:
                info = self._cluster.describe(removal.pod)
                if (template := _template(info)) not in self._leaving:
                    self._leaving[template] = info, []
                    for term in info.shape.anti_affinity:
                        if term.selector is not None:
                            self._repelling.add((template, term), term.selector, [None])
                self._leaving[template][1].append(removal)
        self._heard = len(self._server.removals)
        self._judged.clear()

    def _unnoticed_departures(self, info: PodInfo, workload: ObjectRef) -> list[Pod]:
        """The leaving pods that may keep this one out, and whose end does not wake it."""
        cluster, apart, near = self._cluster, info.shape.anti_affinity, info.shape.affinity
        found = [
            template
            for template, term in self._repelling.matching(info.key[0], info.pod.labels)
            if selects(term, info.group, cluster, incoming=False)
        ]
        # A pod that wants to be with its like may go anywhere once the last of them is gone.
        clings = bool(near) and self._selected(near, info)
        if clings or len(apart) > 1 or any(term.namespace_selector for term in apart):
            found += [
                template
                for template, (other, _) in self._leaving.items()
                if (clings and self._selected(near, other)) or any(self._selected([term], other) for term in apart)
            ]
        return [
            removal.pod
            for other, removals in map(self._leaving.__getitem__, dict.fromkeys(found))
            if not self._wakes(info, other)
            for removal in removals
            if not (removal.workload == workload and self._awaited(removal))
        ]

    def _unnoticed_arrivals(self, info: PodInfo) -> list[Pod]:
        """The pods that it must be near and that came after it, where only a namespaceSelector lets it see them."""
        near, created = info.shape.affinity, info.pod.metadata.creation_timestamp or ""
        if not any(term.namespace_selector for term in near) or self._selected(near, info):
            return []
        friends = [self._cluster.pods.by_key[key] for key in selected(near, self._cluster)]
        late = [each for each in friends if (each.pod.status.start_time or "") >= created]
        return [each.pod for each in late if not all(_hint_matches(term, each) for term in near)]

    def _selected(self, terms: Sequence[Term], other: PodInfo) -> bool:
        return all(selects(term, other.group, self._cluster, incoming=True) for term in terms)

    def _wakes(self, info: PodInfo, gone: PodInfo) -> bool:
        """Mirrors InterPodAffinity's isSchedulableAfterPodChange, for a deletion."""
        features = self._cluster.features
        enough = any if features.hints_match_any_term else all
        sides = [(info, gone), (gone, info)] if features.hints_see_repelled else [(info, gone)]
        return any(
            owner.shape.anti_affinity and enough(_hint_matches(term, other) for term in owner.shape.anti_affinity)
            for owner, other in sides
        )

    def _awaited(self, removal: Removal) -> bool:
        """Whether its controller creates no successor until it is quite gone."""
        obj = self._cluster.find(removal.workload)
        recreated = isinstance(obj, Workload) and obj.strategy is not None and obj.strategy.type == "Recreate"
        return removal.workload.kind in ("StatefulSet", "DaemonSet") or (recreated and removal.cause not in DISRUPTIONS)

    def _sleeps(self, replicas: list[PodInfo], gone: list[Pod], come: list[Pod]) -> bool:
        placed, unheard = self._place(replicas, gone, come)
        return unheard and placed < self._place(replicas, [], [])[0]

    def _place(self, replicas: list[PodInfo], gone: list[Pod], come: list[Pod]) -> tuple[int, bool]:
        """How many fit with those changes undone, and whether nothing else would wake the next."""
        cluster, real = self._cluster, self._server.scheduler
        with cluster.trial():
            for pod in gone:
                cluster.put(pod.with_metadata(name=f"{pod.name} leaving"))  # Its successor may have its name.
            for pod in come:
                cluster.delete(pod)
            scheduler = Scheduler(cluster, real.config, Chance(real.chance.seed, real.chance.renewals))
            for number, info in enumerate(replicas):
                if not (decision := scheduler.decide(info)).node:
                    # The other plugins that count pods do hear of a deletion, whichever node they refused.
                    counting = {rule.plugin for rule, _ in decision.attempt.refusals() if rule.dynamic}
                    return number, not gone or counting == {"InterPodAffinity"}
                cluster.put(info.pod.with_spec(node_name=decision.node), info)
        return len(replicas), False

    def _text(self, workload: ObjectRef, other: Pod, gone: bool) -> str:
        obj, cluster = self._cluster.find(workload), self._cluster
        title = workload.title if workload.namespace == "default" else f"{workload.title} in {workload.namespace}"
        whose = cluster.workload_of(other)
        which = whose.title if whose.kind == "Pod" else "an old pod" if whose == workload else f"a pod of {whose.title}"
        change = f"{which}, which kept it out, is gone" if gone else f"{which}, which it must be near, has come"
        text = f"{title} can stay Pending for five minutes, because the scheduler does not notice when {change}. "
        if workload.kind == "Pod" or not isinstance(obj, Workload) or not obj.template.metadata.labels:
            return text + "Deleting the Pending pod, and having it created again, ends the wait"
        command = shell.delete_pending(workload.namespace, obj.template.metadata.labels)
        return text + f"Deleting the Pending pod then ends the wait: `{command}`"


def _template(info: PodInfo) -> Hashable:
    return info.shape, info.group.id, info.pin


def _hint_matches(term: Term, other: PodInfo) -> bool:
    """The hint tries a namespaceSelector on no labels at all."""
    anywhere = term.namespace_selector is not None and term.namespace_selector.matches({})
    inside = anywhere or other.key[0] in term.namespaces
    return inside and term.selector is not None and term.selector.matches(other.pod.labels)
