# Is let onto the GPU nodes, and kept off the others.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: train
spec:
  replicas: 2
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
              - {key: pool, operator: In, values: [gpu]}
      containers:
      - name: train
        image: example/train:1
        resources:
          limits: {nvidia.com/gpu: 1}
