"""Finding an include without the build's flags, and the definition that a file's name is linked to."""

import posixpath
from collections.abc import Iterable

from m1nd_runtime.languages.facts import ADDED_TO, OPENED, Binding
from m1nd_runtime.languages.language import ImportRules
from m1nd_runtime.languages.paths import joined

INCLUDES = "<includes>"
"""Each file binds this to what it includes, with the opening quote or bracket."""

# Places in which a file says something of a name.
DECLARED = f"{ADDED_TO}c declared"
"""The file has a prototype, an `extern` or a forward declaration of the name."""
LINKED = f"{ADDED_TO}c linked"
"""The file has a definition of the name that is not static."""
LINKED_TYPE = f"{ADDED_TO}c linked type"
INCLUDED = f"{ADDED_TO}c included"
"""The file includes a file of the name that follows INCLUDES."""

USING = f"{ADDED_TO}c using"
"""The file has a `using namespace` that holds for whoever includes it. The name is USING too."""

_EXTENSIONS = f"{ADDED_TO}c:"
_MAX_INCLUDERS = 3
_MAX_INCLUDED = 3000
# A project's own copy of one of these stands in for it on some other platform.
_SYSTEM_HEADERS = frozenset(
    """assert ctype dirent dlfcn endian errno fcntl float getopt inttypes io limits locale malloc math memory
    poll process pthread regex sched semaphore setjmp signal stdarg stdatomic stdbool stddef stdint stdio
    stdlib string strings termios threads time unistd wchar windows""".split()
)
_SYSTEM_FOLDERS = ("sys/", "arpa/", "netinet/")


class CImports(ImportRules):
    def find(self, specifier: str, folder: str) -> str | None:
        is_quoted, name = specifier[0] == '"', posixpath.normpath(specifier[1:])
        if is_quoted and self._tree.has_file(beside := joined(folder, name)):
            return beside
        is_standard = (
            name.removesuffix(".h") in _SYSTEM_HEADERS
            or name.startswith(_SYSTEM_FOLDERS)
            or name.isidentifier()
        )
        return None if is_standard and not is_quoted else self._find_by_suffix(name, folder)

    def is_external(self, specifier: str, folder: str) -> bool:
        return True

    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        if asker in paths:
            return [asker]
        found = self._seen(name, paths, self._included(asker), asker)
        # A header may count on what was included before it.
        for includer in () if found else self._includers(asker):
            if (
                found := [includer]
                if includer in paths
                else self._seen(name, paths, self._included(includer), asker)
            ):
                break
        return found

    def prelude(self, path: str) -> list[tuple[str, Binding]]:
        listed = self._tree.declared(USING).get(USING, ())
        included = self._included(path) if listed else ()
        headers = [each for each in listed if each != path and each in included]
        return [(each, opened) for each in headers for opened in self._tree.bindings(each, "", OPENED) or ()]

    def _seen(self, name: str, paths: list[str], included: frozenset[str], asker: str) -> list[str]:
        places = self._tree.declared(name)
        visible = [path for path in paths if path in included]
        headers = [path for path in places.get(DECLARED, ()) if path in included]
        # A method is as visible as its class, which has been found already.
        linked = {
            path for place, listed in places.items() if place.startswith(_EXTENSIONS) for path in listed
        }
        if headers:
            linked.update(places.get(LINKED, ()), () if visible else places.get(LINKED_TYPE, ()))
        elsewhere = [path for path in paths if path in linked and path not in included]
        if len(elsewhere) > 1:
            stems = {_stem(path) for path in headers}
            elsewhere = _nearest([path for path in elsewhere if _stem(path) in stems] or elsewhere, asker)
        return _nearest(visible, asker) + elsewhere

    def _find_by_suffix(self, name: str, folder: str) -> str | None:
        """Any folder may be on the include path, so the nearest file whose path ends like this is taken."""
        while name.startswith("../"):
            name = name[3:]
        listed = self._tree.files_ending("/".join(name.split("/")[-2:]))
        found = [path for path in listed if f"/{path}".endswith(f"/{name}")]
        if len(found) > 1:
            homes = {path: path[: -len(name)] for path in found}
            # The likeliest are the folders around the includer, and their `include` and `src`.
            usual = [
                path
                for path in found
                if f"{folder}/".startswith(homes[path].removesuffix("include/").removesuffix("src/"))
            ]
            found = _nearest(usual or found, f"{folder}/")
            found = found if len(found) == 1 else [path for path in found if homes[path].endswith("include/")]
        return found[0] if len(found) == 1 else None

    def _includes(self, path: str) -> list[str]:
        def gather() -> list[str]:
            folder = posixpath.dirname(path)
            found = (
                self.find(each.expression[0], folder)
                for each in self._tree.bindings(path, "", INCLUDES) or ()
            )
            return [each for each in found if each]

        return self._tree.shared(("c includes", path), gather)

    def _included(self, path: str) -> frozenset[str]:
        """The file and all that it includes, however indirectly."""

        def gather() -> frozenset[str]:
            seen, pending = {path}, [path]
            while pending and len(seen) < _MAX_INCLUDED:
                fresh = [each for each in self._includes(pending.pop()) if each not in seen]
                seen.update(fresh)
                pending += fresh
            return frozenset(seen)

        return self._tree.shared(("c included", path), gather)

    def _includers(self, path: str) -> list[str]:
        def gather() -> list[str]:
            listed = self._tree.declared(INCLUDES + posixpath.basename(path)).get(INCLUDED, [])
            likeliest = sorted(
                listed, key=lambda each: (_stem(each) != _stem(path), -_shared_folders(each, path))
            )
            return [each for each in likeliest[:_MAX_INCLUDERS] if path in self._includes(each)]

        return self._tree.shared(("c includers", path), gather)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _shared_folders(first: str, second: str) -> int:
    return len(posixpath.commonprefix([first.split("/")[:-1], second.split("/")[:-1]]))


def _nearest(paths: Iterable[str], asker: str) -> list[str]:
    scored = [(_shared_folders(path, asker), path) for path in paths]
    best = max(scored, default=(0, ""))[0]
    return [path for score, path in scored if score == best]
