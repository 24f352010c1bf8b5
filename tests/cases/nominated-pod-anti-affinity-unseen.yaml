# InterPodAffinity skips a pod with nothing to test, so a nominated pod's anti-affinity does not keep it out.
version: 1.34.3
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
- apiVersion: v1
  kind: Pod
  metadata: {name: waiting, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {app: web}
  status: {phase: Pending, nominatedNodeName: n1}
pod:
  apiVersion: v1
  kind: Pod
  metadata:
    name: web
    namespace: default
    labels: {app: web}
  spec:
    containers:
    - {name: c, image: 'app:1'}
real:
  feasible: [n1]
