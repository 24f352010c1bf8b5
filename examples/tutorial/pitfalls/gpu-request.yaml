# Wrong: a GPU needs a limit.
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
      containers:
      - name: train
        image: example/train:1
        resources:
          requests: {nvidia.com/gpu: 1}
