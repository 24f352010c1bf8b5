"""Node rules and topology keys held against the labels that the cluster's nodes really have."""

from collections.abc import Iterator

import numpy as np

from kubeplace.advice.node_selection import NEGATIVE
from kubeplace.advice.spelling import folded, meant_key
from kubeplace.commands.lint.known import KnownObjects
from kubeplace.commands.lint.pods import NodeRequirement, Pods
from kubeplace.commands.lint.registry import fault, rule
from kubeplace.manifests.causes import did_you_mean
from kubeplace.model.findings import Fault, Path
from kubeplace.model.labels import ARCH, OS
from kubeplace.model.meta import Expression
from kubeplace.model.policy import RuntimeClass
from kubeplace.model.selectors import describe, describe_term, parse_int64
from kubeplace.model.words import count, listed, natural, nearest

_OTHER_PLATFORMS = {(name,) for name in ("windows", "amd64", "arm64", "arm", "ppc64le", "s390x")}


def _effect(need: NodeRequirement, pods: Pods) -> str:
    if not need.hard:
        return "this preference does nothing"
    if need.term is not None and len(pods.required_terms) > 1:
        return "this term matches no node"
    return pods.if_no_node


def _lies_idle(pods: Pods, known: KnownObjects) -> bool:
    """Charts ship a DaemonSet for each platform, and those for platforms that the cluster lacks do no harm."""
    return pods.per_node and any(
        each.key in (OS, ARCH) and each.values in _OTHER_PLATFORMS and not known.nodes.meeting(each).any()
        for each, _, hard, _ in pods.node_needs
        if hard
    )


def _may_get_nodes(pods: Pods, known: KnownObjects) -> bool:
    return any(need.hard and known.may_meet(need.expression) for need in pods.node_needs)


def _is_spare(need: NodeRequirement, known: KnownObjects, pods: Pods) -> bool:
    """Whether another required term selects nodes: manifests that suit several clusters list what each one uses."""
    required = pods.spec.affinity.node_affinity.required
    return need.hard and need.term is not None and bool(known.nodes.selected_by(required).any())


