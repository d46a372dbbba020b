"""Source as tokens that a formatter's run leaves the same, and a change of meaning does not.

Grouping parentheses, trailing commas and white space are dropped. What they expressed is kept as the shape of
the syntax tree: a node with several parts stands between an opening and a closing token. So `(a * b) + c`
gives the tokens of `a * b + c`, and `a * (b + c)` does not. `token_rules.py` has what is particular to each
language.
"""

import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from tree_sitter import Node

OPEN, CLOSE = "\1", "\2"
_LITERAL = re.compile(r"string|heredoc|nowdoc|^char|regex|sigil|quote|block_scalar|(?:^|_)text$")
_COMMENT_MARKS = re.compile(r"^\s*(?:#+|//+|/\*+|\*+(?!\S)|--+)|\*+/\s*$")
_CLOSERS = frozenset(")]}>|")


class Token(NamedTuple):
    text: str
    line: int
    last_line: int


class Tokens(NamedTuple):
    code: list[Token]
    comments: list[Token]
    """The words of comments are kept apart, because formatters wrap comments and move them past brackets."""


Part = Node | Token


def spelling(part: Part) -> str:
    """The text of punctuation and keywords, and otherwise the type of node."""
    return part.text if isinstance(part, Token) else part.type


def token_at(node: Node, text: str) -> Token:
    line, (end, column) = node.start_point[0] + 1, node.end_point
    return Token(text, line, max(line, end + (column > 0)))


def without(parts: list[Part], *spellings: str) -> list[Part]:
    return [part for part in parts if spelling(part) not in spellings]


