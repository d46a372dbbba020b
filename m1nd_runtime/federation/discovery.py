"""Finding the repositories that a project depends on, or that depend on it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from m1nd_runtime.federation.external_paths import ExternalPath
from m1nd_runtime.federation.members import usable_name
from m1nd_runtime.languages.packages import MANIFEST_NAMES, Package, read_package
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.binding import Workspace, real_path
from m1nd_runtime.workspace.text import decode, read_bytes

_MOST_NEIGHBOURS = 500
_MENTIONS_SHOWN = 2


@dataclass(frozen=True)
class RepositoryCandidate:
    name: str
    path: Path
    evidence: list[str]
    other_checkouts: list[Path]


def discover(workspace: Workspace, mentions: Iterable[ExternalPath]) -> list[RepositoryCandidate]:
    """Search the sibling folders, and the projects that this one's files point into. Manifests come first."""
    root = workspace.root
    mentioned_by: dict[Path, list[str]] = {}
    for each in mentions:
        if each.resolved and each.exists and (project := _project_around(each.resolved, root)):
            mentioned_by.setdefault(project, []).append(f"{each.file_path}:{each.line} mentions {each.path}")
    own, found = _package_at(root), []
    taken: dict[str, RepositoryCandidate] = {}
    for folder in dict.fromkeys([*mentioned_by, *_sibling_folders(root)]):
        theirs = _package_at(folder)
        evidence = [
            f"this project depends on its package {name}" for name in sorted(own.needs & theirs.names)
        ]
        evidence += [
            f"it depends on this project's package {name}" for name in sorted(theirs.needs & own.names)
        ]
        # A second checkout of this project is no sibling.
        if (
            (evidence or folder in mentioned_by)
            and not own.names & theirs.names
            and not Workspace(folder).refusal
        ):
            # Imports could not choose between two checkouts of one package.
            if first_checkout := next((taken[name] for name in sorted(theirs.names) if name in taken), None):
                first_checkout.other_checkouts.append(folder)
                continue
            mentioned = mentioned_by.get(folder, [])[:_MENTIONS_SHOWN]
            candidate = RepositoryCandidate(usable_name(folder.name), folder, evidence + mentioned, [])
            found.append((not evidence, candidate))
            taken |= dict.fromkeys(theirs.names, candidate)
    return [candidate for _, candidate in sorted(found, key=lambda pair: pair[0])]


def _sibling_folders(root: Path) -> list[Path]:
    with suppress(OSError):
        folders = sorted(
            each.path for each in os.scandir(root.parent) if each.is_dir() and each.name[0] != "."
        )
        return [place for each in folders[:_MOST_NEIGHBOURS] if (place := real_path(each)) != root]
    return []


def _project_around(place: Path, root: Path) -> Path | None:
    place = real_path(place)
    for folder in (place, *place.parents):
        if root.is_relative_to(folder) or folder.is_relative_to(root):
            return None
        if any(os.path.exists(folder / name) for name in (".git", *MANIFEST_NAMES)):
            return folder
    return None


def _package_at(folder: Path) -> Package:
    def text(name: str) -> str | None:
        try:
            decoded = decode(read_bytes(folder / name, MAX_FILE_BYTES))
        except OSError:
            return None
        return decoded.content if decoded else None

    return read_package(text)
