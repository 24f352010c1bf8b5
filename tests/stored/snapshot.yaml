apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-1
    labels:
      kubernetes.io/hostname: node-1
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      topology.kubernetes.io/region: region-1
      topology.kubernetes.io/zone: zone-a
  status:
    capacity:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
    allocatable:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
- apiVersion: v1
  kind: Node
  metadata:
    name: node-2
    labels:
      kubernetes.io/hostname: node-2
      kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      topology.kubernetes.io/region: region-1
      topology.kubernetes.io/zone: zone-b
  status:
    capacity:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
    allocatable:
      cpu: "4"
      memory: 16Gi
      ephemeral-storage: 100Gi
      pods: "110"
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata:
    name: standard
    annotations:
      storageclass.kubernetes.io/is-default-class: "true"
  provisioner: disk.example.com
  volumeBindingMode: WaitForFirstConsumer
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: pvc-default.data-db-0
  spec:
    capacity:
      storage: 1Gi
    accessModes:
    - ReadWriteOnce
    claimRef:
      namespace: default
      name: data-db-0
    storageClassName: standard
    nodeAffinity:
      required:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values:
            - zone-b
    csi:
      driver: disk.example.com
      volumeHandle: pvc-default.data-db-0
  status:
    phase: Bound
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data-db-0
    namespace: default
    labels:
      app: db
    annotations:
      pv.kubernetes.io/bind-completed: "yes"
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeName: pvc-default.data-db-0
    storageClassName: standard
  status:
    phase: Bound
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: web
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
  spec:
    selector:
      matchLabels:
        app: web
    maxUnavailable: 1
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
  spec:
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
        annotations:
          kubeplace/template-digest: 948aa1aa
      spec:
        containers:
        - name: main
          image: app:1
          resources:
            requests:
              cpu: 500m
        topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels:
              app: web
    replicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-8sl8vbh
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
    labels:
      app: web
      pod-template-hash: 8sl8vbh
    annotations:
      deployment.kubernetes.io/revision: "1"
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: web
      controller: true
  spec:
    selector:
      matchLabels:
        app: web
        pod-template-hash: 8sl8vbh
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 8sl8vbh
        annotations:
          kubeplace/template-digest: 948aa1aa
      spec:
        containers:
        - name: main
          image: app:1
          resources:
            requests:
              cpu: 500m
        topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels:
              app: web
    replicas: 2
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: db
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
  spec:
    selector:
      matchLabels:
        app: db
    template:
      metadata:
        labels:
          app: db
        annotations:
          kubeplace/template-digest: 6b5295d6
      spec:
        containers:
        - name: main
          image: app:1
    replicas: 1
    serviceName: db
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
  status:
    currentRevision: db-wjhj8hj
    updateRevision: db-wjhj8hj
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: logs
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
  spec:
    selector:
      matchLabels:
        app: logs
    template:
      metadata:
        labels:
          app: logs
        annotations:
          kubeplace/template-digest: 49c7c680
      spec:
        containers:
        - name: main
          image: app:1
- apiVersion: v1
  kind: Pod
  metadata:
    name: db-0
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
    labels:
      app: db
      statefulset.kubernetes.io/pod-name: db-0
      apps.kubernetes.io/pod-index: "0"
      controller-revision-hash: db-wjhj8hj
    annotations:
      kubeplace/template-digest: 6b5295d6
    ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: db
      controller: true
  spec:
    nodeName: node-2
    containers:
    - name: main
      image: app:1
    tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-0
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - type: Ready
      status: "True"
      lastTransitionTime: "2026-01-01T02:00:02Z"
    startTime: "2026-01-01T02:00:02Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: logs-62sxv
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
    labels:
      app: logs
      controller-revision-hash: ng9tcqm
      pod-template-generation: "1"
    annotations:
      kubeplace/template-digest: 49c7c680
    ownerReferences:
    - apiVersion: apps/v1
      kind: DaemonSet
      name: logs
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: main
      image: app:1
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-1
    tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
    - key: node.kubernetes.io/disk-pressure
      operator: Exists
      effect: NoSchedule
    - key: node.kubernetes.io/memory-pressure
      operator: Exists
      effect: NoSchedule
    - key: node.kubernetes.io/pid-pressure
      operator: Exists
      effect: NoSchedule
    - key: node.kubernetes.io/unschedulable
      operator: Exists
      effect: NoSchedule
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - type: Ready
      status: "True"
      lastTransitionTime: "2026-01-01T02:00:02Z"
    startTime: "2026-01-01T02:00:02Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: logs-zsdnj
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
    labels:
      app: logs
      controller-revision-hash: ng9tcqm
      pod-template-generation: "1"
    annotations:
      kubeplace/template-digest: 49c7c680
    ownerReferences:
    - apiVersion: apps/v1
      kind: DaemonSet
      name: logs
      controller: true
  spec:
    nodeName: node-2
    containers:
    - name: main
      image: app:1
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-2
    tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
    - key: node.kubernetes.io/disk-pressure
      operator: Exists
      effect: NoSchedule
    - key: node.kubernetes.io/memory-pressure
      operator: Exists
      effect: NoSchedule
    - key: node.kubernetes.io/pid-pressure
      operator: Exists
      effect: NoSchedule
    - key: node.kubernetes.io/unschedulable
      operator: Exists
      effect: NoSchedule
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - type: Ready
      status: "True"
      lastTransitionTime: "2026-01-01T02:00:02Z"
    startTime: "2026-01-01T02:00:02Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-8sl8vbh-tlwc6
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
    labels:
      app: web
      pod-template-hash: 8sl8vbh
    annotations:
      kubeplace/template-digest: 948aa1aa
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-8sl8vbh
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: main
      image: app:1
      resources:
        requests:
          cpu: 500m
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchLabels:
          app: web
    tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - type: Ready
      status: "True"
      lastTransitionTime: "2026-01-01T02:00:02Z"
    startTime: "2026-01-01T02:00:02Z"
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-8sl8vbh-pdh2q
    namespace: default
    creationTimestamp: "2026-01-01T02:00:02Z"
    labels:
      app: web
      pod-template-hash: 8sl8vbh
    annotations:
      kubeplace/template-digest: 948aa1aa
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: web-8sl8vbh
      controller: true
  spec:
    nodeName: node-2
    containers:
    - name: main
      image: app:1
      resources:
        requests:
          cpu: 500m
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchLabels:
          app: web
    tolerations:
    - key: node.kubernetes.io/not-ready
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    - key: node.kubernetes.io/unreachable
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 300
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - type: Ready
      status: "True"
      lastTransitionTime: "2026-01-01T02:00:02Z"
    startTime: "2026-01-01T02:00:02Z"
