"""Files as git stores them, with no filter applied."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.git import read_blob, run_git

if TYPE_CHECKING:
    from m1nd_runtime.workspace.gitpython import SafeGit

_MOST_READ_SINGLY = 8
"""Each blob costs a git process, up to 6 ms. Importing GitPython costs 50 ms, so a usual review does not."""


class BlobReader:
    """The first few blobs are read singly, and the rest through GitPython. No process outlives a `read`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0

    def read(self, object_ids: Collection[str]) -> dict[str, bytes | None]:
        """Maps ids to contents. A blob that is too large is None, and one that git lacks is left out."""
        sizes = _sizes(self._folder, object_ids) if object_ids else {}
        small = [each for each, size in sizes.items() if size <= MAX_FILE_BYTES]
        self._count += len(small)
        if self._count <= _MOST_READ_SINGLY:
            contents = [read_blob(self._folder, each) for each in small]
        else:
            contents = self._git.read_objects(small)
        return dict.fromkeys(sizes) | dict(zip(small, contents, strict=True))

    @cached_property
    def _git(self) -> "SafeGit":
        from m1nd_runtime.workspace.gitpython import SafeGit

        return SafeGit(self._folder)


def _sizes(folder: Path, object_ids: Collection[str]) -> dict[str, int]:
    listed = "".join(f"{each}\n" for each in object_ids).encode()
    output = run_git(folder, "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=listed)
    rows = (line.split() for line in output.decode().splitlines())
    return {object_id: int(size) for object_id, size in rows if size.isdigit()}
