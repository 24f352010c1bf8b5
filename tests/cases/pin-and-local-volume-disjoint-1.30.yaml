# In 1.30 a volume's hosts narrow the nodes as matchFields does, and the two can leave none.
version: 1.30.3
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
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values: [n2]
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
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [n1]
real:
  message: '0/2 nodes are available: node(s) didn''t satisfy plugin(s) [NodeAffinity VolumeBinding] simultaneously.
    preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
  feasible: []
