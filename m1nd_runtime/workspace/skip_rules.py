"""The built-in rules for files that are nobody's own work: vendored, generated and minified ones."""

import re
from collections.abc import Collection
from enum import StrEnum


class Skip(StrEnum):
    """Why a file or folder is not in the index."""

    VENDORED = "vendored"
    GENERATED = "generated"
    MINIFIED = "minified"
    TOO_LARGE = "too_large"
    DEPENDENCIES = "installed_dependencies"
    BINARY = "binary"
    UNREADABLE = "unreadable"
    SYMLINK = "symlink"
    SPECIAL = "special_file"
    BAD_NAME = "undecodable_name"
    SUBMODULE = "submodule"
    NESTED_REPOSITORY = "nested_repository"
    PARSER_FAILED = "parser_failed"
    CORRUPT = "corrupt"
    ENCRYPTED = "encrypted"
    NO_TEXT = "no_text"
    NO_CONVERTER = "needs_documents_extra"


SEARCHABLE = frozenset({Skip.VENDORED, Skip.GENERATED, Skip.MINIFIED, Skip.TOO_LARGE, Skip.PARSER_FAILED})
"""Text that is set aside: out of the graph and the ranking, but `search` and `view` still read it."""

TOOL_FOLDERS = frozenset(
    ".git .hg .svn .jj __pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis".split()
)
"""Bookkeeping of other tools, left out without a word."""

_DEPENDENCY_FOLDERS = frozenset("node_modules bower_components site-packages .tox .nox .eggs .yarn".split())
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_VENDOR_FOLDERS = frozenset("vendor vendored _vendor _vendored third_party thirdparty third-party".split())
_GENERATED_FOLDERS = frozenset("__generated__ .next .nuxt .svelte-kit".split())
_OUTPUT_FOLDERS = frozenset("build _build dist out target coverage htmlcov".split())
_BUILD_FILES = frozenset("pyproject.toml setup.py package.json Cargo.toml pom.xml Makefile conf.py".split())
MARKER_FILES = _ENVIRONMENT_MARKERS | _BUILD_FILES
"""Files whose presence decides whether others count."""
_LOCK_FILES = frozenset(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock poetry.lock uv.lock pdm.lock"
    " Pipfile.lock Cargo.lock composer.lock Gemfile.lock go.sum".split()
)
_MINIFIED_ENDINGS = (".min.js", "-min.js", ".min.mjs", ".min.css")
_GENERATED_ENDINGS = (".js.map", ".mjs.map", ".css.map", ".ts.map", "_pb2.py", "_pb2_grpc.py", ".pb.go")

_MINIFIABLE_ENDINGS = (".js", ".mjs", ".cjs", ".css")
_MINIFIED_LINE_LENGTH = 250
_MINIFIED_SIZE = 1_000
# Only a comment that opens the file counts: a generator holds the same words in its templates.
_OPENING_COMMENTS = re.compile(r"\A(?:[ \t]*(?:(?:#|//|/\*|\*|<!--|--|;)[^\n]*)?\n){1,12}")
_GENERATED_NOTICE = re.compile(
    r"@generated\b|generated\b.{0,200}?\b(?:do not|don't) (?:edit|modify)"
    r"|\b(?:do not|don't) (?:edit|modify)\b.{0,200}?generated\b",
    re.IGNORECASE | re.DOTALL,
)


def skip_for_folder(name: str, children: Collection[str]) -> Skip | None:
    if name in _DEPENDENCY_FOLDERS or not _ENVIRONMENT_MARKERS.isdisjoint(children):
        return Skip.DEPENDENCIES
    if name in _VENDOR_FOLDERS:
        return Skip.VENDORED
    if name in _GENERATED_FOLDERS or name.endswith(".egg-info"):
        return Skip.GENERATED
    return None


def is_build_output(name: str, siblings: Collection[str]) -> bool:
    """A folder such as `dist` is output only beside a build file; elsewhere it is a name like any other."""
    return name in _OUTPUT_FOLDERS and not _BUILD_FILES.isdisjoint(siblings)


def skip_for_name(name: str) -> Skip | None:
    if name.endswith(_MINIFIED_ENDINGS):
        return Skip.MINIFIED
    if name in _LOCK_FILES or name.endswith(_GENERATED_ENDINGS):
        return Skip.GENERATED
    return None


def skip_for_content(path: str, content: str) -> Skip | None:
    if path.endswith(_MINIFIABLE_ENDINGS) and len(content) > max(
        _MINIFIED_SIZE, _MINIFIED_LINE_LENGTH * (content.count("\n") + 1)
    ):
        return Skip.MINIFIED
    opening = _OPENING_COMMENTS.match(content[:2_000])
    return Skip.GENERATED if opening and _GENERATED_NOTICE.search(opening[0]) else None
