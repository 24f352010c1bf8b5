"""The one way in, for the command line and for Python users. Only what the package's top level exports is public.

A command's module is imported when it is asked, to keep start-up short.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kubeplace import manifests as files
from kubeplace.commands.lookup import references
from kubeplace.commands.scope import Scope
from kubeplace.manifests import Document
from kubeplace.model import shell
from kubeplace.model.findings import Finding, InputError
from kubeplace.model.selectors import Selector, parse_selector
from kubeplace.model.snapshot import to_snapshot
from kubeplace.results.audit import Audit
from kubeplace.results.capacity import Capacity
from kubeplace.results.check import SCENARIOS, Check
from kubeplace.results.decoding import Decoding
from kubeplace.results.diff import Diff
from kubeplace.results.explanation import Explanation
from kubeplace.results.lint import Lint
from kubeplace.results.outcome import Outcome
from kubeplace.results.rebalance import Rebalance
from kubeplace.results.size import Size
from kubeplace.sources import MOST_RUNS, FilePath, Objects, Sources, documents

__all__ = ["Audit", "Capacity", "Check", "Diff", "Document", "Explanation", "Finding", "InputError", "Outcome"]
__all__ += ["Questions", "Rebalance", "Size", "audit", "capacity", "check", "diff", "explain", "lint", "load", "plan"]
__all__ += ["rebalance", "size", "sketch", "whatif"]


class Questions(Sources):
    """What can be asked of some sources. `how` goes to the function of the same name in commands/."""

    def plan(self, runs: int, selector: Selector | None = None, save: str | None = None, **how: Any) -> Outcome:
        from kubeplace.commands.plan import plan

        self.refuse_to_overwrite(save)
        return _saved(plan(runs=_runs(runs), inputs=self.read(), scope=self._scope(selector), **how), save)

    def whatif(self, verb: str, runs: int, fixes: bool, save: str | None = None, **flags: Any) -> Outcome:
        from kubeplace.commands.verbs import action_of
        from kubeplace.commands.whatif import whatif

        self.refuse_to_overwrite(save)
        how: dict[str, Any] = {"scope": self._scope(None), "runs": _runs(runs), "fixes": fixes}
        if verb == "scale-down" and not any(flags.values()):
            from kubeplace.commands.scale_down import scale_down

            return _saved(scale_down(self.read(), **how), save)
        if verb == "upgrade":
            from kubeplace.commands.upgrade import asked, upgrade

            nodes, pace = asked(**flags)
            return _saved(upgrade(self.read(), nodes, pace, **how), save)
        inputs = self.read()
        return _saved(whatif(inputs, action_of(verb, inputs.namespace, **flags), **how), save)

    def explain(self, names: Sequence[str], selector: Selector | None = None, **how: Any) -> Explanation:
        from kubeplace.commands.explain import explain

        return explain(names=_words(names), inputs=self.read(), scope=self._scope(selector), **how)

    def decode(self, event: str | bytes) -> Decoding:
        from kubeplace.commands.event.run import decode

        shell.ASKED.set(self.asked)
        return decode(event, self.namespace)

    def check(self, kinds: Iterable[str], runs: int | None, selector: Selector | None = None, **how: Any) -> Check:
        from kubeplace.commands.check.run import check

        if not (kinds := scenarios_named(kinds)):
            raise InputError("no scenario is left to try")
        runs = None if runs is None else _runs(runs)
        return check(self.read(), kinds=kinds, scope=self._scope(selector), runs=runs, **how)

    def diff(
        self, kinds: Iterable[str], runs: int | None, base: Sequence[Objects], base_ref: str | None = None, **how: Any
    ) -> Diff:
        from kubeplace.commands.diff.run import diff

        if bool(base) == bool(base_ref) or not (self.filename or self.kustomize):
            raise InputError("give the change with -f or -k, and what it replaces with either --base or --base-ref")
        if not (kinds := scenarios_named(kinds)):
            raise InputError("no scenario is left to try")
        inputs = self.read()
        before, unusable = self.read_base(base, base_ref, inputs)
        inputs = replace(inputs, caveats=[*inputs.caveats, *unusable])
        return diff(inputs, before, kinds=kinds, runs=None if runs is None else _runs(runs), **how)

    def capacity(self, words: Sequence[str]) -> Capacity:
        from kubeplace.commands.capacity import capacity

        if len(names := references(words)) != 1:
            raise InputError("name one workload or pod")
        return capacity(self.read(), names[0])

    def size(self, survive: Iterable[str], time_limit: float, save: str | None = None, **how: Any) -> Size:
        from kubeplace.commands.size.run import size

        self.refuse_to_overwrite(save)
        if type(time_limit) not in (int, float) or not time_limit > 0:
            raise InputError(f"the time limit must be a number of seconds above 0, not {time_limit!r}")
        answer = size(self.read(), scenarios_named(survive), time_limit, **how)
        if save and answer.state:
            files.save(save, to_snapshot(answer.state.objects, answer.unmodelled))
        return answer

    def audit(self, selector: Selector | None = None) -> Audit:
        from kubeplace.commands.audit import audit

        return audit(self.read(), self._scope(selector))

    def rebalance(self, selector: Selector | None = None) -> Rebalance:
        from kubeplace.commands.rebalance import rebalance

        return rebalance(self.read(), self._scope(selector))

    def lint(self, *, may_be_empty: bool = False, **how: Any) -> Lint:
        """No live cluster is read, and a manifest that cannot be parsed is a finding."""
        from kubeplace.commands.caveats import unrendered
        from kubeplace.commands.lint import lint

        unread, waived = list[InputError](), list[Finding]()
        written, skipped = self.read_manifests(self.namespace, on_error=unread.append)
        if not (unread or may_be_empty):
            self.require_objects(written, skipped, "lint")
        snapshot = self.read_snapshot() if self.snapshot else None
        found = lint(written, snapshot, kube_version=self.kube_version, unread=unread, on_waived=waived.append, **how)
        return Lint(found, waived, len(written), unmodelled=(*skipped, *unrendered(written)))

    def _scope(self, selector: Selector | None) -> Scope:
        return Scope(self.asked.shown, selector)


class _Loaded(list[Document]):
    """Even when it is empty, manifests were meant."""


def load(*paths: FilePath, recursive: bool = False, namespace: str = "default") -> list[Document]:
    """Read YAML or JSON from files, folders or text. `namespace` is for objects that name none."""
    return _Loaded(documents(_parsed(paths, namespace), recursive=recursive, namespace=namespace))


def sketch(
    nodes: int = 3,
    *,
    zones: int = 1,
    cpu: str | float = "4",
    memory: str = "16Gi",
    pods: int = 110,
    resources: Mapping[str, str | int] | None = None,
    labels: Mapping[str, str] | None = None,
    taints: Sequence[str] = (),
    pool: str = "node",
    autoscaler: str | None = None,
    max_nodes: int | None = None,
) -> list[Document]:
    """An imagined cluster, for use as a snapshot. A list of sketches combines them as node pools."""
    from kubeplace.commands.sketch import sketch

    resource, label = ([f"{key}={value}" for key, value in (each or {}).items()] for each in (resources, labels))
    objects = sketch(
        nodes, zones, str(cpu), memory, pods, resource, label, _words(taints), pool, None, autoscaler, max_nodes
    )
    return files.from_objects([objects], "<sketch>")


def plan(
    snapshot: Objects,
    manifests: Objects = (),
    *,
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
    runs: int = 1,
    fixes: bool = True,
) -> Outcome:
    """What happens if the manifests are applied to the snapshot."""
    return _about(snapshot, manifests, scheduler_config, kube_version, seed).plan(runs, fixes=fixes)


def explain(
    snapshot: Objects,
    manifests: Objects = (),
    *,
    names: Sequence[str] = (),
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
    fixes: bool = True,
) -> Explanation:
    """Judge the named pods or workloads, else one pod of each workload in the manifests, else every Pending pod."""
    return _about(snapshot, manifests, scheduler_config, kube_version, seed).explain(names, fixes=fixes)


def whatif(
    snapshot: Objects,
    verb: str,
    *words: str,
    manifests: Objects = (),
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
    runs: int = 1,
    fixes: bool = True,
    **flags: Any,
) -> Outcome:
    """What a drain, an outage or another change does, as in `whatif(cluster, "drain", "node-1", force=True)`."""
    try:
        flags |= {name: parse_selector(text) for name, text in flags.items() if name.endswith("selector") and text}
    except ValueError as error:
        raise InputError(str(error)) from None
    questions = _about(snapshot, manifests, scheduler_config, kube_version, seed)
    return questions.whatif(verb, runs, fixes, None, words=_words(words), **flags)


def capacity(
    snapshot: Objects,
    name: str,
    *,
    manifests: Objects = (),
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
) -> Capacity:
    """How many more replicas of a workload fit, and what runs out."""
    return _about(snapshot, manifests, scheduler_config, kube_version, seed).capacity(_words(name))


def size(
    snapshot: Objects,
    manifests: Objects = (),
    *,
    survive: Sequence[str] = (),
    time_limit: float = 60,
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
) -> Size:
    """The cheapest nodes on which everything runs, and runs again after each of these scenarios of `check`."""
    return _about(snapshot, manifests, scheduler_config, kube_version, seed).size(survive, time_limit)


def diff(
    snapshot: Objects,
    base: Objects,
    manifests: Objects,
    *,
    scenarios: Sequence[str] = SCENARIOS,
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
    runs: int | None = None,
    fixes: bool = True,
) -> Diff:
    """What gets worse and better if the manifests replace the base."""
    questions = _about(snapshot, manifests, scheduler_config, kube_version, seed)
    return questions.diff(scenarios, runs, [_parsed(base)], fixes=fixes)


def lint(manifests: Objects, *, snapshot: Objects | None = None, kube_version: str | None = None) -> list[Finding]:
    """What the API server would refuse, and rules that do not do what they seem to."""
    return (
        Questions([] if snapshot is None else [_parsed(snapshot)], [_parsed(manifests)], kube_version=kube_version)
        .lint()
        .findings
    )


def check(
    snapshot: Objects,
    manifests: Objects = (),
    *,
    scenarios: Sequence[str] = SCENARIOS,
    scheduler_config: Objects | None = None,
    kube_version: str | None = None,
    seed: int = 0,
    runs: int | None = None,
    fixes: bool = True,
) -> Check:
    """Whether the manifests' workloads, or else all, survive a rollout, a drain and the loss of a node or zone."""
    return _about(snapshot, manifests, scheduler_config, kube_version, seed).check(scenarios, runs, fixes=fixes)


