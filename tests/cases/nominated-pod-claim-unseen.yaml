# VolumeRestrictions skips a pod whose ReadWriteOncePod claim is unused, even if a nominated pod wants it too.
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
  kind: Pod
  metadata: {name: waiting, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    volumes:
    - name: v
      persistentVolumeClaim: {claimName: data}
  status: {phase: Pending, nominatedNodeName: n1}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    volumes:
    - name: v
      persistentVolumeClaim: {claimName: data}
real:
  feasible: [n1]
