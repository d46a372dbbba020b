"""The architecture check that a review makes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from m1nd_runtime.answers.hidden_sources import IGNORE_FILE, hidden_sources
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.impact.changes.diff import Base, file_at_base
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import CONFIG_FILE, language_of, languages
from m1nd_runtime.structure.manifest import MANIFEST_NAME, Manifest, enclosing, load_manifest, parse_manifest
from m1nd_runtime.structure.unknown_modules import modules_holding, require_known_modules
from m1nd_runtime.structure.violations import Violation, new_violations
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.file_updates import current_bytes

__all__ = ["ArchitectureCheck", "Violation", "check_architecture"]


class ArchitectureCheck(NamedTuple):
    violations: list[Violation]
    """Those that block come first."""
    manifest_change: str | None
    hides_code: bool = False
    """The change takes files that ratified rules cover out of the graph, so the rules cannot be checked."""


def check_architecture(
    snapshot: Snapshot, base: Base, changed: Mapping[str, str | None]
) -> ArchitectureCheck:
    """What the changed files break that they did not at the base. A broken manifest raises.

    The rules that were ratified at the base hold too, or a change could pass by taking them away.
    `changed` maps each file's path to its path at the base, or to None if it was added.
    """
    manifest, former = load_manifest(snapshot.workspace), _manifest_at(snapshot, base)
    require_known_modules(snapshot, manifest)
    found = new_violations(snapshot, manifest, base.commit, changed) if manifest.modules else []
    by_files = {(each.file_path, each.target_path): each for each in found}
    change = None
    if former.ratified and former != manifest:
        change = _describe_change(manifest)
        former = former.renamed(_moved_modules(snapshot, former, changed))
        blocked = {files for files, each in by_files.items() if each.blocks}
        by_files |= {
            (each.file_path, each.target_path): replace(each, manifest="base")
            for each in new_violations(snapshot, former, base.commit, changed)
            if (each.file_path, each.target_path) not in blocked
        }
    in_order = sorted(by_files.values(), key=lambda each: (not each.blocks, each.file_path, each.line or 0))
    if former.ratified and (hidden := _hidden_with_a_change(snapshot, base, former, changed)):
        told = (
            f"This change takes {clip(', '.join(hidden), 300)} out of the graph, through {IGNORE_FILE} or"
            f" {CONFIG_FILE}, so the ratified rules cannot be checked. Land that setting first, by itself."
        )
        return ArchitectureCheck(in_order, f"{change} {told}" if change else told, hides_code=True)
    return ArchitectureCheck(in_order, change)


def _hidden_with_a_change(
    snapshot: Snapshot, base: Base, manifest: Manifest, changed: Collection[str]
) -> list[str]:
    """Leaving files out is sound by itself. Together with a change of code it could hide a broken rule."""
    hidden = hidden_sources(snapshot, base, manifest.modules)
    has_code_changed = any(language_of(path) in languages() for path in changed) or any(
        file_at_base(snapshot, base, path) != current_bytes(snapshot.workspace.root, path) for path in hidden
    )
    return hidden if has_code_changed else []


def _manifest_at(snapshot: Snapshot, base: Base) -> Manifest:
    data = file_at_base(snapshot, base, MANIFEST_NAME)
    try:
        return parse_manifest(data) if data else Manifest()
    except InvalidInput:
        # It held nobody to anything, and the change that mends it must be able to pass.
        return Manifest()


def _describe_change(manifest: Manifest) -> str:
    what = (
        "deleted" if manifest.source == "none" else "changed" if manifest.ratified else "no longer ratified"
    )
    return (
        f"{MANIFEST_NAME} is {what}. The base's ratified rules still hold for this change,"
        " so land a change of the rules before the code that needs it."
    )


def _moved_modules(
    snapshot: Snapshot, manifest: Manifest, changed: Mapping[str, str | None]
) -> dict[str, str]:
    """The new name of each module that is gone, by where most of its files went."""
    gone = manifest.modules - modules_holding(snapshot.files_by_path)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for path, former in changed.items():
        for module in gone.intersection(enclosing(former or "")):
            rest = (former or "").removeprefix(module)
            if path.endswith(rest):
                votes[module][path.removesuffix(rest)] += 1
    return {module: names.most_common(1)[0][0] for module, names in votes.items()}
