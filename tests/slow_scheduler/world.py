"""The cluster and the profile that one decision sees."""

from collections import defaultdict

from tests.slow_scheduler.basics import get, labels, name, namespace

_FILTERS = [
    *("NodeUnschedulable", "NodeName", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit"),
    *("VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone", "PodTopologySpread"),
    *("InterPodAffinity", "DynamicResources"),
]
_WEIGHTS = {
    "TaintToleration": 3,
    "NodeAffinity": 2,
    "NodeResourcesFit": 1,
    "PodTopologySpread": 2,
    "InterPodAffinity": 2,
    "NodeResourcesBalancedAllocation": 1,
    "ImageLocality": 1,
}
_DEFAULT_PLUGINS = [*_FILTERS, "DefaultPreemption", "NodeResourcesBalancedAllocation", "ImageLocality"]
_IMPLEMENTED_BY = {
    "preFilter": _FILTERS[3:],
    "filter": _FILTERS,
    "postFilter": ["DynamicResources", "DefaultPreemption"],
    "preScore": list(_WEIGHTS),
    "score": list(_WEIGHTS),
}


class Profile:
    def __init__(self, data):
        self._plugins = data.get("plugins") or {}
        self.args = defaultdict(dict, {entry["name"]: entry["args"] for entry in data.get("pluginConfig") or []})
        enabled, disabled = self._listed("multiPoint")
        kept = [] if "*" in disabled else [plugin for plugin in _DEFAULT_PLUGINS if plugin not in disabled]
        self._everywhere = {plugin: _WEIGHTS.get(plugin, 1) for plugin in kept} | enabled

    def _listed(self, point):
        enabled = {p["name"]: p.get("weight") or 1 for p in get(self._plugins, point, "enabled", default=[])}
        return enabled, [p["name"] for p in get(self._plugins, point, "disabled", default=[])]

    def at(self, point):
        """The plugins of an extension point, in order, with their weights."""
        enabled, disabled = self._listed(point)
        inherited = {
            plugin: weight
            for plugin, weight in self._everywhere.items()
            if plugin in _IMPLEMENTED_BY[point] and plugin not in disabled and "*" not in disabled
        }
        overriding = {plugin: weight for plugin, weight in enabled.items() if plugin in inherited}
        return overriding | inherited | enabled


class World:
    def __init__(self, objects, pod, config):
        self.all = defaultdict(list)
        for obj in objects:
            self.all[obj["kind"]].append(obj)
        profiles = {p.get("schedulerName", "default-scheduler"): p for p in get(config, "profiles") or [{}]}
        self.profile = Profile(profiles[_scheduler(pod)])
        self.nodes = {name(node): node for node in self.all["Node"]}
        self.pods_on, self.nominated_on = defaultdict(list), defaultdict(list)
        for other in self.all["Pod"]:
            same = (namespace(other), name(other)) == (namespace(pod), name(pod))
            if same or get(other, "status", "phase") in ("Succeeded", "Failed"):
                continue
            if other["spec"].get("nodeName"):
                self.pods_on[other["spec"]["nodeName"]].append(other)
            elif _scheduler(other) in profiles:
                self.nominated_on[get(other, "status", "nominatedNodeName")].append(other)
        self.placed = [(other, node) for key, node in self.nodes.items() for other in self.pods_on[key]]

    def find(self, kind, wanted, in_namespace=""):
        return next((obj for obj in self.all[kind] if (namespace(obj), name(obj)) == (in_namespace, wanted)), None)

    def namespace_labels(self, wanted):
        found = self.find("Namespace", wanted)
        return {**(labels(found) if found else {}), "kubernetes.io/metadata.name": wanted}


class Trial:
    """One node, with some of its pods taken off and some others put on."""

    def __init__(self, world, node, removed=(), added=()):
        self.node, self.removed, self.added = node, list(removed), list(added)
        gone = {id(pod) for pod in removed}
        self.pods = [pod for pod in world.pods_on[name(node)] if id(pod) not in gone] + self.added
        self.placed = [pair for pair in world.placed if id(pair[0]) not in gone] + [(pod, node) for pod in added]


def _scheduler(pod):
    return pod["spec"].get("schedulerName") or "default-scheduler"
