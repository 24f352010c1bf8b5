import pytest

from kubeplace.manifests import from_objects
from kubeplace.model.findings import InputError


def replica(name, *, metadata=(), spec=(), status=(), **top):
    resources = {"requests": {"cpu": "1"}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": "web"}, "ownerReferences": [{"name": "web"}], **dict(metadata)},
        "spec": {
            "nodeName": f"node-of-{name}",
            "containers": [{"name": "main", "resources": resources}],
            "volumes": [{"name": f"token-of-{name}"}],
            **dict(spec),
        },
        "status": {"startTime": name, "containerStatuses": [{"resources": resources}], **dict(status)},
        **top,
    }


def listed(*items):
    return from_objects([{"kind": "List", "items": items}], namespace="shop")


def outcome(document):
    try:
        return document.api_version, document.kind, document.name, document.namespace, document.object
    except InputError as error:
        return str(error)


CLAIM = {"volumeClaimTemplate": {"spec": {"resources": {"requests": {"storage": "lots"}}}}}
SECOND = {
    "a replica": {},
    "other labels": {"metadata": {"labels": {"app": "db"}}},
    "annotations": {"metadata": {"annotations": {"a": "b"}}},
    "no owner": {"metadata": {"ownerReferences": []}},
    "a namespace": {"metadata": {"namespace": "other"}},
    "a generated name": {"metadata": {"name": "", "generateName": "web-"}},
    "no name": {"metadata": {"name": ""}},
    "another spec": {"spec": {"priority": 5}},
    "a null": {"spec": {"tolerations": None}},
    "another phase": {"status": {"phase": "Failed"}},
    "a wrong type": {"spec": {"priority": "5"}},
    "a bad quantity in the spec": {"spec": {"overhead": {"cpu": "lots"}}},
    "a bad quantity in a volume": {"spec": {"volumes": [{"name": "data", "ephemeral": CLAIM}]}},
    "a bad quantity in the status": {"status": {"containerStatuses": [{"allocatedResources": {"cpu": "lots"}}]}},
    "no apiVersion": {"apiVersion": ""},
    "a custom resource called Pod": {"apiVersion": "example.com/v1"},
    "another kind": {"kind": "Node"},
}


@pytest.mark.parametrize("changes", SECOND.values(), ids=SECOND)
def test_a_pod_in_a_list_is_read_as_it_is_alone(changes):
    items = replica("a"), replica("b", **changes), replica("c", **changes), replica("d")
    assert list(map(outcome, listed(*items))) == list(map(outcome, from_objects(items, namespace="shop")))


def test_replicas_share_their_parts():
    first, second = (each.object for each in listed(replica("a"), replica("b")))
    assert first.labels is second.labels
    assert first.metadata.owner_references is second.metadata.owner_references
    assert first.spec.containers is second.spec.containers
    assert first.status.container_statuses is second.status.container_statuses
