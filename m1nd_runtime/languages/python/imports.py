"""Python's rules for finding a module, without knowing `sys.path`."""

import posixpath
import sys
from collections.abc import Iterator

from m1nd_runtime.languages.language import SIBLINGS, ImportRules
from m1nd_runtime.languages.paths import upwards_from

FIXTURE = "<fixture>"
"""Followed by a name, this specifies the nearest conftest.py that has it. Alone, it is a fixture's value."""

_SOURCE_FOLDERS = ("", "src", "lib")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


class PythonImports(ImportRules):
    def find(self, specifier: str, folder: str) -> str | None:
        if specifier.startswith(FIXTURE):
            return self._conftest_with(specifier.removeprefix(FIXTURE), folder)
        name = specifier.lstrip(".")
        dots = len(specifier) - len(name)
        if dots:
            base = posixpath.normpath(posixpath.join(folder, *[".."] * (dots - 1), *name.split(".")))
            return None if base.startswith("..") else self._module_at("" if base == "." else base)
        if name.partition(".")[0] not in sys.stdlib_module_names:
            # Packages are not on the path, so all that lie within one folder import alike.
            while folder and self._is_package(folder):
                folder = folder.rpartition("/")[0]
        return self._tree.shared(("python", name, folder), lambda: self._absolute(name, folder))

    def _absolute(self, name: str, folder: str) -> str | None:
        modules = (
            self._module_at(posixpath.join(root, *name.split("."))) for root in self._roots(name, folder)
        )
        return next(filter(None, modules), None)

    def is_external(self, specifier: str, folder: str) -> bool:
        top = specifier.partition(".")[0]
        if not top or top.startswith(FIXTURE) or (top != specifier and self.find(top, folder)):
            return False
        # A module of that name elsewhere in the tree may be on a path that is set at run time.
        nearby = self._tree.files_ending(f"{top}.py") or self._tree.files_ending(f"{top}/__init__.py")
        return top in sys.stdlib_module_names or not nearby

    def submodule(self, module: str, name: str) -> str | None:
        folder, _, file = module.rpartition("/")
        is_package = file in ("", "__init__.py", "__init__.pyi")
        return self._module_at(posixpath.join(folder, name)) if is_package else None

    def _conftest_with(self, name: str, folder: str) -> str | None:
        files = (posixpath.join(ancestor, "conftest.py") for ancestor in upwards_from(folder))
        return next(
            (path for path in files if self._tree.has_file(path) and self._tree.bindings(path, "", name)),
            None,
        )

    def _module_at(self, base: str) -> str | None:
        return self._file_at(base) or (f"{base}/" if not base or self._tree.has_folder(base) else None)

    def _file_at(self, base: str) -> str | None:
        package = posixpath.join(base, "__init__")
        candidates = (f"{package}.py", f"{base}.py", f"{package}.pyi", f"{base}.pyi")
        return next((path for path in candidates if self._tree.has_file(path)), None)

    def _is_package(self, folder: str) -> bool:
        return self._tree.has_file(f"{folder}/__init__.py" if folder else "__init__.py")

    def _is_project(self, home: str) -> bool:
        folders = [home, posixpath.dirname(home)] if posixpath.basename(home) in _SOURCE_FOLDERS else [home]
        return any(self._tree.has_file(posixpath.join(each, name)) for each in folders for name in _MANIFESTS)

    def _roots(self, name: str, folder: str) -> Iterator[str]:
        """The folders that may be on the importer's path and hold the top of `name`, likeliest first."""
        top, _, rest = name.partition(".")
        if top in sys.stdlib_module_names:
            # Only a script's own folder comes before the standard library.
            if not self._is_package(folder) and self._file_at(posixpath.join(folder, top)):
                yield folder
            return
        nearby = [
            posixpath.join(ancestor, source).rstrip("/")
            for ancestor in upwards_from(folder)
            if not ancestor or not self._is_package(ancestor)
            for source in _SOURCE_FOLDERS
        ]
        regular = [root for root in nearby if self._file_at(posixpath.join(root, top))]
        if regular:
            yield from regular
            return
        # Another member of a monorepo, if just one has a top-level package of that name.
        packages = self._tree.files_ending(f"{top}/__init__.py")
        homes = [posixpath.dirname(posixpath.dirname(path)) for path in packages]
        homes += [
            posixpath.dirname(path)
            for path in self._tree.files_ending(f"{top}.py")
            if path.startswith(SIBLINGS)
        ]
        homes = [home for home in homes if not self._is_package(home) and self._is_project(home)]
        if len(homes) == 1:
            yield homes[0]
        # A namespace package. Any folder could pass for one, so the module itself must be there.
        for root in nearby:
            if self._tree.has_folder(posixpath.join(root, top)) and (
                not rest or self._module_at(posixpath.join(root, top, *rest.split(".")))
            ):
                yield root
