"""Which of several namesakes a C# file means, and what its project opens for it."""

import posixpath
import re
from collections.abc import Iterator

from m1nd_runtime.languages.closure import closure
from m1nd_runtime.languages.csharp.project import attributes_of
from m1nd_runtime.languages.facts import DECLARED_IN, NAMESPACE, Binding, BindingForm, spelling, tagged
from m1nd_runtime.languages.language import ImportRules
from m1nd_runtime.languages.paths import folders_above, joined

GLOBAL_USINGS = "<global usings>"
_GLOBAL = f"{DECLARED_IN}csharp:"


def partial_mark(name: str) -> str:
    return f"<partial {name}>"


class CSharpImports(ImportRules):
    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        own = self._project_of(asker)
        if own is not None:
            homes = {path: self._project_of(path) for path in paths}
            # References cannot be circular, so what depends on this project is out of its sight.
            paths = [path for path, home in homes.items() if not home or own not in self._referenced(home)]
            if len(paths) > 1:
                near = [path for path in paths if homes[path] == own]
                paths = near or [path for path in paths if homes[path] in self._referenced(own)] or paths
        if len(paths) < 2:
            return paths
        name = spelling(name)
        if all(self._tree.bindings(path, "", partial_mark(name)) is not None for path in paths):
            # One of a partial type's parts stands for all.
            return [min(paths, key=lambda path: (posixpath.basename(path) != f"{name}.cs", len(path), path))]
        return super().choose(name, paths, asker)

    def prelude(self, path: str) -> list[tuple[str, Binding]]:
        project = self._project_of(path)
        return self._tree.shared(("C# prelude", project), lambda: list(self._opened_in(project)))

    def _opened_in(self, project: str | None) -> Iterator[tuple[str, Binding]]:
        for path in self._tree.declared(GLOBAL_USINGS).get(_GLOBAL, ()):
            if self._project_of(path) in (project, None):
                yield from ((path, each) for each in self._tree.bindings(path, _GLOBAL, GLOBAL_USINGS) or ())
        for manifest in self._manifests(project) if project else ():
            for using in attributes_of(self._tree.manifest(manifest), "Using"):
                if "Include" not in using or "Alias" in using:
                    continue
                namespace, _, last = using["Include"].rpartition(".")
                is_static = using.get("Static", "").lower() == "true"
                meant = (namespace, tagged(last, 0)) if is_static else (using["Include"],)
                yield manifest, Binding(BindingForm.ALIAS, (NAMESPACE, *meant), "")

    def _project_of(self, path: str) -> str | None:
        """The nearest project file above a path."""
        folder = posixpath.dirname(path)

        def search() -> str | None:
            own = next((each for each in self._tree.files_in(folder) if each.endswith(".csproj")), None)
            return own or (self._project_of(folder) if folder else None)

        return self._tree.shared(("C# project", folder), search)

    def _manifests(self, project: str) -> Iterator[str]:
        yield project
        for folder in folders_above(project):
            if self._tree.has_file(shared := posixpath.join(folder, "Directory.Build.props")):
                yield shared

    def _referenced(self, project: str) -> frozenset[str]:
        return self._tree.shared(
            ("C# references", project), lambda: closure([project], self._references) - {project}
        )

    def _references(self, project: str) -> Iterator[str]:
        for reference in attributes_of(self._tree.manifest(project), "ProjectReference"):
            relative = re.sub(r"[\\/]+", "/", reference.get("Include", ""))
            path = joined(posixpath.dirname(project), relative)
            if self._tree.has_file(path):
                yield path
            elif len(named := self._tree.files_ending(posixpath.basename(relative))) == 1:
                # The folder is spelled with a property, such as `$(RepoRoot)`.
                yield named[0]
