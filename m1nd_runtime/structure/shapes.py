"""The shape of each function in a file: its syntax tree without names, literals, annotations or comments.

It asks of a grammar only that its node types are named in the usual way, so it serves every language.
"""

import re
import zlib
from array import array
from bisect import bisect_left, bisect_right
from functools import cache
from typing import Any, NamedTuple

# Chosen with tests/benchmarks/twins.py.
_GRAM = 5
_LEAST_NODES = 25
_LEAST_LOGIC = 2
"""The fewest calls, branches, loops and operators. An accessor or a plain constructor has fewer."""

_SKIPPED, _NAME, _LITERAL, _WRAPPER = -1, 1, 2, 3
_SILENT = re.compile(r".*comment.*|[,;:()]|->|line_continuation|type|type_annotation")
# Nodes that come and go with a pair of brackets or an annotation.
_WRAPPERS = re.compile(r"\w+_parameter|parenthesized_\w+|tuple|tuple_pattern|expression_list|pattern_list")
_NAMES = re.compile(r".*identifier|name|variable_name|constant|instance_variable|this|self")
_LITERALS = re.compile(
    r"(?!composite|func|array|object|lambda|dictionary|collection)\w*(?:_literal|string)"
    r"|integer|float|number|true|false|none|null|nil|regex|heredoc\w*|simple_symbol"
)
_LOGIC = re.compile(
    r"(?:\w+_)?(?:call|invocation|new|binary|boolean|comparison|unary|not|infix|additive|multiplicative|equality"
    r"|augmented|compound_assignment|conditional|ternary|if|for|foreach|while|loop|switch|match|when|try|with"
    r"|comprehension)(?:_(?:expression|statement|operator|assignment|expr|in_statement))?"
)


class ShapeSource(NamedTuple):
    language: str
    text: str
    spans: list[tuple[int, int]]
    """Each function's first and last line."""


class Shape(NamedTuple):
    size: int
    """The number of syntax nodes."""
    digest: int
    naming: int
    """Two shapes with the same digest share this if their names map one to one."""
    grams: bytes
    """The distinct hashes of its runs of nodes, as an array."""


def shapes_of(source: ShapeSource) -> list[Shape | None]:
    """Return each function's shape, or None if it is too trivial to be worth calling a clone."""
    parser, codes, logic = _grammar(source.language)
    content = source.text.encode()
    cursor = parser.parse(content).walk()
    tokens: list[int] = []
    rows: list[int] = []
    names: dict[int, bytes] = {}
    while True:
        node = cursor.node
        code = codes.get(node.kind_id, _WRAPPER)
        # A string that stands as a statement is documentation.
        if code == _LITERAL and tokens and tokens[-1] in _OPENERS and node.parent.type in _HOLDERS:
            if tokens[-1] == _OPENERS[0]:
                del tokens[-1], rows[-1]
        elif code not in (_SKIPPED, _WRAPPER):
            if code == _NAME:
                names[len(tokens)] = content[node.start_byte : node.end_byte]
            tokens.append(code)
            rows.append(node.start_point[0] + 1)
        if code > _LITERAL and cursor.goto_first_child():
            continue
        while not cursor.goto_next_sibling():
            if not cursor.goto_parent():
                return [
                    _shape(tokens, names, logic, _start(tokens, rows, first), bisect_right(rows, last))
                    for first, last in source.spans
                ]


def _start(tokens: list[int], rows: list[int], line: int) -> int:
    """Start at the line's first word, since earlier nodes may belong to an enclosing block."""
    start = bisect_left(rows, line)
    while start < len(tokens) - 1 and tokens[start] & _NAMED:
        start += 1
    return start


def _shape(
    tokens: list[int], names: dict[int, bytes], logic: frozenset[int], start: int, end: int
) -> Shape | None:
    own = tokens[start:end]
    if len(own) < _LEAST_NODES or sum(map(logic.__contains__, own)) < _LEAST_LOGIC:
        return None
    numbers: dict[bytes, int] = {}
    naming = [numbers.setdefault(names[at], len(numbers)) for at in range(start, end) if at in names]
    grams = set(map(hash, zip(*(own[skip:] for skip in range(_GRAM)), strict=False)))
    # Hashes of integers, unlike those of strings, are the same in every process.
    return Shape(len(own), hash(tuple(own)), hash(tuple(naming)), array("q", grams).tobytes())


def _code(kind: str, is_named: bool) -> int:
    if _SILENT.fullmatch(kind) and (is_named or kind != "type"):
        return _SKIPPED
    if _NAMES.fullmatch(kind) and (is_named or kind in ("this", "self")):
        return _NAME
    if is_named and _WRAPPERS.fullmatch(kind):
        return _WRAPPER
    if is_named and _LITERALS.fullmatch(kind):
        return _LITERAL
    return (zlib.crc32(kind.encode()) | 4) + (_NAMED if is_named else 0)


_NAMED = 1 << 32
_HOLDERS = ("expression_statement", "block")
_OPENERS = tuple(_code(kind, True) for kind in _HOLDERS)


@cache
def _grammar(name: str) -> tuple[Any, dict[int, int], frozenset[int]]:
    from m1nd_runtime.languages.syntax import parser_for

    parser = parser_for(name)
    grammar = parser.language
    assert grammar is not None
    kinds = {
        number: (grammar.node_kind_for_id(number) or "", grammar.node_kind_is_named(number))
        for number in range(grammar.node_kind_count)
    }
    codes = {number: _code(*kind) for number, kind in kinds.items()}
    logic = frozenset(
        codes[number] for number, (kind, is_named) in kinds.items() if is_named and _LOGIC.fullmatch(kind)
    )
    return parser, codes, logic
