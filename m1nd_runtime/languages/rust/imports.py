"""Rust's rules for finding a module's file, its parent, its crate, and the crates that it may use."""

import posixpath
from typing import Any

from m1nd_runtime.languages.facts import ADDED_TO, DECLARED_IN, TAG, spelling
from m1nd_runtime.languages.language import SIBLINGS, ImportRules
from m1nd_runtime.languages.manifests import dig, text_at
from m1nd_runtime.languages.paths import joined, nearest_folder, upwards_from
from m1nd_runtime.languages.rust import cargo

# How specifiers start.
CHILD = "mod:"
AT_PATH = "path:"
PARENT = "super:"
"""This is followed by the number of steps up."""
CRATE = "crate"
EXTERN = "extern:"
"""This is followed by a crate's name. Alone, it gives a module whose members are all visible crates."""

PARENT_OF = "<parent of>"
"""A file publishes each `mod` under this and the `module_name` of its file."""
MACRO_USE = "macro_use"
"""This ends the expression of a `mod` that hands its macros up."""
EXPORTED = f"{ADDED_TO}rust exported"
"""The macros that other crates can use are listed here."""
INHERENT = f"{ADDED_TO}rust inherent"
"""The methods that belong to no trait, and so come before those that do, are listed here."""
ITEMS = f"{ADDED_TO}rust items"

_PLACE = f"{DECLARED_IN}rust:"
_ALL_CRATES = "?"
_MAX_DEPTH = 40


def module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix("/mod.rs").removesuffix(".rs"))


