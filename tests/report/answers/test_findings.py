import pytest

from kubeplace.model.findings import Finding
from kubeplace.report.answers.findings import prose

SUBJECTS = {
    "lint's": ("empty-term", "default", "bad", ["Pod/a: bad"]),
    "lint's, in a namespace": ("empty-term", "shop", "bad", ["Pod/a in shop: bad"]),
    "check's": ("does-not-fit", "default", "Pod/a: bad", ["Pod/a: bad"]),
    "check's, in a namespace": ("does-not-fit", "shop", "Pod/a: bad", ["Pod/a: bad", "about: Pod/a in shop"]),
}


@pytest.mark.parametrize(("rule", "namespace", "message", "lines"), SUBJECTS.values(), ids=SUBJECTS)
def test_a_finding_opens_with_its_object_once(rule, namespace, message, lines):
    assert prose(Finding(rule, "warning", message, object="Pod/a", namespace=namespace)) == lines
