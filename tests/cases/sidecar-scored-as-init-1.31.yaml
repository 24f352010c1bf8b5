# Before 1.32 NodeResourcesFit scores a placed pod's sidecar as an init container.
version: 1.31.4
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
- apiVersion: v1
  kind: Pod
  metadata: {name: first, namespace: default}
  spec:
    containers:
    - name: c
      image: app:1
      resources:
        requests: {cpu: 500m}
    nodeName: n1
    initContainers:
    - name: side
      image: side:1
      restartPolicy: Always
      resources:
        requests: {cpu: 500m}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: default}
  spec:
    containers:
    - name: c
      image: app:1
      resources:
        requests: {cpu: 100m}
real:
  feasible: [n1, n2]
  scores:
    n2: {TaintToleration: 300, NodeResourcesFit: 95, NodeResourcesBalancedAllocation: 97}
    n1: {TaintToleration: 300, NodeResourcesFit: 80, NodeResourcesBalancedAllocation: 72}
