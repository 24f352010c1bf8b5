"""JSON to the model's objects, leniently: unknown fields are dropped and null means absent."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, TypeVar, cast

import msgspec

from kubeplace.manifests import limits
from kubeplace.manifests.causes import did_you_mean
from kubeplace.manifests.scalars import whole
from kubeplace.manifests.schema import schema
from kubeplace.model import devices, karpenter, policy, storage, workloads
from kubeplace.model.findings import InputError, Path
from kubeplace.model.instance_type import InstanceType
from kubeplace.model.kinds import KINDS, from_data
from kubeplace.model.meta import Object, Quantity, ResourceList, replace
from kubeplace.model.node import Node
from kubeplace.model.node_groups import ClusterAutoscaler
from kubeplace.model.pod import Pod
from kubeplace.model.pod_spec import PodSpec
from kubeplace.model.quantity import milli

T = TypeVar("T", bound=Object)

_MISMATCH = re.compile(r"Expected `([^`]*)`, got `([^`]*)` - at `\$(.*)`")
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]")
_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "array": list, "object": dict}
TYPE_WORDS: dict[type, str] = {
    str: "a string",
    int: "an integer",
    float: "a fraction",
    bool: "a boolean",
    list: "a list",
    dict: "a mapping",
    type(None): "null",
}

_decode_plain = msgspec.json.Decoder(float_hook=lambda text: whole(float(text))).decode


class Unreadable(Exception):
    def __init__(self, message: str, path: Path = ()) -> None:
        self.message, self.path = message, path


def decode(cls: type[T], raw: bytes) -> T:
    """One object as an API server sends it."""
    try:
        return cast(T, build(cls, raw, None))
    except Unreadable as fault:
        raise InputError(f"cannot read a {cls.__name__} from the API server: {fault.message}") from None


def build(cls: type[Object], raw: bytes | msgspec.Raw, namespace: str | None) -> Object:
    obj = None
    if decoder := _direct_decoder(cls):
        try:  # noqa: SIM105 (suppress() would add a third to the cost of a pod)
            obj = decoder.decode(raw)
        except (msgspec.DecodeError, RecursionError):
            pass
    if obj is None:
        data = plain(raw)
        obj = _convert(cls, without_nulls(data) if b"null" in bytes(raw) else data)
    metadata = obj.metadata
    if not metadata.name and not metadata.generate_name:
        raise Unreadable("`metadata.name` is missing", ("metadata", "name"))
    try:
        for resources in resource_lists(obj):
            for name in resources:
                milli(amount := resources[name])
    except ValueError as error:
        raise Unreadable(str(error), next(_paths_of(plain(raw), name, amount), ())) from None
    if namespace is not None and metadata.namespace != namespace:
        return replace(obj, metadata=replace(metadata, namespace=namespace))
    return obj


@lru_cache(maxsize=1024)
def require_other_kind(api_version: str, kind: str) -> None:
    """Other kinds are passed over, so a slip such as `kind: node` must not be taken for one."""
    if "." in api_version.rpartition("/")[0] or kind.endswith("List"):
        return
    if kind in KINDS:
        raise Unreadable(f"`apiVersion` should be `{KINDS[kind].api_version}`", ("apiVersion",))
    if (near := did_you_mean(kind, KINDS, 0.75)) and not schema().versions_of(kind):
        raise Unreadable(f"there is no such kind: {near}", ("kind",))


def plain(raw: bytes | msgspec.Raw) -> dict[str, Any]:
    if oversized(raw):
        raise Unreadable(limits.TOO_LARGE)
    text = bytes(raw)
    try:
        data = _decode_plain(text)
    except RecursionError:
        raise Unreadable(limits.TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise Unreadable(str(error)) from None
    if not isinstance(data, dict):
        raise Unreadable(f"expected an object, but found {TYPE_WORDS[type(data)]}")
    if text.count(b"{") + text.count(b"[") > limits.DEPTH and _too_deep(data):
        raise Unreadable(limits.TOO_DEEP)
    return data


def oversized(raw: bytes | msgspec.Raw) -> bool:
    if not limits.OBJECT_VALUES < len(raw) <= limits.OBJECT_BYTES:
        return len(raw) > limits.OBJECT_BYTES
    structure = _STRING.sub(b"", bytes(raw))
    return sum(map(structure.count, b",[{")) > limits.OBJECT_VALUES


def without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {k: v if type(v) is str else without_nulls(v) for k, v in value.items() if v is not None}
    if type(value) is list:
        return [without_nulls(item) for item in value if item is not None]
    return value


def dotted(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


@cache
def _direct_decoder(cls: type[Object]) -> "msgspec.json.Decoder[Object] | None":
    return None if getattr(cls, "template_path", ()) else msgspec.json.Decoder(cls)


def _convert(cls: type[Object], data: dict[str, Any]) -> Object:
    try:
        return from_data(cls, data)
    except msgspec.ValidationError as error:
        mismatch = _MISMATCH.fullmatch(str(error))
        if mismatch is None:
            raise Unreadable(str(error)) from None
    wanted, found = _TYPES[mismatch[1].split(" | ")[0]], _TYPES[mismatch[2]]
    path: Path = ()
    value: Any = data
    steps = _STEP.findall(mismatch[3])
    for (name, index), (field, _) in zip(steps, [*steps[1:], ("", "")], strict=True):
        # msgspec does not say which entry of a map it stopped at.
        step = name or (int(index) if index else next(key for key in value if type(_field(value[key], field)) is found))
        path, value = (*path, step), value[step]
    advice = ": put it in quotes" if wanted is str and found not in (list, dict) else ""
    words = "a string or a number" if "int | " in mismatch[1] and "str" in mismatch[1] else TYPE_WORDS[wanted]
    raise Unreadable(f"`{dotted(path)}` must be {words}, but it is {TYPE_WORDS[found]}{advice}", path)


def _field(entry: Any, name: str) -> Any:
    return entry.get(name) if name and type(entry) is dict else entry


def _too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(limits.DEPTH):
        level = [v for c in level for v in (c.values() if type(c) is dict else c) if type(v) in (dict, list)]
        if not level:
            return False
    return True


def resource_lists(obj: Object) -> Iterable[ResourceList]:
    """Every place where the model keeps quantities."""
    if type(obj) is Pod:
        lists = _of_pod_spec(obj.spec)
        for status in obj.status.container_statuses + obj.status.init_container_statuses:
            lists.append(status.allocated_resources)
            if status.resources:
                lists += (status.resources.requests, status.resources.limits)
        return lists
    if isinstance(obj, workloads.Workload):
        claims = obj.spec.volume_claim_templates if isinstance(obj, workloads.StatefulSet) else ()
        return _of_pod_spec(obj.template.spec) + [claim.spec.resources.requests for claim in claims]
    match obj:
        case Node() | karpenter.NodeClaim():
            return obj.status.capacity, obj.status.allocatable
        case karpenter.NodePool():
            return (obj.spec.limits,)
        case karpenter.EC2NodeClass():
            return obj.spec.quantities
        case InstanceType():
            return obj.spec.capacity, obj.spec.overhead
        case ClusterAutoscaler():
            templates = [group.template for group in obj.spec.node_groups if group.template]
            return [each for template in templates for each in resource_lists(template)]
        case storage.PersistentVolumeClaim():
            return (obj.spec.resources.requests,)
        case storage.PersistentVolume():
            return (obj.spec.capacity,)
        case storage.CSIStorageCapacity():
            sizes = {"capacity": obj.capacity, "maximumVolumeSize": obj.maximum_volume_size}
            return ({name: size for name, size in sizes.items() if size is not None},)
        case devices.ResourceSlice():
            return [{"value": each.value} for device in obj.spec.devices for each in device.capacity.values()]
        case policy.RuntimeClass():
            return (obj.overhead.pod_fixed,)
        case policy.ResourceQuota():
            return obj.spec.hard, obj.status.used
        case policy.LimitRange():
            return [field for item in obj.spec.limits for field in msgspec.structs.astuple(item) if type(field) is dict]
    return ()


def _of_pod_spec(spec: PodSpec) -> list[ResourceList]:
    lists = [spec.overhead]
    for container in spec.containers + spec.init_containers:
        lists += (container.resources.requests, container.resources.limits)
    if spec.resources:
        lists += (spec.resources.requests, spec.resources.limits)
    for volume in spec.volumes:
        if volume.ephemeral:
            lists.append(volume.ephemeral.volume_claim_template.spec.resources.requests)
    return lists


def _paths_of(data: Any, name: str, amount: Quantity, path: Path = ()) -> Iterator[Path]:
    for step, value in data.items() if isinstance(data, dict) else enumerate(data):
        if step == name and value == amount:
            yield (*path, step)
        elif isinstance(value, dict | list):
            yield from _paths_of(value, name, amount, (*path, step))
