# Would like an SSD, and less keenly zone-a.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 4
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
          - weight: 20
            preference:
              matchExpressions:
              - {key: topology.kubernetes.io/zone, operator: In, values: [zone-a]}
      containers:
      - name: api
        image: example/api:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
