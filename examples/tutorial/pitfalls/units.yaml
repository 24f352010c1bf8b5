# Wrong: Gt takes an integer.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: train
spec:
  replicas: 1
  selector:
    matchLabels: {app: train}
  template:
    metadata:
      labels: {app: train}
    spec:
      tolerations:
      - {key: dedicated, value: gpu, effect: NoSchedule}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: gpu-memory-gib, operator: Gt, values: [16Gi]}
      containers:
      - name: train
        image: example/train:1
        resources:
          requests: {cpu: 250m, memory: 256Mi}
