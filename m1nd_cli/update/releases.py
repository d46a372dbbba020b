"""The newest version that this install's origin offers on a channel."""

import hashlib
import os
import platform
import re
import subprocess
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from packaging.specifiers import SpecifierSet
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from m1nd_cli.update.choices import Channel
from m1nd_cli.update.credentials import without_credentials
from m1nd_cli.update.installation import PACKAGE, Origin, UpdateFailed

INDEX_VARIABLE = "M1ND_UPDATE_INDEX"
_VERSION_FILE = "m1nd_runtime/version.py"
_PACKAGES = ("m1nd_cli", "m1nd_runtime", "agent_packs")
_GIT_SECONDS = 60
_HTTP_SECONDS = 10
_SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
_CHECK_ORIGIN = "Check that it can be reached, and try again."


@dataclass(frozen=True)
class Release:
    version: Version
    source: str
    """What an installer takes, or for an index the wheel's URL."""
    sha256: str | None = None
    is_changed: bool = False
    """It holds other code than is installed, whatever its version says."""


def available_releases(origin: Origin) -> list[Release]:
    if origin.kind == "index":
        return list(_from_index(origin))
    if origin.kind == "git":
        return _from_git(origin)
    if origin.kind in ("folder", "editable"):
        folder = Path(origin.location)
        version, is_copy = version_in(folder), origin.kind == "folder"
        return [Release(version, origin.location, is_changed=is_copy and _differs_from_install(folder))]
    raise UpdateFailed(
        "This install records no folder or git URL, and m1nd on a public index may be anyone's package.",
        f"Name an index with --index-url or {INDEX_VARIABLE}, or run `m1nd restart --source DIR`.",
    )


def newest(releases: list[Release], channel: Channel) -> Release | None:
    allowed = [each for each in releases if channel is Channel.beta or not each.version.is_prerelease]
    return max(allowed, key=lambda each: each.version, default=None)


def version_in(checkout: Path) -> Version:
    """The checkout's code is read and never run. A folder that holds some other project is refused."""
    try:
        name = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8-sig"))["project"]["name"]
        if name == PACKAGE:
            return _declared_version((checkout / _VERSION_FILE).read_text(encoding="utf-8-sig"))
        problem = f"it holds {name}"
    except (OSError, ValueError, KeyError) as error:
        problem = (
            f"{Path(error.filename).name}: {error.strerror}" if isinstance(error, OSError) else str(error)
        )
    raise UpdateFailed(
        f"{checkout} is not a checkout of m1nd ({problem}).", "Name one with `m1nd restart --source DIR`."
    )


def fetch_wheel(release: Release, folder: Path) -> str:
    wheel = folder / _file_name(release.source)
    data = _get(release.source).content
    if release.sha256 and hashlib.sha256(data).hexdigest() != release.sha256.lower():
        raise UpdateFailed(
            f"{wheel.name} does not match the index's checksum.", "Try again, or check the index."
        )
    wheel.write_bytes(data)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
        if {_VERSION_FILE, "m1nd_cli/main.py"} <= set(archive.namelist()):
            return str(wheel)
    raise UpdateFailed(
        f"{wheel.name} is some other package called m1nd.", "Use an index that holds this program."
    )


def _differs_from_install(checkout: Path) -> bool:
    """A pull seldom changes the version. Of files that were not installed, only new modules count."""
    site = Path(__file__).parents[2]
    names = {
        file.relative_to(root)
        for root, pattern in ((site, "*"), (checkout, "*.py"))
        for package in _PACKAGES
        for file in (root / package).rglob(pattern)
        if file.is_file() and "__pycache__" not in file.relative_to(root).parts
    }
    try:
        return any((site / name).read_bytes() != (checkout / name).read_bytes() for name in names)
    except OSError:
        return True


def _declared_version(source: str) -> Version:
    found = re.search(r"""(?m)^__version__\s*=\s*["']([^"']+)""", source)
    return Version(found[1] if found else "")


