"""Randomness, and the few words that every generated object is made of."""

import random
from datetime import UTC, datetime, timedelta

from kubeplace.model.kinds import KINDS

HOSTNAME, ZONE, REGION = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
GPU = "example.com/gpu"
ZONES = ["a", "b", "c"]
APPS = ["web", "db", "cache", "queue"]
NAMESPACES = ["default", "default", "default", "team-a", "team-b"]


class Dice(random.Random):
    """Each seed leaves some features out and makes others common, so that rare ones meet."""

    def __init__(self, seed):
        super().__init__(seed)
        self._emphasis = {}
        self._minutes = self.sample(range(100_000), 5000)

    def emphasis(self, feature):
        if feature not in self._emphasis:
            self._emphasis[feature] = self.choice([0, 0.5, 1, 1, 3])
        return self._emphasis[feature]

    def emphasize(self, **features):
        self._emphasis |= features

    def wants(self, feature, probability):
        return self.chance(probability * self.emphasis(feature))

    def chance(self, probability):
        return self.random() < probability

    def pick(self, *options):
        return self.choice(options)

    def some(self, options, most=2):
        return self.sample(options, self.randint(1, min(most, len(options))))

    def several(self, make, most=2):
        return [make() for _ in range(self.randint(1, most))]

    def maybe(self, probability, **fields):
        return fields if self.chance(probability) else {}

    def moment(self):
        """Never the same one twice: preemption orders pods by start time, and a tie has no defined order."""
        return f"{datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=self._minutes.pop()):%Y-%m-%dT%H:%M:%SZ}"


def manifest(kind, name, namespace=None, labels=None, metadata=None, **fields):
    names = present(name=name, namespace=namespace, labels=labels)
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": names | (metadata or {}), **fields}


def present(**fields):
    return {key: value for key, value in fields.items() if value}


def expression(key, operator, values=()):
    return present(key=key, operator=operator, values=list(values))


def node_selector(*expressions):
    return {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}]}
