"""What every question starts from: a snapshot, manifests to apply, and the scheduler to mirror."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

from kubeplace import progress
from kubeplace.advice.draft import Draft
from kubeplace.cluster.cluster import Cluster, Kind
from kubeplace.manifests import Document, require_valid
from kubeplace.manifests.validation.slips import slips
from kubeplace.model.caveats import Caveat
from kubeplace.model.findings import InputError
from kubeplace.model.labels import HOSTNAME
from kubeplace.model.meta import Object, ObjectRef
from kubeplace.model.node import Node
from kubeplace.model.pod import Pod
from kubeplace.model.snapshot import KUBE_VERSION
from kubeplace.model.versions import Features, features, parse_version
from kubeplace.model.workloads import Workload
from kubeplace.scheduler.chance import Chance
from kubeplace.scheduler.profile import SchedulerConfig
from kubeplace.simulation.apiserver.admission import as_stored, take_stock
from kubeplace.simulation.apiserver.server import MOST_PODS
from kubeplace.simulation.inference import infer_classes, infer_volumes
from kubeplace.simulation.kubectl.apply import apply
from kubeplace.simulation.loop import Simulation

SKETCHED = "kubeplace/sketched"
"""On the nodes of a sketch. Such a node is renumbered if its name is taken, so that sketches combine."""
_MOST_SLIPS = 20


@dataclass(frozen=True)
class Inputs:
    snapshot: Sequence[Document] = ()
    manifests: Sequence[Document] = ()
    config: SchedulerConfig | None = None
    kube_version: str | None = None
    seed: int = 0
    namespace: str = "default"
    """Where a name without a namespace is looked for first."""
    caveats: Sequence[Caveat] = ()
    autoscaled: bool = True
    patching: bool = False
    """Whether fixes are sought for one patch."""
    pruned: Sequence[ObjectRef] = ()
    """What is deleted as the manifests are applied."""
    drawing: bool = False
    """Whether the answer is for a page, which shows more than is otherwise kept."""

    @cached_property
    def version(self) -> str | None:
        """The one asked for, else the one that the snapshot records, else the one that most kubelets report."""
        if self.kube_version:
            return self.kube_version
        nodes = [obj for each in self.snapshot if each.kind == "Node" and isinstance(obj := each.object, Node)]
        recorded = Counter(node.metadata.annotations.get(KUBE_VERSION, "") for node in nodes)
        reported = Counter(node.status.node_info.kubelet_version for node in nodes)
        return next((v for v, _ in (*recorded.most_common(), *reported.most_common()) if _is_version(v)), None)

    @cached_property
    def slips(self) -> list[Caveat]:
        """They are not refused, because a snapshot that once opened always does."""
        texts = [
            f"the snapshot may be misread at {each.location}, {each.object}: {each.message}; {each.help}".removesuffix(
                "; "
            )
            for each in islice(slips(self.snapshot, self.features), _MOST_SLIPS)
        ]
        return [Caveat("Slip", text, lasting=True) for text in texts]

    @property
    def features(self) -> Features:
        return features(self.version)

    def cluster(self, *, sized: bool = True) -> Cluster:
        """The snapshot as it is. Without `sized`, hand-written nodes need not say how large they are."""
        cluster = Cluster(version=self.features)
        others = [(each, obj) for each in self.snapshot if each.kind != "Pod" and (obj := each.object)]
        others.sort(key=lambda pair: SKETCHED in pair[1].metadata.annotations)
        numbers = count(1)
        for document, obj in progress.counted(others, "reading objects"):
            if isinstance(obj, Node):
                if sized:
                    _require_size(obj, document)
                while SKETCHED in obj.metadata.annotations and obj.name in cluster.nodes.row_of:
                    name = f"{obj.name.rpartition('-')[0]}-{next(numbers)}"
                    obj = obj.with_metadata(name=name, labels=obj.labels | {HOSTNAME: name})
            cluster.put(_noted(obj, document, cluster))
        # Pods come last: each is then indexed once, and finds its PriorityClass.
        if pods := [each for each in self.snapshot if each.kind == "Pod"]:
            cluster.nodes.prepare()
            cluster.put_pods(_stored(progress.counted(pods, "reading pods"), cluster))
        infer_classes(cluster)
        infer_volumes(cluster)
        return cluster

    def simulation(self) -> Simulation:
        """The snapshot, not yet started. Raises InputError if the API server would refuse the manifests."""
        require_valid(self.manifests, self.features)
        _require_few_enough([each for each in (*self.snapshot, *self.manifests) if each.kind != "Pod"])
        take_stock(cluster := self.cluster())
        simulation = Simulation(cluster, self.config, Chance(self.seed))
        simulation.autoscaled = self.autoscaled
        return simulation

    def draft(self) -> Draft:
        def unapplied(seed: int) -> Simulation:
            simulation = replace(self, manifests=(), seed=seed).simulation()
            simulation.start()
            return simulation

        return Draft(self.manifests, unapplied, self.pruned, patching=self.patching)

    def come_to_rest(self, simulation: Simulation) -> None:
        """Start the snapshot, and apply the manifests."""
        simulation.start()
        self.apply(simulation)

    def apply(self, simulation: Simulation) -> None:
        if self.manifests or self.pruned:
            apply(simulation, self.manifests, self.pruned)
            simulation.settle()


def pods_wanted(obj: Object | None) -> int:
    return obj.replicas or 0 if isinstance(obj, Workload) else 0


def _stored(documents: Iterable[Document], cluster: Cluster) -> Iterator[Pod]:
    for document in documents:
        if type(pod := document.object) is Pod:
            pod = pod if pod.spec.priority is not None and pod.metadata.uid else as_stored(pod, cluster)
            yield _noted(pod, document, cluster)


def _noted(obj: Kind, document: Document, cluster: Cluster) -> Kind:
    """With a name, under which the cluster knows where it is written."""
    if not obj.metadata.name:
        obj = obj.with_metadata(name=f"{obj.metadata.generate_name}{len(cluster.sources)}")
    cluster.sources[obj.ref] = document
    return obj


def _require_few_enough(documents: list[Document]) -> None:
    wanted: dict[ObjectRef, int] = {}
    total = 0
    for document in documents:
        if (obj := document.object) and (pods := pods_wanted(obj)) and not obj.controller:
            total += pods - wanted.get(obj.ref, 0)
            wanted[obj.ref] = pods
            if total > MOST_PODS:
                message = f"{obj.title} brings the replicas to {total:,}, which is past the limit of {MOST_PODS:,}"
                raise InputError(message, document.locate(("spec", "replicas")))


def _require_size(node: Node, document: Document) -> None:
    # A real node that has not reported yet is a caveat instead.
    if not node.allocatable and not node.metadata.uid:
        raise InputError(
            f"{node.title} has neither status.allocatable nor status.capacity, so its size is unknown\n"
            '  help: add `status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}`',
            document.locate(),
        )


def _is_version(text: str) -> bool:
    try:
        parse_version(text)
    except InputError:
        return False
    return True
