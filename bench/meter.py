"""usage: meter.py REPORT SECONDS COMMAND...   Runs the command and writes what it cost.

A child's peak memory starts at its parent's, so the parent must be this small process and not the harness.
"""

import json
import os
import signal
import sys
import time

if __name__ == "__main__":
    report, limit, *command = sys.argv[1:]
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ, setpgroup=0)
    for cause in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
        signal.signal(cause, lambda *_: os.killpg(child, signal.SIGKILL))
    signal.alarm(int(limit))
    _, status, usage = os.wait4(child, 0)
    cost = {"wall": time.perf_counter() - start, "cpu": usage.ru_utime + usage.ru_stime, "mb": usage.ru_maxrss / 1024}
    with open(report, "w") as file:
        json.dump([os.waitstatus_to_exitcode(status), cost], file)
