"""kube-scheduler on NumPy columns: the one place that decides whether a pod fits a node."""
