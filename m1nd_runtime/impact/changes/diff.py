"""How the working tree differs from a commit.

`git diff` is not used, because it passes working files through whatever filters the repository configures.
"""

import hashlib
import os
from dataclasses import dataclass

from m1nd_runtime.errors import InvalidInput, NotFound, close_names, did_you_mean
from m1nd_runtime.index.conversion import converted_format
from m1nd_runtime.index.notebooks import unescaped
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.blobs import BlobReader
from m1nd_runtime.workspace.git import GitFailed, find_checkout, head_commit, read_blob, run_git
from m1nd_runtime.workspace.text import decode, mask_credentials, read_bytes

_DEEPEN = "Run `git fetch --unshallow`, or check out with the full history (`fetch-depth: 0` on GitHub)."
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class Base:
    ref: str
    commit: str | None
    """This is None before the first commit."""


@dataclass(frozen=True)
class Diff:
    base: Base
    former: dict[str, str | None]
    """The text that each changed file had, or None if it is new."""
    not_analysed: list[str]
    """Changed files that are binary, or outside the graph."""


def diff_against(snapshot: Snapshot, since: str | None) -> Diff:
    try:
        if find_checkout(snapshot.workspace.root) is None:
            raise InvalidInput(
                f"{snapshot.workspace.root} is not in a git repository, so there is nothing to compare with.",
                "Run `git init` and commit, or ask `impact` about the symbols that you changed.",
            )
        base = _merge_base(snapshot, since) if since else Base("HEAD", head_commit(snapshot.workspace.root))
        return _compare(snapshot, base)
    except GitFailed as error:
        raise InvalidInput(
            f"git could not be asked about the changes ({error}).", "Check that `git status` works here."
        ) from error


def file_at_base(snapshot: Snapshot, base: Base, path: str) -> bytes | None:
    """A file as the base has it, through any link within the repository. None if it has no such file."""
    if base.commit is None or not _git(snapshot, "ls-tree", base.commit, "--", path):
        return None
    root, name = snapshot.workspace.root, f"{base.commit}:./{path}\n".encode()
    try:
        header = run_git(root, "cat-file", "--batch-check", "--follow-symlinks", stdin=name).split(b"\n")[0]
        if header.endswith(b" missing"):
            raise _not_fetched()
        return read_blob(root, header.split()[0].decode()) if b" blob " in header else None
    except GitFailed as error:
        raise _not_fetched() from error


def _git(snapshot: Snapshot, *arguments: str) -> str:
    return os.fsdecode(run_git(snapshot.workspace.root, *arguments)).strip()


def _merge_base(snapshot: Snapshot, since: str) -> Base:
    shown = clip(since, 100)
    is_shallow = _git(snapshot, "rev-parse", "--is-shallow-repository") == "true"
    try:
        if "\0" in since or since.startswith(("-", "^")):
            raise GitFailed("not a name")
        commit = _git(snapshot, "rev-parse", "--verify", "--quiet", f"{since}^{{commit}}")
    except GitFailed:
        if is_shallow:
            raise NotFound(
                f"This shallow clone has no commit called {shown}.", f"Fetch that branch too. {_DEEPEN}"
            ) from None
        known = _git(snapshot, "for-each-ref", "--format=%(refname:short)").split("\n")
        candidates = [each for each in known if each.endswith(f"/{since}")][:3] or close_names(since, known)
        raise NotFound(
            f"There is no commit called {shown}.",
            did_you_mean(candidates, "Name a branch, a tag or a commit."),
        ) from None
    try:
        return Base(since, _git(snapshot, "merge-base", commit, "HEAD"))
    except GitFailed:
        if is_shallow:
            raise NotFound(
                f"This shallow clone does not reach the commit where HEAD left {shown}.", _DEEPEN
            ) from None
        raise NotFound(
            f"HEAD and {shown} have no commit in common.", "Name a ref that this branch came from."
        ) from None


def _compare(snapshot: Snapshot, base: Base) -> Diff:
    root = snapshot.workspace.root
    blobs = _blob_ids(snapshot, base.commit) if base.commit else {}
    # A sparse checkout leaves files out without deleting them.
    listed = run_git(root, "ls-files", "-z", "-t").split(b"\0")
    left_out = {os.fsdecode(record[2:]) for record in listed if record.startswith(b"S ")}
    gone = {
        path
        for path in blobs.keys() - snapshot.files_by_path.keys() - left_out
        if not os.path.lexists(root / path) or (root / path).is_dir()
    }
    changed = {
        path
        for path in blobs
        if (path in snapshot.files_by_path or path in snapshot.skipped)
        and _differs(f"{root}/{path}", blobs[path])
    }
    former: dict[str, str | None] = dict.fromkeys(snapshot.files_by_path.keys() - blobs.keys())
    not_analysed = changed - snapshot.files_by_path.keys()
    wanted = sorted((changed - not_analysed) | gone)
    for path, data in zip(wanted, _contents(snapshot, [blobs[path] for path in wanted]), strict=True):
        text = None if data is None or data.startswith(_LFS_POINTER) else decode(data)
        if text is None or converted_format(path):
            not_analysed.add(path)
            continue
        content = mask_credentials(path, text.content)
        if (unescaped(content) if path.endswith(".ipynb") else content) != snapshot.text(path):
            former[path] = content
        elif content != text.content:
            not_analysed.add(path)  # Only a masked value has changed.
    return Diff(base, dict(sorted(former.items())), sorted(not_analysed))


def _blob_ids(snapshot: Snapshot, commit: str) -> dict[str, str]:
    """The ordinary files below the workspace's root, with their object ids."""
    try:
        listed = run_git(snapshot.workspace.root, "ls-tree", "-r", "-z", commit)
    except GitFailed as error:
        if _is_partial(snapshot):
            raise _not_fetched() from error
        raise
    found = {}
    for record in listed.split(b"\0")[:-1]:
        details, _, path = record.partition(b"\t")
        if details.startswith(b"100"):
            found[os.fsdecode(path)] = details.rpartition(b" ")[2].decode()
    return found


def _is_partial(snapshot: Snapshot) -> bool:
    names = _git(snapshot, "config", "--list", "--name-only").split("\n")
    return any(name.endswith((".promisor", ".partialclone")) for name in names)


def _differs(file: str, object_id: str) -> bool:
    try:
        data = read_bytes(file, MAX_FILE_BYTES)
    except OSError:
        return False
    algorithm = hashlib.sha1 if len(object_id) == 40 else hashlib.sha256

    def matches(content: bytes) -> bool:
        return (
            algorithm(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
            == object_id
        )

    return not matches(data) and not matches(data.replace(b"\r\n", b"\n"))


def _contents(snapshot: Snapshot, object_ids: list[str]) -> list[bytes | None]:
    """None stands for a blob that is too large to read."""
    try:
        found = BlobReader(snapshot.workspace.root).read(object_ids)
        return [found[each] for each in object_ids]
    except (GitFailed, KeyError) as error:
        raise _not_fetched() from error


def _not_fetched() -> NotFound:
    return NotFound(
        "This partial clone lacks the earlier content of the changed files, and m1nd never fetches.",
        "Run `git diff` against the base once, which fetches it, or clone without --filter.",
    )
