"""A checkout's remotes, under names that are the same however a repository is reached."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from m1nd_runtime.workspace import git

UPSTREAM = "upstream"
"""By convention it is the repository that a fork, or a project made from a starter, came from."""

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@(?=[^/]*/))?(\[[^\]]*\]|[^/:]*)(?::\d*)?(/.*)?", re.IGNORECASE)
_LIKE_SCP = re.compile(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)")
_SAME_HOST = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_LISTED = re.compile(r"^(\S+)\t(.+) \((fetch|push)\)", re.MULTILINE)


@dataclass(frozen=True)
class Remotes:
    main: str | None = None
    """The repository of `origin`, or else of the first remote. `upstream` comes last."""
    is_only_upstream: bool = False
    others: frozenset[str] = frozenset()
    """Where else the checkout fetches or pushes, apart from `upstream`."""


def read_remotes(top: Path) -> Remotes:
    """Raises GitFailed, since a checkout that cannot be asked must not pass for one without a remote."""
    listed = _LISTED.findall(git.run_git(top, "remote", "-v").decode(errors="replace"))
    listed.sort(key=lambda row: (row[0] != "origin", row[0] == UPSTREAM))
    if not listed:
        return Remotes()
    main = name_of_remote(listed[0][1], top)
    others = frozenset(name_of_remote(url, top) for name, url, _ in listed if name != UPSTREAM)
    return Remotes(main, listed[0][0] == UPSTREAM, others - {main})


def cloned_from(common_dir: Path) -> str | None:
    """The repository that the checkout began as a clone of, for as long as its reflog remembers."""
    with suppress(OSError), open(common_dir / "logs" / "HEAD", "rb") as log:
        if url := log.readline().decode(errors="replace").partition("\tclone: from ")[2].strip():
            return name_of_remote(url, common_dir.parent)
    return None


def name_of_remote(url: str, top: Path) -> str:
    """The name is the same for every way to reach one repository, and holds none of the URL's credentials."""
    found = _URL.fullmatch(url) or _LIKE_SCP.fullmatch(url)
    if found and found[1]:
        host = found[1].lower()
        path = unquote(re.split(r"[?#]", found[2] or "")[0]).lower().strip("/")
        name = f"{_SAME_HOST.get(host, host)}/{path}"
    else:
        name = Path(os.path.realpath(top / (unquote(found[2] or "") if found else url))).as_posix()
    return name.removesuffix(".git").rstrip("/")
