# The nodes' label is disk, not disks.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  replicas: 2
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector: {disks: ssd}
      containers:
      - name: db
        image: example/db:1
        resources:
          requests: {cpu: 250m, memory: 1Gi}
