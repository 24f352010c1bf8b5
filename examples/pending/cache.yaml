# Every replica runs, but not all on the disks that they prefer.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 6
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: disk, operator: In, values: [ssd]}
      containers:
      - name: cache
        image: example/cache:1
        resources:
          requests: {cpu: 600m, memory: 2560Mi}
