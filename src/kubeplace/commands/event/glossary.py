"""What each wording of an event means. The test of this file holds it to every wording that the plugins have."""

import re
from functools import cache
from typing import NamedTuple

from kubeplace.commands.event.paste import AUTOSCALERS, loosely
from kubeplace.scheduler.framework import Rule
from kubeplace.scheduler.plugins.dynamic_resources import AllocatedRule, AllocationRule
from kubeplace.scheduler.plugins.inter_pod_affinity import AffinityRule, AntiAffinityRule, RepelledRule
from kubeplace.scheduler.plugins.node_affinity import AddedAffinityRule, LabelRule
from kubeplace.scheduler.plugins.node_ports import PortRule
from kubeplace.scheduler.plugins.node_unschedulable import CordonRule
from kubeplace.scheduler.plugins.node_volume_limits import AttachLimitRule
from kubeplace.scheduler.plugins.pod_topology_spread import SkewRule, TopologyKeyRule
from kubeplace.scheduler.plugins.taint_toleration import TaintRule
from kubeplace.scheduler.plugins.volume_restrictions import DiskRule
from kubeplace.scheduler.plugins.volume_zone import VolumeZoneRule
from kubeplace.scheduler.preemption import NO_VICTIMS, NOT_HELPFUL


class Entry(NamedTuple):
    wordings: tuple[str, ...]
    """Of every release. `*` stands for anything, and the meaning has the first such as `{}`."""
    meaning: str
    plugin: str | None = None
    field: str | None = None
    look: str = ""
    """What to ask kubectl. `NAMESPACE` stands for the pod's flag."""


def _of(rule: type[Rule], meaning: str, field: str | None, look: str, *older: str) -> Entry:
    return Entry((rule.reason, *older), meaning, rule.plugin, field, look)


def _fit(meaning: str, field: str | None, *wordings: str) -> Entry:
    return Entry(wordings, meaning, "NodeResourcesFit", field, "describe nodes")


def _volume(meaning: str, look: str, *wordings: str, plugin: str = "VolumeBinding") -> Entry:
    return Entry(wordings, meaning, plugin, "volumes", look)


_LABELS, _PODS = "get nodes --show-labels", "get pods NAMESPACE -o wide --show-labels"
_TAINTS = "get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints"
_CLAIMS, _VOLUMES, _DEVICES = "describe pvc NAMESPACE", "describe pv", "get resourceclaims,resourceslices NAMESPACE"