def audit(
    snapshot: Objects, *, scheduler_config: Objects | None = None, kube_version: str | None = None, seed: int = 0
) -> Audit:
    """Running pods that no longer meet their rules."""
    return _about(snapshot, (), scheduler_config, kube_version, seed).audit()


def rebalance(
    snapshot: Objects, *, scheduler_config: Objects | None = None, kube_version: str | None = None, seed: int = 0
) -> Rebalance:
    """Evictions that restore broken rules, or let a Pending pod in. Nothing is evicted."""
    return _about(snapshot, (), scheduler_config, kube_version, seed).rebalance()


def scenarios_named(names: Iterable[str]) -> list[str]:
    names = _words(names)
    if unknown := [name for name in names if name not in SCENARIOS]:
        raise InputError(f"{unknown[0]!r} is not one of {', '.join(SCENARIOS)}")
    return names


def _about(snapshot: Objects, manifests: Objects, config: Objects | None, version: str | None, seed: int) -> Questions:
    none = type(manifests) in (tuple, list) and not manifests
    return Questions([_parsed(snapshot)], [] if none else [_parsed(manifests)], _parsed(config), version, seed)


def _parsed(given: Any, namespace: str = "default") -> Any:
    """A string of several lines, or one that opens with a brace, is YAML or JSON, and not a path."""
    if isinstance(given, str) and ("\n" in given or given.startswith("{")) and not os.path.exists(given):
        return _Loaded(files.parse(given, namespace=namespace))
    return [_parsed(each, namespace) for each in given] if type(given) in (tuple, list) else given


def _saved(outcome: Outcome, path: str | None) -> Outcome:
    if path:
        files.save(path, to_snapshot(outcome.state.objects, outcome.unmodelled))
    return outcome


def _runs(runs: int) -> int:
    if type(runs) is not int or not 1 <= runs <= MOST_RUNS:
        raise InputError(f"runs must be a whole number from 1 to {MOST_RUNS:,}, not {runs!r}")
    return runs


def _words(given: Iterable[str]) -> list[str]:
    words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str) for each in words):
        raise InputError(f"expected a name or several, not {given!r}")
    return words
