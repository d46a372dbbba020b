"""What a file's syntax tells of an edit. A folder refines this with a `checks.py` that exports `CHECKS`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.syntax import parse_tree

_PUNCTUATION = frozenset({",", ";", "\n"})
_DIRECTIVE = re.compile(rb"//go:|// ?\+build|/// ?<reference|#!|@ts-|@jsx")


@dataclass(frozen=True)
class WrittenCall:
    line: int
    """This is the line of the called name."""
    name: str
    positional: int
    keywords: frozenset[str] = frozenset()
    is_spread: bool = False
    may_be_unbound: bool = False
    """The call may name a method through its class, and pass the receiver as an argument."""
    is_on_super: bool = False

    @property
    def is_static(self) -> bool:
        """Whether the call runs the very method that it names, and no override."""
        return self.may_be_unbound or self.is_on_super


@dataclass(frozen=True)
class Signature:
    names: tuple[str, ...]
    """These parameters can be passed by position. One that cannot be passed by name is ""."""
    required: int
    takes_more: bool = False
    keyword_only: tuple[tuple[str, bool], ...] = ()
    """Each keyword-only parameter has a flag for whether it is required."""
    takes_any_keyword: bool = False
    has_receiver: bool = False

    def misfit(self, call: WrittenCall) -> str | None:
        found = self._misfit(call, call.positional)
        if found and self.has_receiver and call.may_be_unbound:
            return self._misfit(call, max(0, call.positional - 1)) and found
        return found

    def _misfit(self, call: WrittenCall, positional: int) -> str | None:
        if positional > len(self.names) and not self.takes_more:
            return f"it passes {positional} arguments by position, and at most {len(self.names)} are taken"
        known = {*self.names, *(name for name, _ in self.keyword_only)}
        if (unknown := sorted(call.keywords - known)) and not self.takes_any_keyword:
            return f"there is no parameter `{unknown[0]}`"
        if twice := sorted(call.keywords & set(self.names[:positional])):
            return f"`{twice[0]}` is passed twice"
        needed = [
            *self.names[positional : self.required],
            *(name for name, must in self.keyword_only if must),
        ]
        missing = [name for name in needed if name not in call.keywords]
        if missing and not call.is_spread:
            return f"`{missing[0]}` is missing" if missing[0] else "an argument is missing"
        return None


class SyntaxChecks:
    """Checks on one language's syntax. They are safe only for text that `parsing.parse` has accepted."""

    LANGUAGES: ClassVar[tuple[str, ...]] = ()
    KNOWS_SIGNATURES: ClassVar[bool] = False
    CONSTRUCTOR: ClassVar[str] = ""
    GLOBAL_TYPES: ClassVar[frozenset[str]] = frozenset()
    MEMBERS_OF_ALL: ClassVar[frozenset[str]] = frozenset()
    """An object or a class has these members without a definition."""

    def __init__(self, language: str, text: str) -> None:
        self.text = text
        prepare = languages()[language].prepare
        self._source = text.encode()
        self.root = parse_tree(language, prepare(self._source) if prepare else self._source)

    def syntax_errors(self) -> list[tuple[int, str]]:
        """The syntax errors, by line."""
        found, pending = [], [self.root]
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                found.append(
                    (
                        node.start_point[0] + 1,
                        f"`{node.type}` is missing" if node.is_missing else "syntax error",
                    )
                )
            elif node.has_error:
                pending += node.children
        return sorted(found)

    def essence(self) -> object:
        """A value that is equal for two texts that differ only in comments and layout."""
        return list(self._tokens())

    def unbound_names(self) -> dict[str, int] | None:
        """The names that nothing defines, each with a line that uses it; None if that cannot be told."""
        return None

    def signatures(self) -> Mapping[str, list[Signature]]:
        """The signatures, by qualified name. A function is left out if calls to it cannot be judged."""
        return {}

    def calls(self) -> list[WrittenCall]:
        return []

    def passed_on(self) -> set[tuple[int, str]]:
        """The line and name of what is stored or passed as a value, where that can be told."""
        return set()

    def relative_path(self, specifier: str) -> str | None:
        """Where a relative import leads from its file's folder. The file's ending may be left out."""
        return re.split(r"[?#]", specifier)[0] if specifier.startswith(("./", "../")) else None

    def misfits_with_the_language(self) -> list[tuple[int, str]]:
        """The wrong calls of built-in functions, and the methods that the language could not call, by
        line."""
        return []

    def is_stub(self, first_line: int, last_line: int) -> bool:
        """Whether the method on these lines has no body that does anything."""
        text = "\n".join(self.text.split("\n")[first_line - 1 : last_line])
        return not re.search(r"\{|=(?!>| *0;)|=>(?![^()]*\))|\bend\s*$", text)

    def _tokens(self) -> Iterator[object]:
        pending: list[Node | None] = [self.root]
        while pending:
            node = pending.pop()
            if node is None:
                yield None
            elif "comment" in node.type:
                if _DIRECTIVE.search(text := self._source[node.start_byte : node.end_byte]):
                    yield text
            elif not node.child_count or "string" in node.type:
                if node.type not in _PUNCTUATION:
                    yield self._source[node.start_byte : node.end_byte].strip()
            else:
                yield node.type
                pending += [None, *reversed(node.children)]


@cache
def _refined() -> Mapping[str, type[SyntaxChecks]]:
    folders = sorted(file.parent.name for file in Path(__file__).parent.glob("*/checks.py"))
    found = [import_module(f"{__package__}.{folder}.checks").CHECKS for folder in folders]
    return {language: checks for checks in found for language in checks.LANGUAGES}


def checks_for(language: str, text: str) -> SyntaxChecks:
    return _refined().get(language, SyntaxChecks)(language, text)
