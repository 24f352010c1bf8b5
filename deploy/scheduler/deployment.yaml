apiVersion: apps/v1
kind: Deployment
metadata: {name: kubeplace-scheduler, namespace: kubeplace}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: kubeplace-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kubeplace-scheduler}
    spec:
      serviceAccountName: kubeplace-scheduler
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kubeplace-scheduler}
      containers:
        - name: kubeplace
          image: kubeplace
          args: [scheduler, --in-cluster, --lease-namespace=kubeplace, "--listen=0.0.0.0:10251"]
          ports:
            - {name: http, containerPort: 10251}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
