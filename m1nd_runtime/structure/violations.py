"""Dependencies that break a manifest's rules, and telling the new ones from those that were there."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Snapshot
from m1nd_runtime.languages.catalog import languages, module_path
from m1nd_runtime.languages.facts import MODULE, Expression, Relation, Use
from m1nd_runtime.structure.dependencies import Dependency, dependencies, first_of_each_pair
from m1nd_runtime.structure.manifest import Manifest, enclosing
from m1nd_runtime.workspace.git import blob_at
from m1nd_runtime.workspace.text import decode


@dataclass(frozen=True)
class Violation:
    from_module: str
    to_module: str
    rule: str
    """`forbid`, `independent` or `layer`."""
    kind: str
    """`existing`, `planned` or `new`."""
    file_path: str
    line: int | None
    target_path: str
    blocks: bool
    manifest: str | None = None
    """This is `base` if the rule blocks only in the manifest of the commit that a review compares with."""


def bound_by_rules(snapshot: Snapshot, manifest: Manifest, files: Iterable[File]) -> list[File]:
    """Return the files that the rules apply to. A test is exempt, unless the manifest names its module."""
    others = (file.path for file in snapshot.files.values() if file.role == Role.SOURCE)
    of_tests = manifest.modules - {name for path in others for name in enclosing(path)}
    return [
        file
        for file in files
        if file.language in languages() and (file.role != Role.TEST or of_tests & {*enclosing(file.path)})
    ]


def violation_of(manifest: Manifest, path: str, line: int | None, target: str, kind: str) -> Violation | None:
    if broken := manifest.broken_rule(path, target):
        rule, user, used = broken
        return Violation(
            from_module=user,
            to_module=used,
            rule=rule,
            kind=kind,
            file_path=path,
            line=line,
            target_path=target,
            blocks=manifest.ratified,
        )
    return None


def violations_among(manifest: Manifest, found: Iterable[Dependency]) -> list[Violation]:
    """Return one violation for each pair of files."""
    judged = (
        violation_of(manifest, each.path, each.line, each.target.path, "existing")
        for each in first_of_each_pair(found)
    )
    return sorted(filter(None, judged), key=lambda each: (each.file_path, each.line or 0, each.target_path))


def new_violations(
    snapshot: Snapshot, manifest: Manifest, base: str | None, changed: Mapping[str, str | None]
) -> list[Violation]:
    """Return the violations of changed files against modules that they did not already misuse at `base`.

    `changed` gives each file's path at `base`, or None if it was added.
    """
    files = filter(None, map(snapshot.files_by_path.get, changed))
    offences = defaultdict(list)
    for each in dependencies(snapshot, bound_by_rules(snapshot, manifest, files)):
        if broken := manifest.broken_rule(each.path, each.target.path):
            offences[each.path, broken].append(each)
    found = []
    for (path, broken), group in offences.items():
        before = changed[path]
        # A file that was renamed within its module was as forbidden under its old name.
        old_paths = filter(None, (changed.get(each.target.path) for each in group))
        moved = {
            _stem(old)
            for old in old_paths
            if old not in changed and manifest.broken_rule(path, old) == broken
        }
        # A file that moved brings its imports under other rules.
        was_forbidden = before and manifest.broken_rule(before, group[0].target.path)
        if not (base and before and was_forbidden and _was_there(snapshot, base, before, group, moved)):
            found += [replace(each, kind="new") for each in violations_among(manifest, group)]
    return sorted(found, key=lambda each: (each.file_path, each.line or 0, each.target_path))


def _was_there(snapshot: Snapshot, base: str, before: str, group: list[Dependency], moved: set[str]) -> bool:
    """Return whether `base` had the dependency.

    Expressions are compared, so that moving or reformatting an import makes nothing new.
    """
    from m1nd_runtime.languages.parsing import parse

    path = group[0].path
    language = languages()[snapshot.files_by_path[path].language or ""]
    text = decode(blob_at(snapshot.workspace.root, base, before) or b"")
    old = {use.expression for use in parse(language, text.content if text else "").uses}
    if any(each[0] == MODULE and moved & {*_parts(each[-1])} for each in old):
        return True
    uses = parse(language, snapshot.text(path) or "").uses
    imports = [each for each in group if each.relation == Relation.IMPORTS]
    return any(expression in old for each in imports or group for expression in _spellings(each, uses))


def _spellings(dependency: Dependency, uses: list[Use]) -> list[Expression]:
    """Return the expressions on a dependency's line that can be its cause."""
    target = dependency.target
    name = _stem(target.path) if target.is_file else target.name
    on_line = [
        use.expression for use in uses if use.line == dependency.line and use.relation == dependency.relation
    ]
    named = [each for each in on_line if name in _parts(each[-1])]
    return named or sorted(on_line, key=len)[-1:]


def _stem(path: str) -> str:
    return module_path(path).rpartition("/")[2]


def _parts(specifier: str) -> list[str]:
    return re.split(r"[./:\\]", specifier)
