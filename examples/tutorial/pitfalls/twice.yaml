# Wrong: the second list replaces the first.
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
          - weight: 80
            preference:
              matchExpressions:
              - {key: disk, operator: In, values: [ssd]}
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 20
            preference:
              matchExpressions:
              - {key: spot, operator: Exists}
      containers:
      - name: api
        image: example/api:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
