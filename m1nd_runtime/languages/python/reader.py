"""Reads Python's definitions into facts."""

import re
from functools import lru_cache

from tree_sitter import Node

from m1nd_runtime.languages.base.reader import (
    REFERENCES,
    UNKNOWN_VALUE,
    Parts,
    first_sentence,
    line_of,
)
from m1nd_runtime.languages.facts import (
    BASES,
    CALL,
    HERE,
    LIBRARY,
    MODULE,
    NEW,
    RESULT,
    UNKNOWN_BINDING,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    Use,
    as_is,
    either,
    generic,
    kind_of,
    new_binding,
    without_arguments,
)
from m1nd_runtime.languages.python.annotations import SELF_TYPE, read_annotation
from m1nd_runtime.languages.python.imports import FIXTURE
from m1nd_runtime.languages.python.values import ITEM
from m1nd_runtime.languages.python.variables import CLASS, FUNCTION, PythonVariableReader

_DOTTED_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_TYPE_VARIABLE = re.compile(r"_?(?:[A-Z]{1,2}|[A-Z]\w*[a-z]T)(?:_co|_contra)?")
_DOCUMENTED_TYPE = re.compile(r":(?:rtype|type (\w+)):[ \t]*(?::class:`~?)?([\w.]+)`?[ \t]*$", re.MULTILINE)
_PROPERTY_DECORATORS = ("property", "setter", "deleter", "getter", "reify")
_IMPLICIT_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_MARKERS = frozenset({"Generic", "Protocol"})