class Tokenizer:
    """The rules that hold in any language. It reads the nodes that touch the lines `first` to `last`."""

    GROUPING: ClassVar = frozenset({"parenthesized_expression", "parenthesized_type"})
    TUPLES: ClassVar[frozenset[str]] = frozenset()
    """Nodes in which a lone trailing comma has a meaning."""
    UNMARKED: ClassVar = frozenset({"statement_list", "body_statement", "statements"})
    """Nodes that have no token of their own, and whose parent shows where they end."""
    SORTED: ClassVar[frozenset[str]] = frozenset()
    """Nodes that formatters put in order where they stand in a row."""
    ALIASES: ClassVar[dict[str, str]] = {}
    QUOTE_SENSITIVE: ClassVar[str | None] = None
    """The characters that mean one thing in single quotes and another in double; None if the quotes do."""
    HAS_OPTIONAL_SEMICOLONS: ClassVar = False
    TOLERATES_ERRORS: ClassVar = False
    """Where layout has a meaning, what the grammar did not understand may have lost it."""

    def __init__(self, source: bytes, first: int, last: int) -> None:
        self.source, self.first, self.last = source, first, last
        self.comments: list[Token] = []
        self.is_understood = True

    def read(self, root: Node) -> Tokens | None:
        code = [token for part in self._arranged(root) for token in self._tokens(part, "")]
        if not (self.TOLERATES_ERRORS or (self.is_understood and not root.is_error)):
            return None
        return Tokens(code, sorted(self.comments, key=lambda word: word.line))

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def literal(self, node: Node) -> list[Part] | None:
        """The parts of a node that is not read child by child."""
        if node.child_count and not _LITERAL.search(node.type):
            return None
        text = self.text(node)
        is_plain = self.QUOTE_SENSITIVE is not None and set(text[1:-1]).isdisjoint(
            f"'\"{self.QUOTE_SENSITIVE}"
        )
        if is_plain and len(text) > 1 and text[0] == text[-1] == "'":
            text = f'"{text[1:-1]}"'
        return [token_at(node, text.lower() if text[:1].isdigit() and "_literal" in node.type else text)]

    def significant(self, node: Node, parts: list[Part]) -> list[Part]:
        """A node's children without those that are a matter of style."""
        if node.type in self.GROUPING:
            return without(parts, "(", ")")
        if self.HAS_OPTIONAL_SEMICOLONS and not node.type.startswith("for_"):
            parts = without(parts, ";")
        spelt = [spelling(part) for part in parts]
        end = len(parts) - (2 if spelt and spelt[-1] in _CLOSERS else 1)
        if end < 1 or spelt[end] != "," or spelt[end - 1] in (",", "[", "(", "<"):
            return parts
        return parts if node.type in self.TUPLES and spelt.count(",") == 1 else parts[:end] + parts[end + 1 :]

    def is_marked(self, node: Node) -> bool:
        return node.type not in self.UNMARKED

    def comment(self, node: Node) -> None:
        for line, text in enumerate(self.text(node).split("\n"), node.start_point[0] + 1):
            self.comments += [Token(word, line, line) for word in _COMMENT_MARKS.sub("", text).split()]

    def children(self, node: Node) -> list[Part]:
        """A node's children with the text between them, since grammars hide some of their tokens."""
        parts: list[Part] = []
        end, line = node.start_byte, node.start_point[0] + 1
        for child in node.children:
            if child.start_byte > end:
                parts += self._hidden(end, child.start_byte, line)
            end, line = child.end_byte, child.end_point[0] + 1
            if child.is_named and child.type.endswith("comment"):
                self.comment(child)
            elif child.is_named:
                if child.type != "line_continuation":
                    parts.append(child)
            elif text := "".join(self.text(child).split()):
                parts.append(Token(text, child.start_point[0] + 1, child.start_point[0] + 1))
        return [*parts, *self._hidden(end, node.end_byte, line)]

    def _hidden(self, start: int, end: int, line: int) -> Iterator[Token]:
        if (gap := self.source[start:end]).strip():
            for number, text in enumerate(gap.decode(errors="replace").split("\n"), line):
                yield from (Token(word, number, number) for word in text.removesuffix("\\").split())

    def _arranged(self, node: Node) -> list[Part]:
        parts = self.significant(node, self.children(node))
        if self.SORTED:
            start = 0
            for end, part in enumerate([*parts, None]):
                if not (isinstance(part, Node) and part.type in self.SORTED):
                    if end - start > 1:
                        parts[start:end] = sorted(parts[start:end], key=self.letters)
                    start = end + 1
        return parts

    def letters(self, part: Part) -> list[str]:
        """A key for sorting that depends neither on layout nor on the order of names."""
        return sorted(re.findall(r"\w+", part.text if isinstance(part, Token) else self.text(part)))

    def _tokens(self, part: Part, parent: str) -> list[Token]:
        # Each token names what it is a part of, so that `a` in a list is not found again in `a.b`.
        if isinstance(part, Token):
            return [Token(f"{parent} {part.text}", part.line, part.last_line)]
        if part.end_point[0] + 1 < self.first or part.start_point[0] >= self.last:
            # It is trimmed away later. Until then it keeps the brackets of what holds it off these lines.
            return [token_at(part, "")]
        self.is_understood &= not (
            part.is_error or (part.has_error and any(c.is_missing for c in part.children))
        )
        parts = self.literal(part)
        if parts is None:
            parts = self._arranged(part)
        is_marked = len(parts) > 1 and self.is_marked(part)
        name = self.ALIASES.get(part.type, part.type) if is_marked else parent
        found = [token for each in parts for token in self._tokens(each, name)]
        if not (is_marked and found):
            return found
        first, last = min(each.line for each in found), max(each.last_line for each in found)
        return [Token(f"{OPEN}{parent} {name}", first, first), *found, Token(CLOSE, last, last)]


def on_lines(tokens: Tokens, first: int, last: int) -> Tokens:
    """The tokens on these lines, without the brackets at either end of nodes that reach beyond them."""
    code, comments = (
        [each for each in some if each.line <= last and each.last_line >= first] for some in tokens
    )
    unclosed: list[int] = []
    unopened = set()
    for place, token in enumerate(code):
        if token.text.startswith(OPEN):
            unclosed.append(place)
        elif token.text == CLOSE:
            if unclosed:
                unclosed.pop()
            else:
                unopened.add(place)
    start = next((place for place, at in enumerate(unclosed) if place != at), len(unclosed))
    end = len(code)
    while end - 1 in unopened:
        end -= 1
    return Tokens(code[start:end], comments)
