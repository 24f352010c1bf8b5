# A control-plane node, with its usual taint.
apiVersion: v1
kind: Node
metadata:
  name: control-1
  labels:
    kubernetes.io/hostname: control-1
    topology.kubernetes.io/zone: zone-a
    node-role.kubernetes.io/control-plane: ""
spec:
  taints:
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