class PythonReader(PythonVariableReader):
    CONSTRUCTORS = frozenset({"__init__", "__new__"})

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._decorated: dict[str, str] = {}
        """Functions that are fixtures or context managers, by scope."""
        self._fixture_parameters: list[tuple[str, str, str, int]] = []
        self._latest_decorated: Node | None = None

    def on_decorated(self, node: Node, parts: Parts) -> None:
        self._latest_decorated = node

    def on_class(self, node: Node, parts: Parts) -> None:
        self._define(SymbolKind.CLASS, node, self._with_decorators(node), BindingForm.DEFINITION)
        bases = node.child_by_field_name("superclasses")
        if bases and self.source.find(b"[", bases.start_byte, bases.end_byte) > 0:
            self.declare_type_parameters(self.scope, self._implied_type_parameters(bases))

    def on_inherits(self, node: Node, parts: Parts) -> None:
        base = self.annotation(node) if node.type != "call" else UNKNOWN_VALUE
        # These add no members, and as unseen bases they would cast doubt on all that follow them.
        if self.text(node) != "object" and without_arguments(base)[-1] not in (*_MARKERS, "ABC"):
            self.derive(Relation.INHERITS, base, node)

    def on_function(self, node: Node, parts: Parts) -> None:
        whole, outside = self._with_decorators(node), self.scope
        decorators = () if whole is node else self._decorators(whole)
        how, role = _effect_of(decorators)
        name, docstring = self._define(SymbolKind.FUNCTION, node, whole, how)
        is_method = kind_of(outside) == CLASS
        if role:
            self._decorated[self.scope] = role
        if decorators and how == BindingForm.DEFINITION and not is_method:
            self._bind_decorated(whole, outside)
        listed = node.child_by_field_name("parameters")
        parameters = [each for each in listed.named_children if not each.is_extra] if listed else []
        self_type = SELF_TYPE
        if is_method and "staticmethod" not in decorators and parameters:
            takes_class = "classmethod" in decorators or name in _IMPLICIT_CLASS_METHODS
            self_type = self._bind_receiver(parameters, takes_class, outside)
        documented = dict(_DOCUMENTED_TYPE.findall(docstring)) if "type" in docstring else {}
        takes_fixtures = name.startswith("test") or role == "fixture"
        for parameter in parameters:
            self._bind_parameter(parameter, outside, documented, takes_fixtures)
        if returns := node.child_by_field_name("return_type"):
            self._bind_result(self.annotation(returns), self_type, outside)
        elif "" in documented:
            self.bind(
                self.scope, RESULT, Binding(BindingForm.DECLARED, read_annotation(documented[""]), outside)
            )

    def on_type_alias(self, node: Node, parts: Parts) -> None:
        name = self.text(parts["name"][0])
        scope = self.define(SymbolKind.TYPE, name, node)
        self.bind_name(name, Binding(BindingForm.DEFINITION, (), scope))
        self.assign(scope, RESULT, declared=node.child_by_field_name("right"))
        self.enter(scope, node)

    def on_returned(self, node: Node, parts: Parts) -> None:
        if self.text(node) != "NotImplemented":
            super().on_returned(node, parts)
        if self._decorated.get(self.scope) == "fixture":
            self.assign(self.scope, FIXTURE, value=node)

    def on_yield(self, node: Node, parts: Parts) -> None:
        if kind_of(self.scope) != FUNCTION or not node.named_child_count:
            return
        value = self.expression(node.named_children[0]) + (ITEM if node.children[1].type == "from" else ())
        role = self._decorated.get(self.scope)
        if role == "fixture":
            self.bind(self.scope, FIXTURE, Binding(BindingForm.ASSIGNED, value, self.scope))
        holder = generic(
            (LIBRARY, "ContextManager" if role == "contextmanager" else "Iterator"), [as_is(value)]
        )
        self.bind(self.scope, RESULT, Binding(BindingForm.ASSIGNED, (*holder, NEW), self.scope))

    def on_written(self, node: Node, parts: Parts) -> None:
        if (target := self.spelled(node))[:-1] != ("self",):
            self.use(REFERENCES, target, node)

    def on_matched_class(self, node: Node, parts: Parts) -> None:
        self.use(REFERENCES, tuple(self.text(node).split(".")), node)

    def on_quoted_type(self, node: Node, parts: Parts) -> None:
        # The strings of a `Literal` are no types.
        if b"Literal[" not in self.source[self.source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]:
            for name in _DOTTED_NAME.findall(self.text(node)[:200]):
                if name[0].isupper() or "." in name:
                    self.use(REFERENCES, tuple(name.split(".")), node)

    def finish(self) -> None:
        self._bind_fixtures()

    def file_summary(self, root: Node) -> str:
        return first_sentence(self._docstring(root))

    def _define(self, kind: SymbolKind, node: Node, whole: Node, how: int | None) -> tuple[str, str]:
        """Define and enter a definition, bind it unless `how` is None, and return its name and docstring."""
        named, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name, docstring = self.text(named) if named else "_", self._docstring(body)
        scope = self.define(kind, name, node, body=body, summary=first_sentence(docstring))
        definition = self.facts.definitions[-1]
        if whole is not node or ": #" in definition.signature:
            self.facts.definitions[-1] = definition._replace(
                line_start=line_of(whole), signature=definition.signature.partition(": #")[0]
            )
        if how is not None:
            self.bind_name(name, new_binding((how, (), scope)))
        if listed := node.child_by_field_name("type_parameters"):
            declared = [self.text(each).lstrip("*").partition(":") for each in listed.named_children]
            self.declare_type_parameters(
                scope,
                [(each.strip(), [read_annotation(bound)] if bound else []) for each, _, bound in declared],
            )
        self.enter(scope, node)
        return name, docstring

    def _implied_type_parameters(self, bases: Node) -> list[tuple[str, list[Expression]]]:
        """The type variables in a class's bases, in the order of `Generic[...]` if that is among them."""
        texts = [self.text(each) for each in bases.named_children if each.type == "subscript"]
        listed = [each for each in texts if each.partition("[")[0].rpartition(".")[2] in _MARKERS]
        names = _DOTTED_NAME.findall(" ".join(each.partition("[")[2] for each in listed or texts))
        return [
            (name, self.type_variables.get(name, []))
            for name in dict.fromkeys(names)
            if listed or name in self.type_variables or _TYPE_VARIABLE.fullmatch(name)
        ]

    def _bind_decorated(self, whole: Node, outside: str) -> None:
        """A decorator may put an object in a function's place, as `@click.group()` does."""
        outermost = whole.children[0].named_child(0)
        made = as_is((*self.expression(outermost), CALL))
        self.bind(self.scope, BASES, Binding(BindingForm.ALIAS, made, outside))

    def _bind_receiver(self, parameters: list[Node], takes_class: bool, owner: str) -> Expression:
        """Take the first parameter off the list, and return how the signature spells the receiver's type."""
        receiver = new_binding((BindingForm.OWN_CLASS if takes_class else BindingForm.INSTANCE, (), owner))
        if parameters[0].type == "identifier":
            self.bind(self.scope, self.text(parameters.pop(0)), receiver)
            return SELF_TYPE
        if parameters[0].type != "typed_parameter" or "*" in self.text(parameters[0]):
            return SELF_TYPE
        first = parameters.pop(0)
        for name in self.pattern_names(first):
            self.bind(self.scope, name, receiver)
        declared = first.child_by_field_name("type")
        return self.annotation(declared)[:1] if declared else SELF_TYPE

    def _bind_parameter(
        self, node: Node, outside: str, documented: dict[str, str], takes_fixtures: bool
    ) -> None:
        is_bare = node.type == "identifier"
        declared = None if is_bare else node.child_by_field_name("type")
        for name in (self.text(node),) if is_bare else self.pattern_names(node):
            is_plain = self.source[node.start_byte] != ord("*")
            if takes_fixtures and node.type in ("identifier", "typed_parameter") and is_plain:
                self._fixture_parameters.append((self.scope, outside, name, line_of(node)))
            hint = self.annotation(declared) if declared else read_annotation(documented.get(name, ""))
            if hint != UNKNOWN_VALUE and is_plain:
                self.bind(self.scope, name, Binding(BindingForm.DECLARED, hint, self.head_of(self.scope)))
            else:
                self.bind(self.scope, name, UNKNOWN_BINDING)

    def _bind_result(self, returns: Expression, self_type: Expression, outside: str) -> None:
        if (returns == self_type or returns[-1] == "Self") and kind_of(outside) == CLASS:
            self.bind(self.scope, RESULT, Binding(BindingForm.INSTANCE, (), outside))
            return
        if self._decorated.get(self.scope) == "contextmanager":
            returns = generic((LIBRARY, "ContextManager"), [as_is(either([returns]) + ITEM)])
        if returns != UNKNOWN_VALUE:
            self.bind(self.scope, RESULT, Binding(BindingForm.DECLARED, returns, self.head_of(self.scope)))

    def _bind_fixtures(self) -> None:
        """pytest hands a test the values of the fixtures that its parameters name."""
        bindings = self.facts.bindings
        for scope, outside, name, line in self._fixture_parameters:
            own = [*bindings.get((outside, f".{name}"), ()), *bindings.get(("", name), ())]
            nearby = next((each for each in own if each.scope != scope), None)
            if nearby is None:
                fixture: Expression = (MODULE, FIXTURE + name, name)
            else:
                fixture = nearby.expression or (HERE, nearby.scope)
            self.facts.uses.append(Use(REFERENCES, fixture, "", scope, line))
            if bindings[scope, name][0].how == BindingForm.ASSIGNED:
                bindings[scope, name][0] = Binding(BindingForm.ASSIGNED, (*fixture, FIXTURE), "")

    def _decorators(self, whole: Node) -> tuple[str, ...]:
        listed = [each for each in whole.children if each.type == "decorator"]
        return tuple([name[0] for each in listed if (name := _DOTTED_NAME.search(self.text(each)))])

    def _with_decorators(self, node: Node) -> Node:
        # Asking a node for its parent walks down from the root.
        whole = self._latest_decorated
        if whole is None or whole.end_byte < node.end_byte:
            return node
        return whole if whole.child_by_field_name("definition") == node else node

    def _docstring(self, block: Node | None) -> str:
        first = block.named_child(0) if block and block.named_child_count else None
        while first is not None and first.is_extra:
            first = first.next_named_sibling
        if first is not None and first.type == "expression_statement":
            first = first.named_child(0)
        if first is None or first.type != "string" or first.named_child_count != 3:
            return ""
        return self.text(first.named_children[1])


@lru_cache(maxsize=1024)
def _effect_of(decorators: tuple[str, ...]) -> tuple[int | None, str | None]:
    """How a function's name is bound, which a setter's is not; and whether it is a fixture or a manager."""

    def has(*endings: str) -> bool:
        return any(decorator.endswith(endings) for decorator in decorators)

    how = BindingForm.PROPERTY if has(*_PROPERTY_DECORATORS) else BindingForm.DEFINITION
    return None if has(".setter", ".deleter") else how, next(filter(has, ("contextmanager", "fixture")), None)
