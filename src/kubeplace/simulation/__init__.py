"""Admission, controllers and eviction, run with the scheduler until nothing moves."""
