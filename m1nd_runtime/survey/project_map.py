"""The map that answers "what is this?": languages, entry points, main packages, and how tests run."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Snapshot, SymbolSpan
from m1nd_runtime.languages.catalog import code_title, extension_of, languages, module_path
from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, TestCommand
from m1nd_runtime.survey.centrality import CentralSymbol, is_support
from m1nd_runtime.survey.identity import readme_path

_PACKAGES = 10
_SYMBOLS_IN_ALL = 30
_ENTRY_POINTS = 8
_LARGEST_SHARE = 0.4
"""A folder with more of the source than this is described by its subfolders."""
_MINOR = 0.05
"""Anything that weighs less than this share of the heaviest item is left out."""
_SAME_FOLDER = (0.6, 0.75)
"""The second and third key files from one folder count this much less, so that they span the project."""
_COMMAND = 0.3
"""The file behind a command counts as at least this share of the most central one."""


@dataclass(frozen=True)
class ProjectIdentity:
    name: str | None
    description: str | None
    readme: str | None


@dataclass(frozen=True)
class LanguageShare:
    language: str
    files: int
    lines: int
    parsed: bool


@dataclass(frozen=True)
class Landmark:
    name: str
    file_path: str
    line_start: int


@dataclass(frozen=True)
class PackageSummary:
    path: str
    files: int
    lines: int
    summary: str | None
    central_symbols: list[Landmark]


@dataclass(frozen=True)
class Tests:
    commands: list[TestCommand]
    folders: list[str]
    files: int


@dataclass(frozen=True)
class ProjectLayout:
    languages: list[LanguageShare]
    entry_points: list[EntryPoint]
    packages: list[PackageSummary]
    total_packages: int
    tests: Tests


@dataclass(frozen=True)
class KeyFile:
    path: str
    symbols: list[SymbolSpan]
    why: str


def identity_of(snapshot: Snapshot, facts: ProjectFacts) -> ProjectIdentity:
    return ProjectIdentity(facts.name, facts.description, readme_path(snapshot))


def layout_of(
    snapshot: Snapshot, facts: ProjectFacts, central: list[CentralSymbol], in_scope: Callable[[str], bool]
) -> ProjectLayout:
    files = [file for file in snapshot.files.values() if in_scope(file.path)]
    sources = [file for file in files if file.role == Role.SOURCE]
    groups = _split_into_packages(sources)
    tests = [file.path for file in files if file.role == Role.TEST and code_title(extension_of(file.path))]
    folders = Counter(_test_folder(path) for path in tests)
    entry_points = sorted(facts.entry_points, key=lambda entry: (entry.kind == "module", entry.kind))
    return ProjectLayout(
        languages=_language_shares(sources or files),
        entry_points=entry_points[:_ENTRY_POINTS],
        packages=_main_packages(snapshot, groups, central),
        total_packages=len(groups),
        tests=Tests(
            facts.test_commands[:4],
            [name for name, count in folders.most_common(3) if count >= _MINOR * len(tests)],
            len(tests),
        ),
    )


def key_files(
    snapshot: Snapshot,
    facts: ProjectFacts,
    central: list[CentralSymbol],
    in_scope: Callable[[str], bool],
    count: int,
) -> list[KeyFile]:
    """The files to read first. Without parsed code they are the largest sources, then the other files."""
    symbols: dict[str, list[CentralSymbol]] = defaultdict(list)
    for each in central:
        symbols[each.node.path].append(each)
    worth = {
        path: found[0].weight + 0.3 * sum(each.weight for each in found[1:3])
        for path, found in symbols.items()
    }
    files = [file for file in snapshot.files.values() if in_scope(file.path) and file.length]
    files = [file for file in files if file.role == Role.SOURCE] or [
        file for file in files if file.role != Role.TRANSLATION
    ]
    remaining = {
        file.path: worth.get(file.path)
        or file.lines**0.5 * (0.02 if file.language or is_support(file.path) else 1)
        for file in files
    }
    commands = {entry.path: entry.name for entry in reversed(facts.entry_points) if entry.kind == "command"}
    for path in remaining.keys() & commands.keys():
        remaining[path] = (
            max(remaining[path], _COMMAND * max(remaining.values())) if symbols[path] else remaining[path]
        )
    chosen: list[KeyFile] = []
    while remaining and len(chosen) < count:
        path = max(remaining, key=remaining.__getitem__)
        del remaining[path]
        chosen.append(
            KeyFile(
                path,
                [
                    each.node.span
                    for each in symbols[path][:3]
                    if each.weight >= _MINOR * symbols[path][0].weight
                ],
                _why_key(snapshot.files_by_path[path], symbols[path], commands.get(path)),
            )
        )
        folder = path.rpartition("/")[0]
        taken = sum(each.path.rpartition("/")[0] == folder for each in chosen)
        for other in remaining if taken <= len(_SAME_FOLDER) else ():
            if other.rpartition("/")[0] == folder:
                remaining[other] *= _SAME_FOLDER[taken - 1]
    return chosen


def _why_key(file: File, symbols: list[CentralSymbol], command: str | None) -> str:
    if command:
        return f"starts the `{command}` command"
    if not symbols:
        return f"one of the largest {file.role} files ({file.lines} lines)"
    best = symbols[0]
    users = (
        f", used by {best.used_by_files} file{'s' if best.used_by_files > 1 else ''}"
        if best.used_by_files
        else ""
    )
    return f"defines {best.node.name}{users}" + (f": {best.node.summary}" if best.node.summary else "")


def _language_shares(files: list[File]) -> list[LanguageShare]:
    groups: dict[str, list[File]] = defaultdict(list)
    for file in files:
        language = languages().get(file.language or "")
        if title := language.title if language else code_title(extension_of(file.path)):
            groups[title].append(file)
    shares = [
        LanguageShare(title, len(group), sum(file.lines for file in group), group[0].language in languages())
        for title, group in groups.items()
    ]
    return sorted(shares, key=lambda share: -share.lines)[:6]


def _split_into_packages(sources: list[File]) -> dict[str, list[File]]:
    total = sum(file.lines for file in sources)
    packages: dict[str, list[File]] = {}
    pending = [("", sources)] if sources else []
    while pending:
        folder, files = pending.pop()
        below: dict[str, list[File]] = defaultdict(list)
        for file in files:
            name, slash, _ = file.path[len(folder) :].partition("/")
            below[f"{folder}{name}/" if slash else folder].append(file)
        if folder and len(below) > 1 and sum(file.lines for file in files) <= _LARGEST_SHARE * total:
            packages[folder] = files
            continue
        if own := below.pop(folder, None):
            packages[folder] = own
        pending.extend(below.items())
    return packages


def _main_packages(
    snapshot: Snapshot, groups: dict[str, list[File]], central: list[CentralSymbol]
) -> list[PackageSummary]:
    home = {file.id: folder for folder, files in groups.items() for file in files}
    symbols: dict[str, list[CentralSymbol]] = defaultdict(list)
    named: set[tuple[str, str]] = set()
    for each in central:
        if each.node.file_id in home and (place := (home[each.node.file_id], each.node.name)) not in named:
            symbols[place[0]].append(each)
            named.add(place)
    lines = {folder: sum(file.lines for file in files) for folder, files in groups.items()}
    worth = {
        folder: sum(each.weight for each in symbols[folder][:10])
        or _unparsed_lines(groups[folder]) ** 0.5 * (0.1 if is_support(folder) else 1)
        for folder in groups
    }
    main = sorted(groups, key=lambda folder: (-worth[folder], folder))[:_PACKAGES]
    total = sum(worth[folder] for folder in main) or 1.0
    packages: list[PackageSummary] = []
    for folder in main:
        if worth[folder] < 0.2 * _MINOR * worth[main[0]]:
            break
        own_files = [file.id for file in groups[folder] if f"{module_path(file.path)}/" == folder]
        summary = next(
            (node.summary for node in snapshot.nodes_in(*own_files) if node.is_file and node.summary), None
        )
        shown = symbols[folder][: min(8, max(2, round(_SYMBOLS_IN_ALL * worth[folder] / total)))]
        landmarks = [Landmark(each.node.name, each.node.path, each.node.line_start) for each in shown]
        packages.append(
            PackageSummary(folder.rstrip("/") or ".", len(groups[folder]), lines[folder], summary, landmarks)
        )
    return packages


def _unparsed_lines(files: list[File]) -> int:
    return sum(file.lines for file in files if not file.language)


def _test_folder(path: str) -> str:
    """Return the outermost folder with "test" or "spec" in its name, or else the top folder."""
    *folders, _ = path.split("/")
    depth = next((n for n, name in enumerate(folders, 1) if "test" in name or "spec" in name), 1)
    return f"{folders[0]}/**/{folders[depth - 1]}" if depth > 2 else "/".join(folders[:depth]) or "."
