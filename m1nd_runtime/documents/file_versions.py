"""The earlier versions of files, from one pass over git's log.

An *age* counts trees back from the present: 0 is the working tree, 1 is HEAD, 2 its first parent.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.workspace.blobs import BlobReader
from m1nd_runtime.workspace.git import run_git
from m1nd_runtime.workspace.text import decode_masked

_BLOBS_AT_ONCE = 200


class FileVersion(NamedTuple):
    """What a file was until it was changed."""

    age: int
    """The age of the last tree that held this version."""
    key: str | None
    """The blob's id, or `:path` for HEAD's text of an edited file. It is None if there was no such file."""


class FileVersions:
    def __init__(self, root: Path, uncommitted: Mapping[str, str | None], commits: int) -> None:
        """`uncommitted` has HEAD's text of the files that differ from it. Raises GitFailed."""
        self._root = root
        self._blobs = BlobReader(root)
        self._texts: dict[str, str | None] = {}
        self._paths: dict[str | None, str] = {}
        self.commits: list[str] = []
        self.versions: dict[str, list[FileVersion]] = defaultdict(list)
        """The earlier versions of each file that changed, newest first."""
        for path, text in uncommitted.items():
            self._texts[f":{path}"] = text
            self.versions[path].append(FileVersion(1, None if text is None else f":{path}"))
        if commits:
            self._read_log(commits)
        self.oldest = len(self.commits) + 1

    def commit_after(self, age: int) -> str | None:
        """The commit that replaced the tree of this age, or None for the working tree's changes."""
        return self.commits[age - 2][:10] if age > 1 else None

    def version_at(self, path: str, age: int) -> FileVersion | None:
        """The version that the tree of this age held, or None if the file has not changed since."""
        return next((each for each in self.versions.get(path, [])[::-1] if each.age <= age), None)

    def text(self, version: FileVersion) -> str | None:
        self.load([version])
        return self._texts.get(version.key) if version.key else None

    def load(self, versions: Iterable[FileVersion]) -> None:
        wanted = list({each.key for each in versions if each.key and each.key not in self._texts})
        for start in range(0, len(wanted), _BLOBS_AT_ONCE):
            keys = wanted[start : start + _BLOBS_AT_ONCE]
            blobs = self._blobs.read(keys)
            for key in keys:
                text = None if (data := blobs.get(key)) is None else decode_masked(self._paths[key], data)
                self._texts[key] = text.content if text else None

    def forget(self) -> None:
        """Frees the texts that git can give again."""
        self._texts = {key: text for key, text in self._texts.items() if key.startswith(":")}

    def _read_log(self, commits: int) -> None:
        options = "--first-parent -m --raw -z --no-renames --no-abbrev --relative --root --no-show-signature"
        output = run_git(self._root, "log", *options.split(), "--format=%H", f"-n{commits}", "HEAD", "--")
        fields = iter(output.split(b"\0"))
        for field in fields:
            words = field.decode().split()
            if words and words[0].startswith(":"):
                key = words[2] if words[0].startswith(":100") else None
                path = self._paths[key] = os.fsdecode(next(fields))
                self.versions[path].append(FileVersion(len(self.commits) + 1, key))
            elif words and words[0] not in self.commits[-1:]:
                self.commits.append(words[0])
