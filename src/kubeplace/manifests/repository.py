"""Folders as they are in a repository, where manifests lie among charts, values and kustomizations."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from kubeplace.manifests import reading
from kubeplace.manifests.document import Document
from kubeplace.manifests.flatten import NotAnObject
from kubeplace.model import shell
from kubeplace.model.caveats import Caveat
from kubeplace.model.findings import InputError
from kubeplace.model.words import listed

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_PLAIN_LIST = {"apiVersion", "kind", "metadata", "resources"}


class Repository:
    """`exclude` is read as a .gitignore would be in `root`, or in the folder that is read."""

    def __init__(self, exclude: Sequence[str] = (), root: str = ".") -> None:
        self._exclude, self._root = exclude, root
        self._skipped: list[str] = []
        self._unbuilt: list[str] = []

    @property
    def caveats(self) -> list[Caveat]:
        found = [Caveat("Skipped", f"skipped, as no manifests: {listed(self._skipped, 5)}")] if self._skipped else []
        if self._unbuilt:
            text = f"-f does not apply the kustomization in {listed(self._unbuilt)}"
            found.append(Caveat("NotBuilt", f"{text}: read it with -k {shell.joined(self._unbuilt[0])}"))
        return found

    def read(
        self, paths: Iterable[str], *, recursive: bool, namespace: str, on_error: reading.Report = reading.refuse
    ) -> list[Document]:
        documents = []
        for path in map(os.fspath, paths):
            files = self._kept(path, reading.files(path, recursive))
            patches = {each for file in files if Path(file).name in KUSTOMIZATIONS for each in self._patches(file)}
            for file in files:
                errors: list[InputError] = []
                patch = os.path.normpath(file) in patches
                found = [] if patch else reading.read([file], namespace=namespace, on_error=errors.append)
                # A file that was named is meant, and so is one with any object in it.
                foreign = all(isinstance(each, NotAnObject) for each in errors) and not any(map(is_object, found))
                if file != path and (patch or (foreign and (errors or found))):
                    self._skipped.append(file)
                    continue
                for error in errors:
                    on_error(_with_chart(error, file))
                documents += found
        return documents

    def _kept(self, path: str, files: list[str]) -> list[str]:
        if not self._exclude or path == "-":
            return files
        from pathspec import GitIgnoreSpec

        try:
            spec = GitIgnoreSpec.from_lines(self._exclude)
        except ValueError as error:
            raise InputError(f"--exclude: {error}") from None
        folder = path if os.path.isdir(path) else os.path.dirname(path) or "."

        def excluded(file: str) -> bool:
            names = (os.path.relpath(file, start) for start in (folder, self._root))
            matches = [spec.check_file(name) for name in names if not name.startswith(os.pardir + os.sep)]
            return bool(max(matches, key=lambda each: -1 if each.index is None else each.index).include)

        return [file for file in files if not excluded(file)]

    def _patches(self, kustomization: str) -> list[str]:
        """A patch looks like a manifest, and read as one it would replace the object that it patches."""
        import yaml

        folder = os.path.dirname(kustomization) or "."
        try:
            data = yaml.safe_load(Path(kustomization).read_bytes())
        except (OSError, yaml.YAMLError, RecursionError):
            return []  # Reading it as a manifest says what is wrong.
        if not isinstance(data, dict) or str(data.get("apiVersion")).startswith("kustomize.toolkit.fluxcd.io/"):
            return []
        if data.keys() - _PLAIN_LIST:
            self._unbuilt.append(folder)
        lists = [each for key, each in data.items() if str(key).startswith("patches") and isinstance(each, list)]
        names = [each.get("path") if isinstance(each, dict) else each for entries in lists for each in entries]
        files = [kustomization, *(os.path.join(folder, name) for name in names if isinstance(name, str))]
        return list(map(os.path.normpath, files))


def is_object(document: Document) -> bool:
    """Many a chart's values have a `kind`."""
    return bool(document.api_version) or not document.data.keys().isdisjoint(("metadata", "spec"))


def _with_chart(error: InputError, file: str) -> InputError:
    chart = next((each.parent for each in Path(file).parents if each.name == "templates"), None)
    if chart is None or not (chart / "Chart.yaml").is_file():
        return error
    command = shell.joined("helm", "template", os.path.join(".", chart) if chart.name else ".")
    return type(error)(
        f"this belongs to an unrendered Helm chart: pipe `{command}` into -f -, or pass --exclude templates/",
        error.location,
    )
