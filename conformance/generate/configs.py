"""KubeSchedulerConfigurations: several profiles, with plugins reweighted, reordered and switched off."""

from conformance.generate.dice import GPU, present
from conformance.generate.pods import node_affinity, spread

_SCORES = [
    *("TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity"),
    *("NodeResourcesBalancedAllocation", "ImageLocality"),
]
# VolumeBinding and NodePorts are never switched off: pods would be bound that no kubelet could start.
_FILTERS = [
    *("NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodeResourcesFit", "VolumeRestrictions"),
    *("NodeVolumeLimits", "VolumeZone", "PodTopologySpread", "InterPodAffinity"),
]
_RESOURCES = ["cpu", "memory", "ephemeral-storage", GPU, "hugepages-2Mi"]


def scheduler_config(dice, nodes):
    if dice.chance(0.5):
        return None
    names = ["default-scheduler", "second", "third"][: dice.randint(1, 3)]
    profiles = [present(schedulerName=name, plugins=_plugins(dice), pluginConfig=_args(dice, nodes)) for name in names]
    return {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "profiles": profiles}


def _plugins(dice):
    def named(plugins, *, weighted=False):
        return [{"name": name, **dice.maybe(0.8 * weighted, weight=dice.randint(0, 9))} for name in plugins]

    def perhaps(probability, options, most=2):
        return dice.some(options, most) if dice.chance(probability) else []

    off = perhaps(0.3, sorted({*_FILTERS, *_SCORES, "DefaultPreemption"}))
    # A plugin that is both disabled and enabled moves to the end.
    relisted = perhaps(0.4, sorted({*_FILTERS, *_SCORES}), 3)
    relisted += [name for name in off if name not in relisted and dice.chance(0.3)]
    filters, scores = ([name for name in names if name not in off] for names in (_FILTERS, _SCORES))
    first = perhaps(0.4, [*filters, "NodePorts", "VolumeBinding"], 4)
    rescored = perhaps(0.5, scores, 3)
    unscored = ["*"] if rescored and dice.chance(0.25) else perhaps(0.3, scores)
    return present(
        multiPoint=present(enabled=named(relisted, weighted=True), disabled=named(off)),
        filter=present(
            enabled=named(first),
            disabled=named(perhaps(0.25, filters)),
        ),
        postFilter=present(disabled=named(perhaps(0.1, ["DefaultPreemption", "*"], 1))),
        score=present(enabled=named(rescored, weighted=True), disabled=named(unscored)),
    )


def _args(dice, nodes):
    strategy = {
        "type": dice.pick("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"),
        **dice.maybe(0.7, resources=[{"name": r, "weight": dice.randint(1, 5)} for r in dice.some(_RESOURCES, 4)]),
    }
    if strategy["type"] == "RequestedToCapacityRatio":
        points = sorted(dice.some(range(0, 101, 5), 4))
        shape = [{"utilization": point, "score": dice.randint(0, 10)} for point in points]
        strategy["requestedToCapacityRatio"] = {"shape": shape}
    ignored = dice.pick({}, {}, {"ignoredResources": [GPU, "cpu"]}, {"ignoredResourceGroups": ["example.com"]})
    args = {
        "NodeResourcesFit": {"scoringStrategy": strategy, **ignored},
        "NodeResourcesBalancedAllocation": {"resources": [{"name": r, "weight": 1} for r in dice.some(_RESOURCES, 5)]},
        "InterPodAffinity": {
            **dice.maybe(0.7, hardPodAffinityWeight=dice.pick(0, 5, 100)),
            **dice.maybe(0.5, ignorePreferredTermsOfExistingPods=True),
        },
        "PodTopologySpread": {"defaultingType": "List", **dice.maybe(0.85, defaultConstraints=spread(dice))},
        "NodeAffinity": present(addedAffinity=node_affinity(dice, nodes, required=0.3, preferred=0.7, parses=True)),
    }
    return [{"name": plugin, "args": value} for plugin, value in args.items() if dice.chance(0.45)]
