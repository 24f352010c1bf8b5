"""Plays random cases on real Kubernetes programs and compares kubeplace with them. See docs/conformance.md."""
