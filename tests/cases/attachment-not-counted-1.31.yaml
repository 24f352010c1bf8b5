# Before 1.32 a VolumeAttachment that no pod uses does not count toward the attach limit.
version: 1.31.4
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
- apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: n1}
  spec:
    drivers:
    - name: block.example.com
      nodeID: n1
      allocatable: {count: 1}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data
    namespace: default
    annotations: {pv.kubernetes.io/bind-completed: 'yes'}
  spec:
    storageClassName: ''
    accessModes: [ReadWriteOnce]
    resources:
      requests: {storage: 1Gi}
    volumeName: pv-default
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: pv-default}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOnce]
    csi: {driver: block.example.com, volumeHandle: default}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: pv-team-a}
  spec:
    capacity: {storage: 1Gi}
    accessModes: [ReadWriteOnce]
    csi: {driver: block.example.com, volumeHandle: team-a}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: left}
  spec:
    attacher: block.example.com
    nodeName: n1
    source: {persistentVolumeName: pv-team-a}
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
