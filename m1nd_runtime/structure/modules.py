"""Dividing a project into modules where no manifest does."""

from collections import Counter
from collections.abc import Callable, Collection

from m1nd_runtime.structure.manifest import enclosing

_DOMINANT = 0.5


def natural_modules(paths: Collection[str]) -> Callable[[str], str]:
    """Take the top folders as modules, but divide any folder that holds over half of the files."""
    sizes = Counter(name for path in paths for name in enclosing(path.rpartition("/")[0]) if name)
    opened = {folder for folder, size in sizes.items() if size > _DOMINANT * len(paths)}

    def module_of(path: str) -> str:
        parts = path.split("/")
        starts = ("/".join(parts[:length]) for length in range(1, len(parts)))
        return next((start for start in starts if start not in opened), path)

    return module_of
