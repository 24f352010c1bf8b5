import json

from tests.advice.fixes.cures import AUTOSCALER
from tests.builders import cli, deployment, nodes, planned, saved, write


def test_the_second_replica_is_asked_of_the_autoscaler(tmp_path):
    cluster = write(tmp_path / "cluster.json", *saved(planned(nodes(2), deployment("a"), AUTOSCALER)))
    (workload,) = json.loads(cli("whatif", "upgrade", "-s", cluster, "-o", "json").stdout)["workloads"]
    step = workload["notes"][0]["fixes"][0]["steps"][0]
    assert step == """kubectl patch horizontalpodautoscaler a -n default --type=merge -p '{"spec":{"minReplicas":2}}'"""
