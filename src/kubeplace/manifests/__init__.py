"""Bytes to objects with their file and line, and the API server's validation."""
