# A Deployment's pod with a sidecar, as the API server returns it. The benchmark fills in app, n and node.
apiVersion: v1
kind: Pod
metadata:
  name: ${app}-6c9f7d8b54-p${n}
  generateName: ${app}-6c9f7d8b54-
  namespace: default
  uid: 5b1e0c52-77aa-4f0e-9d31-c0ffee${n}
  resourceVersion: "48210377"
  creationTimestamp: "2026-01-05T09:30:00Z"
  labels: {app: "${app}", app.kubernetes.io/name: "${app}", app.kubernetes.io/part-of: shop, app.kubernetes.io/managed-by: Helm,
    app.kubernetes.io/version: 4.12.0, helm.sh/chart: service-2.3.1, pod-template-hash: 6c9f7d8b54}
  annotations:
    checksum/config: 9d4c1f0a7be35566c2a8e01f47d9b3a65c70e8f21d4b9a0c3e5f7a8b1c2d3e4f
    kubectl.kubernetes.io/default-container: app
    kubectl.kubernetes.io/restartedAt: "2026-01-05T09:29:41Z"
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: "${app}-6c9f7d8b54", uid: "uid-${app}", controller: true, blockOwnerDeletion: true}
spec:
  nodeName: ${node}
  containers:
  - name: app
    image: registry.example.com/shop/${app}:4.12.0
    imagePullPolicy: IfNotPresent
    args: [--config=/etc/app/config.yaml, --listen=:8080, --metrics=:9090]
    env:
    - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    - {name: POD_IP, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
    - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: "${app}", key: password}}}
    - {name: DATABASE_HOST, value: db.default.svc.cluster.local}
    - {name: LOG_LEVEL, value: info}
    - {name: OTEL_SERVICE_NAME, value: "${app}"}
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring:4317"}
    ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090, protocol: TCP}]
    resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 1Gi}}
    livenessProbe: {httpGet: {path: /healthz, port: http, scheme: HTTP}, periodSeconds: 10, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 3}
    readinessProbe: {httpGet: {path: /readyz, port: http, scheme: HTTP}, periodSeconds: 5, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 3}
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - {name: config, mountPath: /etc/app, readOnly: true}
    - {name: scratch, mountPath: /scratch}
    - {name: "kube-api-access-${n}", mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  - name: proxy
    image: registry.example.com/platform/proxy:1.31.2
    imagePullPolicy: IfNotPresent
    ports: [{name: proxy, containerPort: 15001, protocol: TCP}]
    resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - {name: "kube-api-access-${n}", mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: "${app}"}}}}
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
  serviceAccount: ${app}
  serviceAccountName: ${app}
  terminationGracePeriodSeconds: 30
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  volumes:
  - {name: config, configMap: {name: "${app}", defaultMode: 420}}
  - {name: scratch, emptyDir: {}}
  - name: kube-api-access-${n}
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3607}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
      - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
status:
  phase: Running
  qosClass: Burstable
  startTime: "2026-01-05T09:30:00Z"
  hostIP: 192.0.2.17
  hostIPs: [{ip: 192.0.2.17}]
  podIP: 198.51.100.43
  podIPs: [{ip: 198.51.100.43}]
  conditions:
  - {type: PodReadyToStartContainers, status: "True", lastProbeTime: null, lastTransitionTime: "2026-01-05T09:30:02Z"}
  - {type: Initialized, status: "True", lastProbeTime: null, lastTransitionTime: "2026-01-05T09:30:00Z"}
  - {type: Ready, status: "True", lastProbeTime: null, lastTransitionTime: "2026-01-05T09:30:11Z"}
  - {type: ContainersReady, status: "True", lastProbeTime: null, lastTransitionTime: "2026-01-05T09:30:11Z"}
  - {type: PodScheduled, status: "True", lastProbeTime: null, lastTransitionTime: "2026-01-05T09:30:00Z"}
  containerStatuses:
  - name: app
    containerID: containerd://c1d2e3f405162738495a6b7c8d9e0f1a2b3c4d5e6f708192a3b4c5d6e7${n}
    image: registry.example.com/shop/${app}:4.12.0
    imageID: registry.example.com/shop/${app}@sha256:0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c4b5a69788796a5b4c3d2e1f0
    allocatedResources: {cpu: 250m, memory: 512Mi}
    resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 1Gi}}
    ready: true
    started: true
    restartCount: 0
    lastState: {}
    state: {running: {startedAt: "2026-01-05T09:30:02Z"}}
  - name: proxy
    containerID: containerd://a9b8c7d6e5f40312213f4e5d6c7b8a99a8b7c6d5e4f30211203f4e5d6c${n}
    image: registry.example.com/platform/proxy:1.31.2
    imageID: registry.example.com/platform/proxy@sha256:1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3c4d5e6f708192a3b4c5d6e7f809
    allocatedResources: {cpu: 50m, memory: 64Mi}
    resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
    ready: true
    started: true
    restartCount: 0
    lastState: {}
    state: {running: {startedAt: "2026-01-05T09:30:02Z"}}
