"""What the scheduler makes of the nodes for one pod, in a form small enough to keep for thousands."""

from msgspec import Struct


class HeatMap(Struct):
    unjudged: str = ""
    """Why the scheduler gives no verdict on nodes, if it gives none."""
    winner: str | None = None
    nodes: int = 0
    fitting: int = 0
    tied: int = 0
    """How many nodes have the best total."""
    plugins: list[str] = []
    scores: dict[str, list[int]] = {}
    """By node, for the best and the pod's own: each plugin's weighted score."""
    cells: dict[str, int] = {}
    """By node, for all or none: its total score, or for a refusal -1 minus its position in `refusals`."""
    refusals: list[str] = []
    """As the scheduler's event words them."""
    evidence: dict[str, str] = {}
    """By node, for some of each refusal: a phrase that follows the node's name."""
