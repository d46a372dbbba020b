"""Files as git stores them, with no filter applied."""

from collections.abc import Collection
from pathlib import Path

from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.git import read_blob, run_git

_MOST_READ_SINGLY = 8
"""Each blob costs a git process, up to 6 ms. Importing GitPython costs 50 ms, so a usual review does not."""


def read_blobs(folder: Path, object_ids: Collection[str]) -> dict[str, bytes | None]:
    """Maps ids to contents. A blob that is too large is None and unread; one that git lacks is left out."""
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
