"""Macros: their definitions and calls, and the code in their arguments, of which the grammar sees tokens."""

import re
from collections.abc import Iterator

from tree_sitter import Node, Parser, QueryCursor, Range, Tree

from m1nd_runtime.languages.base.lexical import instance_of, last_child, stub_type
from m1nd_runtime.languages.base.reader import CALLS, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    CALL,
    LIBRARY,
    MODULE,
    NAMESPACE,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Facts,
    SymbolKind,
    as_is,
    first_known,
)
from m1nd_runtime.languages.parsing import grammar_of, is_too_deep
from m1nd_runtime.languages.rust import LANGUAGES
from m1nd_runtime.languages.rust.bodies import RustBodies
from m1nd_runtime.languages.rust.imports import EXPORTED, EXTERN
from m1nd_runtime.languages.rust.types import macro
from m1nd_runtime.languages.syntax import children_of

Match = tuple[int, dict[str, list[Node]]]

MACROS = "<macros>"
"""This is each file's namespace of macros. A path to one is followed only into the project's crates."""

_MAX_NESTED = 5
_MAX_RULES = 4
_MAX_BYTES = 200_000
# Their arguments are code for somewhere else, or no code.
_QUOTING = frozenset("cfg parse_quote quote quote_spanned stringify".split())
_ITEMS = frozenset(
    "attribute module use extern_crate function"
    " struct enum variant trait impl type constant macro_rules".split()
)
_MAY_BRING_MACROS = frozenset({"module", "use", "macro_rules"})
_HELPER = re.compile(rb"[(\[{]\s*@")
_OWN_CRATE = frozenset({"crate", "$crate", "self", "super"})


def prepare(source: bytes) -> bytes:
    """The grammar takes the name of the snapshot macro `str![...]` for the type."""
    return source.replace(b"str![", b"Str![")


