# Objects that the API server accepts, using as many of its rules as possible. Tests mutate them.
apiVersion: v1
kind: Pod
metadata:
  name: placed
  labels: {app: web, example.com/track: stable}
  annotations: {example.com/Note: anything, controller.kubernetes.io/pod-deletion-cost: "5"}
  finalizers: [example.com/keep]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: abc, controller: true}]
spec:
  containers: [{name: main, image: nginx}]
  nodeSelector: {disk: ssd}
  schedulerName: default-scheduler
  schedulingGates: [{name: example.com/quota}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - {key: zone, operator: In, values: [a, b]}
          - {key: cores, operator: Gt, values: ["4"]}
          matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 10, preference: {matchExpressions: [{key: spot, operator: NotIn, values: ["true"]}]}}
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: zone
          labelSelector: {matchExpressions: [{key: app, operator: In, values: [cache]}]}
          namespaces: [default]
          namespaceSelector: {matchLabels: {team: a}}
          mismatchLabelKeys: [tenant]
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: Exists}]}
        matchLabelKeys: [example.com/track]
        mismatchLabelKeys: [tenant]
  topologySpreadConstraints:
  - maxSkew: 1
    minDomains: 2
    topologyKey: zone
    whenUnsatisfiable: DoNotSchedule
    nodeAffinityPolicy: Honor
    nodeTaintsPolicy: Honor
    labelSelector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
    matchLabelKeys: [example.com/track]
  tolerations:
  - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
  - {key: flaky, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
---
apiVersion: v1
kind: Pod
metadata: {name: running}
spec:
  nodeName: node-1
  hostname: web
  subdomain: shop
  hostNetwork: true
  restartPolicy: Always
  dnsPolicy: None
  dnsConfig: {nameservers: [10.0.0.10], searches: [shop.example], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 10.0.0.9, hostnames: [db.example]}]
  readinessGates: [{conditionType: example.com/ready}]
  imagePullSecrets: [{name: registry}]
  serviceAccountName: web
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 20
  os: {name: linux}
  resources: {requests: {cpu: "2"}, limits: {cpu: "4", memory: 4Gi}}
  resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
  securityContext:
    runAsUser: 1000
    fsGroup: 1000
    fsGroupChangePolicy: Always
    supplementalGroups: [5]
    seccompProfile: {type: Localhost, localhostProfile: audit.json}
    sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]
  initContainers:
  - {name: prepare, image: busybox, ports: [{containerPort: 81, hostPort: 81}], resources: {requests: {cpu: 1}}}
  - {name: proxy, image: envoy, restartPolicy: Always, startupProbe: {grpc: {port: 9000}}}
  containers:
  - name: main
    image: nginx
    imagePullPolicy: Always
    terminationMessagePolicy: File
    command: [serve]
    ports: [{name: http, containerPort: 80, hostPort: 80, protocol: TCP, hostIP: 10.0.0.1}, {containerPort: 53}]
    resources:
      requests: {cpu: 500m, memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi, ephemeral-storage: 1G}
      limits: {cpu: 1, memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
      claims: [{name: gpu}]
    resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]
    env:
    - {name: MODE, value: fast}
    - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
    - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
    - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
    - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
    envFrom: [{prefix: WEB_, configMapRef: {name: web}}]
    volumeMounts:
    - {name: config, mountPath: /etc/web, subPath: web, readOnly: true, recursiveReadOnly: Enabled}
    - {name: scratch, mountPath: /tmp, mountPropagation: HostToContainer}
    volumeDevices: [{name: data, devicePath: /dev/data}]
    livenessProbe:
      httpGet: {path: /, port: http, scheme: HTTP, httpHeaders: [{name: Accept, value: text}]}
      periodSeconds: 5
      successThreshold: 1
      terminationGracePeriodSeconds: 5
    readinessProbe: {tcpSocket: {port: 80}, failureThreshold: 2}
    lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {sleep: {seconds: 5}}}
    securityContext: {allowPrivilegeEscalation: false, privileged: false, appArmorProfile: {type: RuntimeDefault}}
  volumes:
  - {name: config, configMap: {name: web, defaultMode: 0644, items: [{key: a, path: a.conf, mode: 0400}]}}
  - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
  - {name: data, persistentVolumeClaim: {claimName: data}}
  - {name: logs, hostPath: {path: /var/log, type: Directory}}
  - {name: keys, secret: {secretName: web}}
  - {name: share, nfs: {server: nfs.example, path: /share}}
  - {name: vault, csi: {driver: secrets.example.com}}
  - name: facts
    projected:
      sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3600}
      - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
  - name: cache
    ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 3
  minReadySeconds: 5
  progressDeadlineSeconds: 60
  revisionHistoryLimit: 2
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {note: anything}}
    spec:
      restartPolicy: Always
      priorityClassName: high
      runtimeClassName: gvisor
      preemptionPolicy: Never
      hostNetwork: true
      overhead: {cpu: 100m}
      resources: {requests: {memory: 1Gi}, limits: {memory: 2Gi}}
      containers:
      - {name: main, image: nginx, ports: [{containerPort: 80}], resources: {limits: {memory: 2Gi}}}
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [tier]}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: zone
            labelSelector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: Exists}]}
            matchLabelKeys: [tier]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  replicas: 3
  podManagementPolicy: Parallel
  revisionHistoryLimit: 2
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1, maxUnavailable: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      hostname: db
      nodeSelector: {disk: ssd}
      tolerations: [{key: db, operator: Exists}]
      volumes: [{name: scratch, emptyDir: {}}]
      containers: [{name: main, image: postgres, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  minReadySeconds: 1
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: main, image: agent}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: plain}
spec:
  replicas: 1
  selector: {matchLabels: {app: plain}}
  template:
    metadata: {labels: {app: plain}}
    spec: {containers: [{name: main, image: nginx}]}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec:
  replicas: 1
  selector: {app: old}
  template:
    metadata: {labels: {app: old}}
    spec: {containers: [{name: main, image: nginx}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: 2
  completions: 4
  completionMode: Indexed
  backoffLimit: 3
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 60
  ttlSecondsAfterFinished: 60
  podReplacementPolicy: Failed
  managedBy: example.com/queue
  successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 1}]}
  podFailurePolicy:
    rules:
    - {action: FailIndex, onExitCodes: {containerName: main, operator: In, values: [1, 42]}}
    - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: trainer}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: manual}
spec:
  manualSelector: true
  selector: {matchLabels: {app: manual}}
  template:
    metadata: {labels: {app: manual}}
    spec: {restartPolicy: OnFailure, containers: [{name: main, image: trainer}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "*/15 2-4 * jan mon"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 30
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {labels: {app: report}}
    spec:
      completionMode: Indexed
      completions: 1
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: main, image: report}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 50%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-1, labels: {zone: a}}
spec:
  unschedulable: true
  podCIDR: 10.244.1.0/24
  podCIDRs: [10.244.1.0/24]
  taints: [{key: dedicated, value: web, effect: NoSchedule, timeAdded: "2025-01-01T00:00:00Z"}]
status:
  capacity: {cpu: 4, pods: 110, example.com/gpu: 1}
  allocatable: {cpu: 4, pods: 110}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
globalDefault: false
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: gvisor}
handler: runsc
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: gvisor}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.example.com
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  selector: {matchLabels: {disk: ssd}}
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-1}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Retain
  local: {path: /mnt/disk-1}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