ENTRIES = (
    _of(CordonRule, "The node is cordoned, as during a drain or an upgrade.", None, "get nodes"),
    Entry(
        ("node(s) didn't satisfy plugin*",),
        "The pod is tied to other nodes by name, as a DaemonSet's is, or by a local volume.",
    ),
    _of(
        TaintRule,
        "The node has a taint that the pod does not tolerate. The event does not say which.",
        "tolerations",
        _TAINTS,
        "node(s) had taints that the pod didn't tolerate",
    ),
    Entry(
        ("node(s) had untolerated taint {*}", "node(s) had taint {*}, that the pod didn't tolerate"),
        "The node has the taint {}, which the pod does not tolerate. Only its first such taint is named.",
        TaintRule.plugin,
        "tolerations",
        _TAINTS,
    ),
    _of(
        AddedAffinityRule,
        "The node is outside the addedAffinity of the scheduler's own profile. No rule of the pod is to blame.",
        "schedulerName",
        _LABELS,
    ),
    _of(
        LabelRule,
        "The node lacks a label that the pod requires.",
        "nodeSelector or affinity.nodeAffinity",
        _LABELS,
        "node(s) didn't match Pod's node affinity",
        "node(s) didn't match node selector",
    ),
    Entry(
        ("pod affinity terms conflict",),
        "The pod's node affinity requires two different node names at once.",
        LabelRule.plugin,
        "affinity.nodeAffinity",
    ),
    _of(
        PortRule,
        "Another pod on the node holds a host port that this one needs. With hostNetwork, every port is one.",
        "hostPort",
        "get pods -A -o wide",
    ),
    _fit("The node already runs as many pods as it allows, however small they are.", None, "Too many pods"),
    _fit(
        "The node has less {} left than the pod requests, or has none. What counts is what its pods request, not "
        "what they use.",
        "resources.requests",
        "Insufficient *",
    ),
    _of(DiskRule, "Another pod on the node mounts the same disk, which cannot be shared.", "volumes", _PODS),
    _volume(
        "A claim of the pod is ReadWriteOncePod, and another pod has it.",
        _CLAIMS,
        "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
        "another pod",
        "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode",
        plugin=DiskRule.plugin,
    ),
    _of(AttachLimitRule, "The node has as many disks attached as its driver allows.", "volumes", "describe csinodes"),
    _volume(
        "The storage driver {} does not run on the node.",
        "describe csinodes",
        "* CSI driver is not installed on the node",
        plugin=AttachLimitRule.plugin,
    ),
    _volume(
        "A volume of the pod cannot be reached from the node: it is in another zone, or on another node.",
        _VOLUMES,
        "node(s) didn't match PersistentVolume's node affinity",
        "node(s) had volume node affinity conflict",
    ),
    _volume(
        "No free volume that suits a claim can be reached from the node, and its class cannot make one there.",
        _CLAIMS,
        "node(s) didn't find available persistent volumes to bind",
    ),
    _volume(
        "The storage driver publishes too little capacity for a new volume on the node, or none.",
        "get csistoragecapacities -A",
        "node(s) did not have enough free storage",
    ),
    _volume(
        "A claim is bound to a volume that no longer exists.",
        _CLAIMS,
        "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
        'persistentvolumeclaim "*" bound to non-existent persistentvolume "*"',
        'persistentvolume "*" not found',
    ),
    _volume(
        "A claim has no volume yet, and must get one before any node is looked at. Its own events say why: often "
        "there is no default StorageClass, or the provisioner fails.",
        _CLAIMS,
        "pod has unbound immediate PersistentVolumeClaims",
        "pod has unbound PersistentVolumeClaims",
        "PersistentVolumeClaim had no pv name and storageClass name",
        "PersistentVolume had no name",
    ),
    _volume("The claim {} does not exist in the pod's namespace.", "get pvc -A", 'persistentvolumeclaim "*" not found'),
    _volume("The claim {} is being deleted.", _CLAIMS, 'persistentvolumeclaim "*" is being deleted'),
    _volume("The class {} does not exist.", "get storageclasses", 'storageclass.storage.k8s.io "*" not found'),
    _volume(
        "The claim {} is yet to be created. That takes a moment, unless a quota refuses it.",
        "get events NAMESPACE",
        'waiting for ephemeral volume controller to create the persistentvolumeclaim "*"',
    ),
    _volume(
        "The pod's ephemeral volume needs the name of the claim {}, which belongs to something else.",
        _CLAIMS,
        "PVC * was not created for pod * (pod is not owner)",
    ),
    _of(VolumeZoneRule, "A volume of the pod is labelled with another zone than the node's.", "volumes", _VOLUMES),
    _of(
        TopologyKeyRule,
        "The node lacks the label that a spread constraint has as its topologyKey.",
        "topologySpreadConstraints",
        _LABELS,
    ),
    _of(
        SkewRule,
        "One more pod there would exceed maxSkew. The emptiest zone or node sets the limit, even if it is full or "
        "tainted.",
        "topologySpreadConstraints",
        _PODS,
    ),
    _of(
        AffinityRule,
        "No pod that this one must be near runs on the node, or in its zone.",
        "affinity.podAffinity",
        _PODS,
    ),
    _of(
        AntiAffinityRule,
        "A pod that this one must avoid runs on the node, or in its zone. In a rollout, that is often its own old pod.",
        "affinity.podAntiAffinity",
        _PODS,
    ),
    _of(
        RepelledRule,
        "A pod that runs there has an anti-affinity which matches this pod's labels. The rule is that pod's.",
        "labels",
        _PODS,
    ),
    Entry(
        ("node(s) didn't match pod affinity/anti-affinity", "node(s) didn't match pod affinity/anti-affinity rules"),
        "Pod affinity or anti-affinity refuses the node. Old releases count these nodes again, under the exact reason.",
        AffinityRule.plugin,
    ),
    _of(AllocatedRule, "A resource claim already has devices that the node cannot reach.", "resourceClaims", _DEVICES),
    _of(AllocationRule, "The node has too few free devices that suit the pod's claims.", "resourceClaims", _DEVICES),
    Entry(
        ("resourceclaim in use",),
        "A resource claim has all the pods that it may.",
        AllocatedRule.plugin,
        "resourceClaims",
        _DEVICES,
    ),
    Entry(
        ("request *: device class * does not exist",),
        "The request {} of a resource claim names a DeviceClass that does not exist.",
        AllocatedRule.plugin,
        "resourceClaims",
        "get deviceclasses",
    ),
    Entry(("no nodes available to schedule pods",), "The cluster has no nodes at all.", look="get nodes"),
    _volume(
        "A node was chosen, but a volume was not made or bound in time. The claim's own events say why.",
        _CLAIMS,
        'running PreBind plugin "VolumeBinding": *',
    ),
    Entry(
        ('running "*" filter plugin: *', 'running PreScore plugin "*": *', 'running PreFilter plugin "*": *'),
        "This is an error, and no verdict on the nodes: the plugin {} failed, for the reason that it gives.",
    ),
    Entry(("skip schedule deleting pod: *",), "The pod was deleted before it had a node."),
    # The preemption clause, and what stands beside it.
    Entry((NOT_HELPFUL,), "No eviction would help: the node is refused for what it is, not for what runs there."),
    Entry(
        (NO_VICTIMS, "No victims found on node * for preemptor pod *"),
        "No pod on the node has a lower priority than this one.",
        field="priorityClassName",
    ),
    Entry(("not eligible due to preemptionPolicy=Never",), "The pod's PriorityClass forbids it to evict others."),
    Entry(
        ("not eligible due to a terminating pod on the nominated node",),
        "The pod has evicted others, and waits for them to end.",
    ),
    Entry(("found a potential placement for pod on node *, preempting * victims",), "The pod evicts others from {}."),
    Entry(
        ("no new claims to deallocate", "still not schedulable", "not found"),
        "Ignore this: the plugin for devices adds it whatever the cause.",
    ),
    Entry(
        ("deallocation of ResourceClaim completed",), "A claim gave up its devices, so the next attempt may do better."
    ),
    # The autoscalers.
    Entry(
        (f"{AUTOSCALERS[0]}*",),
        "The Cluster Autoscaler adds no node: each group is at its limit or backing off, or its new node would refuse "
        "the pod too. These counts are of node groups, not nodes.",
    ),
    Entry((f"{AUTOSCALERS[1]}*",), "The Cluster Autoscaler is adding a node, which takes some minutes."),
    Entry((f"{AUTOSCALERS[2]}*",), "Karpenter adds no node: no NodePool can make one that takes the pod."),
    Entry((f"{AUTOSCALERS[3]}*",), "Karpenter has a node for the pod, or is starting one."),
)


def look_up(text: str) -> tuple[Entry, str] | None:
    """With what the wording's first `*` stands for."""
    for entry in ENTRIES:
        for wording in entry.wordings:
            if found := _pattern(wording).fullmatch(text):
                return entry, "".join(found.groups()[:1]).replace(" ", "")
    return None


@cache
def _pattern(wording: str) -> re.Pattern[str]:
    return re.compile(r"\s*(.*?)\s*".join(map(loosely, wording.split("*"))), re.IGNORECASE)
