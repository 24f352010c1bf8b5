"""Cuts a case down to what its disagreement needs."""

from itertools import islice

# What the API server fills into every pod and node, and nothing here reads.
_NOISE = {
    *("terminationMessagePath", "terminationMessagePolicy", "imagePullPolicy", "dnsPolicy", "securityContext"),
    *("enableServiceLinks", "terminationGracePeriodSeconds", "deletionGracePeriodSeconds", "qosClass"),
    *("daemonEndpoints", "nodeInfo", "lastProbeTime", "lastHeartbeatTime", "lastState", "state", "imageID"),
}
# Fields that an object can lose and still be accepted.
_OPTIONAL = {
    *("config", "plugins", "pluginConfig", "multiPoint", "filter", "postFilter", "score", "enabled", "disabled"),
    *("labels", "annotations", "ownerReferences", "finalizers", "creationTimestamp", "generation", "conditions"),
    *("affinity", "nodeAffinity", "podAffinity", "podAntiAffinity", "namespaces", "namespaceSelector"),
    *("requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"),
    *("nodeSelector", "tolerations", "topologySpreadConstraints", "volumes", "initContainers", "resources", "ports"),
    *("containerStatuses", "initContainerStatuses", "taints", "images", "restartPolicy"),
}


def without_noise(obj):
    def stripped(data):
        if isinstance(data, dict):
            return {key: stripped(value) for key, value in data.items() if key not in _NOISE}
        return list(map(stripped, data)) if isinstance(data, list) else data

    return stripped(obj) if obj["kind"] in ("Pod", "Node") else obj


def fewer(items, still_fails):
    """Drops runs of items, from long ones down to single ones."""
    size = max(len(items) // 2, 1)
    while size:
        start = 0
        while start < len(items):
            candidate = items[:start] + items[start + size :]
            if still_fails(candidate):
                items = candidate
            else:
                start += size
        size //= 2
    return items


def simpler(data, still_fails):
    """Drops optional fields and list items, one at a time."""
    kept = 0
    while (candidate := next(islice(_reductions(data), kept, None), None)) is not None:
        if still_fails(candidate):
            data = candidate
        else:
            kept += 1
    return data


def _reductions(data, parent=""):
    if isinstance(data, list):
        for i, item in enumerate(data):
            if len(data) > 1 and parent != "objects":
                yield data[:i] + data[i + 1 :]
            yield from ([*data[:i], smaller, *data[i + 1 :]] for smaller in _reductions(item))
    elif isinstance(data, dict):
        for key, value in data.items():
            needed = key == "resources" and "accessModes" in data
            if (key in _OPTIONAL or parent == "labels" or (key == "capacity" and "allocatable" in data)) and not needed:
                yield {other: data[other] for other in data if other != key}
            yield from (data | {key: smaller} for smaller in _reductions(value, key))
