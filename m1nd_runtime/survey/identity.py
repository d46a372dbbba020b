"""What a project says about itself, in its manifests and its README."""

import re
from collections.abc import Iterable

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.language import ProjectFacts, TestCommand
from m1nd_runtime.wire import clip

_DESCRIPTION_CHARS = 300
_README = re.compile(r"readme(?:\.(?:md|rst|txt|markdown|adoc))?", re.I)
_MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|<[^>]{0,500}>|\]\([^)]*\)|[*`\[]|^\s*> ?", re.M)
_UNDERLINED_TITLE = re.compile(r"^(?:[=\-~]{3,}\n)?.+\n[=\-~]{3,}$|^#+ .*$", re.M)
# Build tools of languages that have no `describe_project`.
_OTHER_TEST_COMMANDS = (("mix.exs", "mix test"),)


class _Files:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @property
    def source_paths(self) -> Iterable[str]:
        return [file.path for file in self._snapshot.files.values() if file.role == Role.SOURCE]

    @property
    def test_paths(self) -> Iterable[str]:
        return [file.path for file in self._snapshot.files.values() if file.role == Role.TEST]

    def exists(self, path: str) -> bool:
        return path in self._snapshot.files_by_path or path in self._snapshot.skipped

    def text(self, path: str) -> str | None:
        return self._snapshot.text(path)


def describe(snapshot: Snapshot) -> ProjectFacts:
    """Merge what each language's manifests say. The language with the most source takes precedence."""
    files = _Files(snapshot)
    describers = {name: each.describe_project for name, each in languages().items() if each.describe_project}
    lines = dict.fromkeys(describers.values(), 0)
    for file in snapshot.files.values():
        if file.role == Role.SOURCE and file.language in describers:
            lines[describers[file.language]] += file.lines
    descriptions = [
        describe_project(files) for describe_project in sorted(lines, key=lambda each: -lines[each])
    ]
    description = next((each.description for each in descriptions if each.description), None)
    test_commands = [command for each in descriptions for command in each.test_commands]
    test_commands += [
        TestCommand(command, path) for path, command in _OTHER_TEST_COMMANDS if files.exists(path)
    ]
    if re.search(r"^test:", files.text("Makefile") or "", re.M):
        test_commands.append(TestCommand("make test", "Makefile"))
    return ProjectFacts(
        name=clip(next((each.name for each in descriptions if each.name), snapshot.workspace.root.name), 100),
        description=clip(description or _readme_opening(snapshot), _DESCRIPTION_CHARS) or None,
        entry_points=list(
            {entry.name + entry.kind: entry for each in descriptions for entry in each.entry_points}.values()
        ),
        test_commands=test_commands,
        problems=[problem for each in descriptions for problem in each.problems],
    )


def readme_path(snapshot: Snapshot) -> str | None:
    return next((path for path in snapshot.files_by_path if _README.fullmatch(path)), None)


def _readme_opening(snapshot: Snapshot) -> str:
    """The first paragraph that is a sentence, and not a title, a badge or a directive."""
    text = (snapshot.text(readme_path(snapshot) or "") or "")[:10_000]
    for paragraph in re.split(r"\n\s*\n", _UNDERLINED_TITLE.sub("", text)):
        words = _MARKUP.sub("", paragraph).split()
        if len(words) >= 3 and words[0][0].isalpha() and sum(map(str.isalpha, words)) >= len(words) / 2:
            return " ".join(words)
    return ""
