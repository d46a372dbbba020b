"""Which file is meant where several declare one name in one package."""

import re
from itertools import takewhile

from m1nd_runtime.languages.language import ImportRules

_SOURCE_SET = re.compile(r"(.*?)(?:^|/)src/([^/]+)/")
_IS_TESTS = re.compile(r"(?i)test|^it$")
_SHARED_SETS = ("main", "commonMain")


class JvmImports(ImportRules):
    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        """The nearest module wins, and within it the asker's own source set and the one that all share."""
        if len(paths) < 2:
            return paths
        module, source_set = _place(asker)
        places = {path: _place(path) for path in paths}
        if not _IS_TESTS.search(source_set):
            paths = [path for path in paths if not _IS_TESTS.search(places[path][1])] or paths
        nearness = {path: (places[path][0] == module, _shared(places[path][0], module)) for path in paths}
        nearest = max(nearness.values())
        paths = [path for path in paths if nearness[path] == nearest]
        seen = [path for path in paths if places[path][1] in (source_set, *_SHARED_SETS)] or paths
        # Functions of one name are overloads. Types of one name replace each other.
        if name[:1].isupper():
            return (
                [asker] if asker in seen else [path for path in seen if places[path][1] == source_set] or seen
            )
        return seen


def _shared(folders: list[str], others: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(folders, others, strict=False))))


def _place(path: str) -> tuple[list[str], str]:
    """A file's module, by its folders, and its source set."""
    found = _SOURCE_SET.match(path)
    return (found[1].split("/"), found[2]) if found else (path.split("/")[:-1], "")
