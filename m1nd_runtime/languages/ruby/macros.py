"""Calls that Ruby programs use as declarations: `require`, `include`, `attr_reader` and their like."""

import re

from tree_sitter import Node

from m1nd_runtime.languages.base.chains import instance_of, result_of, step
from m1nd_runtime.languages.base.reader import REFERENCES, UNKNOWN_VALUE, Parts
from m1nd_runtime.languages.facts import (
    BASES,
    HERE,
    HOLDER_KINDS,
    MODULE,
    NAMESPACE,
    NEW,
    OPENED,
    RESULT,
    Binding,
    BindingForm,
    Expression,
    Relation,
    SymbolKind,
    enclosing_class,
    fit,
    kind_of,
    parent_of,
    symbol_of,
    tagged,
)
from m1nd_runtime.languages.ruby.bodies import CLOSURES, RubyBodies
from m1nd_runtime.languages.ruby.imports import MIXED_IN, REQUIRES
from m1nd_runtime.languages.ruby.values import setter
from m1nd_runtime.languages.syntax import children_of, enclosing

YARD_RESULT = re.compile(r"@return +\[([^\]\n]*)\]")

_LOOKUP_ORDER = ("prepend", "include", "superclass", "extend")
_CALLBACKS = re.compile(r"(?:\w+_)?(?:before|after|around)_\w+|validates?|helper_method|rescue_from")
_CALLBACK_OPTIONS = frozenset({"if", "unless", "with"})
_BESIDE_THE_FILE = re.compile(
    r"""File\.expand_path\(?['"]([^'"#]+)['"],(__dir__|__FILE__|File\.dirname\(__FILE__\))\)?"""
    r"""|"#\{__dir__\}/([^"#]+)\""""
)
_BUILT_IN = frozenset("require require_relative attr_reader attr_writer attr_accessor include extend".split())
_BLOCKS = frozenset({"block", "do_block"})


