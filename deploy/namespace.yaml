apiVersion: v1
kind: Namespace
metadata:
  name: kubeplace
  labels:
    pod-security.kubernetes.io/enforce: restricted
