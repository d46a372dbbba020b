"""Reads the functions and variables of C and C++ into facts.

A prototype is no definition. It is a reference, from its file, to the function wherever that is defined.
"""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.comments import prose
from m1nd_runtime.languages.base.lexical import instance_of, last_child
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, Parts, line_of
from m1nd_runtime.languages.c.declarators import Declarator, arity, parameters_of, parse_declarator
from m1nd_runtime.languages.c.expressions import ARROW, DEREF, EACH, ITEM
from m1nd_runtime.languages.c.imports import LINKED
from m1nd_runtime.languages.c.records import CRecords
from m1nd_runtime.languages.facts import (
    APART,
    BASES,
    HERE,
    HOLDER_KINDS,
    RESULT,
    THROUGH,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    Use,
    as_is,
    called,
    fit,
    kind_of,
    parent_of,
    symbol_of,
    tagged,
)

_MADE_BY_A_MACRO = re.compile(rb"([A-Z][A-Z0-9_]{2,})\s*\(\s*(\w+)\s*(?:,\s*(\w+)\s*)?(,[^(){};]*)?\)\s*\{")
_WITH_A_FIXTURE = re.compile(rb"TEST_[FP]|TYPED_TEST(?:_P)?")
_FIRST_COMMENTS = re.compile(rb"/\*.*?\*/|(?://[^\n]*\n)+", re.DOTALL)
_NO_SUMMARY = re.compile(r"(?i)copyright|licen[sc]e|\(c\)|\$Id|SPDX")
_OPERATORS = {"operator->": ARROW, "operator*": DEREF, "operator[]": ITEM}


