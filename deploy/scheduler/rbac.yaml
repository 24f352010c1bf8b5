apiVersion: v1
kind: ServiceAccount
metadata: {name: kubeplace-scheduler, namespace: kubeplace}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubeplace-scheduler}
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/binding]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # get: after a binding that had no reply. delete: preemption.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
  # Delayed volume binding.
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubeplace-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubeplace-scheduler}
subjects:
  - {kind: ServiceAccount, name: kubeplace-scheduler, namespace: kubeplace}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kubeplace-scheduler, namespace: kubeplace}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kubeplace]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kubeplace-scheduler, namespace: kubeplace}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubeplace-scheduler}
subjects:
  - {kind: ServiceAccount, name: kubeplace-scheduler, namespace: kubeplace}
