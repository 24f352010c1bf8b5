"""Seeded random clusters, pods, scheduler configurations and stories, as plain Kubernetes data."""
