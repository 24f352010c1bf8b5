"""What every object has: metadata, owners and label selectors."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, ClassVar, Self

import msgspec

Labels = Mapping[str, str]
Quantity = str | int | float
ResourceList = dict[str, Quantity]
IntOrPercent = int | str
Key = tuple[str, str]
"""(namespace, name); the namespace of a cluster-scoped object is empty."""

replace = msgspec.structs.replace


class Struct(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """Immutable, so that replicas share their template's parts and an undo only has to keep the old object."""


class ObjectRef(msgspec.Struct, frozen=True, order=True, gc=False, cache_hash=True):
    """Names an object of any kind, whether or not it is at hand."""

    kind: str
    namespace: str
    name: str

    @property
    def title(self) -> str:
        return f"{self.kind}/{self.name}"


listing_order: Callable[[ObjectRef], tuple[str, str, str]] = attrgetter("namespace", "name", "kind")


class OwnerReference(Struct, frozen=True):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False

    def within(self, namespace: str) -> ObjectRef:
        """A custom resource, which may share a built-in kind's name, is told apart by its group."""
        kind = f"{self.kind}.{self.api_version.partition('/')[0]}" if "." in self.api_version else self.kind
        return ObjectRef(kind, namespace, self.name)


class ObjectMeta(Struct, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[OwnerReference, ...] = ()


class Expression(Struct, frozen=True):
    """A LabelSelectorRequirement or a NodeSelectorRequirement."""

    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class LabelSelector(Struct, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Expression, ...] = ()


class Condition(Struct, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    last_transition_time: str | None = None


class Object(Struct, frozen=True):
    api_version: ClassVar[str] = "v1"
    namespaced: ClassVar[bool] = True
    custom_kind: ClassVar[str] = ""
    """For a custom resource: its kind as an ObjectRef has it."""

    metadata: ObjectMeta = ObjectMeta()

    @property
    def kind(self) -> str:
        return type(self).__name__

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def labels(self) -> dict[str, str]:
        return self.metadata.labels

    @property
    def key(self) -> Key:
        metadata = self.metadata
        return metadata.namespace, metadata.name

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef(self.custom_kind or type(self).__name__, self.metadata.namespace, self.metadata.name)

    @property
    def title(self) -> str:
        return self.ref.title

    @property
    def owner(self) -> ObjectRef | None:
        """Its controller."""
        for owner in self.metadata.owner_references:
            if owner.controller:
                return owner.within(self.metadata.namespace)
        return None

    @property
    def controller(self) -> OwnerReference | None:
        for owner in self.metadata.owner_references:
            if owner.controller:
                return owner
        return None

    @property
    def as_owner(self) -> tuple[OwnerReference]:
        """The ownerReferences of what it controls."""
        return (OwnerReference(self.api_version, self.kind, self.name, self.metadata.uid, controller=True),)

    def with_metadata(self, **changes: Any) -> Self:
        return replace(self, metadata=replace(self.metadata, **changes))

    def with_spec(self, **changes: Any) -> Self:
        return replace(self, spec=replace(self.spec, **changes))  # type: ignore[attr-defined]

    def with_status(self, **changes: Any) -> Self:
        return replace(self, status=replace(self.status, **changes))  # type: ignore[attr-defined]


def find_condition(conditions: tuple[Condition, ...], type: str) -> Condition | None:
    for condition in conditions:
        if condition.type == type:
            return condition
    return None
