"""Storage classes, volumes and claims in every state, and the pod volumes that use them."""

from conformance.generate.dice import (
    BETA_ZONE,
    HOSTNAME,
    REGION,
    ZONE,
    ZONES,
    expression,
    manifest,
    node_selector,
    present,
)
from kubeplace.model.storage import BETA_STORAGE_CLASS, BIND_COMPLETED, NO_PROVISIONER, SELECTED_NODE

_BLOCK, _POOLED = "block.example.com", "pooled.example.com"
_DELAYED = ["anywhere", "zonal", "pooled", "local", "local"]


def claim_spec(storage_class, gibibytes, mode="ReadWriteOnce"):
    requests = {"storage": f"{gibibytes}Gi"}
    return {"storageClassName": storage_class, "accessModes": [mode], "resources": {"requests": requests}}


def storage_class(name, provisioner, **fields):
    return manifest(
        "StorageClass", name, provisioner=provisioner, **{"volumeBindingMode": "WaitForFirstConsumer"} | fields
    )


class Storage:
    """Adds to `objects` whatever the volumes that it hands out refer to."""

    def __init__(self, dice, nodes):
        self._dice, self._nodes, self._claims = dice, nodes, []
        self.objects = []
        if dice.emphasis("claims"):
            self._add_classes()
            self._add_limits()
            for _ in range(dice.randint(2, 10)):
                self._add_volume(
                    "local", dice.randint(1, 12), status={"phase": dice.pick(*["Available"] * 7, "Failed")}
                )

    def _add_classes(self):
        dice = self._dice

        def topology():
            terms = [{"key": ZONE, "values": dice.some(ZONES)}, {"key": "disk", "values": ["ssd"]}]
            return {"matchLabelExpressions": terms[: dice.pick(1, 1, 2)]}

        topologies = [topology(), {"matchLabelExpressions": [{"key": "rack", "values": ["r1"]}]}]
        self.objects += [
            storage_class("anywhere", _BLOCK),
            storage_class("zonal", _BLOCK, allowedTopologies=topologies[: dice.pick(1, 2)]),
            storage_class("pooled", _POOLED),
            storage_class("local", NO_PROVISIONER),
            storage_class("immediate", _BLOCK, volumeBindingMode="Immediate"),
            manifest("CSIDriver", _POOLED, spec={"storageCapacity": dice.chance(0.85)}),
        ]
        for i in range(dice.randint(1, 4)):
            where = dice.pick(*({"matchLabels": {ZONE: zone}} for zone in ZONES), {})
            fields = dice.maybe(0.9, nodeTopology=where) | dice.maybe(0.9, capacity=f"{dice.randint(1, 12)}Gi")
            fields |= dice.maybe(0.3, maximumVolumeSize=f"{dice.randint(1, 8)}Gi")
            self.objects.append(
                manifest("CSIStorageCapacity", f"room-{i}", "default", storageClassName="pooled", **fields)
            )

    def _add_limits(self):
        dice = self._dice
        for node in self._nodes:
            if dice.wants("attach limits", 0.6):
                drivers = [
                    {"name": driver, "nodeID": node, **dice.maybe(0.85, allocatable={"count": dice.randint(0, 3)})}
                    for driver in dice.some([_BLOCK, _POOLED])
                ]
                self.objects.append(manifest("CSINode", node, spec={"drivers": drivers}))

    def _add_volume(self, class_name, gibibytes, *, status, **fields):
        # No two have one size: the scheduler's choice between equal volumes has no defined order.
        dice, number = self._dice, len(self.objects)
        name, labels = f"pv-{number}", dice.maybe(0.5, speed="fast")
        spec = {
            "storageClassName": class_name,
            "capacity": {"storage": f"{gibibytes * 1024 + number}Mi"},
            "accessModes": dice.pick(["ReadWriteOnce"], ["ReadWriteOnce", "ReadWriteMany"]),
            "csi": {"driver": _POOLED if class_name == "pooled" else _BLOCK, "volumeHandle": name},
            **dice.maybe(0.07, volumeMode="Block"),
            **fields,
        }
        if dice.chance(0.65):
            where = dice.pick((ZONE, "In", dice.some(ZONES)), (HOSTNAME, "In", dice.some(self._nodes, 3)))
            spec["nodeAffinity"] = {"required": node_selector(expression(*where))}
            if dice.chance(0.1):
                by_name = expression("metadata.name", "In", [dice.choice(self._nodes)])
                spec["nodeAffinity"]["required"]["nodeSelectorTerms"].append({"matchFields": [by_name]})
        if dice.wants("zone labels", 0.25):
            labels |= dice.pick({dice.pick(ZONE, BETA_ZONE): "__".join(dice.some(ZONES))}, {REGION: "north"})
        self.objects.append(manifest("PersistentVolume", name, labels=labels, spec=spec, status=status))
        if dice.wants("attach limits", 0.15):
            source = {"persistentVolumeName": name}
            attachment = {"attacher": spec["csi"]["driver"], "nodeName": dice.choice(self._nodes), "source": source}
            self.objects.append(manifest("VolumeAttachment", name, spec=attachment))
        return name

    def _add_claim(self, name, namespace, *, bound, **metadata):
        dice, annotations = self._dice, {}
        class_name = dice.pick("immediate", "missing", "") if dice.chance(0.05) else dice.choice(_DELAYED)
        mode = (
            "ReadWriteOncePod" if dice.wants("single pod", 0.2) else dice.pick(*["ReadWriteOnce"] * 5, "ReadWriteMany")
        )
        spec = claim_spec(class_name, dice.randint(1, 8), mode)
        reference, phase = {"namespace": namespace, "name": name}, "Pending"
        if bound:
            volume = self._add_volume(class_name, 9, status={"phase": "Bound"}, claimRef=reference)
            spec["volumeName"] = "pv-gone" if dice.chance(0.03) else volume
            annotations |= dice.maybe(0.98, **{BIND_COMPLETED: "yes"})
            phase = "Lost" if dice.chance(0.02) else "Bound"
        elif dice.chance(0.1):
            annotations[SELECTED_NODE] = dice.choice(self._nodes)
        elif dice.chance(0.1):
            self._add_volume(class_name, dice.randint(3, 9), status={"phase": "Available"}, claimRef=reference)
        else:
            spec |= dice.maybe(0.15, selector={"matchLabels": {"speed": "fast"}}) | dice.maybe(0.05, volumeMode="Block")
            annotations |= dice.maybe(0.04, **{BETA_STORAGE_CLASS: dice.choice(_DELAYED)})
        metadata |= present(annotations=annotations) | dice.maybe(0.02, deletionTimestamp=dice.moment())
        self.objects.append(
            manifest("PersistentVolumeClaim", name, namespace, metadata=metadata, spec=spec, status={"phase": phase})
        )

    def _claim_volume(self, name, pod, namespace, running):
        dice = self._dice
        if not running and dice.wants("ephemeral", 0.12):
            owner = pod if dice.chance(0.9) else "another"
            reference = {"apiVersion": "v1", "kind": "Pod", "name": owner, "uid": owner, "controller": True}
            self._add_claim(f"{pod}-{name}", namespace, bound=dice.chance(0.3), ownerReferences=[reference])
            return {"ephemeral": {"volumeClaimTemplate": {"spec": claim_spec("anywhere", 1)}}}
        known = [claim for its_namespace, claim in self._claims if its_namespace == namespace]
        if known and dice.chance(0.35):
            return {"persistentVolumeClaim": {"claimName": dice.choice(known)}}
        # Numbered within the namespace, so that two namespaces have claims of one name.
        claim = f"data-{len(known)}"
        self._claims.append((namespace, claim))
        if dice.chance(0.98):
            self._add_claim(claim, namespace, bound=dice.chance(0.9 if running else 0.35))
        return {"persistentVolumeClaim": {"claimName": claim}}

    def _disk(self):
        dice = self._dice
        name, access = dice.pick("one", "two"), dice.maybe(0.5, readOnly=True)
        return dice.pick(
            {"awsElasticBlockStore": {"volumeID": name, **access}},
            {"gcePersistentDisk": {"pdName": name, **access}},
            {"iscsi": {"targetPortal": "portal", "iqn": f"iqn.2020-01.com.example:{name}", "lun": 0, **access}},
            {
                "rbd": {
                    "monitors": dice.some(["m1", "m2", "m3"]),
                    "image": name,
                    **access,
                    **dice.maybe(0.2, pool="cold"),
                }
            },
        )

    def volumes(self, pod, namespace, *, running):
        dice, volumes = self._dice, []
        if dice.wants("claims", 0.25):
            for name in ["v0", "v1", "v2"][: dice.pick(1, 1, 1, 2, 2, 3)]:
                volume = self._claim_volume(name, pod, namespace, running)
                if "ephemeral" in volume or not any(volume.items() <= other.items() for other in volumes):
                    volumes.append({"name": name, **volume})
        if dice.wants("inline disks", 0.15):
            volumes.append({"name": "disk", **self._disk()})
        return volumes
