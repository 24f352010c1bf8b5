# Two web nodes in two zones, and a tainted batch node.
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1, kubernetes.io/os: linux, topology.kubernetes.io/zone: a, pool: web, disk: ssd, rack: r1}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: {kubernetes.io/hostname: node-2, kubernetes.io/os: linux, topology.kubernetes.io/zone: b, pool: web, disk: ssd}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: batch-1
  labels: {kubernetes.io/hostname: batch-1, kubernetes.io/os: linux, topology.kubernetes.io/zone: b, pool: batch, disk: hdd}
spec:
  taints: [{key: dedicated, value: batch, effect: NoSchedule}]
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
