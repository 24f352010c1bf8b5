"""The data that the page's script draws, packed small. script/model.js unpacks it."""

import gzip
from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import count
from typing import Any

import msgspec

from kubeplace.cluster.shape import Shape
from kubeplace.model import shell
from kubeplace.model.meta import Key, ObjectRef, listing_order
from kubeplace.model.quantity import format_units, is_bytes
from kubeplace.observation.picture import DrawnNode, DrawnPod, Picture
from kubeplace.report.document import Report
from kubeplace.report.formats.html.layout import about, mark
from kubeplace.report.terminal import printable
from kubeplace.results.explanation import SCORE_NAMES
from kubeplace.results.heat_map import HeatMap
from kubeplace.results.outcome import RemovedPod

_BEFORE, _AFTER = 1, 2


def payload(report: Report, picture: Picture, verdicts: Mapping[Key, HeatMap]) -> str:
    """JSON, compressed and in base64: so nothing that a user wrote can end the element that holds it."""
    # These number their keys in the order that they are first looked up.
    texts = defaultdict(count(1).__next__, {"": 0})
    workloads = defaultdict[ObjectRef, int](count().__next__)
    names, resources = picture.node_names(), picture.resources()
    position = {name: index for index, name in enumerate(names)}
    judged = {id(each): each for each in verdicts.values()}
    number = {key: index for index, key in enumerate(judged)}
    written = report.state.written if report.state else ()
    # `plan` makes the same pods again. After any other run, `explain` knows only those that the input holds.
    replayed = report.command in ("plan", "check")

    def labels(given: Mapping[str, str]) -> list[int]:
        return [texts[f"{key}={value}"] for key, value in given.items()]

    @cache
    def requests(shape: Shape) -> int:
        amounts = {name: format_units(name, amount) for name in resources if (amount := shape.requests.get(name))}
        return texts[", ".join(f"{amount} {'CPU' if name == 'cpu' else name}" for name, amount in amounts.items())]

    def node(drawn: DrawnNode | None) -> list[Any] | None:
        if drawn is None:
            return None
        taints = [texts[str(taint)] for taint in drawn.node.spec.taints]
        sizes = [[float(drawn.requested[name]), float(drawn.allocatable(name))] for name in resources]
        return [texts[drawn.node.zone], texts[drawn.state], sizes, taints, labels(drawn.node.labels)]

    def pod(drawn: DrawnPod, scenes: int) -> tuple[Any, ...]:
        info, final = drawn.info, scenes & _AFTER
        return (
            printable(info.key[1]),
            workloads[drawn.workload],
            position.get(drawn.node, -1),
            scenes,
            texts[drawn.state],
            int(drawn.changed),
            requests(info.shape),
            labels(info.pod.labels),
            number[id(verdicts[info.key])] if final and info.key in verdicts else -1,
            int(drawn.decision is not None),
            int(info.pod.ref in written),
            texts[report.events.get(info.key, "") if final else ""],
        )

    def verdict(each: HeatMap) -> dict[str, Any]:
        return {
            "unjudged": printable(each.unjudged),
            "winner": position.get(each.winner or ""),
            "nodes": each.nodes,
            "fitting": each.fitting,
            "tied": each.tied,
            "plugins": [SCORE_NAMES.get(plugin, plugin) for plugin in each.plugins],
            "scores": {position[name]: scores for name, scores in each.scores.items() if name in position},
            "cells": [*map(each.cells.get, names)] if each.cells else [],
            "refusals": list(map(printable, each.refusals)),
            "evidence": {position[name]: texts[phrase] for name, phrase in each.evidence.items() if name in position},
        }

    def move(old: RemovedPod) -> list[int]:
        new = old.replacement
        after = [new.name, new.node or "Pending"] if new else ["", ""]
        return [texts[each] for each in (old.namespace, old.name, old.node or "Pending", old.cause, *after)]

    data: dict[str, Any] = {
        "replayed": replayed,
        "command": printable(shell.kubeplace(*(("plan", "--explain") if replayed else ("explain",)), "NAME")),
        # Of every finding, though the page may hold only the first few hundred.
        "marks": [[subject, mark(each)] for each in report.sections for subject in about(each)],
        "resources": [{"name": printable(name), "inBytes": is_bytes(name)} for name in resources],
        "names": list(map(printable, names)),
        "scenes": [[node(scene.nodes.get(name)) for name in names] for scene in picture.scenes],
        # Columns compress better than rows.
        "pods": list(zip(*(pod(*each) for each in _pods(picture)), strict=True)),
        "verdicts": list(map(verdict, judged.values())),
        "moves": list(map(move, report.moves)),
        "zones": [texts[zone] for zone in picture.zones()],
        # These come last, because the entries above add to them.
        "workloads": [[printable(each) for each in (id.kind, id.namespace, id.name)] for id in workloads],
        "texts": list(map(printable, texts)),
    }
    return b64encode(gzip.compress(msgspec.json.encode(data), 6, mtime=0)).decode()


def _pods(picture: Picture) -> list[tuple[DrawnPod, int]]:
    """Each pod once, with the scenes that it is in. Shorter names come first, which puts db-2 before db-10."""
    found = {id(pod): (pod, _AFTER) for pod in picture.after.pods}
    for pod in picture.before.pods if picture.before else ():
        found[id(pod)] = pod, (_BEFORE | _AFTER) if id(pod) in found else _BEFORE
    return sorted(
        found.values(), key=lambda each: (listing_order(each[0].workload), len(each[0].info.key[1]), each[0].info.key)
    )
