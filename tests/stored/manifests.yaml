apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - name: main
          image: app:1
          resources:
            requests:
              cpu: 500m
            limits: {}
          env:
          - name: MODE
            value: live
          readinessProbe:
            httpGet:
              port: 80
        volumes:
        - name: c
          configMap:
            name: c
        topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app: web
          topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
    replicas: 2
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: db
  spec:
    selector:
      matchLabels:
        app: db
    template:
      metadata:
        labels:
          app: db
      spec:
        containers:
        - name: main
          image: app:1
          resources:
            requests: {}
            limits: {}
    replicas: 1
    serviceName: db
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: logs
  spec:
    selector:
      matchLabels:
        app: logs
    template:
      metadata:
        labels:
          app: logs
      spec:
        containers:
        - name: main
          image: app:1
          resources:
            requests: {}
            limits: {}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: web
  spec:
    selector:
      matchLabels:
        app: web
    maxUnavailable: 1
