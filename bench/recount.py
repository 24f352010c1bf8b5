"""Checks placements by counting, with none of kubeplace's code. It knows the hard rules that the generator writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from bench.clusters import REQUIRED, App, Data

Placement = tuple[App, str]
"""One replica, and its node."""
_UNITS = {"m": 1, "": 1000, "Mi": 1000 << 20, "Gi": 1000 << 30}


class Wrong(Exception):
    """A measured run gave a wrong answer, or none, so its time means nothing."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Wrong(f"{what}: {found}, not {wanted}")


def verify(snapshot: Iterable[Data], placed: list[Placement], wanted: int) -> None:
    expect("pods placed", len(placed), wanted)
    for broken in _Recount(list(snapshot), placed).violations():
        raise Wrong(broken)


@cache
def amount(quantity: str) -> int:
    """In thousandths."""
    digits = quantity.rstrip("mMGi")
    return int(digits) * _UNITS[quantity[len(digits) :]]


class _Recount:
    """Looks at the end state. That is enough, as pods are only added and a spread workload starts from no pods."""

    def __init__(self, snapshot: list[Data], placed: list[Placement]) -> None:
        self.nodes = {each["metadata"]["name"]: each for each in snapshot if each["kind"] == "Node"}
        self.placed = placed
        self.specs_on: dict[str, list[Data]] = defaultdict(list)
        self.hosts: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.repelled: dict[tuple[str, str], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self.counts = cache(self._counts)
        self.domains = cache(lambda key: {self.label(node, key) for node in self.nodes})
        for _, node in placed:
            if node not in self.nodes:
                raise Wrong(f"there is no node {node}")
        for pod in snapshot:
            if pod["kind"] == "Pod":
                metadata, spec = pod["metadata"], pod["spec"]
                self._add(metadata["namespace"], metadata["labels"]["app"], spec, spec["nodeName"])
        for app, node in placed:
            self._add(app.namespace, app.name, app.spec, node)

    def label(self, node: str, key: str) -> str:
        return self.nodes[node]["metadata"]["labels"][key]

    def violations(self) -> Iterator[str]:
        for node in dict.fromkeys(node for _, node in self.placed):
            used = Counter(pods=1000 * len(self.specs_on[node]))
            for container in (each for spec in self.specs_on[node] for each in spec["containers"]):
                used.update({name: amount(value) for name, value in container["resources"]["requests"].items()})
            room = self.nodes[node]["status"]["allocatable"]
            yield from (f"{node} has too little {name}" for name in used if used[name] > amount(room[name]))
        for app, node in self.placed:
            yield from (f"{app.name} on {node} breaks {rule}" for rule in self._broken(app, node))

    def _broken(self, app: App, node: str) -> Iterator[str]:
        terms = _required(app.spec, "nodeAffinity")
        if terms and not any(
            all(self.label(node, each["key"]) in each["values"] for each in term["matchExpressions"])
            for term in terms["nodeSelectorTerms"]
        ):
            yield "node affinity"
        for other, key in map(_target, _required(app.spec, "podAffinity")):
            counts = self.counts(app.namespace, other, key)
            # A workload that attracts itself may start anywhere, and must then stay in that domain.
            if not counts[self.label(node, key)] or (other == app.name and len(counts) > 1):
                yield "pod affinity"
        for other, key in map(_target, _required(app.spec, "podAntiAffinity")):
            if self.counts(app.namespace, other, key)[self.label(node, key)] > (other == app.name):
                yield "pod anti-affinity"
        for key, domains in self.repelled[app.namespace, app.name].items():
            if domains[self.label(node, key)]:
                yield "another workload's anti-affinity"
        for constraint in app.spec.get("topologySpreadConstraints", ()):
            if constraint["whenUnsatisfiable"] == "DoNotSchedule":
                other, key = _target(constraint)
                counts = self.counts(app.namespace, other, key)
                if (
                    counts[self.label(node, key)] - min(counts[each] for each in self.domains(key))
                    > constraint["maxSkew"]
                ):
                    yield "topology spread"

    def _add(self, namespace: str, name: str, spec: Data, node: str) -> None:
        self.specs_on[node].append(spec)
        self.hosts[namespace, name].append(node)
        for other, key in map(_target, _required(spec, "podAntiAffinity")):
            if other != name:
                self.repelled[namespace, other][key][self.label(node, key)] += 1

    def _counts(self, namespace: str, name: str, key: str) -> Counter[str]:
        return Counter(self.label(node, key) for node in self.hosts[namespace, name])


def _required(spec: Data, kind: str):
    return spec.get("affinity", {}).get(kind, {}).get(REQUIRED, ())


def _target(term: Data) -> tuple[str, str]:
    return term["labelSelector"]["matchLabels"]["app"], term["topologyKey"]
