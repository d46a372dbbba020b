"""Which module a Swift file is in, by SwiftPM's layout, and which modules it can see."""

import posixpath
import re

from m1nd_runtime.languages.closure import closure
from m1nd_runtime.languages.facts import DECLARED_IN, TAG
from m1nd_runtime.languages.language import ImportRules
from m1nd_runtime.languages.paths import folders_above, joined

IMPORTED = "<imported>"
REEXPORTED = "<reexported>"
TARGETS = "<targets>"
PLATFORM_MODULES = frozenset(
    "Swift Foundation FoundationEssentials FoundationNetworking Dispatch Darwin Glibc Musl UIKit"
    " AppKit SwiftUI Combine XCTest Testing Security CoreGraphics CoreData os".split()
)
_TARGET = re.compile(r"((?:.*?/)?(Sources|Source|Tests|Plugins))/(?:([^/]+)/)?")
_GLOBAL = f"{DECLARED_IN}swift:"


def private_mark(name: str) -> str:
    return f"<private {name}>"


def _identifier(target: str) -> str:
    return re.sub(r"\W", "_", target)


class SwiftImports(ImportRules):
    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        # The overloads of a function are all in play, but a nearer type or property hides a further one.
        is_function = TAG in name or name.startswith("<")
        if asker in paths and not is_function:
            return [asker]
        mark = private_mark(name)
        paths = [path for path in paths if path == asker or self._tree.bindings(path, "", mark) is None]
        own = self._module_of(asker)
        modules = {path: self._module_of(path) for path in paths}
        near = [path for path in paths if modules[path] == own]
        if near and not is_function:
            return near
        # Outside SwiftPM's layout nothing says what a module is called, so only tests are ruled out.
        seen = self._visible(asker)
        imported = [path for path in paths if modules[path][1] in seen]
        unnamed = [path for path in paths if not modules[path][1] and not modules[path][0].endswith("Tests")]
        return list(dict.fromkeys([*near, *(imported or unnamed)]))

    def _module_of(self, path: str) -> tuple[str, str]:
        """The folder of the file's module, and its name if the layout tells it."""
        return self._tree.shared(("swift module", path.rpartition("/")[0]), lambda: self._place(path))

    def _place(self, path: str) -> tuple[str, str]:
        for package in folders_above(path):
            for listed in self._tree.bindings(posixpath.join(package, "Package.swift"), "", TARGETS) or ():
                folder = joined(package, listed.expression[1])
                if path.startswith(f"{folder}/"):
                    return folder, _identifier(listed.expression[0])
        found = _TARGET.match(path)
        if found is None:
            return path.partition("/")[0] if "/" in path else "", ""
        parent, target = found[1], found[3]
        is_one_module = any(each.endswith(".swift") for each in self._tree.files_in(parent))
        is_package = self._tree.has_file(f"{parent.removesuffix(found[2])}Package.swift")
        if target is None or is_one_module or not is_package:
            return parent, ""
        return f"{parent}/{target}", _identifier(target)

    def _visible(self, asker: str) -> frozenset[str]:
        def search() -> frozenset[str]:
            named = {self._module_of(asker)[1], *self._named(asker, IMPORTED)}
            return closure(named, lambda module: self._reexports().get(module, ())) - {""}

        return self._tree.shared(("swift visible", asker), search)

    def _reexports(self) -> dict[str, set[str]]:
        def search() -> dict[str, set[str]]:
            found: dict[str, set[str]] = {}
            for path in self._tree.declared(REEXPORTED).get(_GLOBAL, ()):
                listed = self._tree.bindings(path, _GLOBAL, REEXPORTED) or ()
                found.setdefault(self._module_of(path)[1], set()).update(
                    each.expression[0] for each in listed
                )
            return found

        return self._tree.shared("swift reexports", search)

    def _named(self, path: str, name: str) -> list[str]:
        return [each.expression[0] for each in self._tree.bindings(path, "", name) or ()]