def _from_git(origin: Origin) -> list[Release]:
    """The version tags and the default branch; or only the branch that this install follows."""
    listed = _git(origin, "ls-remote", "--", origin.location)
    refs = {name: commit for commit, _, name in (line.partition("\t") for line in listed.splitlines())}
    branch = origin.revision if f"refs/heads/{origin.revision}" in refs else None
    releases = []
    for tag in [] if branch else [name[10:] for name in refs if name.startswith("refs/tags/")]:
        with suppress(InvalidVersion):
            releases += [Release(Version(tag), _git_source(origin, tag))] if "." in tag else []
    if tip := refs.get(f"refs/heads/{branch}" if branch else "HEAD"):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as clone:
            chosen = ["--branch", branch] if branch else []
            _git(origin, "clone", "--quiet", "--bare", "--depth=1", *chosen, "--", origin.location, clone)
            file = "/".join(filter(None, [origin.subdirectory, _VERSION_FILE]))
            with suppress(InvalidVersion):
                version = _declared_version(_git(origin, "--git-dir", clone, "show", f"HEAD:{file}"))
                releases.append(
                    Release(version, _git_source(origin, branch), is_changed=tip != origin.commit)
                )
    return releases


def _git_source(origin: Origin, revision: str | None) -> str:
    subdirectory = f"#subdirectory={origin.subdirectory}" if origin.subdirectory else ""
    return f"git+{origin.location}{f'@{revision}' if revision else ''}{subdirectory}"


def _git(origin: Origin, *arguments: str) -> str:
    variables = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")
    }
    try:
        # git runs outside any repository, whose own config could redirect the URL.
        done = subprocess.run(
            ["git", *arguments],
            cwd=Path(tempfile.gettempdir()).anchor,
            env=variables | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
        )
        problem = done.stderr.decode(errors="replace").strip().partition("\n")[0] if done.returncode else None
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = "git is not installed" if isinstance(error, OSError) else "no answer in time"
    if problem is not None:
        raise UpdateFailed(f"{origin} cannot be read ({without_credentials(problem)}).", _CHECK_ORIGIN)
    return done.stdout.decode(errors="replace")


def _from_index(origin: Origin) -> Iterator[Release]:
    """Only wheels count, since a source archive runs its code before anyone can see whose it is."""
    page = _get(f"{origin.location.rstrip('/')}/{PACKAGE}/", Accept=f"{_SIMPLE_JSON}, text/html;q=0.1")
    try:
        files = (
            page.json()["files"]
            if "json" in page.headers.get("content-type", "")
            else _Links(page.text).files
        )
        supported = set(sys_tags())
        for file in files:
            url, fragment = urldefrag(urljoin(str(page.url), file["url"]))
            with suppress(ValueError):
                name, version, _, tags = parse_wheel_filename(_file_name(url))
                suits = SpecifierSet(file.get("requires-python") or "").contains(
                    platform.python_version(), True
                )
                if name == PACKAGE and suits and tags & supported and not file.get("yanked"):
                    yield Release(
                        version, url, file.get("hashes", {}).get("sha256") or fragment.partition("sha256=")[2]
                    )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UpdateFailed(f"{origin} does not answer as a package index does.", "Check the URL.") from error


def _file_name(url: str) -> str:
    return re.split(r"[\\/]", unquote(url.partition("?")[0]))[-1]


def _get(url: str, **headers: str) -> Any:
    import httpx

    try:
        return httpx.get(
            url, headers=headers, timeout=_HTTP_SECONDS, follow_redirects=True
        ).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        reason = (
            f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else str(error)
        )
        raise UpdateFailed(without_credentials(f"{url} cannot be read ({reason})."), _CHECK_ORIGIN) from error


class _Links(HTMLParser):
    """An index's HTML page (PEP 503), as its JSON one would give it."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.files: list[dict[str, Any]] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        link = dict(attrs)
        if tag == "a" and link.get("href"):
            python = link.get("data-requires-python")
            self.files.append(
                {"url": link["href"], "requires-python": python, "yanked": "data-yanked" in link}
            )
