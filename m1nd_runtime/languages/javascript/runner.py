"""Tests written as `it("...", callback)`, for Vitest, Jest, Mocha, node:test, Playwright, Bun and Deno."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.manifests import dig, load_jsonc, text_at
from m1nd_runtime.languages.paths import folders_above, nearest_folder
from m1nd_runtime.languages.syntax import outermost, text_of
from m1nd_runtime.languages.testing import (
    Runner,
    SingleTest,
    below,
    lines_of,
    literal_pattern,
    shell,
)

_CALLEE = re.compile(
    rb"(?:Deno\.|test\.(?=describe))?(it|test|specify|describe|suite|context)((?:\s*\.\w+)*)(?:\s*[(<`]|$)"
)
_MODIFIERS = frozenset(
    "only each for concurrent sequential serial parallel skipIf runIf if failing fails".split()
)
_SUITES = (b"describe", b"suite", b"context")
_IMPORTED = re.compile(
    r"""['"](vitest|node:test|@jest/globals|@playwright/test|bun:test|mocha)['"]|\b(Deno)\.test\b"""
)
_BY_IMPORT = {
    "@jest/globals": "jest",
    "@playwright/test": "playwright",
    "node:test": "node",
    "bun:test": "bun",
}
_IN_SCRIPT = re.compile(r"\b(vitest|jest|mocha|node(?=.* --test)|bun(?= test))\b")
_CONFIG_FILE = re.compile(r"(vitest|jest|playwright)\.config\.\w+|\.(mocha)rc\.\w+")
_PLACEHOLDER = re.compile(r"%[sdifjop#$]|\$[\w.#]+")
_ESCAPES = {"\\n": "\n", "\\t": "\t"}
_ANY_TEXT = ".*"


class _Title(NamedTuple):
    text: str
    pattern: str
    lines: range
    is_conditional: bool


class JavaScriptRunner(Runner):
    LANGUAGES = ("javascript", "typescript", "tsx")
    SEPARATOR = " > "

    def tests_in(self, path: str, root: Node) -> Iterator[SingleTest]:
        pending: list[tuple[Node, tuple[_Title, ...]]] = [(root, ())]
        while pending:
            holder, suites = pending.pop()
            for call in outermost(holder, ("call_expression",)):
                callee = call.child_by_field_name("function")
                arguments = call.child_by_field_name("arguments")
                known = _CALLEE.match(callee.text or b"") if callee else None
                if known is None or arguments is None or arguments.named_child_count < 2:
                    pending.append((call, suites))
                    continue
                modifiers = set(re.findall(r"\w+", known[2].decode()))
                if not modifiers <= _MODIFIERS:
                    continue
                titles = (*suites, _title(arguments.named_children[0], call, modifiers))
                if known[1] in _SUITES:
                    pending.append((arguments, titles))
                else:
                    yield SingleTest(
                        path,
                        tuple(title.text for title in titles),
                        titles[-1].lines,
                        tuple(title.lines for title in suites),
                        may_be_skipped=any(title.is_conditional for title in titles),
                        selector="\0".join(title.pattern for title in titles),
                    )

    def command(self, test: SingleTest) -> str | None:
        imported = _IMPORTED.search(self.files.text(test.path) or "")
        offered = [(folder, name) for folder in folders_above(test.path) for name in self._runners_of(folder)]
        named = (imported[1] or "deno") if imported else next((name for _, name in offered), None)
        runner = _BY_IMPORT.get(named or "", named)
        package = nearest_folder(test.path, lambda folder: self.has(folder, "package.json")) or ""
        folder = next((folder for folder, name in offered if name == runner), package)
        file, patterns = below(folder, test.path), test.selector.split("\0")
        whole = f"{' '.join(patterns)}$"
        # Mocha would take a pattern that starts with a dash for an option.
        whole = f"[-]{whole[1:]}" if whole.startswith("-") else whole
        words = {
            "vitest": ["npx", "vitest", "run", file, "-t", f"{'[ >]+'.join(patterns).lstrip('-')}$"],
            "jest": ["npx", "jest", "--runTestsByPath", file, "-t", whole],
            "mocha": ["npx", "mocha", file, "--grep", whole],
            "playwright": ["npx", "playwright", "test", f"{file}:{test.lines.start}"],
            "node": ["node", "--test", f"--test-name-pattern=^{patterns[-1]}$", file],
            "bun": ["bun", "test", f"./{file}", "-t", whole],
            "deno": ["deno", "test", "--filter", f"/^{patterns[0]}$/", file],
        }.get(runner or "")
        if words:
            return shell(*words, folder=folder)
        script = text_at(load_jsonc(self.read(package, "package.json")), "scripts", "test")
        return shell("npm", "test", folder=package) if script and "no test specified" not in script else None

    def _runners_of(self, folder: str) -> Iterator[str]:
        manifest = load_jsonc(self.read(folder, "package.json"))
        yield from _IN_SCRIPT.findall(text_at(manifest, "scripts", "test") or "")
        for name in self.files.names_in(folder):
            if config := _CONFIG_FILE.fullmatch(name):
                yield config[1] or config[2]
        for name in ("vitest", "jest", "mocha"):
            if any(dig(manifest, *keys, name) for keys in ((), ("devDependencies",), ("dependencies",))):
                yield name


def _title(argument: Node, call: Node, modifiers: set[str]) -> _Title:
    """What is computed, or filled in from a table, matches any text."""
    text, pattern = text_of(argument), _ANY_TEXT
    if argument.type in ("string", "template_string"):
        text = pattern = ""
        for part in argument.named_children:
            piece = text_of(part)
            if part.type == "escape_sequence":
                piece = _ESCAPES.get(piece, piece[1:])
            text += piece
            if part.type == "template_substitution" or (part.type == "escape_sequence" and len(piece) > 1):
                pattern += _ANY_TEXT
            else:
                fixed = _PLACEHOLDER.split(piece) if modifiers & {"each", "for"} else [piece]
                pattern += _ANY_TEXT.join(map(literal_pattern, fixed)).replace("\n", "\\n")
    return _Title(
        text, pattern.replace("\0", "."), lines_of(call), bool(modifiers & {"skipIf", "runIf", "if"})
    )


RUNNER = JavaScriptRunner
