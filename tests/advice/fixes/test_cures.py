import pytest

from tests.advice.fixes.cures import CURES
from tests.advice.runners import crashing
from tests.builders import after, node, planned, result_of, saved
from tests.simulation.runners import drain


@pytest.mark.parametrize("cure", CURES.values(), ids=CURES)
def test_the_cure_comes_first_and_has_a_command(cure):
    cluster = saved(planned([node("n1")], *cure.objects))
    if cure.crashing:
        cluster = crashing(cluster)
    if cure.then:
        cluster = saved(planned(cluster, cure.then))
    fix = result_of(after(drain("n1"), cluster) if cure.drained else planned(cluster), "a").fixes[0]
    assert fix.summary == cure.summary
    assert {step.split()[0] for step in fix.steps or [fix.command]} == {"kubectl"}
