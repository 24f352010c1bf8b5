# A node keeps one old pod: the Pending one of the last update goes, and frees the surge.
version: 1.34.3
namespace: surge
step:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent, namespace: surge}
  spec:
    selector:
      matchLabels: {app: agent}
    template:
      metadata:
        labels: {app: agent}
      spec:
        nodeSelector: {pool: surge}
        containers:
        - name: c
          image: agent:3
          resources:
            requests: {cpu: '9'}
    updateStrategy:
      rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: surge-n1
    uid: 203473b8-552b-46eb-a4fb-df9dc628d588
    creationTimestamp: '2026-12-25T15:10:27Z'
    labels: {kubernetes.io/hostname: surge-n1, pool: surge}
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
  spec: {}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:27Z', reason: KubeletReady}
- apiVersion: v1
  kind: Node
  metadata:
    name: surge-n2
    uid: edde2a10-838f-468d-a562-a413140f1496
    creationTimestamp: '2026-12-25T15:10:27Z'
    labels: {kubernetes.io/hostname: surge-n2, pool: surge}
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
  spec: {}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:27Z', reason: KubeletReady}
- apiVersion: v1
  kind: Pod
  metadata:
    name: agent-qk4fp
    generateName: agent-
    namespace: surge
    uid: 8a5d83cc-59e2-42a5-8f79-48465f5c186b
    generation: 1
    creationTimestamp: '2026-12-25T15:10:31Z'
    labels: {app: agent, controller-revision-hash: 54679f8d56, pod-template-generation: '1'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: 1a9b77fa-060e-4a69-a181-45274f55c3da, controller: true,
      blockOwnerDeletion: true}
  spec:
    containers:
    - name: c
      image: agent:1
      resources:
        requests: {cpu: 100m}
    restartPolicy: Always
    nodeSelector: {pool: surge}
    nodeName: surge-n2
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [surge-n2]
    schedulerName: default-scheduler
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/pid-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: Initialized, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    - {type: ContainersReady, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    startTime: '2026-12-25T15:10:32Z'
    containerStatuses:
    - {name: c, ready: true, restartCount: 0, image: 'agent:1', started: true}
- apiVersion: v1
  kind: Pod
  metadata:
    name: agent-xcf4f
    generateName: agent-
    namespace: surge
    uid: fa2c57cd-2aa8-400e-9e6b-9cf771a43a72
    generation: 1
    creationTimestamp: '2026-12-25T15:10:36Z'
    labels: {app: agent, controller-revision-hash: bd6c575bd, pod-template-generation: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: 1a9b77fa-060e-4a69-a181-45274f55c3da, controller: true,
      blockOwnerDeletion: true}
  spec:
    containers:
    - name: c
      image: agent:2
      resources:
        requests: {cpu: '9'}
    restartPolicy: Always
    nodeSelector: {pool: surge}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [surge-n1]
    schedulerName: default-scheduler
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/pid-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Pending
    conditions:
    - {type: PodScheduled, observedGeneration: 1, status: 'False', lastTransitionTime: '2026-12-25T15:10:36Z', reason: Unschedulable,
      message: '0/4 nodes are available: 1 Insufficient cpu, 3 node(s) didn''t satisfy plugin(s) [NodeAffinity].
        no new claims to deallocate, preemption: 0/4 nodes are available: 4 Preemption is not helpful for scheduling.'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: agent-zlwgc
    generateName: agent-
    namespace: surge
    uid: 85fd4f28-444f-407d-8faa-afc34d21d1cb
    generation: 1
    creationTimestamp: '2026-12-25T15:10:31Z'
    labels: {app: agent, controller-revision-hash: 54679f8d56, pod-template-generation: '1'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: 1a9b77fa-060e-4a69-a181-45274f55c3da, controller: true,
      blockOwnerDeletion: true}
  spec:
    containers:
    - name: c
      image: agent:1
      resources:
        requests: {cpu: 100m}
    restartPolicy: Always
    nodeSelector: {pool: surge}
    nodeName: surge-n1
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [surge-n1]
    schedulerName: default-scheduler
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/pid-pressure, operator: Exists, effect: NoSchedule}
    - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
    priority: 0
    preemptionPolicy: PreemptLowerPriority
  status:
    phase: Running
    conditions:
    - {type: Initialized, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    - {type: ContainersReady, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:32Z'}
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T15:10:31Z'}
    startTime: '2026-12-25T15:10:32Z'
    containerStatuses:
    - {name: c, ready: true, restartCount: 0, image: 'agent:1', started: true}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: surge
    uid: 1a9b77fa-060e-4a69-a181-45274f55c3da
    generation: 2
    creationTimestamp: '2026-12-25T15:10:31Z'
    annotations: {deprecated.daemonset.template.generation: '2', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"annotations":{},"name":"agent","namespace":"surge"},"spec":{"selector":{"matchLabels":{"app":"agent"}},"template":{"metadata":{"labels":{"app":"agent"}},"spec":{"containers":[{"image":"agent:2","name":"c","resources":{"requests":{"cpu":"9"}}}],"nodeSelector":{"pool":"surge"}}},"updateStrategy":{"rollingUpdate":{"maxSurge":1,"maxUnavailable":0}}}}

        '}
  spec:
    selector:
      matchLabels: {app: agent}
    template:
      metadata:
        labels: {app: agent}
      spec:
        containers:
        - name: c
          image: agent:2
          resources:
            requests: {cpu: '9'}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
        restartPolicy: Always
        terminationGracePeriodSeconds: 30
        dnsPolicy: ClusterFirst
        nodeSelector: {pool: surge}
        securityContext: {}
        schedulerName: default-scheduler
    updateStrategy:
      type: RollingUpdate
      rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    revisionHistoryLimit: 10
  status: {currentNumberScheduled: 2, numberMisscheduled: 0, desiredNumberScheduled: 2, numberReady: 2, observedGeneration: 2,
    numberAvailable: 2}
real: {'agent agent:1 untouched': 2, 'agent agent:3 pending': 1, agent has a pod for surge-n1: 1, agent has a pod for surge-n2: 1}
