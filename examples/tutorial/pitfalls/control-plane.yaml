# Wrong until the toleration is uncommented.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup
spec:
  replicas: 1
  selector:
    matchLabels: {app: backup}
  template:
    metadata:
      labels: {app: backup}
    spec:
      # tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      containers:
      - name: backup
        image: example/backup:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
