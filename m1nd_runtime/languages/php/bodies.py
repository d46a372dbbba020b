"""Variables and uses within PHP's function bodies."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import instance_of, step, then
from m1nd_runtime.languages.base.reader import CALLS, REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.base.variables import branch_end
from m1nd_runtime.languages.facts import (
    RESULT,
    UNKNOWN,
    Binding,
    BindingForm,
    Expression,
    parameter,
    parent_of,
)
from m1nd_runtime.languages.php.docblocks import tags_of
from m1nd_runtime.languages.php.values import CLASS_NAMES, PhpValues, item_of
from m1nd_runtime.languages.syntax import children_of, enclosing

_FUNCTIONS = frozenset("function_definition method_declaration anonymous_function arrow_function".split())
_BLOCKS = _FUNCTIONS | frozenset(
    "compound_statement colon_block case_statement default_statement else_clause else_if_clause if_statement"
    " conditional_expression match_conditional_expression".split()
)
_FORKS = frozenset(
    "if_statement else_if_clause conditional_expression binary_expression match_expression match_block"
    " while_statement for_statement foreach_statement".split()
)
_FUNCTIONS_AND_TRY = _FUNCTIONS | {"try_statement"}
_LEAVES_THE_FUNCTION = (b"return", b"throw", b"exit", b"die(")
_LEAVES_THE_BLOCK = (*_LEAVES_THE_FUNCTION, b"continue", b"break")
_STATEMENT_HEAD = re.compile(rb"\s*(#\[|(?:public|protected|private|var|readonly|const)\b)?[^;{]{0,400}")
_GUARDED = frozenset({"if_statement", "else_if_clause", "while_statement", "conditional_expression"})


class PhpBodies(PhpValues):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.untyped: set[str] = set()
        """The scopes of functions and properties whose type must be told from what they are given."""
        self._documented: dict[str, tuple[Expression, int]] = {}
        """What a `@var` comment says of a variable, up to the end of the statement that follows it."""

    def typed(self, native: Node | None, documented: str | None) -> Binding | None:
        """A native type is checked when the program runs, but a comment can say what a collection holds."""
        declared = self.annotation(native)
        if documented and (declared[0] == UNKNOWN or "<" in documented or "[" in documented):
            promised = self.spelled_type(documented)
            if promised and promised[0] != UNKNOWN:
                return self.assigned(instance_of(promised))
        if native is None or self.text(native) in ("array", "iterable", "mixed", "object"):
            return None
        return self.of_type(declared)

    def add_parameters(
        self, function: Node, documented: dict[str, str], overridden: Expression = UNKNOWN_VALUE
    ) -> None:
        """A parameter without a type has the one that it has in the overridden method."""
        for position, each in enumerate(children_of(function.child_by_field_name("parameters"))):
            name = self.name_of(each).lstrip("&")
            binding = self.typed(each.child_by_field_name("type"), documented.get(name[1:]))
            if each.type == "variadic_parameter" and (spelled := self.name_of(each, "type")):
                binding = self.of_type(self.spelled_type(f"({spelled})[]") or UNKNOWN_VALUE)
            inherited = self.assigned(then(overridden, parameter(position)))
            self.add_local(name, binding or inherited, each.start_byte, function.end_byte)
            if binding and binding.how == BindingForm.ASSIGNED and function.type == "method_declaration":
                self.bind(self.scope, parameter(position), binding)

    def on_closure(self, node: Node, parts: Parts) -> None:
        self.add_parameters(node, {})

    def on_assignment(self, node: Node, parts: Parts) -> None:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or value is None or self.name_of(node, "operator") not in ("", "??="):
            return
        if value.type in self.NULLS or self.text(value) in ("[]", "array()"):
            return
        if target.type in ("variable_name", "list_literal"):
            block, until = enclosing(node, _BLOCKS), enclosing(node, _FUNCTIONS).end_byte
            is_left = block.type == "compound_statement" and self._ends_with(block, _LEAVES_THE_FUNCTION)
            if is_left and enclosing(block, _FUNCTIONS_AND_TRY).type != "try_statement":
                until = block.end_byte
            is_sure = node.type != "augmented_assignment_expression"
            sure_until = branch_end(node, _BLOCKS, _FORKS) if is_sure else node.end_byte
            self._assign(target, value, node.end_byte, until, sure_until)
        elif target.type != "subscript_expression":
            self.defer(lambda: self._assign_property(self.expression(target), value))

    def _assign(self, target: Node, value: Node | Expression, start: int, until: int, sure: int) -> None:
        if target.type == "variable_name":
            name = self.text(target)
            promised, end = self._documented.get(name) or self._documented.get("$") or ((), 0)
            if target.start_byte < end:
                value = promised
            known = value
            self.add_deferred_local(
                name,
                lambda: known if isinstance(known, tuple) else self.expression(known),
                start,
                until,
                sure,
            )
        elif target.type in ("list_literal", "by_ref", "pair"):
            for each in children_of(target):
                is_whole = target.type != "list_literal" and each == target.named_children[-1]
                self._assign(each, value if is_whole else UNKNOWN_VALUE, start, until, sure)

    def _assign_property(self, target: Expression, value: Node) -> None:
        if len(target) == 2 and target[0] in ("this", "self", "static"):
            for member in self.facts.bindings.get((parent_of(self.scope), f".{target[1]}"), ()):
                if member.how == BindingForm.DEFINITION and member.scope in self.untyped:
                    self.bind(member.scope, RESULT, self.assigned(self.expression(value)))

    def on_foreach(self, node: Node, parts: Parts) -> None:
        if len(listed := children_of(node)) > 1:
            until = enclosing(node, _FUNCTIONS).end_byte
            self._assign(
                listed[1], item_of(self.expression(listed[0])), listed[1].end_byte, until, node.end_byte
            )

    def on_catch(self, node: Node, parts: Parts) -> None:
        caught = self.of_type(self.annotation(node.child_by_field_name("type")))
        self.add_local(self.name_of(node), caught, node.start_byte, node.end_byte)

    def on_comment(self, node: Node, parts: Parts) -> None:
        if b"var " not in self.source[node.start_byte : node.end_byte]:
            return
        head = _STATEMENT_HEAD.match(self.source, node.end_byte)
        if head is None or head[1]:
            return
        for tag, spelled, name, _ in tags_of(self.text(node).removesuffix("*/")):
            if tag == "var" and (promised := self.spelled_type(spelled)):
                value = instance_of(promised)
                self._documented[f"${name}"] = (value, head.end())
                self.add_local(
                    f"${name}", self.assigned(value), node.end_byte, enclosing(node, _BLOCKS).end_byte
                )

    def on_instanceof(self, node: Node, parts: Parts) -> None:
        subject, tested = node.child_by_field_name("left"), node.child_by_field_name("right")
        if subject is None or tested is None or tested.type not in CLASS_NAMES:
            return
        self.handled.add(tested.id)
        self.use(REFERENCES, self.class_of(tested), tested)
        if subject.type in ("variable_name", "member_access_expression"):
            for start, end in self._where_true(node):
                self.add_local(self.text(subject), self.of_type(self.class_of(tested)), start, end)

    def _where_true(self, test: Node) -> list[tuple[int, int]]:
        """The stretches of source that run only if the test has passed."""
        found, is_negated = [], False
        while (outer := test.parent) is not None:
            operator = self.name_of(outer, "operator")
            if operator == "!":
                is_negated = not is_negated
            elif operator in (("||", "or") if is_negated else ("&&", "and")):
                found.append((test.end_byte, outer.end_byte))
            elif outer.type != "parenthesized_expression":
                break
            test = outer
        if outer is None or outer.type not in _GUARDED or outer.child_by_field_name("condition") != test:
            return found
        body = outer.child_by_field_name("body")
        if body is not None and not is_negated:
            found.append((body.start_byte, body.end_byte))
        elif body is not None and self._ends_with(body, _LEAVES_THE_BLOCK):
            found.append((body.end_byte, enclosing(outer, _BLOCKS).end_byte))
        return found

    def _ends_with(self, block: Node, words: tuple[bytes, ...]) -> bool:
        last = children_of(block)[-1:] if block.type == "compound_statement" else [block]
        return any(self.source.startswith(words, each.start_byte) for each in last)

    def on_return(self, node: Node, parts: Parts) -> None:
        if self.scope in self.untyped and enclosing(node, _FUNCTIONS).type != "anonymous_function":
            for value in children_of(node):
                if value.type not in self.NULLS:
                    self.bind(self.scope, RESULT, self.assigned(self.expression(value)))

    # Uses

    def on_invocation(self, node: Node, parts: Parts) -> None:
        name = node.child_by_field_name("name") or node.child_by_field_name("function")
        if name is not None and name.type in CLASS_NAMES:
            self.handled.add(name.id)
            is_passed = self.name_of(node, "arguments") == "(...)"
            self.use(REFERENCES if is_passed else CALLS, self.callee(node), name)

    def on_creation(self, node: Node, parts: Parts) -> None:
        for name in children_of(node, *CLASS_NAMES):
            self.use(CALLS, self.class_of(name), name)

    def on_type_name(self, node: Node, parts: Parts) -> None:
        for name in children_of(node, *CLASS_NAMES):
            if (named := self.class_of(name))[0].startswith("<") and self.annotation(name) != UNKNOWN_VALUE:
                self.use(REFERENCES, named, name)

    def on_callable(self, node: Node, parts: Parts) -> None:
        """Arrays such as `[$this, 'close']` and `[Door::class, 'open']` name a method."""
        holder, method = self.expression(parts["holder"][0]), self.text(parts["method"][0])
        if holder[0] != UNKNOWN and method.isidentifier():
            self.use(REFERENCES, step(holder, method), parts["method"][0])
