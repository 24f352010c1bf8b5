from tests.builders import container, deployment, judged, nodes, obj, planned, pod, result_of, table

PROXY = container("proxy", cpu="500m", restartPolicy="Always")
KATA = obj("node.k8s.io/v1", "RuntimeClass", "kata", handler="kata", overhead={"podFixed": {"cpu": "250m"}})
DEFAULTS = obj("v1", "LimitRange", "large", "ranged", spec={"limits": [{"type": "Container", "default": {"cpu": "5"}}]})
PEAK = "Once started it needs only 1500m, but a pod counts for its peak as long as it lives."
MADE_OF = {
    "one container needs no word": ({"cpu": 5}, [], "Lower the request from 5 CPU to 4"),
    "a sidecar and overhead": (
        {"cpu": 4, "initContainers": [PROXY], "runtimeClassName": "kata"},
        [
            "Its 4750m CPU is made of 4 for the container main, 500m for the sidecar proxy "
            "and 250m for the overhead of the RuntimeClass kata."
        ],
        "Lower the request of the container main from 4 CPU to 3250m",
    ),
    "an init container after a sidecar": (
        {"cpu": 1, "initContainers": [PROXY, container("setup", cpu=4)]},
        ["Its 4500m CPU is made of 4 for the init container setup and 500m for the sidecar proxy.", PEAK],
        "Lower the request of the init container setup from 4 CPU to 3500m",
    ),
    "an init container before it": (
        {"cpu": 1, "initContainers": [container("setup", cpu=5), PROXY]},
        ["Its 5 CPU is all for the init container setup.", PEAK],
        "Lower the request of the init container setup from 5 CPU to 4",
    ),
    "a limit": (
        {"containers": [container(limits={"cpu": "5"})]},
        ["Its 5 CPU is all for the container main (its limit, as it states no request)."],
        "Lower the request from 5 CPU to 4",
    ),
    "a LimitRange": (
        {"namespace": "ranged"},
        ["Its 5 CPU is all for the container main (the default of the LimitRange large)."],
        "Lower the request from 5 CPU to 4",
    ),
    "the whole pod": (
        {"cpu": 1, "resources": {"requests": {"cpu": "5"}}},
        ["Its 5 CPU is all for the pod-level spec.resources."],
        None,
    ),
}


@table(MADE_OF)
def test_what_a_request_is_made_of(spec, notes, fix):
    result = result_of(planned([*nodes(1), KATA, DEFAULTS], deployment("a", **spec)), "a")
    assert (result.diagnosis.notes, next((each.summary for each in result.fixes), None)) == (notes, fix)


def test_a_bare_pod_is_held_against_its_manifest():
    assert "LimitRange large" in judged([*nodes(1), DEFAULTS], pod("a", namespace="ranged")).diagnosis.notes[0]


def resized(old, new, *reasons):
    held = {"name": "main", "resources": {"requests": {"cpu": old}}, "allocatedResources": {"cpu": old}}
    conditions = [{"type": "PodResizePending", "status": "True", "reason": each} for each in reasons]
    return pod("b", "n1", cpu=new, status={"phase": "Running", "conditions": conditions, "containerStatuses": [held]})


OTHERS = {
    "growing": (resized("1", "4", "Deferred"), "the resize of main from 1 to 4 is deferred"),
    "shrinking": (resized("4", "1"), "the resize of main from 4 to 1 is in progress"),
    "started": (
        pod("b", "n1", cpu=1, initContainers=[container("setup", cpu=4)]),
        "its init container setup sets that",
    ),
    "too little to matter": (resized("3500m", "4", "Deferred"), None),
    "infeasible": (resized("4", "9", "Infeasible"), None),
}


@table(OTHERS)
def test_a_pod_that_counts_for_more_than_it_seems_to(other, why):
    notes = judged([*nodes(1), other], pod("a", cpu=1)).diagnosis.notes
    assert [note.rpartition(",")[0] for note in notes] == ([f"On n1, default/b counts for 4 CPU: {why}"] if why else [])
