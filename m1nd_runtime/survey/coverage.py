"""What the index leaves out or understands only in part."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import code_title, extension_of
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.skip_rules import Skip

_NOTHING_IS_KNOWN_OF = (
    Skip.SUBMODULE,
    Skip.NESTED_REPOSITORY,
    Skip.UNREADABLE,
    Skip.PARSER_FAILED,
    Skip.TOO_LARGE,
    Skip.CORRUPT,
    Skip.ENCRYPTED,
    Skip.NO_CONVERTER,
)


@dataclass(frozen=True)
class Omission:
    file_path: str
    reason: str
    indexed: bool
    """This is true if the file is indexed, but was not fully understood."""


def omissions(snapshot: Snapshot) -> list[Omission]:
    """List one omission of each kind first, so that a cut list still shows the rare ones."""
    groups: dict[str, list[Omission]] = defaultdict(list)
    for path, why in snapshot.skipped.items():
        groups[why].append(Omission(path, why.value, indexed=False))
    groups["problem"] = [
        Omission(path, problem, indexed=True) for path, problem in snapshot.problems().items()
    ]
    groups["encoding"] = [
        Omission(path, f"not valid UTF-8; read as {encoding}", indexed=True)
        for path, encoding in snapshot.guessed_encodings().items()
    ]
    turns = [(turn, len(group), each) for group in groups.values() for turn, each in enumerate(group)]
    return [each for _, _, each in sorted(turns, key=lambda item: (*item[:2], item[2].file_path))]


def skipped_counts(snapshot: Snapshot) -> dict[str, int]:
    return dict(Counter(why.value for why in snapshot.skipped.values()).most_common())


def gaps(snapshot: Snapshot) -> list[str]:
    """A few sentences on what an answer about this workspace cannot have seen."""
    found = []
    checkout = snapshot.workspace.checkout
    if snapshot.git_problem:
        found.append(
            f"git did not answer ({clip(snapshot.git_problem, 200)}), so only .gitignore files were honoured."
        )
    elif checkout and checkout.top != snapshot.workspace.root:
        found.append(f"Only this subfolder of the checkout {checkout.top} is indexed.")
    left_out, unparsed = snapshot.keep_across_edits(_gaps_in_the_list)
    broken = list(snapshot.problems())
    return [*found, *left_out, *([f"Parsed only in part: {_some(broken)}."] if broken else []), *unparsed]


def _gaps_in_the_list(snapshot: Snapshot) -> tuple[list[str], list[str]]:
    """Return sentences about the files that are left out, and about those that are not parsed."""
    found, skipped = [], skipped_counts(snapshot)
    for why in filter(skipped.get, _NOTHING_IS_KNOWN_OF):
        paths = [path for path, reason in snapshot.skipped.items() if reason == why]
        found.append(f"Not indexed ({why}): {_some(paths)}.")
    if counts := [f"{count} {why}" for why, count in skipped.items() if why not in _NOTHING_IS_KNOWN_OF]:
        found.append(f"Set aside: {', '.join(counts)}. The `ingest` tool names them.")
    sources = [file for file in snapshot.files.values() if file.role == Role.SOURCE]
    unparsed = Counter(code_title(extension_of(file.path)) for file in sources if file.language is None)
    if unparsed.total() <= 0.05 * len(sources):
        return found, []
    titles = ", ".join(str(title) for title, _ in unparsed.most_common(4))
    return found, [
        f"{unparsed.total()} source files ({titles}) are ranked as text, without symbols or calls."
    ]


def _some(paths: list[str]) -> str:
    return ", ".join(clip(path, 150) for path in paths[:3]) + (
        f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    )
