"""Whether two pod templates are the same one, which decides if an apply starts a rollout."""

import zlib
from hashlib import blake2s
from typing import Any

import msgspec

from kubeplace.model.labels import POD_TEMPLATE_HASH
from kubeplace.model.meta import replace
from kubeplace.model.pod_spec import PodTemplate
from kubeplace.model.quantity import milli
from kubeplace.model.security import SECURITY_FIELDS
from kubeplace.model.workloads import RESTARTED_AT

DIGEST = "kubeplace/template-digest"
"""Stands in for a template's dropped fields. Like the pod-template-hash beside it, it is a 32-bit hash of the whole.

Snapshots store it, so what `_canonical` makes of a template must never change.
"""

# What the API server fills into a template: writing one of these out changes nothing.
_DEFAULTS: dict[str, tuple[object, ...]] = {
    "terminationMessagePath": ("/dev/termination-log",),
    "terminationMessagePolicy": ("File",),
    "terminationGracePeriodSeconds": (30,),
    "dnsPolicy": ("ClusterFirst",),
    "schedulerName": ("default-scheduler",),
    "protocol": ("TCP",),
    "scheme": ("HTTP",),
    "timeoutSeconds": (1,),
    "periodSeconds": (10,),
    "successThreshold": (1,),
    "failureThreshold": (3,),
    "defaultMode": (0o644,),
    "expirationSeconds": (3600,),
    "apiVersion": ("v1",),
    "volumeMode": ("Filesystem",),
    "divisor": ("0", 0),
    "iscsiInterface": ("default",),
}
# Pointers in Go, so that false, 0 or {} differs from unset. Any other empty value is dropped by the API server.
_KEPT_WHEN_EMPTY = frozenset(
    {
        *("allowPrivilegeEscalation", "privileged", "readOnlyRootFilesystem", "runAsNonRoot", "runAsUser"),
        *("runAsGroup", "fsGroup", "automountServiceAccountToken", "enableServiceLinks", "shareProcessNamespace"),
        *("hostUsers", "optional", "terminationGracePeriodSeconds", "tolerationSeconds", "labelSelector"),
        *("namespaceSelector", "defaultMode"),
    }
)
_QUANTITY_MAPS = frozenset({"requests", "limits", "overhead"})
_STRING_MAPS = frozenset({"labels", "annotations", "nodeSelector", "matchLabels", "volumeAttributes"})
_BOOKKEEPING = (POD_TEMPLATE_HASH, RESTARTED_AT, DIGEST)
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"  # rand.SafeEncodeString
_PLACES = [len(_ALPHABET) ** power for power in range(7)]

_encode = msgspec.json.Encoder(order="sorted").encode


def with_digest(template: dict[str, Any]) -> dict[str, Any]:
    """The template with its digest among its annotations. One that a snapshot recorded is kept."""
    metadata = template.get("metadata", {})
    annotations = metadata.get("annotations", {}) if isinstance(metadata, dict) else None
    if not isinstance(annotations, dict) or DIGEST in annotations:
        return template
    digest = blake2s(_encode(_canonical(template)), digest_size=4).hexdigest()
    if isinstance(spec := template.get("spec"), dict):
        template = {**template, "spec": {"securityContext": {}, **spec}}  # SetDefaults_PodSpec
    return {**template, "metadata": {**metadata, "annotations": {**annotations, DIGEST: digest}}}


def placement_fields(template: PodTemplate, *, security: bool = False) -> bytes:
    """The labels and the modelled spec in a canonical form."""
    data = {"labels": template.metadata.labels, "spec": msgspec.to_builtins(template.spec)}
    spec = data["spec"]
    parts = spec, *(part for key in ("containers", "initContainers", "volumes") for part in spec.get(key, ()))
    for part in () if security else parts:
        for key in SECURITY_FIELDS.intersection(part):
            del part[key]
    # Older snapshots hold no medium of an emptyDir.
    spec["volumes"] = [each | {"emptyDir": {}} for each in spec.get("volumes", ()) if len(each) > 1]
    spec.pop("activeDeadlineSeconds", None)  # Older snapshots do not hold it.
    spec["resourceClaims"] = [each.name for each in template.spec.resource_claims]  # Nor their sources.
    return _encode(_canonical(data))


def same_template(a: PodTemplate, b: PodTemplate) -> bool:
    """Mirrors EqualIgnoreHash."""
    if _marks(a) != _marks(b):
        return False
    claims = zip(a.spec.resource_claims, b.spec.resource_claims, strict=False)
    if any(one != other and one.source and other.source for one, other in claims):
        return False
    alike = a.spec == b.spec and _without_bookkeeping(a.metadata.labels) == _without_bookkeeping(b.metadata.labels)
    security = bool(a.spec.security_context and b.spec.security_context)
    return alike or placement_fields(a, security=security) == placement_fields(b, security=security)


def template_hash(template: PodTemplate, collisions: int = 0) -> str:
    """A stand-in for ComputeHash, which hashes a Go-specific dump."""
    spec = replace(template.spec, security_context=None)  # The digest covers it.
    return safe_encode(zlib.crc32(_encode((_marks(template), template.metadata.labels, spec, collisions))), 7)


def safe_encode(number: int, length: int) -> str:
    return "".join([_ALPHABET[number // place % 27] for place in _PLACES[:length]])


def _marks(template: PodTemplate) -> tuple[str | None, str | None]:
    annotations = template.metadata.annotations
    return annotations.get(DIGEST), annotations.get(RESTARTED_AT)


def _without_bookkeeping(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in _BOOKKEEPING}


def _canonical(mapping: dict[str, Any], parent: str = "") -> dict[str, Any]:
    out = {}
    for key, value in mapping.items():
        if isinstance(value, dict):
            if key in _QUANTITY_MAPS:
                value = {name: _amount(amount) for name, amount in value.items()}
            else:
                value = _without_bookkeeping(value) if key in _STRING_MAPS else _canonical(value, key)
        elif isinstance(value, (list, tuple)):
            value = [_canonical(item, key) if isinstance(item, dict) else item for item in value]
        elif value in _DEFAULTS.get(key, ()) or _is_default(key, value, mapping, parent):
            continue
        elif key in ("sizeLimit", "divisor"):
            value = _amount(value)
        if value or (value is not None and key in _KEPT_WHEN_EMPTY):
            out["serviceAccountName" if key == "serviceAccount" else key] = value
    return out


def _is_default(key: str, value: object, siblings: dict[str, Any], parent: str) -> bool:
    if key == "imagePullPolicy":
        name, _, digest = str(siblings.get("image", "")).partition("@")
        tag = name.rpartition("/")[2].partition(":")[2]
        return value == ("Always" if tag == "latest" or not (tag or digest) else "IfNotPresent")
    return (parent, key, value) in (("spec", "restartPolicy", "Always"), ("httpGet", "path", "/"))


def _amount(quantity: Any) -> str:
    try:
        return str(milli(quantity))
    except (ValueError, TypeError):
        return str(quantity)
