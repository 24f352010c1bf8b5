# Runs only on nodes with an SSD.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  replicas: 2
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector:
        disk: ssd
      containers:
      - name: db
        image: example/db:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
