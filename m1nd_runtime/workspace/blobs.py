"""Files as git stores them, with no filter applied."""

from collections.abc import Collection
from pathlib import Path

from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.git import read_blob, run_git

_MOST_READ_SINGLY = 8
"""A git process for each costs up to 6 ms, and importing GitPython 50 ms, so a usual review goes without."""


def read_blobs(folder: Path, object_ids: Collection[str]) -> dict[str, bytes | None]:
    """By id. A blob that is too large is None and is never read, and one that git lacks is left out."""
    sizes = _sizes(folder, object_ids) if object_ids else {}
    small = [each for each, size in sizes.items() if size <= MAX_FILE_BYTES]
    if len(small) <= _MOST_READ_SINGLY:
        contents = [read_blob(folder, each) for each in small]
    else:
        from m1nd_runtime.workspace.gitpython import SafeGit

        contents = SafeGit(folder).read_objects(small)
    return dict.fromkeys(sizes) | dict(zip(small, contents, strict=True))


def _sizes(folder: Path, object_ids: Collection[str]) -> dict[str, int]:
    listed = "".join(f"{each}\n" for each in object_ids).encode()
    output = run_git(folder, "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=listed)
    rows = (line.split() for line in output.decode().splitlines())
    return {object_id: int(size) for object_id, size in rows if size.isdigit()}
