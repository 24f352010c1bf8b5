"""Where a question's inputs come from: files, plain data or a live cluster. Reading them, and the guards on that."""

import gc
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kubeplace import manifests
from kubeplace.manifests import Document
from kubeplace.manifests.repository import KUSTOMIZATIONS, Repository
from kubeplace.model import shell
from kubeplace.model.caveats import Caveat
from kubeplace.model.findings import InputError
from kubeplace.model.gitops import how_to_render
from kubeplace.model.kinds import class_of
from kubeplace.model.versions import parse_version
from kubeplace.model.words import listed

if TYPE_CHECKING:
    from kubeplace.commands.inputs import Inputs
    from kubeplace.scheduler.profile import SchedulerConfig

FilePath = str | os.PathLike[str]
Objects = FilePath | Document | dict[str, Any] | Iterable["Objects"]
MOST_RUNS = 1000
_FEW = 200
"""A snapshot of more objects is a dump, not something put together with `>>`."""


@dataclass(frozen=True)
class Sources:
    """Each field is named after its flag. Without a snapshot, the cluster is that of the kubeconfig."""

    snapshot: Sequence[Objects] = ()
    filename: Sequence[Objects] = ()
    scheduler_config: Objects | None = None
    kube_version: str | None = None
    seed: int = 0
    kustomize: Sequence[str] = ()
    recursive: bool = False
    namespace: str | None = None
    all_namespaces: bool = False
    kubeconfig: str | None = None
    context: str | None = None
    in_cluster: bool = False
    no_autoscaler: bool = False
    exclude: Sequence[str] = ()
    patching: bool = False
    """`-o patch`."""
    drawing: bool = False
    """`-o html`."""

    def __post_init__(self) -> None:
        if [*self.snapshot, *self.filename, self.scheduler_config].count("-") > 1:
            raise InputError("standard input (-) can be given only once")
        if type(self.seed) is not int:
            raise InputError(f"the seed must be a whole number, not {self.seed!r}")
        if not isinstance(self.kube_version, str | None):
            raise InputError(f"write the Kubernetes version as a string, not as {self.kube_version!r}")
        if self.kube_version:
            parse_version(self.kube_version)

    @property
    def asked(self) -> shell.Asked:
        """What gives another command the same inputs, as far as they have names."""
        given: dict[str, Sequence[object]] = {"-s": self.snapshot, "-f": self.filename, "-k": self.kustomize}
        given |= {"-n": [self.namespace], "--scheduler-config": [self.scheduler_config]}
        given |= {"--kube-version": [self.kube_version], "--exclude": self.exclude}
        switches = {"-R": self.recursive, "-A": self.all_namespaces, "--in-cluster": self.in_cluster}
        switches |= {"--no-autoscaler": self.no_autoscaler}
        inputs = _flags(given) + [flag for flag, on in switches.items() if on]
        connection = _flags({"--kubeconfig": [self.kubeconfig], "--context": [self.context]})
        return shell.Asked(inputs, connection, None if self.all_namespaces else self.namespace, self.seed)

    @property
    def origin(self) -> str:
        """The file to name for an object that is written in none."""
        return next(self.files()) if _names(self.snapshot) not in ([], ["-"]) else "<cluster>"

    def read(self) -> "Inputs":
        from kubeplace.commands.inputs import Inputs

        shell.ASKED.set(self.asked)
        # Objects hold no cycles and live to the end, so collections while they are read would be wasted work.
        collecting, namespace, version, caveats = gc.isenabled(), self.namespace, self.kube_version, []
        gc.disable()
        try:
            snapshot = self.read_snapshot()
            if not self.snapshot:
                from kubeplace.live.client.reading import read_cluster

                cluster = read_cluster(self.kubeconfig, self.context, self.in_cluster)
                snapshot, caveats, version = cluster.documents, cluster.caveats, version or cluster.version
                namespace = namespace or cluster.namespace
            applied, skipped = self.read_manifests(namespace)
        finally:
            if collecting:
                gc.enable()
        if self.filename or self.kustomize:
            self.require_objects(applied, skipped, "apply")
        config = read_config(self.scheduler_config)
        caveats, namespace, autoscaled = [*caveats, *skipped], namespace or "default", not self.no_autoscaler
        inputs = Inputs(snapshot, applied, config, version, self.seed, namespace, caveats, autoscaled, self.patching)
        return replace(inputs, drawing=self.drawing)

    def read_snapshot(self) -> list[Document]:
        snapshot = []
        for given in self.snapshot:
            snapshot += (found := documents(given, recursive=self.recursive, namespace=self.namespace or "default"))
            name = "".join(_names([given]))
            if not found and not (os.path.isfile(name) and b"items" in Path(name).read_bytes()):
                raise InputError(f"no objects in the snapshot {name or 'given'}: did the command that wrote it fail?")
            for field, _, again in (key for each in found if len(found) <= _FEW for key in each.repeated_keys()):
                if field == ("kind",):
                    raise InputError("a second object starts here: put a line of `---` between the two", again)
        return manifests.with_learnt(snapshot)

    def read_manifests(self, namespace: str | None, root: str = ".", **how: Any) -> tuple[list[Document], list[Caveat]]:
        """And what was skipped. `root` is where the patterns of `exclude` start."""
        namespace, repository = namespace or "default", Repository(self.exclude, root)
        found = documents(self.filename, read=repository.read, recursive=self.recursive, namespace=namespace, **how)
        found += [each for folder in self.kustomize for each in manifests.kustomize(folder, namespace=namespace)]
        return found, repository.caveats

    def read_base(
        self, base: Sequence[Objects], ref: str | None, inputs: "Inputs"
    ) -> tuple[list[Document], list[Caveat]]:
        """What cannot be applied never was, and must not block the change that mends it: it is left out, and said."""
        from kubeplace.manifests.git import checked_out

        unread, named = list[InputError](), _names(self.filename)
        if "-" in named and (ref or "-" in _names(base)):
            raise InputError("standard input (-) can hold only one side: write the base to a file, for --base")
        with checked_out(ref, [] if self.kustomize else named) if ref else nullcontext(Path()) as root:
            if ref:
                files, folders = (
                    [str(copy) for each in names if (copy := root / os.path.relpath(each)).exists()]
                    for names in (named, self.kustomize)
                )
                side = replace(self, filename=files, kustomize=folders)
            else:
                folders = [each for each in _names(base) if self.kustomize and os.path.isdir(each)]
                side = replace(self, filename=[each for each in base if each not in folders], kustomize=folders)
            found, _ = side.read_manifests(inputs.namespace, str(root), on_error=unread.append)
        refused = {each: None for each in found if manifests.validate(each, inputs.features)}
        names = [os.path.relpath(e.location.file, root) for e in unread if e.location] + [d.title for d in refused]
        text = f"left out of the base, as it could not have been applied: {listed([*dict.fromkeys(names)])}"
        return [each for each in found if each not in refused], [Caveat("Skipped", text)] if names else []

    def require_objects(self, found: list[Document], skipped: list[Caveat], verb: str) -> None:
        where = ", ".join(_names([*self.filename, *self.kustomize])) or "the manifests given"
        if not found:
            causes = [each.text for each in skipped] + (["see whether --exclude is too wide"] if self.exclude else [])
            raise InputError("; ".join([f"no objects to {verb} in {where}", *causes]))
        unrendered = [each for each in found if how_to_render(each.api_version, each.kind)]
        if unrendered and not any(each.kind != "Namespace" and class_of(each.api_version, each.kind) for each in found):
            commands = dict.fromkeys(f"`{how_to_render(each.api_version, each.kind)}`" for each in unrendered)
            raise InputError(
                f"nothing in {where} can be examined: the pods of {listed([each.title for each in unrendered])} are "
                f"written elsewhere\n  help: render them with {listed([*commands], last='or')}, and pass that to -f"
            )

    def files(self) -> Iterator[str]:
        """Each file that may be read, the snapshot's first. Every kubeconfig counts, even where it is not in use."""
        for name in _names([*self.snapshot, *self.filename, self.scheduler_config]):
            inside = sorted(Path(name).glob("**/*" if self.recursive else "*")) if os.path.isdir(name) else []
            yield from [str(each) for each in inside if each.suffix in (".json", ".yaml", ".yml")] or [name]
        folders = [Path(os.path.realpath(each)) for each in self.kustomize]
        for file in (file for folder in folders for file in folder.rglob("*") if os.path.isfile(file)):
            yield str(file)
            # A kustomization may build on folders outside its own, but on no single file there.
            for word in re.findall(r"[^\s,'\"\[\]]+", file.read_text("latin-1")) if _builds(file) else ():
                base = Path(os.path.realpath(file.parent / word))
                if os.path.isdir(base) and base not in folders and any(map(_builds, base.iterdir())):
                    folders.append(base)
        configs = [self.kubeconfig, *os.environ.get("KUBECONFIG", "").split(os.pathsep), "~/.kube/config"]
        yield from map(os.path.expanduser, _names(configs))

    def refuse_to_overwrite(self, path: str | None) -> None:
        """Files are compared, not names, so that links and a redirected standard input count."""
        for file in self.files() if path and os.path.isfile(path) else ():
            with suppress(OSError):
                if os.path.samefile(path or "", 0 if file == "-" else file):
                    raise InputError(f"--save {path} would overwrite an input file: choose another name")


def documents(
    given: object, *, namespace: str = "default", read: Callable[..., list[Document]] = manifests.read, **how: Any
) -> list[Document]:
    if isinstance(given, Document):
        return [given]
    if isinstance(given, str | os.PathLike):
        return read([given], namespace=namespace, **how)
    if isinstance(given, dict):
        return manifests.from_objects([given], namespace=namespace)
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"expected a path, a dict or what `load` returned, not {type(given).__name__}")
    return [document for each in given for document in documents(each, namespace=namespace, read=read, **how)]


def read_config(given: Objects | None) -> "SchedulerConfig | None":
    from kubeplace.scheduler import profile

    return None if given in (None, "") else profile.read_config(documents(given), *_names([given]))


def _names(values: Iterable[object]) -> list[str]:
    return [os.fspath(each) for each in values if each and isinstance(each, str | os.PathLike)]


def _flags(given: dict[str, Sequence[object]]) -> list[str]:
    return [word for flag, values in given.items() for name in _names(values) for word in (flag, name)]


def _builds(file: Path) -> bool:
    return file.name in KUSTOMIZATIONS
