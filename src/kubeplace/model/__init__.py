"""Kubernetes' objects, cut down to what placement reads, and pure functions over them.

A field that is not declared here is dropped on reading. That is what keeps commands, arguments and
environment values out of every snapshot and report.
"""
