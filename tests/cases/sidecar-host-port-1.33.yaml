# Before 1.34 a sidecar's host port is not seen.
version: 1.33.4
objects:
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1}
  status:
    allocatable: {cpu: '2', memory: 4Gi, pods: '110'}
- apiVersion: v1
  kind: Pod
  metadata: {name: first, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    nodeName: n1
    initContainers:
    - name: side
      image: side:1
      restartPolicy: Always
      ports:
      - {containerPort: 80, hostPort: 80}
pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: second, namespace: default}
  spec:
    containers:
    - {name: c, image: 'app:1'}
    initContainers:
    - name: side
      image: side:1
      restartPolicy: Always
      ports:
      - {containerPort: 80, hostPort: 80}
real:
  feasible: [n1]
