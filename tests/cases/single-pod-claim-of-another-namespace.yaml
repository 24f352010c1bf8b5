# In preemption, a claim of the same name in another namespace passes for the ReadWriteOncePod claim in use.
version: 1.34.3
objects:
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: high}
  value: 9000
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
  kind: PersistentVolumeClaim
  metadata:
    name: data
    namespace: default
    annotations: {pv.kubernetes.io/bind-completed: 'yes'}
  spec:
    storageClassName: ''
    accessModes: [ReadWriteOncePod]
    resources:
      requests: {storage: 1Gi}
    volumeName: pv-default
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: pv-default}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOncePod]
    csi: {driver: block.example.com, volumeHandle: default}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data
    namespace: team-a
    annotations: {pv.kubernetes.io/bind-completed: 'yes'}
  spec:
    storageClassName: ''
    accessModes: [ReadWriteOncePod]
    resources:
      requests: {storage: 1Gi}
    volumeName: pv-team-a
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: pv-team-a}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOncePod]
    csi: {driver: block.example.com, volumeHandle: team-a}
- apiVersion: v1
  kind: Pod
  metadata: {name: holder, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    nodeName: n1
    priorityClassName: high
    priority: 9000
    volumes:
    - name: v
      persistentVolumeClaim: {claimName: data}
- apiVersion: v1
  kind: Pod
  metadata: {name: namesake, namespace: team-a}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    nodeName: n2
    volumes:
    - name: v
      persistentVolumeClaim: {claimName: data}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    priorityClassName: high
    volumes:
    - name: v
      persistentVolumeClaim: {claimName: data}
real:
  message: '0/2 nodes are available: 2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access
    mode already in-use by another pod.'
  feasible: []
  preemption:
    node: n2
    victims: [team-a/namesake]
