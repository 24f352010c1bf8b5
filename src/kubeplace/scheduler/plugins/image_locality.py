"""Prefers nodes that already hold the pod's images."""

import numpy as np

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import NodeTable, Rows
from kubeplace.cluster.pods import PodInfo
from kubeplace.scheduler.framework import MAX_SCORE, LocalScorer, Plugin, Scorer

_LOWEST = 23 * 2**20
_HIGHEST_PER_IMAGE = 1000 * 2**20


class ImageLocality(Plugin):
    def pre_score(self, info: PodInfo, cluster: Cluster) -> Scorer:
        spec, nodes = info.shape.spec, cluster.nodes
        if not (known := nodes.images.sizes()):
            return Scorer()
        images = [container.image for container in spec.init_containers + spec.containers]
        containers = len(images)
        if cluster.features.image_volumes_scored:
            images += [volume.image.reference for volume in spec.volumes if volume.image]
        held = [_holders(nodes, name) for name in map(_tagged, images) if name in known]
        if not held:
            return Scorer()
        total = np.zeros(nodes.size)
        for size, rows in held:
            total[rows] += int(size * (len(rows) / len(nodes)))
        highest = _HIGHEST_PER_IMAGE * (len(images) if cluster.features.image_volumes_raise_ceiling else containers)
        return LocalScorer(np.floor(MAX_SCORE * (total.clip(_LOWEST, highest) - _LOWEST) / (highest - _LOWEST)))


def _tagged(image: str) -> str:
    return image if image.rfind(":") > image.rfind("/") else f"{image}:latest"


def _holders(nodes: NodeTable, image: str) -> tuple[int, Rows]:
    """Its size as the first node reports it, and the nodes that have it."""
    sizes = nodes.images.sizes()[image]
    return nodes.memo("images", image, lambda: (sizes[min(sizes)], np.fromiter(sizes, np.intp)))