class CReader(CRecords):
    BETWEEN_DOC_AND_DEFINITION = (b"[[", b"__attribute__")

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._variables: dict[int, str] = {}
        self._prototypes: list[tuple[str, str, int, int | None]] = []
        self._friend_end = 0

    def file_summary(self, root: Node) -> str:
        first = root.named_child(0) if root.named_child_count else None
        head = self.source[: min(first.start_byte if first else len(self.source), 4000)].partition(b"\n#")[0]
        comments = (each.decode(errors="ignore") for each in _FIRST_COMMENTS.findall(head))
        return next((prose(each) for each in comments if not _NO_SUMMARY.search(each)), "")

    def finish(self) -> None:
        super().finish()
        for holder, name, least, most in self._prototypes:
            # Where an overload in the class takes as many arguments as one outside it, either may be meant.
            fits = [
                each.expression
                for each in self.facts.bindings.get((holder, f".{name}"), ())
                if each.how == BindingForm.DEFINITION
            ]
            if any(
                each and least <= int(each[1] or least) and (most is None or int(each[0]) <= most)
                for each in fits
            ):
                self.bind(holder, f".{name}", Binding(BindingForm.ALIAS, (HERE, holder, APART + name), ""))

    def on_friend(self, node: Node, parts: Parts) -> None:
        self._friend_end = node.end_byte

    def on_function(self, node: Node, parts: Parts) -> None:
        declarator, body = (
            parse_declarator(node.child_by_field_name("declarator")),
            node.child_by_field_name("body"),
        )
        macro = _MADE_BY_A_MACRO.match(self.source, node.start_byte)
        if macro and macro[1].decode() != symbol_of(self.scope).name:
            self._define_by_macro(macro, node)
        elif self._is_local(node):
            # Only a macro that opens a loop looks like this.
            self.construct(node.child_by_field_name("type") or declarator.name)
        elif declarator.name and declarator.is_function:
            self._function(node, declarator, body)

    def on_declaration(self, node: Node, parts: Parts) -> None:
        listed, written = node.children_by_field_name("declarator"), node.child_by_field_name("type")
        if (
            not listed
            and written
            and written.child_by_field_name("body")
            and not written.child_by_field_name("name")
            and written.type != "enum_specifier"
        ):
            self.bind(self.scope, BASES, Binding(BindingForm.ALIAS, self.annotation(written), self.scope))
        is_local = self._is_local(node)
        for each in listed:
            declarator = parse_declarator(each)
            if declarator.name is None:
                continue
            self.mark_handled(declarator.name)
            if declarator.is_function and not (is_local and self._is_construction(node, declarator)):
                self._prototype(node, declarator)
            elif self._has(node, b"extern") and each.type != "init_declarator":
                self.announce(self.text(declarator.name))
                self.refer(self.path(declarator.name), declarator.name)
            elif is_local:
                self.declare_variable(node, each, declarator)
            else:
                self._variable(node, each, declarator, declarator.name)

    def on_initializer(self, node: Node, parts: Parts) -> None:
        if scope := self._variables.pop(node.id, None):
            self.enter(scope, node)
        if node.children[-1].type == "initializer_list" and (name := parse_declarator(node).name):
            local = (self.resolve_local(self.text(name), node.end_byte - 1),)
            value = instance_of(self.facts.bindings[scope, RESULT][0].expression) if scope else local
            self.initialized = (value, node.end_byte)

    def _is_local(self, node: Node) -> bool:
        kind = kind_of(self.scope)
        is_member = kind in HOLDER_KINDS or node.type == "field_declaration"
        return not is_member and (kind == SymbolKind.FUNCTION or node.start_byte < self.code_end)

    def _has(self, declaration: Node, word: bytes) -> bool:
        return any(
            each.type == "storage_class_specifier" and self.source.startswith(word, each.start_byte)
            for each in declaration.children
        )

    def _is_construction(self, declaration: Node, declarator: Declarator) -> bool:
        return (
            self.IS_CPP
            and bool(parameters_of(declarator.signature))
            and not self._has(declaration, b"extern")
        )

    def _function(self, node: Node, declarator: Declarator, body: Node | None) -> None:
        *qualifiers, (name, _) = self.segments(declarator.name)
        self.mark_handled(declarator.name)
        if not name:
            return
        namespace, is_friend = self.namespace, node.start_byte < self._friend_end
        skipped = self.enter_qualifiers(qualifiers, node) if qualifiers else 0
        holder, scope = self.scope, self.define_templated(SymbolKind.FUNCTION, name, node, body)
        least, most = arity(declarator.signature) if self.IS_CPP else (0, None)
        # Its default arguments are in the prototype.
        binding = Binding(
            BindingForm.DEFINITION,
            fit(0 if qualifiers else least, most, is_static=self._has(node, b"static")),
            scope,
        )
        if is_friend:
            self.publish(name, binding)
        else:
            self.declare(self._known_as(name), binding)
        if qualifiers:
            # Whether the qualifier is a class or a namespace is said in another file.
            self.publish(
                name, binding, ".".join(filter(None, [namespace, *[each for each, _ in qualifiers]]))
            )
        elif holder in self.namespaces and not self._has(node, b"static"):
            self.mark(LINKED, name)
        elif self._known_as(name) != name:
            self.facts.uses.append(
                Use(REFERENCES, (HERE, scope), "", holder, line_of(declarator.name or node))
            )
        self._note_operator(name, node, declarator)
        self.enter_template(scope, node, skipped)
        self.bind(scope, RESULT, Binding(BindingForm.DECLARED, self._returned(node, declarator), scope))
        self.declare_parameters(declarator.signature, node.end_byte)

    def _prototype(self, node: Node, declarator: Declarator) -> None:
        *qualifiers, (name, _) = self.segments(declarator.name)
        holder, line = self.scope, line_of(declarator.name or node)
        least, most = arity(declarator.signature)
        if node.child_by_field_name("default_value"):
            # Pure virtual: this is all the definition that there is.
            self._function(node, declarator, None)
        elif qualifiers or not name:
            return
        elif kind_of(holder) in HOLDER_KINDS and node.start_byte >= self._friend_end:
            known_as = self._known_as(name)
            self._note_operator(name, node, declarator)
            self._prototypes.append((holder, known_as, least, most))
            # Whoever builds the class runs its constructor.
            user = "" if known_as == name else holder
            self.facts.uses.append(
                Use(REFERENCES, (*instance_of((HERE, holder)), APART + known_as), "", user, line)
            )
        else:
            self.announce(name)
            step = called(name, least if most is None else most)
            self.facts.uses.append(Use(REFERENCES, (step,), holder, "", line))
        self._hide_template_parameters(node)

    def _hide_template_parameters(self, node: Node) -> None:
        if node.id in self.templates and node.type != "field_declaration":
            self.enter_template(self.unnamed_scope("{"), node)

    def _known_as(self, name: str) -> str:
        """A constructor must not hide its class."""
        is_special = kind_of(self.scope) in HOLDER_KINDS and name.lstrip("~") == symbol_of(self.scope).name
        return tagged(name, "special") if is_special else name

    def _returned(self, node: Node, declarator: Declarator) -> Expression:
        last = last_child(declarator.signature) if declarator.signature else None
        if last and last.type == "trailing_return_type":
            return self.inner_type(last)
        return self.annotation(node.child_by_field_name("type"))

    def _note_operator(self, name: str, node: Node, declarator: Declarator) -> None:
        if kind_of(self.scope) not in (SymbolKind.CLASS, SymbolKind.STRUCT):
            return
        if name == "begin":
            each = as_is((*instance_of(self._returned(node, declarator)), THROUGH + DEREF))
            self.facts.bindings.setdefault(
                (self.scope, f".{EACH}"), [Binding(BindingForm.DECLARED, each, self.scope)]
            )
        elif name in _OPERATORS and (name == "operator[]" or not parameters_of(declarator.signature)):
            # Overloads differ in little but `const`, so the first will do.
            binding = Binding(BindingForm.DECLARED, self._returned(node, declarator), self.scope)
            self.facts.bindings.setdefault((self.scope, f".{_OPERATORS[name]}"), [binding])

    def _variable(self, declaration: Node, node: Node, declarator: Declarator, name: Node) -> None:
        if name.child_count:
            self.refer(self.path(name), name)
            return
        written, value = declaration.child_by_field_name("type"), node.child_by_field_name("value")
        if written and written.type == "placeholder_type_specifier":
            holds = Binding(BindingForm.ASSIGNED, self.expression(value), self.scope)
        else:
            holds = Binding(BindingForm.DECLARED, self.declared_type(declaration, declarator), self.scope)
        spelled, holder = self.text(name), self.scope
        while holder not in self.namespaces and kind_of(holder).isdigit():
            holder = parent_of(holder)
        if holder != self.scope and kind_of(holder) not in HOLDER_KINDS:
            # A field of a type without a name has nothing to be named after.
            self.declare(spelled, holds)
            return
        scope = self._variables[node.id] = self.define_templated(SymbolKind.VARIABLE, spelled, declaration)
        self.bind(scope, RESULT, holds)
        self.declare(spelled, Binding(BindingForm.DEFINITION, (), scope))
        if holder in self.namespaces and not self._has(declaration, b"static"):
            self.mark(LINKED, spelled)

    def _define_by_macro(self, macro: re.Match[bytes], node: Node) -> None:
        """Define a test or a handler, such as `TEST(Door, Opens) { ... }`, named after the macro's
        arguments."""
        name, first, second = (each.decode() if each else "" for each in macro.groups()[:3])
        self.facts.uses.append(Use(CALLS, (name,), self.scope, self.scope, line_of(node)))
        if self._is_local(node):
            return
        for each in (
            node.child_by_field_name("type"),
            *parameters_of(parse_declarator(node.child_by_field_name("declarator")).signature),
        ):
            self.mark_handled(each and (each.child_by_field_name("type") or each))
        if second and not macro[4]:
            if _WITH_A_FIXTURE.fullmatch(macro[1]):
                self.enter_qualifiers([(first, None)], node)
                self.facts.uses.append(
                    Use(
                        REFERENCES,
                        (first,),
                        parent_of(self.scope),
                        f"{self.scope}/fn:{second}",
                        line_of(node),
                    )
                )
            else:
                self.enter_extension(first, node)
            first = second
        self.enter(
            self.define_templated(SymbolKind.FUNCTION, first, node, node.child_by_field_name("body")), node
        )


class CppReader(CReader):
    IS_CPP = True
