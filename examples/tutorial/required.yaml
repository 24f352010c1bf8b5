# Needs a disk of either kind, on a recent machine.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 2
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: disk, operator: In, values: [ssd, hdd]}
              - {key: generation, operator: Gt, values: ["8"]}
      containers:
      - name: search
        image: example/search:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
