"""Reads definitions alone. A query captures each as its kind, with its `@name`."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import Parts, Reader, first_sentence, last_line_of
from m1nd_runtime.languages.facts import SymbolKind, kind_of

_COMMENT_MARKS = re.compile(
    r"""^[ \t]*(?:/\*+|//+!?|\(\*+|\{-+ ?\|?|--+(?:\[\[| ?\|)?|#+'?|%+(?: @doc)?|;+"""
    r"""|\*+(?![/)])|@doc (?:~S)?"+|"+)"""
    r"""|(?:\*+[/)]|-\}|\]\]|"+)\s*\Z""",
    re.MULTILINE,
)
_MAX_COMMENTS = 100


class OutlineReader(Reader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._named_at: set[int] = set()

    def on_function(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.FUNCTION, node, parts)

    def on_class(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.CLASS, node, parts)

    def on_struct(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.STRUCT, node, parts)

    def on_interface(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.INTERFACE, node, parts)

    def on_enum(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.ENUM, node, parts)

    def on_type(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.TYPE, node, parts)

    def on_module(self, node: Node, parts: Parts) -> None:
        self._add(SymbolKind.MODULE, node, parts)

    def on_variable(self, node: Node, parts: Parts) -> None:
        if kind_of(self.scope) not in (SymbolKind.FUNCTION, SymbolKind.VARIABLE):
            self._add(SymbolKind.VARIABLE, node, parts)

    def on_package(self, node: Node, parts: Parts) -> None:
        """A statement that holds all that follows it, up to the next of its kind."""
        last = node
        while (following := last.next_named_sibling) is not None and following.type != node.type:
            last = following
        self._add(SymbolKind.MODULE, node, parts, node if node.named_children[-1].type == "block" else last)

    def _add(self, kind: SymbolKind, node: Node, parts: Parts, last: Node | None = None) -> None:
        named = parts["name"][0]
        name = re.sub(r"::?", ".", self.text(named).strip("`'\"")).strip(".")
        # Of two patterns that match one definition, the earlier is the more exact.
        if not name or named.start_byte in self._named_at:
            return
        self._named_at.add(named.start_byte)
        following = node.next_named_sibling
        # Dart's grammar puts a body beside its signature.
        if following is not None and following.type == "function_body":
            last = following
        scope = self.define(kind, name, node, summary=self._summary(node))
        self.facts.definitions[-1] = self.facts.definitions[-1]._replace(line_end=last_line_of(last or node))
        self.enter(scope, last or node)

    def _summary(self, node: Node) -> str:
        comments: list[str] = []
        for _ in range(_MAX_COMMENTS):
            above = node.prev_named_sibling
            if (
                above is None
                and node.parent is not None
                and node.parent.start_point[0] == node.start_point[0]
            ):
                node = node.parent
                continue
            if above is None or above.end_point[0] < node.start_point[0] - 1:
                break
            start = self.source[above.start_byte : above.start_byte + 5]
            if "comment" in above.type or above.type in ("haddock", "string_literal") or start == b"@doc ":
                comments.insert(0, self.text(above).rstrip())
            elif start != b"@spec" and above.type not in ("spec", "annotation"):
                break
            node = above
        text = "\n".join(_COMMENT_MARKS.sub("", each) for each in comments if not each.startswith("#!"))
        return "" if text.lstrip().startswith("@") else first_sentence(text)
