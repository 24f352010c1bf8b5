import signal
import sys

import pytest

from kubeplace.commands.check.parallel import in_parallel


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_workers_keep_the_order_and_leave_ctrl_c_to_their_parent():
    results = in_parallel(lambda n: (n, signal.getsignal(signal.SIGINT)), range(200), 2, "counting")
    assert list(results) == [(n, signal.SIG_IGN) for n in range(200)]
