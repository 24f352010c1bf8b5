# Wrong: the operator is misspelt.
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
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: spot, operator: DoesNotExists}
      containers:
      - name: api
        image: example/api:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
