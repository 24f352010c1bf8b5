apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
    labels:
      kubernetes.io/hostname: node-1
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      topology.kubernetes.io/region: region-1
      topology.kubernetes.io/zone: zone-a
    annotations:
      kubeplace/sketched: "true"
  spec: {}
  status:
    capacity:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
    allocatable:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    name: node-2
    labels:
      kubernetes.io/hostname: node-2
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      topology.kubernetes.io/region: region-1
      topology.kubernetes.io/zone: zone-b
    annotations:
      kubeplace/sketched: "true"
  spec: {}
  status:
    capacity:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
    allocatable:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: standard
    annotations:
      storageclass.kubernetes.io/is-default-class: "true"
  provisioner: disk.example.com
  volumeBindingMode: WaitForFirstConsumer
