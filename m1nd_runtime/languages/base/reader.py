"""The base of every language's reader, which turns query matches into facts.

Each pattern in a language's query has one capture that names a method here or in the subclass:
`@call` runs `on_call`. Its other captures are handed over as `parts`. Matches are read in source
order, outer nodes first, while a stack follows which scope they lie in.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.base.scopes import BLOCK, Scopes
from m1nd_runtime.languages.facts import (
    BASES,
    CALL,
    EXTENDED,
    LITERAL,
    RESULT,
    UNKNOWN,
    UNKNOWN_BINDING,
    Binding,
    BindingForm,
    Definition,
    Expression,
    Facts,
    Relation,
    SymbolKind,
    Use,
    called,
    kind_of,
    new_binding,
    parent_of,
    symbol_of,
)

Parts = Mapping[str, list[Node]]
UNKNOWN_VALUE: Expression = (UNKNOWN,)

_MAX_STEPS = 24
_MAX_NESTING = 3
_LONGEST_EXPRESSION = 120
_SHORT_CALLEE = 80
_SIGNATURE_CHARS = 160
_SUMMARY_CHARS = 140
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s|\n\s*\n|\n[ \t]*(?:@|:\w+(?: \w+)?:\s)")
_DOTTED = re.compile(rb"[A-Za-z_]\w*(?:\.\w+)*")
_ROLE_MARKUP = re.compile(r":\w+:`[~!]?([^`]*)`")
_use = partial(tuple.__new__, Use)
"""This is several times quicker than `Use`, whose constructor is Python code."""
_definition = partial(tuple.__new__, Definition)
_FUNCTION = SymbolKind.FUNCTION.value
_IMPORTS, _OVERRIDES = Relation.IMPORTS.value, Relation.OVERRIDES.value
CALLS, REFERENCES = Relation.CALLS.value, Relation.REFERENCES.value


class Reader(Scopes):
    NAMES: ClassVar[frozenset[str]]
    MEMBERS: ClassVar[Mapping[str, tuple[str, str]]]
    """Node types of member access, with the fields of the object and of the member."""
    CALLS: ClassVar[Mapping[str, tuple[str, str]]]
    """Node types of calls, with the field of the callee and the step that they make."""
    WRAPPERS: ClassVar[frozenset[str]]
    """Node types that have the value of their first child."""
    LITERALS: ClassVar[frozenset[str]]
    NULLS: ClassVar[frozenset[str]]
    """Node types, such as null and `throw`, that give no object and so say nothing of a variable's type."""
    PATTERNS: ClassVar[Mapping[str, str | None]]
    """Node types that bind the names in one field, or with None in all their children."""

    DOTS_ARE_MEMBERS: ClassVar[bool] = False
    """Whether `a.b.c` means just that, so that its text can be split instead of its tree being walked."""
    CONSTRUCTORS: ClassVar[frozenset[str]] = frozenset()
    """Names of methods that override nothing."""

    _handlers: ClassVar[Mapping[str, "Handler"]]

    def __init_subclass__(cls) -> None:
        cls._handlers = methods_with_prefix(cls, "on_")

    def __init__(self, source: bytes) -> None:
        super().__init__()
        self.source = source
        self._ascii = source.decode() if source.isascii() else None
        """Slicing text is quicker than decoding slices, where places in both are the same."""
        self.changing_names: set[str] = set()
        """The meaning of these names depends on where they stand within a scope."""
        self._nesting = 0
        self._methods: list[tuple[str, int]] = []
        self._spelled: dict[bytes, Expression] = {}

    def read(self, root: Node, matches: list[tuple[int, dict[str, list[Node]]]]) -> Facts:
        handlers = self._handlers
        events: list[tuple[int, int, int, int, str, Node, Parts]] = []
        for number, (pattern, parts) in enumerate(matches):
            for capture in parts:
                if capture in handlers:
                    node = parts[capture][0]
                    events.append((node.start_byte, -node.end_byte, pattern, number, capture, node, parts))
        events.sort()
        ends = self._scope_ends
        for start, _, _, _, capture, node, found in events:
            while ends and start >= ends[-1][0]:
                self.scope = ends.pop()[1]
            handlers[capture](self, node, found)
        self.facts.summary = self.file_summary(root)
        self.finish()
        self._note_overrides()
        self._drop_unread_locals()
        return self.facts

    # What a language may refine.

    def finish(self) -> None:
        """Settle what must wait until the whole file is read."""

    def file_summary(self, root: Node) -> str:
        return ""

    def special_root(self, call: Node, callee: Node) -> Expression | None:
        """The meaning of a call that is really syntax, such as `super()` or `require("x")`."""
        return None

    def compound(self, node: Node) -> Expression | None:
        """The value of a node that is no name, member, call or literal: a subscript, a choice, a lambda."""
        return None

    def annotation(self, node: Node) -> Expression:
        """The class that a type annotation promises an instance of."""
        return self.expression(node)

    # Captures that mean the same in every language.

    def on_scope(self, node: Node, parts: Parts, mark: str = "") -> None:
        self.enter(self._reserved.get(node.id) or self.unnamed_scope(mark), node)

    def on_block(self, node: Node, parts: Parts) -> None:
        self.on_scope(node, parts, BLOCK)

    def on_call(self, node: Node, parts: Parts) -> None:
        self.use(CALLS, self.spelled(node), node)

    def on_reference(self, node: Node, parts: Parts) -> None:
        self.use(REFERENCES, self.expression(node), node)

    def on_read(self, node: Node, parts: Parts) -> None:
        """Record a value that is read. Most are local names, which use nothing that has a node."""
        read = self.spelled(node)
        if len(read) > 1 or self._may_name_a_definition(read[0]):
            self.use(REFERENCES, read, node)

    def on_inherits(self, node: Node, parts: Parts) -> None:
        self.derive(Relation.INHERITS, self.annotation(node), node)

    def on_implements(self, node: Node, parts: Parts) -> None:
        self.derive(Relation.IMPLEMENTS, self.annotation(node), node)

    def on_shadow(self, node: Node, parts: Parts) -> None:
        """Bind names to something unknown. They still hide the same names further out."""
        for name in self.pattern_names(node):
            self.bind(self.scope, name, UNKNOWN_BINDING)

    def on_returned(self, node: Node, parts: Parts) -> None:
        if kind_of(function := self.function_scope) == _FUNCTION:
            self.assign(function, RESULT, value=node)

    # Building blocks for handlers.

    def text(self, node: Node) -> str:
        if self._ascii:
            return self._ascii[node.start_byte : node.end_byte]
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def spelled(self, node: Node) -> Expression:
        """This is `expression` with a cache, since most uses are the same few dotted names."""
        start, end = node.byte_range
        if end - start > _SHORT_CALLEE:
            return self.expression(node)
        spelling = self.source[start:end]
        if (found := self._spelled.get(spelling)) is None or found[0] in self.changing_names:
            if found is None and self.DOTS_ARE_MEMBERS and _DOTTED.fullmatch(spelling):
                found = tuple(spelling.decode().split("."))
            if found is None or found[0] in self.changing_names:
                found = self.expression(node)
            if found[0].isidentifier() and found[0] not in self.changing_names:
                self._spelled[spelling] = found
        return found

    def derive(self, relation: Relation, base: Expression, node: Node) -> None:
        """The current type has this base, and an edge to it."""
        self.add_base(self.scope, base)
        self.facts.uses.append(Use(relation.value, base, self.head_of(self.scope), self.scope, line_of(node)))

    def define(
        self,
        kind: SymbolKind,
        name: str,
        whole: Node,
        *,
        body: Node | None = None,
        summary: str = "",
        owner: str | None = None,
    ) -> str:
        """Record a definition, without binding its name, and return its scope."""
        scope, line = self.new_scope(kind, name, owner), line_of(whole)
        if kind == _FUNCTION and name not in self.CONSTRUCTORS:
            self._methods.append((scope, line))
        self.facts.definitions.append(
            _definition((scope, line, last_line_of(whole), self.signature(whole, body), summary))
        )
        return scope

    def signature(self, whole: Node, body: Node | None) -> str:
        start = whole.start_byte
        end = min(body.start_byte if body else whole.end_byte, start + 4 * _SIGNATURE_CHARS)
        head = self.source[start:end].decode(errors="ignore")
        words = (head if body else head.partition("\n")[0]).split()
        return " ".join(words).replace("( ", "(").replace(", )", ")")[:_SIGNATURE_CHARS]

    def assign(
        self, scope: str, name: str, *, value: Node | None = None, declared: Node | None = None
    ) -> None:
        if declared is not None:
            self.bind(scope, name, Binding(BindingForm.DECLARED, self.annotation(declared), self.scope))
        elif value is None:
            self.bind(scope, name, UNKNOWN_BINDING)
        elif value.type in self.NULLS:
            # A null says nothing of the type, but the name is local from here on.
            self.facts.bindings.setdefault((scope, name), [])
        else:
            self.bind(scope, name, new_binding((BindingForm.ASSIGNED, self.expression(value), self.scope)))

    def use(self, relation: str, expression: Expression, node: Node) -> None:
        if expression[0] != LITERAL and expression != UNKNOWN_VALUE:
            # In a chain that spans lines, the line of the last name is the one that grep shows.
            self.facts.uses.append(
                _use((relation, expression, self.scope, self.scope, node.end_point[0] + 1))
            )

    def use_import(self, expression: Expression, node: Node) -> None:
        self.facts.uses.append(_use((_IMPORTS, expression, "", "", line_of(node))))

    def expression(self, node: Node | None) -> Expression:
        steps: list[str] = []
        while node is not None and len(steps) < _MAX_STEPS:
            kind = node.type
            if kind in self.NAMES:
                return (self.text(node), *reversed(steps))
            if fields := self.MEMBERS.get(kind):
                if self.DOTS_ARE_MEMBERS and (dotted := self._dotted(node)):
                    return (*dotted, *reversed(steps))
                member = node.child_by_field_name(fields[1])
                steps.append(self.text(member) if member else UNKNOWN)
                node = node.child_by_field_name(fields[0])
            elif fields := self.CALLS.get(kind):
                call, node = node, node.child_by_field_name(fields[0])
                if node and (root := self._shallow(self.special_root, call, node)):
                    return (*root, *reversed(steps))
                steps.append(fields[1])
            elif kind in self.WRAPPERS and node.named_child_count:
                node = node.named_child(0)
            elif kind in self.LITERALS:
                return (LITERAL,)
            elif (root := self._shallow(self.compound, node)) and root[0] != UNKNOWN:
                return root if root == (LITERAL,) and len(steps) < 2 else (*root, *reversed(steps))
            else:
                break
        # Of a chain on an unknown value, only the last name can still be of use.
        return (UNKNOWN, steps[0]) if steps and steps[0] != CALL else UNKNOWN_VALUE

    def pattern_names(self, pattern: Node) -> Iterator[str]:
        pending = [pattern]
        while pending:
            node = pending.pop()
            if node.type in self.NAMES:
                yield self.text(node)
            elif node.type in self.PATTERNS:
                field = self.PATTERNS[node.type]
                pending.extend(node.children_by_field_name(field) if field else node.named_children)

    def _dotted(self, node: Node) -> list[str] | None:
        text = self.text(node) if node.end_byte - node.start_byte < _SHORT_CALLEE else ""
        return text.split(".") if text[:1] != "." and text.replace(".", "_").isidentifier() else None

    def _shallow(self, read: Callable[..., Expression | None], *nodes: Node) -> Expression | None:
        """Limit the depth of a reader of expressions within expressions, which source may nest without
        end."""
        if self._nesting >= _MAX_NESTING:
            return None
        self._nesting += 1
        found = read(*nodes)
        self._nesting -= 1
        return found if found and len(found) < _LONGEST_EXPRESSION else None

    def _note_overrides(self) -> None:
        bindings = self.facts.bindings
        for scope, line in self._methods:
            holder = parent_of(scope)
            if (holder, BASES) in bindings or (holder, EXTENDED) in bindings:
                name = symbol_of(scope).name
                for _, fit, own in bindings.get((holder, f".{name}"), ()):
                    if own == scope:
                        if not any(fit[2:]):
                            step = called(name, int(fit[1] or fit[0])) if fit else name
                            self.facts.uses.append(_use((_OVERRIDES, (step,), scope, scope, line)))
                        break


Handler = Callable[[Reader, Node, Parts], None]


def methods_with_prefix(cls: type, prefix: str) -> dict[str, Any]:
    """The class's methods whose names start with `prefix`, by the rest of the name."""
    return {name.removeprefix(prefix): getattr(cls, name) for name in dir(cls) if name.startswith(prefix)}


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    row, column = node.end_point
    return max(line_of(node), row + 1 if column else row)


def first_sentence(documentation: str) -> str:
    if not documentation:
        return ""
    opening = _SENTENCE_END.split(_ROLE_MARKUP.sub(r"\1", documentation[: 4 * _SUMMARY_CHARS]).strip(), 1)[0]
    sentence = " ".join(word for word in opening.split() if word.strip("=-~*"))
    return sentence if len(sentence) <= _SUMMARY_CHARS else sentence[: _SUMMARY_CHARS - 1] + "…"
