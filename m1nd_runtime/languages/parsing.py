"""From a file's text to its facts. Parsing never fails: a broken file gives what parsed, and a problem."""

import re
from functools import cache
from typing import Any, cast

from tree_sitter import Node, Parser, Query, QueryCursor
from tree_sitter_language_pack import get_language

from m1nd_runtime.languages.facts import Facts
from m1nd_runtime.languages.language import Language
from m1nd_runtime.limits import MAX_CHAIN, MAX_INDENT_LEVELS, MAX_NESTING

_CHUNK_BYTES = 256
"""Chunks are small, since a grammar that asks for a token's column is handed the line again."""
_UNMETERED_BYTES = 16_384
_MOST_BYTES_SCANNED = 40_000_000
_CHAIN_LINK = MAX_NESTING / MAX_CHAIN
_DEEPLY_INDENTED = re.compile(rb"\n[ \t]{%d}" % MAX_INDENT_LEVELS)


class PlainTextFacts(Facts):
    """The facts of a file that was not safe to parse. They hold only the reason, as their `problem`."""


class _MeteredSource:
    """Hands the parser its input, and ends it early if the parser keeps scanning it again.

    Some grammars take quadratic time on long runs of comments. Unlike a clock, this count gives the
    same verdict on every machine.
    """

    def __init__(self, source: bytes) -> None:
        self._source = source
        self.allowance = _MOST_BYTES_SCANNED + 20 * len(source)

    def __call__(self, offset: int, point: object) -> bytes:
        self.allowance -= _CHUNK_BYTES
        return self._source[offset : offset + _CHUNK_BYTES] if self.allowance > 0 else b""


def guarded_tree(parser: Parser, source: bytes) -> Node | str:
    """Return the tree, or the reason why this source is not safe to parse or to walk."""
    # A grammar that tracks indentation overflows its buffer past some 500 levels, and crashes.
    if _DEEPLY_INDENTED.search(source) and len(set(re.findall(rb"\n[ \t]*", source))) > MAX_INDENT_LEVELS:
        return f"more than {MAX_INDENT_LEVELS} levels of indentation"
    metered = _MeteredSource(source)
    root = parser.parse(source if len(source) <= _UNMETERED_BYTES else metered).root_node
    if metered.allowance <= 0:
        return "too slow to parse"
    return f"nested deeper than {MAX_NESTING} levels" if is_too_deep(root) else root


def parse(language: Language, content: str) -> Facts:
    source = content.encode()
    parser, query = grammar_of(language)
    root = guarded_tree(parser, language.prepare(source) if language.prepare else source)
    if isinstance(root, str):
        return PlainTextFacts(problem=f"{root}; indexed as plain text")
    facts: Facts = language.reader(source).read(root, QueryCursor(query).matches(root))
    if root.has_error:
        facts.problem = f"syntax not understood at line {_first_error(root).start_point[0] + 1}"
    return facts


@cache
def grammar_of(language: Language) -> tuple[Parser, Query]:
    grammar = get_language(cast(Any, language.name))
    folder = language.reader.folder
    patterns = "\n".join((folder / name).read_text(encoding="utf-8") for name in language.queries)
    return Parser(grammar), Query(grammar, patterns)


def is_too_deep(root: Node) -> bool:
    """Return whether the tree is too deep for a reader's recursion, or for a query, whose time is
    quadratic in the depth."""
    pending = [(root, 0.0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_NESTING:
            return True
        # A subtree with few nodes cannot be deep, which spares nearly the whole walk.
        if depth + node.descendant_count > MAX_NESTING:
            children = node.children
            # Brackets that never close lie side by side, and slow a query down just as much.
            if len(children) > MAX_NESTING and bytes(MAX_NESTING) in bytes(
                each.is_named for each in children
            ):
                return True
            # `a | b | c` is a tree too, but generated code has such chains by the thousand.
            is_chain = len(children) == 3 and children[0].kind_id == node.kind_id and not children[1].is_named
            pending.extend((child, depth + (_CHAIN_LINK if is_chain else 1)) for child in children)
    return False


def _first_error(node: Node) -> Node:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node
