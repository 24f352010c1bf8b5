"""The node table, patched as nodes come, change and go, against one built afresh."""

import random

import pytest

from kubeplace.cluster.cluster import Cluster
from kubeplace.cluster.nodes import Domains
from kubeplace.manifests import from_objects
from kubeplace.model.meta import Expression
from tests.builders import HOST, ZONE, node, nodes


def made(*objects):
    return [each.object for each in from_objects(objects)]


def by_name(table):
    def column(values):
        return {name: values[row] for name, row in table.row_of.items()}

    columns = table.present, table.cordoned, table.allocatable("cpu"), table.tolerated_by(())
    assert {len(each) for each in columns} == {table.size}
    domains = [table.domains(key) for key in (ZONE, HOST)]
    return (
        [column(each) for each in (*columns, table.meeting(Expression(ZONE, "In", ("a",))))],
        [column([each.values[id] for id in each.of]) for each in domains],
        [set(each.values) for each in domains],
        int(table.present.sum()),
        {taint: {table.by_row[row].name for row in rows} for taint, rows in table.taints.items()},
        {
            image: {table.by_row[row].name: size for row, size in sizes.items()}
            for image, sizes in table.images.sizes().items()
        },
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_patched_table_is_the_one_that_would_be_built(seed):
    dice, cluster = random.Random(seed), Cluster(made(*nodes(3, "ab")))

    def change():
        name = f"n{dice.randint(1, 6)}"
        if cluster.node(name) and dice.random() < 0.5:
            cluster.delete(cluster.node(name))
        else:
            zone, taints = dice.choice([None, *"abc"]), dice.sample(["k:NoSchedule", "j:NoExecute"], dice.randint(0, 2))
            images = [{"names": dice.sample("xyz", 2), "sizeBytes": size} for size in range(dice.randint(0, 2))]
            options = {"zone": zone, "taints": taints, "cordoned": dice.random() < 0.3, "images": images}
            cluster.put(*made(node(name, dice.randint(1, 3), **options)))
        assert by_name(cluster.nodes) == by_name(Cluster(cluster).nodes)

    for _ in range(8):
        change()
        rows, before = dict(cluster.nodes.row_of), by_name(cluster.nodes)
        with cluster.trial():
            for _ in range(5):
                change()
        assert (cluster.nodes.row_of, by_name(cluster.nodes)) == (rows, before)


def test_adding_a_node_reads_no_other_again():
    table = Cluster(made(*nodes(3))).nodes
    hosts = table.domains(HOST)
    table.put(*made(node("n4")))
    assert table.domains(HOST) is hosts
    assert (hosts.values, hosts.one_each) == ([None, "n1", "n2", "n3", "n4"], True)


@pytest.mark.parametrize("seed", range(20))
def test_domains_that_are_asked_for_only_now_and_then_are_numbered_as_if_built_afresh(seed):
    dice, table = random.Random(seed), Cluster(made(*nodes(6, "ab"))).nodes

    def facts(domains):
        return domains.values[:], dict(domains.ids), domains.of_row[:], domains.of.tolist(), domains.one_each

    for step in range(60):
        gone = dice.choice(list(table.row_of))
        if dice.random() < 0.8 and len(table) > 2:
            table.remove(gone)
        if dice.random() < 0.8:
            table.put(*made(node(dice.choice([gone, f"new{step}"]), zone=dice.choice([None, *"aabbc"]))))
        for key in dice.sample([ZONE, HOST], dice.randint(0, 2)):
            assert facts(table.domains(key)) == facts(Domains(key, [each.labels.get(key) for each in table.by_row]))


def test_replacing_a_node_builds_no_domains_and_leaves_the_earlier_ones_as_they_were(monkeypatch):
    table = Cluster(made(*nodes(4, "ab"))).nodes
    hosts, zones = table.domains(HOST), table.domains(ZONE)
    monkeypatch.delattr(Domains, "__init__")
    table.remove("n3")
    table.put(*made(node("n5", zone="b")))
    assert (table.domains(HOST).values, table.domains(ZONE).of_row) == ([None, "n1", "n2", "n5", "n4"], [1, 2, 2, 2])
    assert (hosts.values, zones.of.tolist()) == ([None, "n1", "n2", "n3", "n4"], [1, 2, 1, 2])


def test_taints_are_in_the_order_of_the_nodes_however_they_came():
    table = Cluster(made(node("n1"), node("n2", taints=["c:NoSchedule", "a:NoSchedule"]))).nodes
    table.put(*made(node("n1", taints=["b:NoSchedule", "a:NoSchedule"])))
    assert [(taint.key, rows) for taint, rows in table.taints.items()] == [("b", [0]), ("a", [0, 1]), ("c", [1])]
