# One DaemonSet for each operator: its pods mark the nodes that match.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: in
spec:
  selector:
    matchLabels: {app: in}
  template:
    metadata:
      labels: {app: in}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: disk, operator: In, values: [ssd]}
      containers:
      - name: in
        image: example/in:1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: not-in
spec:
  selector:
    matchLabels: {app: not-in}
  template:
    metadata:
      labels: {app: not-in}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: disk, operator: NotIn, values: [ssd]}
      containers:
      - name: not-in
        image: example/not-in:1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: exists
spec:
  selector:
    matchLabels: {app: exists}
  template:
    metadata:
      labels: {app: exists}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: disk, operator: Exists}
      containers:
      - name: exists
        image: example/exists:1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: does-not-exist
spec:
  selector:
    matchLabels: {app: does-not-exist}
  template:
    metadata:
      labels: {app: does-not-exist}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: disk, operator: DoesNotExist}
      containers:
      - name: does-not-exist
        image: example/does-not-exist:1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gt
spec:
  selector:
    matchLabels: {app: gt}
  template:
    metadata:
      labels: {app: gt}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: generation, operator: Gt, values: ["9"]}
      containers:
      - name: gt
        image: example/gt:1
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: lt
spec:
  selector:
    matchLabels: {app: lt}
  template:
    metadata:
      labels: {app: lt}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: generation, operator: Lt, values: ["9"]}
      containers:
      - name: lt
        image: example/lt:1