@rule("warning", needs_cluster=True)
def unknown_node_label(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """A `nodeSelector` or node affinity names a label that no node has.

    The help gives the nearest real label. An exclusion, or one of several alternatives, is reported only if it looks
    like a slip for a real label.

    ```yaml
    nodeSelector: {zone: a}
    ```
    """
    for need in pods.node_needs:
        key = need.expression.key
        if known.nodes.domains(key).labelled.any() or known.supplied(key):
            continue
        near, excludes = meant_key(known.cluster, key), need.expression.operator in NEGATIVE
        slip = near is not None and not any(other.expression.key == near for other in pods.node_needs)
        if slip or not (excludes or _is_spare(need, known, pods)):
            effect = "this excludes nothing" if excludes else _effect(need, pods)
            message = f"no node has the label `{key}`, so {effect}"
            advice = f"did you mean `{near}`?" if near else "label the nodes that you mean, or remove this rule"
            yield fault(need.key_path, message, advice, key=need.term is None, rests_on=(need.path,))


@rule("warning", needs_cluster=True)
def unknown_label_value(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """Nodes have the label, but none has the value that is asked for.

    Values are case-sensitive. In a list of which some values exist, another is reported only if it differs from a real
    one in case or punctuation. A node that `nodeName` or `matchFields` names must exist too.

    ```yaml
    nodeSelector: {disk: SSD}
    ```
    """
    for need in () if _lies_idle(pods, known) else pods.node_needs:
        expression = need.expression
        domains = known.nodes.domains(expression.key)
        if (len(domains.values) == 1 and not known.supplied(expression.key)) or not expression.values:
            continue
        if known.may_meet(expression):
            continue
        unmet = not known.nodes.meeting(expression).any() and not _is_spare(need, known, pods)
        if not unmet and all(value in domains.ids for value in expression.values):
            continue
        real, spellings, notes = _values_of(expression.key, known)
        message = f"no node matches `{describe(expression)}`, so {_effect(need, pods)}"
        if expression.operator in ("Gt", "Lt"):
            if unmet:
                numeric = any(parse_int64(value) is not None for value in real)
                advice = f"`{expression.operator}` needs the label to be a plain integer on the nodes"
                yield fault(need.value_path(), message, "" if numeric else advice, notes, rests_on=(need.path,))
            continue
        for index, value in enumerate(expression.values):
            near = spellings.get(folded(value)) if value not in domains.ids else None
            near = None if near in expression.values else near
            if unmet and expression.operator == "In":
                near = near or next(iter(nearest(value, real[:200], 1)), None)
                advice = "change the value, or label the nodes" if near is None else f"did you mean `{near}`?"
            elif near is not None:
                message, advice = f"no node has `{expression.key}={value}`", f"did you mean `{near}`?"
            else:
                continue
            yield fault(need.value_path(index), message, advice, notes, rests_on=(need.path,))
            break
    yield from _unknown_nodes(pods, known)


def _values_of(key: str, known: KnownObjects) -> tuple[list[str], dict[str, str], tuple[str]]:
    """A label's real values, the same by their folded spelling, and a note that lists them."""

    def build() -> tuple[list[str], dict[str, str], tuple[str]]:
        real = sorted((value for value in known.nodes.domains(key).values if value is not None), key=natural)
        note = f"the nodes' values are {listed([f'`{value}`' for value in real], 6) or 'none'}"
        return real, {folded(value): value for value in real}, (note,)

    return known.nodes.memo("labels", ("values", key), build)


def _unknown_nodes(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    named: list[tuple[str, Path]] = [(pods.spec.node_name, (*pods.base, "nodeName"))] if pods.spec.node_name else []
    named += [
        (name, (*path, "matchFields", index, "values", 0))
        for term, path, _ in pods.node_terms
        for index, field in enumerate(term.match_fields)
        for name in field.values[:1]
        if field.operator == "In"
    ]
    for name, path in named:
        if name not in known.nodes.row_of:
            yield fault(path, f"there is no node named `{name}`", did_you_mean(name, list(known.nodes.row_of)[:200]))


@rule("warning", needs_cluster=True)
def rules_exclude_each_other(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """Each node rule matches some nodes, but no node matches them all.

    A common cause is a chart's default `nodeSelector`, which Helm merges with yours instead of replacing it. Set the
    default key to `null` in your values.

    ```yaml
    nodeSelector: {disk: ssd, pool: batch}
    ```
    """
    nodes = known.nodes
    if nodes.wanted_by(pods.spec).any() or _lies_idle(pods, known) or _may_get_nodes(pods, known):
        return
    terms = pods.required_terms
    split = len(terms) == 1 and not terms[0].match_fields
    parts = [
        (f"`{describe(need.expression)}`", need.path, nodes.meeting(need.expression))
        for need in pods.node_needs
        if need.hard and (need.term is None or split)
    ]
    if terms and not split:
        text = listed([f"`{describe_term(term)}`" for term in terms], last="or")
        parts.append((text, pods.required_path, nodes.selected_by(pods.spec.affinity.node_affinity.required)))
    # Cut down to a set in which every rule is needed for the conflict.
    for part in list(parts[:50]):
        rest = [other for other in parts if other is not part]
        if rest and not np.logical_and.reduce([nodes.present, *(mask for _, _, mask in rest)]).any():
            parts = rest
    if not parts:
        return
    notes = tuple(f"{text} matches {known.names(mask)}" for text, _, mask in parts[:5] if mask.any())
    together = " together" if len(parts) > 1 else ""
    message = f"no node matches {listed([text for text, _, _ in parts], 4)}{together}"
    advice = "remove the rule that you do not mean, or label a node to match them all"
    yield fault(parts[-1][1], f"{message}, so {pods.if_no_node}", advice, notes, rests_on=pods.node_paths)


@rule("warning", needs_cluster=True)
def no_os_selector(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """The cluster has Windows nodes, and nothing keeps the pods to the nodes of one operating system.

    The scheduler reads neither the image nor `os.name`, and a pod does not start on a node of the wrong kind. A taint,
    a RuntimeClass or any node rule that keeps the pods apart will do. The rule also fires where `os.name` is `windows`
    and the pods can reach Linux nodes. If the image is built for both, require `kubernetes.io/os In (linux, windows)`.

    ```yaml
    os: {name: windows}
    ```
    """
    systems, meant = known.nodes.domains(OS), pods.spec.os.name
    if pods.spec.node_name or (not meant and "windows" not in systems.ids):
        return
    if (runtime := pods.spec.runtime_class_name) and not known.cluster.get(RuntimeClass, "", runtime):
        return  # It may well bring the selector.
    next_pod = known.next_pod(pods)
    foreign = systems.labelled & ~known.nodes.meeting(Expression(OS, "In", (meant or "linux",)))
    allowed = (each for each, _, hard, _ in pods.node_needs if hard and each.key == OS and each.operator == "In")
    on_purpose = any("windows" in each.values for each in allowed) or not (next_pod.wanted & ~foreign).any()
    if (reached := next_pod.usable() & foreign).any() and (meant or not on_purpose):
        advice = f"add `{OS}: {meant or 'linux'}` to `nodeSelector`"
        if meant:
            message = f"the scheduler ignores `os.name`, so the pods can land on nodes that do not run {meant.title()}"
        else:
            message = "the pods select no operating system, and can land on Windows, where a Linux image cannot start"
            advice += f", or `{OS}: windows` if the image is for Windows"
        notes = (f"they can reach {known.names(reached)}",)
        yield fault((*pods.base, "os"), message, advice, notes, key=True, rests_on=pods.node_paths)


def _topology_uses(pods: Pods) -> Iterator[tuple[str, Path, str, str]]:
    """Each topology key, with what follows if no node has it, and what follows on a node that lacks it."""
    idle = "this preference does nothing", "this preference does not apply there"
    barred = "the pods stay Pending", "the pods cannot run there"
    void = (
        "this anti-affinity does nothing, and every replica can share one node",
        "any number of replicas can run there",
    )
    for each in pods.pod_terms:
        yield each.term.topology_key, each.path, *(idle if not each.hard else void if each.anti else barred)
    for constraint, path in pods.spreads:
        soft = "no node gets a score from this pod's spread constraints", "they get the lowest spread score"
        yield constraint.topology_key, path, *(barred if constraint.hard else soft)


@rule("warning", needs_cluster=True)
def unknown_topology_key(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """No node has the label that `topologyKey` names.

    Required anti-affinity then does nothing at all. Required affinity and `DoNotSchedule` spread refuse every node, and
    more nodes of the same kind do not help.

    ```yaml
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: hostname, labelSelector: {matchLabels: {app: web}}}
    ```
    """
    hard_spreads = [path for constraint, path in pods.spreads if constraint.hard]
    for key, path, effect, _ in _topology_uses(pods):
        if not known.nodes.domains(key).labelled.any() and not known.supplied(key):
            softer = "use `whenUnsatisfiable: ScheduleAnyway`" if path in hard_spreads else "remove this rule"
            near = meant_key(known.cluster, key)
            advice = f"did you mean `{near}`?" if near else f"label the nodes with `{key}`, or {softer}"
            yield fault((*path, "topologyKey"), f"no node has the label `{key}`, so {effect}", advice)


@rule("warning", needs_cluster=True)
def partial_topology_key(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """Some of the nodes that the pods may use lack the label that `topologyKey` names.

    Required anti-affinity does not hold on those nodes, and required affinity and `DoNotSchedule` spread refuse them.

    ```yaml
    topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
    ```
    """
    for key, path, _, effect in _topology_uses(pods):
        usable = known.next_pod(pods).usable(without="PodTopologySpread")
        if (bare := usable & ~known.nodes.domains(key).labelled).any():
            share = f"{bare.sum():,} of the {count(int(usable.sum()), 'node')} that these pods may use"
            message = f"the label `{key}` is missing from {share}, so {effect}"
            notes = (f"without it: {known.names(bare)}",)
            yield fault((*path, "topologyKey"), message, "label those nodes too", notes)


@rule("info", needs_cluster=True)
def single_node(pods: Pods, known: KnownObjects) -> Iterator[Fault]:
    """The hard node rules leave one node, so the pods have nowhere to go when it is drained or lost.

    ```yaml
    nodeSelector: {kubernetes.io/hostname: node-1}
    ```
    """
    usable, otherwise = known.next_pod(pods).usable(), known.next_pod(pods).usable(without="NodeAffinity")
    if not pods.per_node and usable.sum() == 1 < otherwise.sum() and not _may_get_nodes(pods, known):
        path = pods.node_paths[0 if pods.spec.node_selector else 1]
        message = f"only {known.names(usable)} meets these rules, so the pods have nowhere else to go"
        advice = "label a second node, or make the rule a preference"
        yield fault(path, message, advice, key=True, rests_on=pods.node_paths)
