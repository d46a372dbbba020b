"""Go's rules for finding a package: the module's own path, `replace`, `go.work` and `vendor`."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from m1nd_runtime.languages.go.manifest import GoManifest, read_manifest
from m1nd_runtime.languages.language import SIBLINGS, ImportRules
from m1nd_runtime.languages.paths import joined, upwards_from

PACKAGE = "<package>"
"""Each file binds this to the name in its package clause."""
BY_ITS_NAME = "?"
"""This ends a specifier for a module whose one member is the package under its declared name."""

_PLATFORM = re.compile(
    r"_(aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows"
    r"|unix|386|amd64|arm|arm64|loong64|mips\w*?|ppc64\w*?|riscv64|s390x|wasm)(?=[_.])"
)
_read = lru_cache(maxsize=256)(read_manifest)


def is_never_imported(package: str) -> bool:
    return package == "main" or package.endswith("_test")


class GoImports(ImportRules):
    def find(self, specifier: str, folder: str) -> str | None:
        path = specifier.removesuffix(BY_ITS_NAME)
        for candidate in self._folders(path, folder):
            if any(each.endswith(".go") for each in self._tree.files_in(candidate)):
                return f"{candidate}/{specifier[len(path) :]}"
        return None

    def is_external(self, specifier: str, folder: str) -> bool:
        if not self._modules_seen_from(folder):
            return "." not in specifier.partition("/")[0] and not specifier.startswith(".")
        # A module of this tree that is not wired in is taken from a release, which is much the same code.
        modules = (self._manifest(path).module for path in self._tree.files_ending("go.mod"))
        return not any(module and _rest(specifier, module) is not None for module in modules)

    def submodule(self, module: str, name: str) -> str | None:
        if not module.endswith(BY_ITS_NAME) or is_never_imported(name):
            return None
        files = (each for each in self._tree.files_in(module[:-2]) if each.endswith(".go"))
        declared = next((each for each in map(self._package, files) if not is_never_imported(each)), None)
        return module[:-1] if declared == name else None

    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        if asker in paths:
            return [asker]
        folder = asker.rpartition("/")[0]
        near = [path for path in paths if path.rpartition("/")[0] == folder]
        if not near and paths and is_never_imported(self._package(paths[0])):
            return []
        if not (near and asker.endswith("_test.go")):
            near = [path for path in near or paths if not path.endswith("_test.go")]
        if len(near) > 1 and (platform := _platform(asker)):
            return [path for path in near if _platform(path) == platform] or near
        return near

    def _package(self, path: str) -> str:
        found = self._tree.bindings(path, "", PACKAGE)
        return found[0].expression[0] if found else ""

    def _folders(self, path: str, folder: str) -> Iterator[str]:
        if path.startswith("."):
            yield joined(folder, path)
        modules = self._modules_seen_from(folder)
        for module in sorted(modules, key=len, reverse=True):
            if (rest := _rest(path, module)) is not None:
                yield joined(modules[module], rest)
        if (home := self._nearest(folder, "go.mod")) is not None:
            yield joined(home, f"vendor/{path}")

    def _modules_seen_from(self, folder: str) -> dict[str, str]:
        """The folders of the modules that can be imported from here, by module path."""

        def gather() -> dict[str, str]:
            siblings = [each for each in self._tree.files_ending("go.mod") if each.startswith(SIBLINGS)]
            found = {
                module: posixpath.dirname(each)
                for each in siblings
                if (module := self._manifest(each).module)
            }
            for name in ("go.mod", "go.work"):
                if (home := self._nearest(folder, name)) is None:
                    continue
                manifest = self._manifest(posixpath.join(home, name))
                found |= {module: joined(home, target) for module, target in manifest.replaced.items()}
                for member in (home, *[joined(home, each) for each in manifest.used]):
                    if module := self._manifest(posixpath.join(member, "go.mod")).module:
                        found[module] = member
            return found

        return self._tree.shared(("go modules", folder), gather)

    def _nearest(self, folder: str, name: str) -> str | None:
        return next(
            (each for each in upwards_from(folder) if self._tree.has_file(posixpath.join(each, name))), None
        )

    def _manifest(self, path: str) -> GoManifest:
        return _read(self._tree.manifest(path) or "")


def _rest(path: str, module: str) -> str | None:
    return path[len(module) + 1 :] if f"{path}/".startswith(f"{module}/") else None


def _platform(path: str) -> list[str]:
    return _PLATFORM.findall(path.rpartition("/")[2])
