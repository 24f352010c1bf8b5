"""A slow, obvious kube-scheduler v1.34.3 on plain dicts, sharing no code with the engine that it checks.

Objects are as the API server stores them: defaulted and admitted. Nothing is cached or indexed across decisions.
"""

from tests.slow_scheduler.cycle import decide

__all__ = ["decide"]
