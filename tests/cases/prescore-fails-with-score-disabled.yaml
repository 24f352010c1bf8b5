# NodeAffinity's PreScore runs, and fails, even where its Score is disabled.
version: 1.34.3
config:
  apiVersion: kubescheduler.config.k8s.io/v1
  kind: KubeSchedulerConfiguration
  profiles:
  - plugins:
      score:
        disabled:
        - {name: NodeAffinity}
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
- apiVersion: v1
  kind: Node
  metadata:
    name: n2
    labels: {kubernetes.io/hostname: n2}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference:
            matchExpressions:
            - key: cores
              operator: Gt
              values: [8Gi]
real: {message: 'running PreScore plugin "NodeAffinity": [0].matchExpressions[0].values[0]: Invalid value: "8Gi":
    for ''Gt'', ''Lt'' operators, the value must be an integer'}
