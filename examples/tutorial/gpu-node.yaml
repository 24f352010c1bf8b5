# A node that is set aside for GPU work.
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels:
    kubernetes.io/hostname: gpu-1
    topology.kubernetes.io/zone: zone-a
    pool: gpu
    gpu-memory-gib: "24"
spec:
  taints:
  - {key: dedicated, value: gpu, effect: NoSchedule}
status:
  allocatable: {cpu: "16", memory: 64Gi, nvidia.com/gpu: "2", pods: "110"}
