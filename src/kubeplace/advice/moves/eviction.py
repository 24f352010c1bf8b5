"""One pod is evicted in a simulation: what becomes of its replacement, and how a person does the same."""

import json

from kubeplace.model import shell
from kubeplace.model.pod import Pod
from kubeplace.model.words import listed
from kubeplace.model.workloads import Deployment, StatefulSet
from kubeplace.observation.violations import broken_rules
from kubeplace.observation.workloads import standing
from kubeplace.results.rebalance import Move
from kubeplace.scheduler.cycle import unavailable_to
from kubeplace.simulation.apiserver import eviction
from kubeplace.simulation.apiserver.attachments import wait_of
from kubeplace.simulation.controllers.node_lifecycle import set_cordon
from kubeplace.simulation.loop import Simulation


class NoUse(Exception):
    """Its text says why an eviction does not help."""


def replacement(simulation: Simulation, pod: Pod, *, by_its_rules: bool = True) -> Pod:
    """Deletes the pod, whatever its budgets say. Raises NoUse unless another then runs elsewhere, at no pod's cost."""
    cluster, server, scheduler = simulation.cluster, simulation.server, simulation.scheduler
    if pod.controller is None:
        raise NoUse("it has no controller, so nothing would replace it")
    if cluster.find(pod.owner) is None:
        raise NoUse(f"its controller is a {pod.controller.kind}, which is not modelled")
    workload, first = cluster.workload_of(pod), len(server.removals)
    earlier, simulation.originals = simulation.originals, {}
    server.delete(pod, "evicted")
    simulation.settle()
    changed, simulation.originals = simulation.originals, earlier
    earlier |= {key: was for key, was in changed.items() if key not in earlier}
    created = (cluster.get(Pod, *key) for key, was in changed.items() if was is None or key == pod.key)
    new = next((each for each in created if each and each.active and cluster.workload_of(each) == workload), None)
    if new is None:
        refusal = server.refusals.get(workload)
        raise NoUse(f"{workload.title} would not replace it" + (f" ({refusal.why.message})" if refusal else ""))
    node, info = new.spec.node_name, cluster.pods.by_key[new.key]
    if not node:
        if held := scheduler.holds_back(info):
            raise NoUse(f"there is no telling where its replacement would land ({held.message})")
        raise NoUse(f"its replacement would be Pending ({unavailable_to(scheduler.attempt(info)).rstrip('.')})")
    if wait := wait_of(cluster, new):
        raise NoUse(f"its replacement would not start ({wait.why.message})")
    if victims := [each.pod.name for each in server.removals[first:] if each.cause == "preempted"]:
        raise NoUse(f"its replacement would land on {node} only by preempting {listed(victims)}")
    if node == pod.spec.node_name:
        raise NoUse(f"its replacement would land on {node} again")
    # The pod may have rules that its template lacks, such as a webhook's, and its replacement would get them too.
    if by_its_rules and info.shape is not cluster.describe(pod).shape:
        with cluster.trial():
            cluster.delete(new)
            if broken_rules(scheduler, pod, node):
                raise NoUse(f"its replacement would land on {node}, which does not meet its rules either")
    return new


def move(simulation: Simulation, pod: Pod, *, cordon: bool) -> Pod:
    """Evicts the pod if its budgets allow, and returns its replacement. `cordon` closes its node meanwhile."""
    cluster = simulation.cluster
    if (node := cluster.node(pod.spec.node_name)) is None or cluster.get(Pod, *pod.key) is None:
        raise NoUse("Kubernetes is about to remove it anyway")
    if refusal := eviction.refusal(cluster, pod):
        raise NoUse(refusal.message[0].lower() + refusal.message[1:].rstrip("."))
    if cordon:
        set_cordon(simulation.server, node, cordoned=True)
    new = replacement(simulation, pod)
    if cordon:
        cluster.put(node)
        simulation.settle()
        if any(each.cause == "preempted" for each in simulation.server.removals):
            raise NoUse("another pod would be preempted")
    return new


def told(simulation: Simulation, pod: Pod, new: Pod, subject: Pod, reason: str, *, cordon: bool) -> Move:
    """For a move that was just made. Each command waits for its effect, so that the next finds what was simulated."""
    source, workload = pod.spec.node_name, simulation.cluster.workload_of(new)
    request = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
    path = f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}/eviction"
    # With its node named, this is not a StatefulSet's next pod of the same name.
    which = f"--field-selector=metadata.name={pod.name},spec.nodeName={source}"
    obj, now = simulation.cluster.find(workload), standing(simulation, workload)
    rolls = isinstance(obj, Deployment | StatefulSet) and obj.strategy.type != "OnDelete" and now.ok and not now.rollout
    steps = [
        f"{shell.joined('echo', json.dumps(request))} | {shell.kubectl('create', '--raw', path, '-f', '-')}",
        shell.kubectl("wait", "pod", "-n", pod.namespace, which, "--for=delete", "--timeout=10m"),
        shell.kubectl("rollout", "status", workload.title.lower(), "-n", pod.namespace) if rolls else "sleep 30",
    ]
    if cordon:
        steps = [shell.kubectl("cordon", source), *steps, shell.kubectl("uncordon", source)]
    return Move(
        *pod.key, workload, source, new.spec.node_name, subject.key, reason, steps, cordon, alone=now.serving == 1
    )
