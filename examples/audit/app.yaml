# Two replicas that must stay on SSD nodes for as long as they run.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  replicas: 2
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels:
        app: cache
        kubeplace/required-during-execution: "true"
    spec:
      nodeSelector: {disk: ssd}
      containers:
        - name: cache
          image: redis:7
          resources:
            requests: {cpu: 500m, memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cache}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: cache}
