"""How Node, bundlers and TypeScript find a module: relative paths, tsconfig aliases and workspaces."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from m1nd_runtime.languages.language import SIBLINGS, ImportRules
from m1nd_runtime.languages.manifests import dig, load_jsonc, text_at
from m1nd_runtime.languages.paths import joined, upwards_from

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
# TypeScript sources import each other by the names that they will have once compiled.
_SOURCES_OF = {".js": (".ts", ".tsx", ".d.ts"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_LOCAL_VERSIONS = ("workspace:", "file:", "link:", "portal:")
_FIXTURE = re.compile(r"(?:^|/)_*(?:tests?|fixtures?|mocks?)_*/")
_BUILT = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|modern|legacy)/)?")
_BUILT_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_MAX_CONFIGS = 8

_parsed = lru_cache(maxsize=4096)(load_jsonc)


class JavaScriptImports(ImportRules):
    def find(self, specifier: str, folder: str) -> str | None:
        specifier = specifier.partition("?")[0]
        if specifier.startswith("."):
            return self._module_at(joined(folder, specifier))
        candidates = (self._module_at(base) for base in self._bare_candidates(specifier, folder))
        return next(filter(None, candidates), None)

    def is_external(self, specifier: str, folder: str) -> bool:
        if specifier.startswith(("node:", "bun:", "npm:", "jsr:", "http:", "https:")):
            return True
        # Any other bare name may be an alias that is set in a bundler's config, which is code.
        package = _package_name(specifier)
        return (
            self._wanted_version(package, folder) is not None
            and self._workspace_package(package, folder) is None
        )

    def _json(self, path: str) -> Any:
        return _parsed(self._tree.manifest(path))

    def _module_at(self, base: str) -> str | None:
        return self._tree.shared(("script at", base), lambda: self._file_or_folder_at(base))

    def _file_or_folder_at(self, base: str) -> str | None:
        if found := self._file_at(base):
            return found
        manifest = self._json(joined(base, "package.json"))
        entries = [text_at(manifest, key) for key in ("source", "module", "main", "types")]
        bases = [joined(base, entry) for entry in (*entries, "index", manifest and "src/index") if entry]
        return next(filter(None, map(self._file_at, bases)), None)

    def _file_at(self, base: str) -> str | None:
        stem, extension = posixpath.splitext(base)
        sources = [stem + source for source in _SOURCES_OF.get(extension, ())]
        candidates = [base, *sources, *(base + added for added in _EXTENSIONS)]
        return next((path for path in candidates if self._tree.has_file(path)), None)

    def _bare_candidates(self, specifier: str, folder: str) -> Iterator[str]:
        base_url, paths, paths_home = self._tree.shared(
            ("tsconfig", folder), lambda: self._compiler_options(folder)
        )
        for target in _aliased(specifier, paths):
            yield joined(paths_home if base_url is None else base_url, target)
        if base_url is not None:
            yield joined(base_url, specifier)
        if specifier.startswith("#"):
            for own in [
                each for each in upwards_from(folder) if self._tree.has_file(joined(each, "package.json"))
            ][:1]:
                yield from self._mapped(own, "imports", specifier)
        package = _package_name(specifier)
        if (home := self._workspace_package(package, folder)) is not None:
            below = specifier[len(package) + 1 :]
            yield from self._mapped(home, "exports", f"./{below}".removesuffix("/"))
            yield from (joined(home, below), joined(home, "src", below))

    def _mapped(self, home: str, table: str, specifier: str) -> Iterator[str]:
        """The targets in a package's `exports` or `imports`. A built file stands for its source."""
        entries = dig(self._json(joined(home, "package.json")), table)
        if not isinstance(entries, dict) or not any(key.startswith((".", "#")) for key in entries):
            entries = {".": entries}
        for target in _aliased(specifier, {key: list(_conditional(value)) for key, value in entries.items()}):
            source = _BUILT.sub("src/", target.removeprefix("./"))
            yield from (joined(home, _BUILT_ENDING.sub("", source)), joined(home, target))

    def _compiler_options(self, folder: str) -> tuple[str | None, Any, str]:
        """The nearest config's baseUrl, its paths, and the folder of the config that set those."""
        names = [
            joined(each, name) for each in upwards_from(folder) for name in ("tsconfig.json", "jsconfig.json")
        ]
        pending = [path for path in names if self._tree.has_file(path)][:1]
        base_url, paths, paths_home = None, None, ""
        for _ in range(_MAX_CONFIGS):
            if not pending:
                break
            home, config = posixpath.dirname(pending[-1]), self._json(pending.pop())
            if base_url is None and (declared := text_at(config, "compilerOptions", "baseUrl")) is not None:
                base_url = joined(home, declared)
            if paths is None:
                paths, paths_home = dig(config, "compilerOptions", "paths"), home
            # A config that only refers to others, as Vite's templates have, leaves the paths to them.
            references = dig(config, "references")
            for reference in references if isinstance(references, list) else ():
                if (path := text_at(reference, "path") or "").endswith(".json") and "/" not in path[2:]:
                    pending.insert(0, joined(home, path))
            parents = dig(config, "extends")
            for parent in parents if isinstance(parents, list) else [parents]:
                if isinstance(parent, str) and parent.startswith("."):
                    pending.append(joined(home, parent.removesuffix(".json") + ".json"))
        return base_url, paths, paths_home

    def _wanted_version(self, package: str, folder: str) -> str | None:
        versions = (
            text_at(manifest, table, package)
            for manifest in self._manifests_above(folder)
            for table in ("dependencies", "devDependencies", "peerDependencies")
        )
        return next(filter(None, versions), None)

    def _manifests_above(self, folder: str) -> list[Any]:
        def read() -> list[Any]:
            own = self._json(joined(folder, "package.json"))
            return [
                *([own] if own else []),
                *(self._manifests_above(posixpath.dirname(folder)) if folder else []),
            ]

        return self._tree.shared(("package.json above", folder), read)

    def _homes_by_name(self) -> dict[str | None, list[str]]:
        homes: dict[str | None, list[str]] = {}
        for path in self._tree.files_ending("package.json"):
            homes.setdefault(text_at(self._json(path), "name"), []).append(posixpath.dirname(path))
        return homes

    def _workspace_package(self, name: str, folder: str) -> str | None:
        homes = self._tree.shared("node packages", self._homes_by_name).get(name, [])
        siblings = [home for home in homes if home.startswith(SIBLINGS)]
        homes = [home for home in homes if home not in siblings]
        version = self._wanted_version(name, folder)
        if version and not version.startswith(_LOCAL_VERSIONS):
            # A plain version comes from the registry, unless a workspace member has that name.
            is_workspace = dig(self._json("package.json"), "workspaces") or self._tree.has_file("lerna.json")
            homes = [home for home in homes if is_workspace and not _FIXTURE.search(home)]
        homes = homes or siblings
        return homes[0] if len(homes) == 1 else None


def _package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _conditional(targets: Any, depth: int = 0) -> Iterator[str]:
    """The targets under all conditions, since which ones hold is up to the bundler."""
    if isinstance(targets, str):
        yield targets
    elif isinstance(targets, dict | list) and depth < _MAX_CONFIGS:
        for each in targets.values() if isinstance(targets, dict) else targets:
            yield from _conditional(each, depth + 1)


def _aliased(specifier: str, paths: Any) -> Iterator[str]:
    """The targets of matching aliases: an exact one first, then the one with the longest prefix."""
    aliases = paths if isinstance(paths, dict) else {}
    for alias in sorted(aliases, key=lambda alias: ("*" in alias, -alias.find("*"))):
        prefix, star, suffix = alias.partition("*")
        if specifier == alias or (star and specifier.startswith(prefix) and specifier.endswith(suffix)):
            middle = specifier[len(prefix) : len(specifier) - len(suffix)]
            targets = aliases[alias] if isinstance(aliases[alias], list) else []
            yield from (target.replace("*", middle) for target in targets if isinstance(target, str))
