"""What `package.json` files say about a project."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.manifests import dig, load_jsonc, text_at
from m1nd_runtime.languages.paths import joined

_LOCK_FILES = (
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun run"),
    ("bun.lockb", "bun run"),
)
_OUTPUT_PREFIX = re.compile(r"^(?:\./)?(?:(?:dist|build|lib|out)/(?:(?:cjs|esm|es|types)/)?)?")
_MAX_MEMBERS = 6


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts = ProjectFacts()
    text = files.text("package.json")
    manifest = load_jsonc(text)
    if text is not None and not isinstance(manifest, dict):
        facts.problems.append("package.json is not a valid JSON object.")
    facts.name, facts.description = text_at(manifest, "name"), text_at(manifest, "description")
    facts.entry_points = list(_entry_points(files, "", manifest))
    for folder in _members(files):
        member = load_jsonc(files.text(f"{folder}/package.json"))
        facts.entry_points.extend(_entry_points(files, folder, member))
    script = text_at(manifest, "scripts", "test")
    if script and "no test specified" not in script:
        declared = (text_at(manifest, "packageManager") or "").partition("@")[0]
        runner = next((tool for lock, tool in _LOCK_FILES if tool == declared or files.exists(lock)), "npm")
        facts.test_commands.append(TestCommand(f"{runner} test", f"package.json: {script[:120]}"))
    return facts


def _members(files: ProjectFiles) -> list[str]:
    """The packages of a monorepo that hold the most source files."""
    sizes: dict[str, int] = {}
    for path in files.source_paths:
        for folder in ("/".join(path.split("/")[:depth]) for depth in (2, 1)):
            if files.exists(f"{folder}/package.json"):
                sizes[folder] = sizes.get(folder, 0) + 1
                break
    return sorted(sizes, key=lambda folder: (-sizes[folder], folder))[:_MAX_MEMBERS]


def _entry_points(files: ProjectFiles, folder: str, manifest: Any) -> Iterator[EntryPoint]:
    if not isinstance(manifest, dict):
        return
    declared_in = joined(folder, "package.json")
    name = text_at(manifest, "name") or folder or "."
    commands = dig(manifest, "bin")
    for command, target in (commands if isinstance(commands, dict) else {name: commands}).items():
        if isinstance(target, str):
            yield EntryPoint("command", command, _source_of(files, folder, target), declared_in)
    exported = dig(manifest, "exports", ".") or dig(manifest, "exports")
    while isinstance(exported, dict):
        exported = exported.get("import") or exported.get("default") or exported.get("require")
    targets = [
        text_at(manifest, "source"),
        exported,
        text_at(manifest, "module"),
        text_at(manifest, "main"),
        "index",
    ]
    paths = (_source_of(files, folder, target) for target in targets if isinstance(target, str))
    if path := next(filter(None, paths), None):
        yield EntryPoint("library", name, path, declared_in)


def _source_of(files: ProjectFiles, folder: str, target: str) -> str | None:
    """The file that `target` names, or the source that it is built from."""
    stem = posixpath.splitext(_OUTPUT_PREFIX.sub("", target))[0]
    sources = [f"{home}{stem}{ending}" for home in ("src/", "") for ending in (".ts", ".tsx", ".js", ".mjs")]
    return next((path for each in (*sources, target) if files.exists(path := joined(folder, each))), None)