class RustImports(ImportRules):
    DEPEND_ON_THE_FILE = True

    def find(self, specifier: str, folder: str) -> str | None:
        kind, _, rest = specifier.partition(":")
        if specifier == CRATE:
            return self._roots(folder)[0]
        if specifier.startswith(EXTERN):
            return self._crate(rest, folder) if rest else folder + _ALL_CRATES
        if specifier.startswith(PARENT):
            parents = [folder]
            for _ in range(int(rest)):
                parents = parents and self._parents(parents[0])
            return parents[0] if parents else None
        home = posixpath.dirname(folder)
        # A crate's root, whatever its name, has its children beside it.
        beside = f"{kind}:" == AT_PATH or posixpath.basename(folder) in ("mod.rs", "lib.rs", "main.rs")
        stems = [_joined(each, rest) for each in ([home] if beside else [folder.removesuffix(".rs"), home])]
        files = (stem + ending for stem in stems for ending in (("",) if "." in rest else (".rs", "/mod.rs")))
        return next((path for path in files if path != folder and self._tree.has_file(path)), None)

    def is_external(self, specifier: str, folder: str) -> bool:
        name = specifier.removeprefix(EXTERN)
        return name != specifier and not self._tree.declared(PARENT_OF + name)

    def submodule(self, module: str, name: str) -> str | None:
        return self._crate(name, module[:-1]) if module.endswith(_ALL_CRATES) else None

    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        if len(paths) > 1:
            inherent = self._tree.declared(name).get(INHERENT, ())
            paths = [path for path in paths if path in inherent] or paths
        if asker in paths:
            return [asker]
        roots = set(self._roots(asker))
        own = [path for path in paths if roots.intersection(self._roots(path))]
        if TAG in name:
            exported = self._tree.declared(name).get(EXPORTED, ())
            own = [path for path in own if path in exported or self._shares_macro(path, name, asker)]
            if own:
                return own
            paths = [path for path in paths if path in exported]
        libraries = self._reachable(self._package(asker))
        return [path for path in paths if path in own or libraries.intersection(self._roots(path))]

    def _shares_macro(self, path: str, name: str, asker: str) -> bool:
        """A file shares a macro with the modules inside its own, and by `#[macro_use]` or a `use` with
        others."""
        key = PARENT_OF + module_name(path)
        mods = [
            each for parent in self._parents(path) for each in self._tree.bindings(parent, _PLACE, key) or ()
        ]
        return (
            any(each.expression[-1] == MACRO_USE for each in mods)
            or path in self._lineage(asker)
            or self._tree.bindings(path, "", spelling(name)) is not None
        )

    # The tree of modules

    def _parents(self, path: str) -> list[str]:
        """The files that declare this one as a module, a library's root first."""

        def search() -> list[str]:
            key = PARENT_OF + module_name(path)
            listed = self._tree.declared(key).get(_PLACE, [])
            near = [each for each in listed if path.startswith(posixpath.dirname(each))]
            for candidates in (near, listed):
                found = [
                    each
                    for each in candidates
                    if any(
                        self.find(mod.expression[1], each) == path
                        for mod in self._tree.bindings(each, _PLACE, key) or ()
                    )
                ]
                if found:
                    return sorted(found, key=lambda each: not each.endswith("lib.rs"))
            return []

        return self._tree.shared(("rust parents", path), search)

    def _roots(self, path: str) -> list[str]:
        """The roots of the crates that the file is part of."""
        lineage = self._lineage(path)
        return self._tree.shared(
            ("rust roots", path), lambda: [each for each in lineage if not self._parents(each)] or [path]
        )

    def _lineage(self, path: str) -> list[str]:
        def climb() -> list[str]:
            seen = [path]
            for each in seen:
                seen += [
                    parent for parent in self._parents(each) if parent not in seen and len(seen) < _MAX_DEPTH
                ]
            return seen

        return self._tree.shared(("rust lineage", path), climb)

    # Packages

    def _crate(self, name: str, asker: str) -> str | None:
        package = self._package(asker)
        if package is None:
            return None
        crates = self._crates(package)
        if name in crates:
            return self._library(crates[name])
        manifest = self._manifest(package)
        if dig(manifest, "package", "edition") in (None, "2015") and name.islower():
            # In the first edition, a path in `use` starts at the crate's root.
            root = self._roots(asker)[0]
            if root in self._tree.declared(PARENT_OF + name).get(_PLACE, ()):
                return self.find(CHILD + name, root)
        return None

    def _package(self, path: str) -> str | None:
        return nearest_folder(path, lambda each: self._tree.has_file(_manifest_in(each)))

    def _crates(self, package: str) -> dict[str, str]:
        """The folders of the libraries that a package names, its own among them, by their names in code."""

        def gather() -> dict[str, str]:
            manifest = self._manifest(package)
            top = next(
                (each for each in upwards_from(package) if "workspace" in self._manifest(each)), package
            )
            workspace = self._manifest(top)
            patched = {
                key: entry
                for each in cargo.table(workspace, "patch").values()
                for key, entry in cargo.table(each).items()
            }
            found = {cargo.library_name(manifest): package}
            for key, entry in cargo.dependencies(manifest):
                home = package
                if dig(entry, "workspace"):
                    home, entry = top, dig(workspace, "workspace", "dependencies", key)
                renamed, path = text_at(entry, "package"), text_at(entry, "path")
                if path is None:
                    home, path = top, text_at(patched, renamed or key, "path")
                folder = self._sibling(renamed or key) if path is None else _joined(home, path)
                if folder is not None:
                    name = None if renamed else cargo.library_name(self._manifest(folder))
                    found[name or key.replace("-", "_")] = folder
            return found

        return self._tree.shared(("rust crates", package), gather)

    def _sibling(self, package: str) -> str | None:
        listed = [
            posixpath.dirname(each)
            for each in self._tree.files_ending("Cargo.toml")
            if each.startswith(SIBLINGS)
        ]
        found = [each for each in listed if text_at(self._manifest(each), "package", "name") == package]
        return found[0] if len(found) == 1 else None

    def _reachable(self, package: str | None) -> frozenset[str]:
        """The roots of the libraries that a package depends on, however indirectly."""

        def gather() -> frozenset[str]:
            seen = [] if package is None else [package]
            for each in seen:
                seen += [
                    folder for folder in dict.fromkeys(self._crates(each).values()) if folder not in seen
                ]
            return frozenset(filter(None, map(self._library, seen)))

        return self._tree.shared(("rust libraries", package), gather)

    def _library(self, package: str) -> str | None:
        path = _joined(package, cargo.library_file(self._manifest(package)))
        return path if self._tree.has_file(path) else None

    def _manifest(self, folder: str) -> dict[str, Any]:
        return cargo.load(self._tree.manifest(_manifest_in(folder)) or "")


def _manifest_in(folder: str) -> str:
    return posixpath.join(folder, "Cargo.toml")


def _joined(folder: str, relative: str) -> str:
    return joined(folder, relative.replace("\\", "/").lstrip("/"))
