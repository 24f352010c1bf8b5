# Wrong: no node has the label hostname.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  replicas: 3
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector: {disk: ssd}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: hostname
            labelSelector:
              matchLabels: {app: db}
      containers:
      - name: db
        image: example/db:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
