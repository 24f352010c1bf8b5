"""Which objects each controller owns, with the counts that controllers ask for on every sync."""

from collections.abc import Sequence

from kubeplace.model.meta import Object, ObjectRef
from kubeplace.model.pod import Pod


class Owned:
    __slots__ = ("active", "objects", "unready", "writes")

    def __init__(self) -> None:
        self.objects: dict[str, Object] = {}
        """By name: pods, or a Deployment's ReplicaSets, or a CronJob's Jobs."""
        self.active: dict[str, Pod] = {}
        self.unready: dict[str, Pod] = {}
        """The active pods that do not serve."""
        self.writes = 0

    @property
    def pods(self) -> list[Pod]:
        return [obj for obj in self.objects.values() if isinstance(obj, Pod)]

    @property
    def ready(self) -> int:
        return len(self.active) - len(self.unready)


_NOTHING = Owned()


class OwnerIndex:
    def __init__(self) -> None:
        self.by_id: dict[ObjectRef, Owned] = {}

    def __getitem__(self, owner: Object) -> Owned:
        """Kept current only while the owner owns something: look it up again after a change."""
        return self.by_id.get(owner.ref, _NOTHING)

    def remove(self, id: ObjectRef, name: str) -> None:
        owned = self.by_id[id]
        owned.writes += 1
        owned.active.pop(name, None)
        owned.unready.pop(name, None)
        del owned.objects[name]
        if not owned.objects:
            del self.by_id[id]

    def add(self, id: ObjectRef, objects: Sequence[Object]) -> None:
        """Or update."""
        owned = self.by_id.get(id) or self.by_id.setdefault(id, Owned())
        owned.writes += len(objects)
        active, unready = owned.active, owned.unready
        for obj in objects:
            owned.objects[name := obj.metadata.name] = obj
            if type(obj) is Pod:
                active.pop(name, None)
                unready.pop(name, None)
                if obj.ready:
                    active[name] = obj
                elif obj.active:
                    active[name] = unready[name] = obj
