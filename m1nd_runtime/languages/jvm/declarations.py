"""Packages, imports, types and signatures, as all three languages have them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import first_sentence
from m1nd_runtime.languages.facts import (
    BASES,
    DECLARED_IN,
    HERE,
    LIBRARY,
    NAMESPACE,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    SymbolKind,
    fit,
    parameter,
    without_arguments,
)
from m1nd_runtime.languages.jvm.walker import LAST, Walker, library_type

NO_PACKAGE = "(default)"
"""This is kept apart from the root, which every file opens in order to spell names in full."""

_LONGEST_GAP = 200
_LONGEST_COMMENT = 20_000
_SIGNATURE_BYTES = 640
_SIGNATURE_CHARS = 160
_MARGIN = re.compile(r"(?m)^[ \t]*\*+ ?")
_INLINE_TAG = re.compile(r"\{@\w+\s+#?([^{}]*)\}|\[\[([^\[\]]*)\]\]|\[([\w.]+)\](?!\()|</?[a-z]{1,6}>")
_ANNOTATIONS = frozenset({"annotation", "marker_annotation"})


class JvmParameter(NamedTuple):
    name: str
    type: Expression
    is_optional: bool = False
    is_repeated: bool = False


class JvmDeclarations(Walker):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.wildcards: list[Expression] = []
        self._accessors: list[tuple[str, str, str]] = []

    # Packages and imports

    def import_name(self, path: Expression, node: Node, alias: str | None = None) -> None:
        self.bind(self.scope, alias or path[-1], Binding(BindingForm.ALIAS, path, self.scope))
        self.use_import(path, node)

    def publish(self, name: str, binding: Binding, namespace: str | None = None) -> None:
        if not self.namespace:
            self.bind("", name, binding)
            self.facts.bindings[f"{DECLARED_IN}{self.FAMILY}:{NO_PACKAGE}", ""] = []
        super().publish(name, binding, namespace or self.namespace or NO_PACKAGE)

    def end_of_file(self) -> None:
        self.open_namespace(self.namespace or NO_PACKAGE)
        for holder in self.wildcards:
            self.open(holder)
        self.open_namespace("")

    # Definitions

    def definition(self, kind: SymbolKind, name: Node, whole: Node, body: Node | None = None) -> str:
        return self.define(kind, self.name_of(name), whole, body=body, summary=self.summary_of(whole))

    def name_of(self, node: Node) -> str:
        """Within backticks nearly anything may stand, including what sets off the parts of a scope."""
        name = self.text(node)
        return re.sub(r"[.\t]", " ", name.strip("`")).lstrip("<(") or "_" if name[:1] in "`" else name

    @contextmanager
    def inside(self, scope: str, result: Expression | None = None) -> Iterator[None]:
        outer = self.scope, self.locals, self.expected_result
        self.scope, self.locals, self.expected_result = scope, dict(self.locals), result
        yield
        self.scope, self.locals, self.expected_result = outer

    def declare(self, name: str, binding: Binding) -> None:
        if (self.scope, BASES) in self.facts.bindings and self.scope not in self.namespaces:
            self.add_member(self.scope, name, binding)
        else:
            super().declare(name, binding)
        self.locals.pop(name, None)

    def add_accessors(self, name: str, variable: str) -> None:
        """The getters and the setter that a compiler writes for a field lead to the field."""
        for prefix in ("get", "is", "set"):
            self._accessors.append((self.scope, f"{prefix}{name[:1].upper()}{name[1:]}", variable))

    def finish(self) -> None:
        for holder, name, variable in self._accessors:
            if (holder, f".{name}") not in self.facts.bindings:
                self.add_member(holder, name, Binding(BindingForm.ALIAS, (HERE, variable), holder))

    def set_parameters(self, scope: str, parameters: Sequence[JvmParameter]) -> None:
        for position, each in enumerate(parameters):
            self.bind(scope, parameter(position), Binding(BindingForm.DECLARED, each.type, self.scope))
            if each.is_repeated:
                break

    def set_last_parameter(self, scope: str, parameters: Sequence[JvmParameter]) -> None:
        if parameters:
            self.bind(scope, parameter(LAST), Binding(BindingForm.DECLARED, parameters[-1].type, self.scope))

    def set_result(self, scope: str, declared: Expression) -> None:
        self.bind(scope, RESULT, Binding(BindingForm.DECLARED, declared, self.scope))

    def function_like(self, parameters: Sequence[JvmParameter], result: Expression) -> Expression:
        """A function that has no definition: a function's type, or a method that the compiler adds."""
        scope = self.unnamed_scope()
        self.set_parameters(scope, parameters)
        self.set_result(scope, result)
        return (HERE, scope)

    def unnamed_type(self) -> str:
        """The scope of an anonymous class or a companion, which holds members though it may have no base."""
        scope = self.unnamed_scope()
        self.facts.bindings[scope, BASES] = []
        return scope

    def add_enum_methods(self) -> None:
        own = (HERE, self.scope)
        self.add_base(self.scope, (LIBRARY, "Enum"))
        for name, result in (("values", library_type("Array", own)), ("valueOf", own)):
            self.add_alias(name, self.function_like((), result))

    def add_alias(self, name: str, meaning: Expression) -> None:
        self.add_member(self.scope, name, Binding(BindingForm.ALIAS, meaning, self.scope))

    def named_type(self, node: Node | None) -> Expression:
        """A type whose own name is used otherwise than by reference: a base, or what is constructed."""
        first = len(self.facts.uses)
        found = self.type_of(node)
        name = without_arguments(found)
        self.facts.uses[first:] = [use for use in self.facts.uses[first:] if use.expression != name]
        return found

    def summary_of(self, node: Node) -> str:
        """The first sentence of the documentation comment just before the node."""
        start = node.start_byte
        gap = self.source[max(start - _LONGEST_GAP, 0) : start]
        end = start - len(gap) + len(gap.rstrip())
        if not self.source.endswith(b"*/", 0, end):
            return ""
        floor = max(end - _LONGEST_COMMENT, 0)
        opening = self.source.rfind(b"/**", floor, end)
        if opening < 0 or self.source.find(b"*/", opening + 2, end) != end - 2:
            return ""
        comment = self.source[opening + 3 : end - 2][:_SIGNATURE_BYTES].decode(errors="ignore")
        plain = _INLINE_TAG.sub(
            lambda found: found[1] or found[2] or found[3] or "", _MARGIN.sub("", comment)
        )
        return "" if plain.lstrip().startswith("@") else first_sentence(plain)

    def signature(self, whole: Node, body: Node | None) -> str:
        """The signature without the annotations that come first."""
        first = whole.child(0)
        leading = (
            first.children + whole.children[1:2] if first and first.type == "modifiers" else whole.children
        )
        start = next(
            (each for each in leading if each.type not in _ANNOTATIONS and not each.is_extra), whole
        ).start_byte
        end = min(body.start_byte if body else whole.end_byte, start + _SIGNATURE_BYTES)
        head = self.source[start:end].decode(errors="ignore")
        if body is None and head.partition("\n")[0].rstrip()[-1:] not in "(,":
            head = head.partition("\n")[0]
        words = " ".join(head.split()).rstrip(";= ")
        return words.replace("( ", "(").replace(", )", ")").replace(" )", ")")[:_SIGNATURE_CHARS]

    def file_summary(self, root: Node) -> str:
        """A file's summary is that of its first type."""
        first = next((each for each in self.facts.definitions if "/fn:" not in each.scope), None)
        return first.summary if first else ""


def fit_of(parameters: Sequence[JvmParameter], *, is_static: bool = False) -> Expression:
    least = sum(not (each.is_optional or each.is_repeated) for each in parameters)
    is_open = any(each.is_repeated for each in parameters)
    return fit(least, None if is_open else len(parameters), is_static=is_static)


def qualified(names: Sequence[str]) -> Expression:
    """A name that is spelled from the root package."""
    return (NAMESPACE, "", *names)
