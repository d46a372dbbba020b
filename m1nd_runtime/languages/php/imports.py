"""PHP's included files, and Composer's word on which of several namesakes is loaded."""

import posixpath
import re
from collections.abc import Iterator

from m1nd_runtime.languages.language import ImportRules
from m1nd_runtime.languages.manifests import dig, load_jsonc
from m1nd_runtime.languages.paths import joined, nearest_folder

NAMESPACES = "<namespaces>"
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?|Tests)/")


class PhpImports(ImportRules):
    def find(self, specifier: str, folder: str) -> str | None:
        bases = [folder] if specifier.startswith(".") else [folder, self._package_of(folder) or ""]
        paths = (joined(base, specifier) for base in bases)
        return next((path for path in paths if self._tree.has_file(path)), None)

    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        if not _TEST_PATH.search(asker):
            # Tests stand in for functions such as `time` by defining them in the product's namespace.
            paths = [path for path in paths if not _TEST_PATH.search(path)]
        if len(paths) < 2 or asker in paths:
            return super().choose(name, paths, asker)
        package = self._package_of(asker)
        loaded = [path for path in paths if self._is_autoloaded(name, path)] or paths
        return [path for path in loaded if self._package_of(path) == package] or loaded

    def _package_of(self, path: str) -> str | None:
        return nearest_folder(path, lambda each: self._tree.has_file(posixpath.join(each, "composer.json")))

    def _is_autoloaded(self, name: str, path: str) -> bool:
        package = self._package_of(path)
        if package is None:
            return False
        manifest = posixpath.join(package, "composer.json")
        rules = self._tree.shared(("composer", manifest), lambda: list(self._rules(manifest)))
        namespaces = [each.expression[0] for each in self._tree.bindings(path, "", NAMESPACES) or ()] or [""]
        for full in (f"{namespace}.{name}".lstrip(".").replace(".", "/") for namespace in namespaces):
            for standard, prefix, place in rules:
                expected = {"psr-4": f"{full[len(prefix) :]}.php", "psr-0": f"{full}.php"}.get(standard)
                if expected is None:
                    if f"{path}/".startswith(f"{joined(package, place)}/"):
                        return True
                elif full.startswith(prefix) and joined(package, place, expected) == path:
                    return True
        return False

    def _rules(self, manifest: str) -> Iterator[tuple[str, str, str]]:
        """Each autoload rule's standard, its namespace prefix with slashes, and its folder or file."""
        composer = load_jsonc(self._tree.manifest(manifest))
        for section in ("autoload", "autoload-dev"):
            for standard in ("psr-4", "psr-0", "classmap", "files"):
                listed = dig(composer, section, standard)
                for prefix, places in (listed if isinstance(listed, dict) else {"": listed}).items():
                    for place in places if isinstance(places, list) else [places]:
                        if isinstance(place, str):
                            yield standard, prefix.replace("\\", "/"), place
