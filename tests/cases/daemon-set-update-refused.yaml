# A DaemonSet deletes an old pod before it finds that the new one is refused.
version: 1.34.3
namespace: refused
step:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent, namespace: refused}
  spec:
    selector:
      matchLabels: {app: agent}
    template:
      metadata:
        labels: {app: agent}
      spec:
        nodeSelector: {pool: refused}
        containers:
        - name: c
          image: agent:2
          resources:
            requests: {cpu: 1500m}
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: refused-n1
    uid: 7a7adf72-a198-4f2b-961d-8616dcbe033c
    creationTimestamp: '2026-12-25T15:10:27Z'
    labels: {kubernetes.io/hostname: refused-n1, pool: refused}
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
  spec: {}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:27Z', reason: KubeletReady}
- apiVersion: v1
  kind: Node
  metadata:
    name: refused-n2
    uid: b5433c74-f398-477c-b9cc-1620d01b7164
    creationTimestamp: '2026-12-25T15:10:27Z'
    labels: {kubernetes.io/hostname: refused-n2, pool: refused}
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
  spec: {}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:27Z', reason: KubeletReady}
- apiVersion: v1
  kind: LimitRange
  metadata: {name: limits, namespace: refused, uid: a84908c1-7484-4677-a76b-34afb2f3bada, creationTimestamp: '2026-12-25T15:10:27Z'}
  spec:
    limits:
    - type: Container
      max: {cpu: '1'}
      default: {cpu: '1'}
      defaultRequest: {cpu: '1'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: agent-8wghh
    generateName: agent-
    namespace: refused
    uid: 62a325a8-0a41-4571-882f-f6c5365901ec
    generation: 1
    creationTimestamp: '2026-12-25T15:10:31Z'
    labels: {app: agent, controller-revision-hash: 749768d5fd, pod-template-generation: '1'}
    annotations: {kubernetes.io/limit-ranger: 'LimitRanger plugin set: cpu limit for container c'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: 02d2a49f-cc12-4b54-9db0-2d7102d800d5, controller: true,
      blockOwnerDeletion: true}
  spec:
    containers:
    - name: c
      image: agent:1
      resources:
        limits: {cpu: '1'}
        requests: {cpu: 100m}
    restartPolicy: Always
    nodeSelector: {pool: refused}
    nodeName: refused-n2
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [refused-n2]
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
- apiVersion: v1
  kind: Pod
  metadata:
    name: agent-gh4bf
    generateName: agent-
    namespace: refused
    uid: 29525ed0-553b-4683-8798-dea35da3e006
    generation: 1
    creationTimestamp: '2026-12-25T15:10:31Z'
    labels: {app: agent, controller-revision-hash: 749768d5fd, pod-template-generation: '1'}
    annotations: {kubernetes.io/limit-ranger: 'LimitRanger plugin set: cpu limit for container c'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: 02d2a49f-cc12-4b54-9db0-2d7102d800d5, controller: true,
      blockOwnerDeletion: true}
  spec:
    containers:
    - name: c
      image: agent:1
      resources:
        limits: {cpu: '1'}
        requests: {cpu: 100m}
    restartPolicy: Always
    nodeSelector: {pool: refused}
    nodeName: refused-n1
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [refused-n1]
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
    - {type: Initialized, status: 'True', lastTransitionTime: '2026-12-25T15:10:31Z'}
    - {type: ContainersReady, status: 'True', lastTransitionTime: '2026-12-25T15:10:31Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2026-12-25T15:10:31Z'}
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2026-12-25T15:10:31Z'}
    startTime: '2026-12-25T15:10:31Z'
    containerStatuses:
    - {name: c, ready: true, restartCount: 0, image: 'agent:1', started: true}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: refused
    uid: 02d2a49f-cc12-4b54-9db0-2d7102d800d5
    generation: 1
    creationTimestamp: '2026-12-25T15:10:31Z'
    annotations: {deprecated.daemonset.template.generation: '1', kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"annotations":{},"name":"agent","namespace":"refused"},"spec":{"selector":{"matchLabels":{"app":"agent"}},"template":{"metadata":{"labels":{"app":"agent"}},"spec":{"containers":[{"image":"agent:1","name":"c","resources":{"requests":{"cpu":"100m"}}}],"nodeSelector":{"pool":"refused"}}}}}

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
          image: agent:1
          resources:
            requests: {cpu: 100m}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
        restartPolicy: Always
        terminationGracePeriodSeconds: 30
        dnsPolicy: ClusterFirst
        nodeSelector: {pool: refused}
        securityContext: {}
        schedulerName: default-scheduler
    updateStrategy:
      type: RollingUpdate
      rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    revisionHistoryLimit: 10
  status: {currentNumberScheduled: 2, numberMisscheduled: 0, desiredNumberScheduled: 2, numberReady: 2, observedGeneration: 1,
    updatedNumberScheduled: 2, numberAvailable: 2}
real: {'agent agent:1 untouched': 1, agent has a pod for refused-n2: 1}