class RustMacros(RustBodies):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.imported_from: dict[str, str] = {}
        """For each name that `use` brings, the first name of its path."""
        self.declared_modules: dict[tuple[str, str], Expression] = {}
        """The keys are the module that declares one, and its name."""
        self.invoked: set[str] = set()
        self.is_exported = False
        self._templates: list[tuple[int, int]] = []
        self._arguments: dict[int, Tree] = {}
        """The keys are the ids of token trees, which are unique only while their syntax trees live."""

    def read(self, root: Node, matches: list[Match]) -> Facts:
        grammar, query = grammar_of(LANGUAGES[0])
        parser, padded, fresh = Parser(grammar.language), prepare(self.source) + b";", matches
        # The tokens are parsed where they stand, and a semicolon past the file's end makes them a statement.
        row = root.end_point[0] + 1
        ending = Range((row, 0), (row, 1), len(self.source), len(padded))
        for _ in range(_MAX_NESTED):
            pending, fresh = list(self._token_trees(fresh)), []
            for tokens, is_template in pending:
                parser.included_ranges = [tokens.range, ending]
                tree = self._arguments[tokens.id] = parser.parse(padded)
                found = [] if is_too_deep(tree.root_node) else QueryCursor(query).matches(tree.root_node)
                fresh += [each for each in found if _ITEMS.isdisjoint(each[1])] if is_template else found
            matches = matches + fresh
        # The stand-ins are read here too, and must not lead from a library back to the project's macros.
        if any(not _MAY_BRING_MACROS.isdisjoint(parts) for _, parts in matches):
            self.bind("", MACROS, Binding(BindingForm.ALIAS, (NAMESPACE, ""), ""))
        return super().read(root, matches)

    def macro_named(self, names: list[str]) -> Expression:
        name = macro(names[-1])
        if len(names) == 1 and self.declaring_scope(name) is not None:
            return (name,)
        first = names[0] if len(names) > 1 else self.imported_from.get(names[0], "crate")
        return (NAMESPACE, "", name) if first in _OWN_CRATE else (*self.origin(first), MACROS, name)

    def origin(self, name: str) -> Expression:
        """A path's first name as a module or a crate, whatever else has that name: `use anyhow::anyhow`."""
        return self.declared_modules.get((self.module, name)) or (MODULE, EXTERN + name)

    def on_macro_rules(self, node: Node, parts: Parts) -> None:
        is_exported, self.is_exported = self.is_exported, False
        if name := node.child_by_field_name("name"):
            scope = self.define(SymbolKind.FUNCTION, self.text(name), node, summary=self.comment_above(node))
            binding, known_as = Binding(BindingForm.DEFINITION, (), scope), macro(self.text(name))
            self.bind(self.scope, known_as, binding)
            if self.scope == self.module:
                self.publish(known_as, binding)
            if is_exported:
                self.mark(EXPORTED, known_as)
            self.enter(scope, node)
            self.open_block(*node.byte_range)
            self._note_result(scope, node)

    def on_macro(self, node: Node, parts: Parts) -> None:
        named = node.child_by_field_name("macro") or node.children[0]
        names = self.segments(named)[0]
        if names:
            self.invoked.add(names[-1])
            self.use(CALLS, self.macro_named(names), named)
            if names[-1].endswith("matches"):
                self.patterns_end = node.end_byte

    def value_macro_invocation(self, node: Node) -> Expression:
        name = self.text(node.children[0])
        if name == "format":
            return instance_of((LIBRARY, "String"))
        tree = self._arguments.get(node.children[-1].id) if name in ("vec", "dbg") else None
        whole = tree.root_node.named_child(0) if tree and tree.root_node.named_child_count else None
        first = self.expression(next(iter(children_of(whole and last_child(whole))), None))
        if name == "vec":
            return instance_of(stub_type("Vec", as_is(first)))
        names = self.segments(node.children[0])[0]
        return first if name == "dbg" else (*self.macro_named(names), CALL) if names else UNKNOWN_VALUE

    def _note_result(self, scope: str, node: Node) -> None:
        """What a macro gives, if a rule of it plainly builds something."""
        results = []
        # By custom, a rule that starts with `@` is a helper of the others.
        rules = [each for each in node.named_children if each.type == "macro_rule"]
        for rule in [each for each in rules if not _HELPER.match(self.source, each.start_byte)]:
            body = rule.child_by_field_name("right")
            tree = self._arguments.get(body.id) if body else None
            whole = tree.root_node.named_child(0) if tree and tree.root_node.named_child_count else None
            if whole and (value := self.expression(last_child(whole))) != UNKNOWN_VALUE:
                results.append(as_is(value))
        if results:
            self.bind(scope, RESULT, Binding(BindingForm.ASSIGNED, first_known(results[:_MAX_RULES]), scope))

    def _token_trees(self, matches: list[Match]) -> Iterator[tuple[Node, bool]]:
        """The token trees, each with whether it is a macro's body, in which items are only patterns for
        items."""
        for _, parts in matches:
            for node in parts.get("macro_rules", ()):
                self._templates.append(node.byte_range)
                bodies = [rule.child_by_field_name("right") for rule in node.named_children]
                yield from ((body, True) for body in bodies if body and _holds_code(body))
            for node in parts.get("macro", ()):
                name, tokens = self.text(node.children[0]).rpartition(":")[2], node.children[-1]
                if name == "cfg_if":
                    branches = [
                        each for each in tokens.named_children if self.source[each.start_byte] == ord("{")
                    ]
                    yield from ((each, False) for each in branches if _holds_code(each))
                elif name not in _QUOTING and _holds_code(tokens):
                    yield tokens, any(start <= node.start_byte < end for start, end in self._templates)


def _holds_code(tokens: Node) -> bool:
    if tokens.type != "token_tree" or tokens.end_byte - tokens.start_byte > _MAX_BYTES:
        return False
    return any(not each.type.endswith("literal") for each in tokens.named_children)
