"""What a Go project's manifests say about it."""

import re
from collections.abc import Iterator

from m1nd_runtime.languages.go.manifest import read_manifest
from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.paths import by_depth

_MAIN = re.compile(r"^package main\b.*^func main\(", re.MULTILINE | re.DOTALL)
_LEFT_OUT = re.compile(r"^//go:build ignore", re.MULTILINE)
_VERSION = re.compile(r"/v\d+$")


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts = ProjectFacts()
    manifests = {
        name: read_manifest(files.text(name) or "") for name in ("go.mod", "go.work") if files.exists(name)
    }
    if not manifests:
        return facts
    facts.problems = [f"{name}: {each.fault}." for name, each in manifests.items() if each.fault]
    module = manifests["go.mod"].module if "go.mod" in manifests else None
    facts.name = _VERSION.sub("", module).rpartition("/")[2] if module else None
    sources = sorted((path for path in files.source_paths if path.endswith(".go")), key=by_depth)
    facts.entry_points = list(_commands(files, sources, facts.name))
    top = [path for path in sources if "/" not in path]
    if module and top and not any(each.path in top for each in facts.entry_points):
        front = next((path for path in (f"{facts.name}.go", "doc.go") if path in top), top[0])
        facts.entry_points.append(EntryPoint("library", f'import "{module}"', front, "go.mod"))
    if any(path.endswith("_test.go") for path in files.test_paths):
        command = "go test ./..." if module else "go test work"
        facts.test_commands.append(TestCommand(command, "go.mod" if module else next(iter(manifests))))
    return facts


def _commands(files: ProjectFiles, sources: list[str], project: str | None) -> Iterator[EntryPoint]:
    for path in sources:
        folder, _, name = path.rpartition("/")
        last = folder.rpartition("/")[2] or project
        # Reading every file would be slow, and a program's is named in one of these ways.
        if name in ("main.go", f"{last}.go"):
            text = files.text(path) or ""
            if _MAIN.search(text) and not _LEFT_OUT.search(text):
                yield EntryPoint("command", last or "main", path)
