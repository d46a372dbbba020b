"""What Rust's expressions stand for."""

from tree_sitter import Node

from m1nd_runtime.languages.base.lexical import LexicalReader, instance_of, last_child, stub_type
from m1nd_runtime.languages.base.reader import UNKNOWN_VALUE
from m1nd_runtime.languages.facts import CALL, LIBRARY, Expression, as_is, first_known, generic
from m1nd_runtime.languages.rust.types import RustTypes, field
from m1nd_runtime.languages.syntax import children_of

UNWRAPPED = ("unwrap", CALL)
EACH = ("into_iter", CALL, "next", CALL, *UNWRAPPED)

_WRAPPERS: dict[Expression, str] = {
    ("Some",): "Option",
    ("Ok",): "Result",
    **{(name, "new"): name for name in "Arc Box Cell Mutex Rc RefCell RwLock".split()},
}
_LIKE_THEIR_ARGUMENT = frozenset({("Arc", "clone"), ("Rc", "clone"), ("mem", "take"), ("mem", "replace")})
_COLLECTIONS = frozenset("BTreeMap BTreeSet HashMap HashSet String Vec VecDeque".split())
_MAKERS = frozenset({"new", "with_capacity", "from", "default"})
# Methods whose result depends on their closure's, with the steps from the one to the other.
_TRANSFORMERS: dict[str, Expression] = {
    **dict.fromkeys(("map", "map_err", "and_then", "find_map"), ()),
    **dict.fromkeys(("filter_map", "flat_map"), EACH),
}
_MAX_BRANCHES = 4
_STRING = instance_of((LIBRARY, "String"))


class RustExpressions(RustTypes):
    def callee(self, function: Node | None) -> Expression:
        """A function as it is called, without its type arguments."""
        if function and function.type == "generic_function":
            function = function.child_by_field_name("function")
        if function is None or function.type != "field_expression":
            return self.expression(function)
        name = self.text(function.child_by_field_name("field") or function)
        return self.then(self.expression(function.child_by_field_name("value")), name)

    value_scoped_identifier = RustTypes.path
    value_self = LexicalReader.value_identifier
    value_parenthesized_expression = value_reference_expression = LexicalReader.inner_value
    value_unary_expression = value_await_expression = value_else_clause = LexicalReader.inner_value
    value_unsafe_block = value_async_block = LexicalReader.inner_value

    def value_field_expression(self, node: Node) -> Expression:
        name = self.text(node.child_by_field_name("field") or node)
        return self.then(self.expression(node.child_by_field_name("value")), field(name))

    def value_call_expression(self, node: Node) -> Expression:
        function = node.child_by_field_name("function") or node.children[0]
        callee = self.callee(function)
        name, listed = callee[-1], node.child_by_field_name("arguments")
        if function.type == "field_expression":
            if name in ("clone", "to_owned"):
                return self.expression(function.child_by_field_name("value"))
            if name == "to_string":
                return _STRING
            callee = generic(callee, self._transformed(name, children_of(listed)))
        elif function.type == "generic_function":
            if name == "collect" and self.source.endswith(b"<Vec<_>>", 0, function.end_byte):
                return self.then((*callee[:-1], "to_vec"), CALL)
            callee = generic(callee, self.given_types(function))
        elif callee[0] in _COLLECTIONS and name in _MAKERS:
            return instance_of(callee[:-1])
        elif made := self._made_by_the_library(callee[-2:], listed):
            return made
        return self.then(callee, CALL)

    def value_try_expression(self, node: Node) -> Expression:
        return self.then(self.inner_value(node), *UNWRAPPED)

    def value_index_expression(self, node: Node) -> Expression:
        whole, index = self.expression(node.children[0]), last_child(node)
        return whole if index and index.type == "range_expression" else self.then(whole, "index", CALL)

    def value_struct_expression(self, node: Node) -> Expression:
        named = self.annotation(node.child_by_field_name("name"))
        is_variant = len(named) > 1 and named[-2][:1].isupper() and named[-1].isidentifier()
        return instance_of(named[:-1] if is_variant else named)

    def value_type_cast_expression(self, node: Node) -> Expression:
        return instance_of(self.annotation(node.child_by_field_name("type")))

    def value_tuple_expression(self, node: Node) -> Expression:
        return instance_of(
            stub_type("_tuple", *[as_is(self.expression(each)) for each in children_of(node)[:4]])
        )

    def value_array_expression(self, node: Node) -> Expression:
        return instance_of(
            stub_type("_slice", *[as_is(self.expression(each)) for each in children_of(node)[:1]])
        )

    def value_string_literal(self, node: Node) -> Expression:
        return instance_of((LIBRARY, "str"))

    def value_block(self, node: Node) -> Expression:
        last = last_child(node)
        if last and last.type == "expression_statement" and last.child_count == 1:
            last = last.children[0]
        return self.deferred_value(last) if last and last.type in self.rules else UNKNOWN_VALUE

    def value_if_expression(self, node: Node) -> Expression:
        return self._first_known(
            [self.expression(node.child_by_field_name(each)) for each in ("consequence", "alternative")]
        )

    def value_match_expression(self, node: Node) -> Expression:
        arms = [each.child_by_field_name("value") for each in children_of(node.child_by_field_name("body"))]
        return self._first_known([self.deferred_value(each) for each in arms[:_MAX_BRANCHES] if each])

    def _first_known(self, branches: list[Expression]) -> Expression:
        # All branches have one type, so any that is known tells it.
        known = [each for each in branches if each != UNKNOWN_VALUE]
        return first_known([as_is(each) for each in known]) if known else UNKNOWN_VALUE

    def _transformed(self, method: str, arguments: list[Node]) -> list[Expression]:
        if len(arguments) != 1:
            return []
        if method == "zip":
            return [as_is(self.then(self.expression(arguments[0]), *EACH))]
        if method not in _TRANSFORMERS:
            return []
        body = arguments[0].child_by_field_name("body") if arguments[0].type == "closure_expression" else None
        value = self.deferred_value(body) if body else self.then(self.expression(arguments[0]), CALL)
        return [as_is((*value, *_TRANSFORMERS[method]))]

    def _made_by_the_library(self, callee: Expression, arguments: Node | None) -> Expression | None:
        if callee not in _WRAPPERS and callee not in _LIKE_THEIR_ARGUMENT:
            return None
        first = self.expression(next(iter(children_of(arguments)), None))
        return instance_of(stub_type(_WRAPPERS[callee], as_is(first))) if callee in _WRAPPERS else first
