"""Ruby's required files, and which of the files that open a constant stands for it."""

import posixpath
import re

from m1nd_runtime.languages.closure import closure
from m1nd_runtime.languages.facts import DECLARED_IN, Binding, spelling
from m1nd_runtime.languages.language import ImportRules
from m1nd_runtime.languages.paths import by_depth, joined, upwards_from

REQUIRES = "<requires>"
MIXED_IN = "<mixed in>"
_GLOBAL = f"{DECLARED_IN}ruby:"
_LOAD_PATH = ("lib", "test", "spec")
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?|specs?|features|benchmarks?|examples?)/")


class RubyImports(ImportRules):
    def find(self, specifier: str, folder: str) -> str | None:
        file = specifier if specifier.endswith((".rb", ".rake")) else f"{specifier}.rb"
        if specifier.startswith("."):
            path = joined(folder, file)
            return path if self._tree.has_file(path) else None
        for home in upwards_from(folder):
            for root in _LOAD_PATH:
                if self._tree.has_file(path := posixpath.join(home, root, file)):
                    return path
        # Another gem of the same repository.
        named = self._tree.files_ending("/".join(f"lib/{file}".split("/")[-2:]))
        found = [path for path in named if path.endswith(f"/lib/{file}") and not _TEST_PATH.search(path)]
        return found[0] if len(found) == 1 else None

    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        name = spelling(name)
        if not name[:1].isupper():
            return self._choose_method(name, paths, asker)
        is_test = _TEST_PATH.search(asker) is not None
        best, is_named_after_it = self._tree.shared(
            ("ruby constant", name, *paths, is_test), lambda: _home_of(name, paths, is_test=is_test)
        )
        if asker in paths and not is_named_after_it:
            return [asker]
        if len(paths) > 1 and best and _TEST_PATH.search(best[0]):
            # Tests that each define a class of one name mean their own.
            return [path for path in paths if path in self._required(asker)][:1] or paths
        return best

    def prelude(self, path: str) -> list[tuple[str, Binding]]:
        """The modules that the file, or one that it loads, includes outside any class."""
        return [
            (source, binding)
            for source in self._tree.declared(MIXED_IN).get(_GLOBAL, ())
            if source in self._required(path)
            for binding in self._tree.bindings(source, _GLOBAL, MIXED_IN) or ()
        ]

    def _choose_method(self, name: str, paths: list[str], asker: str) -> list[str]:
        """A method outside any class, or one that a test adds, is there only once its file is loaded."""
        if asker in paths:
            return [asker]
        sure = [
            path
            for path in paths
            if not _TEST_PATH.search(path) and self._tree.bindings(path, _GLOBAL, name) is None
        ]
        return sure or [path for path in paths if path in self._required(asker)]

    def _required(self, path: str) -> frozenset[str]:
        return self._tree.shared(("ruby loaded", path), lambda: closure([path], self._directly_required))

    def _directly_required(self, path: str) -> set[str]:
        def search() -> set[str]:
            listed, folder = self._tree.bindings(path, "", REQUIRES) or (), posixpath.dirname(path)
            return {found for each in listed if (found := self.find(each.expression[0], folder))}

        return self._tree.shared(("ruby required", path), search)


def _home_of(name: str, paths: list[str], *, is_test: bool) -> tuple[list[str], bool]:
    """The file that is named after a constant, or else the nearest to the root. Only tests see tests'."""
    own = [path for path in paths if not _TEST_PATH.search(path)] or (paths if is_test else [])
    file = f"{name.lower().replace('_', '')}.rb"
    named = [path for path in own if posixpath.basename(path).replace("_", "") == file]
    return sorted(named or own, key=by_depth)[:1], bool(named)
