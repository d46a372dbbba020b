"""What a Cargo package or workspace says about itself."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.manifests import text_at
from m1nd_runtime.languages.paths import by_depth
from m1nd_runtime.languages.rust import cargo

_MANIFEST = "Cargo.toml"
_ROOT_FILE = re.compile(r"(|.*/)src/(?:lib\.rs|main\.rs|bin/([^/]+?)(?:/main)?\.rs)")


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts, text = ProjectFacts(), files.text(_MANIFEST)
    if text is None:
        return facts
    if fault := cargo.fault(text):
        facts.problems.append(f"{_MANIFEST} is {fault}.")
    manifest = cargo.load(text)
    facts.name = text_at(manifest, "package", "name")
    description = text_at(manifest, "package", "description") or text_at(
        manifest, "workspace", "package", "description"
    )
    facts.description = description and " ".join(description.split())
    roots = [found for path in sorted(files.source_paths) if (found := _ROOT_FILE.fullmatch(path))]
    for folder in sorted({"", *[found[1] for found in roots]}, key=by_depth):
        binaries = {found[0]: found[2] for found in roots if found[1] == folder and found[2]}
        facts.entry_points += _targets(files, folder, binaries)
    facts.entry_points.sort(key=lambda each: each.kind != "command")
    facts.test_commands.append(
        TestCommand("cargo test --workspace" if "workspace" in manifest else "cargo test", _MANIFEST)
    )
    return facts


def _targets(files: ProjectFiles, folder: str, binaries: dict[str, str]) -> Iterator[EntryPoint]:
    where = folder + _MANIFEST
    manifest = cargo.load(files.text(where) or "")
    name = text_at(manifest, "package", "name")
    if name is None:
        return
    commands = {f"{folder}src/main.rs": name} | binaries
    listed: Any = manifest.get("bin")
    for each in listed if isinstance(listed, list) else ():
        if path := text_at(each, "path"):
            commands[posixpath.normpath(folder + path)] = text_at(each, "name") or name
    yield from (
        EntryPoint("command", each, path, where) for path, each in commands.items() if files.exists(path)
    )
    if files.exists(library := posixpath.normpath(folder + cargo.library_file(manifest))):
        yield EntryPoint("library", f"use {cargo.library_name(manifest)}", library, where)
