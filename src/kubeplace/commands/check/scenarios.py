"""What is tried on a cluster at rest. Each scenario is one `whatif` command."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from kubeplace.cluster.cluster import Cluster
from kubeplace.commands import whatif
from kubeplace.model.kinds import WORKLOADS
from kubeplace.model.labels import BETA_ZONE, ZONE
from kubeplace.model.meta import ObjectRef
from kubeplace.model.selectors import Selector, equalities
from kubeplace.model.words import natural
from kubeplace.model.workloads import Scalable, Workload
from kubeplace.observation.outcome import Action, Played
from kubeplace.results.outcome import WorkloadResult
from kubeplace.simulation.apiserver.server import MOST_PODS
from kubeplace.simulation.autoscalers import AUTOSCALERS
from kubeplace.simulation.kubectl.drain import DrainOptions

_DRAIN = DrainOptions(ignore_daemonsets=True, delete_emptydir_data=True, force=True)
_MOST_WITH_NEW_NODES = 5_000


class Scenario(NamedTuple):
    kind: str
    target: str
    """A node, a zone as key=value, or a workload as Kind/name."""
    workloads: tuple[ObjectRef, ...]
    """Those that it tests."""
    replicas: int = 0
    ceiling: int = 0
    """The maxReplicas that `replicas` stands in for."""

    @property
    def action(self) -> Action:
        namespace = self.workloads[0].namespace
        if self.kind == "rollout":
            return whatif.restart([self.target], namespace)
        if self.kind == "autoscale":
            return whatif.scale([self.target], self.replicas, namespace)
        if self.kind == "drain":
            return whatif.drain(whatif.Nodes([f"node/{self.target}"]), _DRAIN)
        if self.kind == "node-loss":
            return whatif.outage(whatif.Nodes([f"node/{self.target}"]))
        if self.kind == "zone-loss":
            key, _, zone = self.target.partition("=")
            return whatif.outage(whatif.Nodes((), Selector(equalities({key: zone}))))
        return lambda _: Played(subjects=list(self.workloads))

    def arguments(self, ref: ObjectRef, home: str) -> list[str]:
        """Of the kubeplace command that plays it. It looks for bare names in `home`."""
        named = ref.title.lower() if ref.namespace == home else f"{ref.namespace}/{ref.title.lower()}"
        return {
            "fit": ["plan"],
            "rollout": ["whatif", "restart", named],
            "drain": ["whatif", "drain", self.target, "--ignore-daemonsets", "--delete-emptydir-data", "--force"],
            "node-loss": ["whatif", "outage", self.target],
            "zone-loss": ["whatif", "outage", "-l", self.target],
            "autoscale": ["whatif", "scale", named, "--replicas", str(self.replicas)],
        }[self.kind]


def zone_key(cluster: Cluster) -> str | None:
    """None unless there are two zones: nothing survives the loss of the only one."""
    return next((key for key in (ZONE, BETA_ZONE) if len(cluster.nodes.domains(key).values) > 2), None)


def scenarios(cluster: Cluster, workloads: Sequence[WorkloadResult], kinds: Collection[str]) -> list[Scenario]:
    found = [each for each in (*_by_workload(cluster, workloads), *_by_place(cluster, workloads)) if each.kind in kinds]
    # Whole zones take the longest, so they go first: the processes then finish together.
    return sorted(found, key=lambda each: each.kind != "zone-loss")


def _by_workload(cluster: Cluster, workloads: Sequence[WorkloadResult]) -> Iterator[Scenario]:
    for workload in workloads:
        obj, subject = cluster.find(workload.ref), (workload.ref.title, (workload.ref,))
        yield Scenario("fit", *subject)
        # What does not fit now would only fail these again, for the same reason.
        if workload.ok and workload.running and _rolls(obj):
            yield Scenario("rollout", *subject)
        autoscaler = cluster.autoscaler_of(workload.ref)
        if workload.ok and isinstance(obj, Scalable) and autoscaler and autoscaler.ceiling:
            ceiling = max(autoscaler.ceiling, workload.desired)
            # One more than the nodes have places for fails as surely as any number above it.
            places = int(min(cluster.nodes.allocatable("pods").sum(), MOST_PODS - 1))
            places = max(places, _MOST_WITH_NEW_NODES) if any(map(cluster.has, AUTOSCALERS)) else places
            yield Scenario("autoscale", *subject, min(ceiling, places + 1), ceiling)


def _by_place(cluster: Cluster, workloads: Sequence[WorkloadResult]) -> Iterator[Scenario]:
    on_node: dict[str, list[ObjectRef]] = {}
    for workload in workloads:
        for name in workload.nodes if workload.kind != "DaemonSet" else ():
            if name in cluster.nodes.row_of and name not in cluster.nodes.unreachable:
                on_node.setdefault(name, []).append(workload.ref)
    in_zone: dict[str, dict[ObjectRef, None]] = {}
    key = zone_key(cluster)
    for name in sorted(on_node, key=natural):
        yield Scenario("drain", name, tuple(on_node[name]))
        if serving := tuple(id for id in on_node[name] if not is_batch(id)):
            yield Scenario("node-loss", name, serving)
            if key and (zone := cluster.nodes.by_row[cluster.nodes.row_of[name]].labels.get(key)) is not None:
                in_zone.setdefault(f"{key}={zone}", {}).update(dict.fromkeys(serving))
    yield from (Scenario("zone-loss", zone, tuple(ids)) for zone, ids in sorted(in_zone.items()))


def _rolls(obj: object) -> bool:
    return isinstance(obj, Workload) and obj.strategy is not None and obj.strategy.type != "OnDelete" and not obj.paused


def is_batch(workload: ObjectRef) -> bool:
    return any(kind.batch and kind.__name__ == workload.kind for kind in WORKLOADS)
