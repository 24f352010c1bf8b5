"""Each command on 500 nodes and on 5,000, with as many Deployments of ten pods."""

from functools import partial
from random import Random

from bench.clusters import ZONE, App, Data, ruled
from bench.dumps import CHECK, DRAIN, NEW
from bench.runner import Measurement, Runner
from bench.scenarios import deployed


def _measure(command: tuple[str, ...], runner: Runner) -> Data:
    files = {"NEW": runner.write("new.json", [NEW.controller()])}
    files["LARGER"] = runner.write("larger.json", [NEW.controller(replicas=20)])
    spread = App(NEW.name, 1, ruled("spread", NEW.name, "", Random(1)))
    files["SPREAD"] = runner.write("spread.json", [spread.controller()])
    arguments, costs = [files.get(each, each) for each in command], []
    for nodes in (runner.size(500), 10 * runner.size(500)):
        path = runner.write(f"deployed-{nodes}.json", deployed(nodes))
        costs.append(runner.kubeplace(*arguments, "-s", path, statuses=(0, 1)).cost)
    return {"work": f"{nodes:,} nodes", "tenth": costs[0], "cost": costs[1]}


_COMMANDS = {
    "plan": ("plan", "-f", "NEW"),
    "explain": ("explain", "-f", "NEW"),
    "lint": ("lint", "-f", "NEW"),
    "drain": DRAIN,
    "drain/fixes": DRAIN[:-1],
    "outage": ("whatif", "outage", "-l", f"{ZONE}=zone-a", "--no-fixes"),
    "check": CHECK,
    "diff": ("diff", "--base", "NEW", "-f", "LARGER"),
    "capacity/spread": ("capacity", "new", "-f", "SPREAD"),
    "audit": ("audit",),
    "capacity": ("capacity", "new", "-f", "NEW"),
    "upgrade": ("whatif", "upgrade", "--no-fixes"),
    "rebalance": ("rebalance",),
}
MEASUREMENTS: dict[str, Measurement] = {name: partial(_measure, command) for name, command in _COMMANDS.items()}
