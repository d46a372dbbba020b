"""How this m1nd was installed, from where, and how to install another in its place."""

import importlib
import importlib.util
import json
import shutil
import site
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement

from m1nd_cli.hosts.formats.jsonc import Json
from m1nd_cli.hosts.formats.tree import UnusableConfig, assign
from m1nd_cli.update.credentials import without_credentials
from m1nd_runtime.errors import M1ndError
from m1nd_runtime.workspace.atomic import write_atomically

PACKAGE = "m1nd"
_INSTALL_SECONDS = 1_800
_PIPX_RECORD = "pipx_metadata.json"


class UpdateFailed(M1ndError):
    pass


@dataclass(frozen=True)
class Origin:
    kind: Literal["folder", "git", "index", "editable", "unknown"]
    location: str = ""
    revision: str | None = None
    commit: str | None = None
    subdirectory: str | None = None

    def __str__(self) -> str:
        return without_credentials(self.location)


@dataclass(frozen=True)
class Installation:
    method: Literal["pip", "pipx", "uv"]
    origin: Origin
    site: Path
    """The folder that holds the package."""

    @classmethod
    def current(cls) -> "Installation":
        prefix = Path(sys.prefix)
        method: Literal["pip", "pipx", "uv"] = "pip"
        if (prefix / _PIPX_RECORD).exists():
            method = "pipx"
        elif (prefix / "uv-receipt.toml").exists():
            method = "uv"
        try:
            distribution = metadata.distribution(PACKAGE)
        except metadata.PackageNotFoundError:
            return cls(method, Origin("editable", str(Path(__file__).parents[2])), Path(__file__).parents[2])
        return cls(method, _origin(distribution), Path(str(distribution.locate_file(""))))

    def install(self, source: str) -> None:
        """`source` is a path or a URL. The bare name is never given to an installer: others may own it."""
        self._run("--force-reinstall", "--no-deps", source)
        self.sync_requirements()

    def sync_requirements(self) -> None:
        """Meet the requirements of the version that is now on disk, and let pipx know which that is."""
        importlib.invalidate_caches()
        distribution = next(iter(metadata.distributions(name=PACKAGE, path=[str(self.site)])), None)
        if distribution is None:
            raise UpdateFailed(f"The installer left no m1nd in {self.site}.", "Check the source.")
        if unmet := [text for text in distribution.requires or () if _is_unmet(Requirement(text))]:
            self._run(*unmet)
        if self.method == "pipx":
            record, key = Path(sys.prefix) / _PIPX_RECORD, ("main_package", "package_version")
            with suppress(OSError, UnusableConfig):
                text = assign(Json(), record.read_text(encoding="utf-8"), key, distribution.version)
                write_atomically(record, text.encode())

    def _installer(self) -> list[str]:
        uv = shutil.which("uv")
        has_pip = importlib.util.find_spec("pip") is not None
        if uv and (self.method == "uv" or not has_pip):
            return [uv, "pip", "install", "--python", sys.executable]
        if not has_pip:
            raise UpdateFailed("This environment has no pip, and uv is not on PATH.", "Put uv on PATH.")
        is_per_user = str(self.site) == site.getusersitepackages()
        return [sys.executable, "-P", "-m", "pip", "install", *["--user"] * is_per_user]

    def _run(self, *arguments: str) -> None:
        try:
            # It runs away from the user's project, whose uv.toml could name another index.
            done = subprocess.run(
                [*self._installer(), "--quiet", *arguments],
                cwd=sys.prefix,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_INSTALL_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UpdateFailed(
                without_credentials(f"The installer did not run ({error})."), "Try again."
            ) from error
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())[-600:]
            raise UpdateFailed(
                f"The installer failed: {without_credentials(said)}", "Mend that and try again."
            )


def _is_unmet(requirement: Requirement) -> bool:
    if requirement.name.lower() == PACKAGE or (
        requirement.marker and not requirement.marker.evaluate({"extra": ""})
    ):
        return False
    try:
        return not requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return True


def _origin(distribution: metadata.Distribution) -> Origin:
    """Reads the record that installers keep of a path or a URL (PEP 610). An index leaves none."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        record = json.loads(distribution.read_text("direct_url.json") or "")
        if (vcs := record.get("vcs_info")) and vcs["vcs"] == "git":
            revision = vcs.get("requested_revision")
            return Origin("git", record["url"], revision, vcs["commit_id"], record.get("subdirectory"))
        if "dir_info" in record:
            folder = Path(url2pathname(urlsplit(record["url"]).path), record.get("subdirectory", ""))
            return Origin("editable" if record["dir_info"].get("editable") else "folder", str(folder))
    return Origin("unknown")
