# Wrong: the least weight is 1.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 0
            preference:
              matchExpressions:
              - {key: disk, operator: In, values: [ssd]}
      containers:
      - name: api
        image: example/api:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
