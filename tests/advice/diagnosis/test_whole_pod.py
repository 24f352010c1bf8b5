from tests.builders import judged, near, nodes, pod, priority_class, table

PREEMPTION = {
    "its partner would go too": ({"affinity": near("low")}, "low, which its affinity needs, has a lower priority"),
    "it may not": ({"priorityClassName": "polite"}, "its preemptionPolicy is Never"),
    "no pod is to blame": ({"nodeSelector": {"x": "1"}}, "evicting pods changes none of this"),
}


@table(PREEMPTION)
def test_why_preemption_cannot_help(spec, words):
    classes = [priority_class("vip", 10), priority_class("polite", 10, preemptionPolicy="Never")]
    cluster = [*nodes(1), *classes, pod("low", on="n1", cpu=3)]
    assert words in judged(cluster, pod("a", cpu=2, **{"priorityClassName": "vip", **spec})).diagnosis.notes[-1]
