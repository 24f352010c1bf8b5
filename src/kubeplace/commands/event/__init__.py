"""What does this FailedScheduling event mean? No cluster is read."""
