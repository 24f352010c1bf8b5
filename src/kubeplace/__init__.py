"""Kubernetes placement, answered without a cluster."""
