"""What a project is published as, and which packages it asks for, by the manifests at its top."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from m1nd_runtime.languages.manifests import load_jsonc, text_at

_NEEDING_KEY = re.compile(r"depend|^require", re.IGNORECASE)
_REQUIREMENT = re.compile(r"[@\w][\w./-]*")
_NAME_KEYS = (("name",), ("project", "name"), ("package", "name"), ("tool", "poetry", "name"))
_MAX_DEPTH = 6

# For manifests that are code or free text: where the name stands, and where a requirement does.
_PATTERNS = {
    "go.mod": (r"^module\s+\"?([^\s\"]+)", r"^\s*(?:require\s+)?([\w.-]+\.\w+/\S+)\s+v\d"),
    "setup.py": (r"\bname\s*=\s*[\"']([\w.-]+)", r"[\"']([\w.-]+)\s*(?:\[[^\]]*\])?\s*[<>=~!]=?\s*\d"),
    "setup.cfg": (r"^name\s*=\s*([\w.-]+)", r"^[ \t]+([\w.-]+)[ \t]*(?:[<>=~!;\[]|$)"),
    "requirements.txt": (r"(?!)", r"^([A-Za-z][\w.-]*)"),
    "pom.xml": (
        r"\A(?:(?!<artifactId>|<parent>).|<parent>.*?</parent>)*+<artifactId>([^<]+)",
        r"<artifactId>([^<]+)",
    ),
    "settings.gradle": (r"rootProject\.name\s*=\s*[\"']([^\"']+)", r"(?!)"),
    "settings.gradle.kts": (r"rootProject\.name\s*=\s*\"([^\"]+)", r"(?!)"),
    "build.gradle": (r"(?!)", r"[\"'][\w.-]+:([\w.-]+)[:\"']"),
    "build.gradle.kts": (r"(?!)", r"\"[\w.-]+:([\w.-]+)[:\"]"),
}
_TABLES = ("pyproject.toml", "package.json", "Cargo.toml", "composer.json")
MANIFEST_NAMES = (*_TABLES, *_PATTERNS)


@dataclass
class Package:
    names: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)


def read_package(text_of: Callable[[str], str | None]) -> Package:
    """A manifest that is broken says nothing."""
    names: list[str | None] = []
    needs: list[str] = []
    for file in _TABLES:
        table = _table(file, text_of(file) or "")
        names += [text_at(table, *keys) for keys in _NAME_KEYS]
        needs += _requirements(table, is_within=False)
    for file, (name, requirement) in _PATTERNS.items():
        text = text_of(file) or ""
        names += re.findall(name, text, re.MULTILINE | re.DOTALL)[:1]
        needs += re.findall(requirement, text, re.MULTILINE)
    own = {_normal(name) for name in names if name}
    return Package(own, set(map(_normal, needs)) - own)


def _table(file: str, text: str) -> Any:
    try:
        return tomllib.loads(text) if file.endswith(".toml") else load_jsonc(text)
    except (ValueError, RecursionError):
        return None


def _requirements(value: Any, *, is_within: bool, depth: int = 0) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            if is_within and not isinstance(item, list):
                yield text_at(item, "package") or key
            else:
                is_needed = is_within or bool(_NEEDING_KEY.search(key))
                yield from _requirements(item, is_within=is_needed, depth=depth + 1)
    elif is_within and isinstance(value, list):
        yield from (
            found[0] for each in value if isinstance(each, str) and (found := _REQUIREMENT.match(each))
        )


def _normal(name: str) -> str:
    return name.strip().lower().replace("_", "-")
