"""Which new pod stands in for each one that was taken away. Kubernetes keeps no such link; people ask for it."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from kubeplace.cluster.pods import PodInfo
from kubeplace.model.meta import Key, ObjectRef
from kubeplace.model.pod import Pod


@dataclass(slots=True)
class Successor:
    name: str
    node: str
    """Where it was bound, even if it has since been taken away in its turn. Empty if it never was."""


class Successions:
    def __init__(self) -> None:
        self.by_removal: dict[int, Successor] = {}
        self._vacancies: dict[tuple[ObjectRef, str], deque[int]] = {}
        self._unbound: dict[Key, Successor] = {}

    def removed(self, number: int, pod: Pod) -> None:
        self._unbound.pop(pod.key, None)
        if owner := pod.owner:
            self._vacancies.setdefault(_seat(owner, pod.name, pod.spec.node_name), deque()).append(number)

    def created(self, infos: Iterable[PodInfo]) -> None:
        for info in infos if self._vacancies else ():
            if not (info.owner and (waiting := self._vacancies.get(_seat(info.owner, info.key[1], info.pin)))):
                continue
            successor = Successor(info.key[1], info.pod.spec.node_name)
            self.by_removal[waiting.popleft()] = self._unbound[info.key] = successor

    def bound(self, bindings: Iterable[tuple[PodInfo, str]]) -> None:
        for info, node in bindings if self._unbound else ():
            if successor := self._unbound.pop(info.key, None):
                successor.node = node


def _seat(owner: ObjectRef, pod: str, node: str) -> tuple[ObjectRef, str]:
    """A StatefulSet's pod is replaced under its name, a DaemonSet's on its node, and any other by the next one."""
    return owner, {"StatefulSet": pod, "DaemonSet": node}.get(owner.kind, "")
