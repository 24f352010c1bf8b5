"""One module per upstream controller.

A `sync` that takes many steps is a generator: it yields to let the scheduler run, and goes on where it was.
That keeps a rollout of n pods, one at a time, from looking at all n on every step.
"""