class RubyMacros(RubyBodies):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.singleton_of, self.singleton_until = "", 0
        """The class of the last `class << self`, and the byte where that ends."""
        self.class_blocks: set[int] = set()
        self._ancestors: dict[str, list[tuple[int, Binding]]] = {}

    def finish(self) -> None:
        for holder, listed in self._ancestors.items():
            for _, binding in sorted(listed, key=lambda each: each[0]):
                self.bind(holder, BASES, binding)
            self._announce(holder, BASES + symbol_of(holder).name)
        super().finish()

    def add_ancestor(self, holder: str, how: str, base: Expression, scope: str) -> None:
        entry = (_LOOKUP_ORDER.index(how), Binding(BindingForm.ALIAS, base, scope))
        # What is mixed in later is looked through sooner.
        self._ancestors.setdefault(holder, []).insert(0, entry)

    def add_method(self, name: str, node: Node, *, is_static: bool = False, is_reachable: bool = True) -> str:
        """A setter shares its getter's node."""
        is_setter = name.endswith("=") and name.strip("=<>!") != ""
        shown = name[:-1] if is_setter else name
        stored, holder = setter(shown) if is_setter else name, self.scope
        is_static = is_static or (node.start_byte < self.singleton_until and self.singleton_of == holder)
        scope = self.define(SymbolKind.FUNCTION, shown, node, summary=self.summary_of(node))
        self.method_names[scope] = stored
        binding = Binding(BindingForm.DEFINITION, fit(0, None, is_static=is_static), scope)
        if kind_of(holder) in HOLDER_KINDS and is_reachable:
            self.add_member(holder, stored, binding)
            if kind_of(holder) == SymbolKind.MODULE:
                # By `extend` or `module_function`, a module's methods may be a class's too.
                self.add_member(holder, stored, binding._replace(expression=fit(0, None, is_static=True)))
            self.bind(
                scope,
                "self",
                Binding(BindingForm.OWN_CLASS if is_static else BindingForm.INSTANCE, (), holder),
            )
            if not is_static and name != "initialize":
                self._override_later(scope, stored, node)
        elif holder or not is_reachable:
            self.bind(scope, "self", self.assigned(UNKNOWN_VALUE))
        elif enclosing(node, CLOSURES).type in CLOSURES:
            self.bind("", stored, binding)
        else:
            self.publish(stored, binding)
        return scope

    def _override_later(self, scope: str, name: str, node: Node) -> None:
        def note() -> None:
            self.scope = scope
            self.note_override(name, node.child(0) or node)

        self.defer(note)

    def add_alias(self, name: str, original: str, node: Node) -> None:
        self._add_forwarder(name, node, ("self", setter(original[:-1]) if original[-1:] == "=" else original))

    def _add_forwarder(self, name: str, node: Node, target: Expression) -> None:
        outside, self.scope = self.scope, self.add_method(name, node)
        self.use_from(Relation.CALLS, target, node, self.scope)
        self.bind(self.scope, RESULT, self.assigned(result_of(target)))
        self.scope = outside

    def add_attributes(self, call: Node, macro: str) -> None:
        promised = YARD_RESULT.search(self.comment_above(call))
        documented = self.documented_type(promised[1]) if promised else UNKNOWN_VALUE
        for name in self._symbols(call):
            if macro != "attr_writer":
                scope = self.add_method(name, call)
                is_static = (
                    self.facts.bindings.get((scope, "self"), [self.assigned(())])[0].how
                    == BindingForm.OWN_CLASS
                )
                held = ("self", tagged(f"@{name}", "class") if is_static else f"@{name}")
                self.bind(
                    scope,
                    RESULT,
                    Binding(BindingForm.ASSIGNED, held if documented == UNKNOWN_VALUE else documented, scope),
                )
            if macro in ("attr_writer", "attr_accessor"):
                self.add_method(f"{name}=", call)

    def on_closure(self, node: Node, parts: Parts) -> None:
        if node.id not in self.class_blocks:
            super().on_closure(node, parts)

    def on_invocation(self, node: Node, parts: Parts) -> None:
        macro, receiver = self.name_of(node, "method"), self.name_of(node, "receiver")
        if macro in ("require", "require_relative", "load", "autoload") and not receiver:
            self._require(macro, node)
        elif macro in ("describe", "let", "let!", "subject") and receiver in ("", "RSpec"):
            self._add_example_helper(macro, node)
        elif (
            macro == "include"
            and not receiver
            and not self.scope
            and node.parent == enclosing(node, CLOSURES)
        ):
            for each in children_of(node.child_by_field_name("arguments"), "constant", "scope_resolution"):
                named = self.constant_named(f"::{self.text(each).lstrip(':')}")
                self.publish(MIXED_IN, Binding(BindingForm.ALIAS, named, ""), "")
        elif not receiver and kind_of(self.scope) in HOLDER_KINDS:
            self._declare_by_macro(macro, node)
        if not receiver and macro in _BUILT_IN and kind_of(self.scope) != SymbolKind.FUNCTION:
            self.handled.add(node.id)
        super().on_invocation(node, parts)

    def _require(self, macro: str, call: Node) -> None:
        for argument in self.arguments(call)[-1:]:
            path = self.symbol(argument)
            if found := _BESIDE_THE_FILE.fullmatch("".join(self.text(argument).split())):
                path = f"./{'_/' if found[2] == '__FILE__' else ''}{found[1] or found[3]}"
            if path:
                module = (MODULE, f"./{path}" if macro == "require_relative" else path)
                self.use_import(module, call)
                self.bind("", REQUIRES, Binding(BindingForm.ALIAS, module[1:], ""))

    def _declare_by_macro(self, macro: str, call: Node) -> None:
        if macro in ("include", "prepend", "extend"):
            self._mix_in(macro, call)
        elif macro in ("attr", "attr_reader", "attr_writer", "attr_accessor"):
            self.add_attributes(call, macro)
        elif macro == "alias_method" and len(names := self._symbols(call)) == 2:
            self.add_alias(names[0], names[1], call)
        elif macro in ("def_delegator", "def_delegators", "delegate"):
            self._delegate(macro, call)
        elif macro in ("define_method", "scope", "belongs_to", "has_one", "has_many"):
            self._add_generated(macro, call)
        elif _CALLBACKS.fullmatch(macro):
            options = [value for key, value in self._options(call).items() if key in _CALLBACK_OPTIONS]
            for each in [*options, *(self.arguments(call) if macro != "validates" else ())]:
                if each.type == "simple_symbol":
                    self.use(REFERENCES, (HERE, self.scope, NEW, self.text(each)[1:]), each)

    def _mix_in(self, macro: str, call: Node) -> None:
        holder = self.scope
        if call.start_byte < self.singleton_until and self.singleton_of == holder:
            macro = "extend"
        # The class's own constants are in sight, but not those of the ancestors that are being settled.
        self.scope = parent_of(holder)
        self.scope = self.unnamed_scope()
        self.bind(self.scope, OPENED, Binding(BindingForm.ALIAS, (NAMESPACE, self.namespaces[holder]), ""))
        for each in reversed(
            children_of(call.child_by_field_name("arguments"), "constant", "scope_resolution")
        ):
            self.handled.add(each.id)
            self.use_from(Relation.INHERITS, self.expression(each), each, holder)
            self.add_ancestor(holder, macro, self.expression(each), self.scope)
        self.scope = holder

    def _delegate(self, macro: str, call: Node) -> None:
        names, options = self._symbols(call), self._options(call)
        holder = (
            (self.symbol(options["to"]) if "to" in options else None)
            if macro == "delegate"
            else next(iter(names), None)
        )
        if not holder or "prefix" in options:
            return
        names = names if macro == "delegate" else names[1:]
        target = ("self", holder) if holder.startswith("@") else result_of(("self", holder))
        for name in names[:1] if macro == "def_delegator" else names:
            self._add_forwarder(names[-1] if macro == "def_delegator" else name, call, step(target, name))

    def _add_generated(self, macro: str, call: Node) -> None:
        """Add a method that `define_method` or Active Record generates."""
        listed = self.arguments(call)
        if not listed or not (name := self.symbol(listed[0])):
            return
        scope, options = self.add_method(name, call, is_static=macro == "scope"), self._options(call)
        if macro in ("belongs_to", "has_one") and "polymorphic" not in options:
            named = (
                self.symbol(options["class_name"])
                if "class_name" in options
                else name.title().replace("_", "")
            )
            if named:
                self.bind(scope, RESULT, self.assigned(instance_of(self.constant_named(named))))
        elif macro == "scope":
            self.bind(scope, RESULT, self.assigned(("self",)))

    def _add_example_helper(self, macro: str, call: Node) -> None:
        """RSpec's `described_class`, `subject` and `let` behave like variables of their group."""
        block, listed = call.child_by_field_name("block"), self.arguments(call)
        if block is None or (enclosing_class(self.scope) and kind_of(self.scope) == SymbolKind.FUNCTION):
            return
        if macro != "describe":
            group = enclosing(call, _BLOCKS)
            for name in [*self._symbols(call)[:1], *(["subject"] if macro == "subject" else [])]:
                self.add_deferred_local(
                    name, lambda: self.choice(self.tails(block)), group.start_byte, group.end_byte
                )
        elif listed and listed[0].type in ("constant", "scope_resolution"):
            described = self.expression(listed[0])
            for name, value in (("described_class", described), ("subject", instance_of(described))):
                self.add_local(name, self.assigned(value), block.start_byte, block.end_byte)

    def _symbols(self, call: Node) -> list[str]:
        return [name for each in self.arguments(call) if (name := self.symbol(each))]

    def _options(self, call: Node) -> dict[str, Node]:
        pairs = children_of(call.child_by_field_name("arguments"), "pair")
        return {self.name_of(pair, "key").strip(":"): pair.named_children[-1] for pair in pairs}
