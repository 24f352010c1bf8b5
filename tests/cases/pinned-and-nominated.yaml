# The plugin that refused the nominated node is also named for the nodes that matchFields rules out.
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
  kind: Node
  metadata:
    name: n2
    labels: {kubernetes.io/hostname: n2}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
- apiVersion: v1
  kind: Pod
  metadata: {name: big, namespace: default}
  spec:
    containers:
    - name: c
      image: app:1
      resources:
        requests: {cpu: '2'}
    nodeName: n1
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: daemon, namespace: default}
  spec:
    containers:
    - name: c
      image: app:1
      resources:
        requests: {cpu: '1'}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [n1]
  status: {phase: Pending, nominatedNodeName: n1}
real:
  message: '0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn''t satisfy plugin(s) [NodeAffinity NodeResourcesFit].
    no new claims to deallocate, preemption: 0/2 nodes are available: 1 No preemption victims found for incoming
    pod, 1 Preemption is not helpful for scheduling.'
  feasible: []
