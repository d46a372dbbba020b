"""What a dotted name means in the project, through modules' exports and classes' bases."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from m1nd_runtime.index.inference.evaluator import Evaluator
from m1nd_runtime.index.inference.values import Form, Value, Values
from m1nd_runtime.index.lookups import Lookups
from m1nd_runtime.index.modules import Modules
from m1nd_runtime.index.passages import SymbolRow
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import languages, module_path
from m1nd_runtime.languages.facts import TYPE_KINDS, BindingForm, SymbolKind, kind_of, symbol_of

_EVALUATION_ERRORS = (IndexError, ValueError, RecursionError)
"""Broken source can give the evaluator any expression."""


class NameLookup(NamedTuple):
    nodes: list[Node]
    is_missing: bool = False
    """The name leads into the project, to something that surely has no such member."""
    is_there: bool = False
    """Each part was found, though what the last stands for may have no node."""


def full_name(node: Node) -> str:
    return f".{module_path(node.path).replace('/', '.')}.{node.qualified}".removesuffix(".")


def is_local(qualified: str, in_file: Mapping[str, Node | SymbolRow]) -> bool:
    """Whether a function holds it, at any depth."""
    while qualified := qualified.rpartition(".")[0]:
        if qualified in in_file and in_file[qualified].kind == SymbolKind.FUNCTION:
            return True
    return False


class DottedNames:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._named: dict[str, list[Node]] = {}
        self._in_file: dict[str, dict[str, Node]] = {}
        self._lookups_by_name: dict[str, NameLookup] = {}

    def symbols_named(self, name: str) -> list[Node]:
        """The project's own symbols of this name, other than those of tests and those local to a function."""
        if name not in self._named:
            self._named[name] = [
                node
                for node in self._snapshot.nodes_named(name)
                if self._snapshot.files[node.file_id].role == Role.SOURCE and self._is_reachable(node)
            ]
        return self._named[name]

    def in_file(self, path: str) -> dict[str, Node]:
        """Map a file's nodes by qualified name. The file itself is under the empty name."""
        if path not in self._in_file:
            file = self._snapshot.files_by_path.get(path)
            nodes = self._snapshot.nodes_in(file.id) if file else []
            self._in_file[path] = {node.qualified: node for node in nodes}
        return self._in_file[path]

    def is_own_package(self, name: str) -> bool:
        return name in self._modules or any(name == each.partition(".")[0] for each in self._packages)

    def modules_named(self, names: Iterable[str]) -> list[str]:
        """The paths of those whose dotted name ends in one of these."""
        endings = tuple(f".{name}" for name in names)
        return [
            path for name, paths in self._modules.items() if f".{name}".endswith(endings) for path in paths
        ]

    def is_published(self, name: str) -> bool:
        """`acme.cart.utils` stands for an import of `@acme/cart/utils`."""
        return any(f"{name}.".startswith(f"{each}.") for each in self._packages)

    def is_exported(self, name: str) -> bool:
        """Whether a module offers something else under this name, as `export { A as name }` does."""
        snapshot, terms = self._snapshot, terms_of(name).split()
        mentioning = [snapshot.files[each] for each in snapshot.postings(terms[-1]).text] if terms else []
        exports = (
            binding
            for file in mentioning
            if file.role == Role.SOURCE and file.language in languages()
            for binding in snapshot.bindings(file.id).get(("", f".{name}"), ())
        )
        return any(each.how == BindingForm.ALIAS and each.expression[-1] != name for each in exports)

    def look_up(self, name: str) -> NameLookup:
        if name not in self._lookups_by_name:
            self._lookups_by_name[name] = self._look_up(name.split("."))
        return self._lookups_by_name[name]

    def ancestors(self, name: str) -> set[str]:
        """The names of the types whose members the project's one type of this name has."""
        value = self._instance(name)
        return {symbol_of(each.scope).qualified for each in self._lineage(value)} if value else set()

    def _instance(self, name: str) -> Value | None:
        types = [
            node for node in self.symbols_named(name) if node.kind in TYPE_KINDS and node.qualified == name
        ]
        return Value(Form.INSTANCE, types[0].path, f"/{types[0].kind}:{name}") if len(types) == 1 else None

    def _evaluator(self, path: str) -> Evaluator:
        language = languages()[self._snapshot.files_by_path[path].language or ""]
        return Evaluator(self._lookups, Modules(self._lookups), path, language)

    def _lineage(self, value: Value) -> Values:
        if value.form == Form.INSTANCE and value.path in self._snapshot.files_by_path:
            with suppress(*_EVALUATION_ERRORS):
                return self._evaluator(value.path).members.lineage(value)
        return (value,)

    def _declared(self, value: Value, name: str) -> Node | None:
        """A variable that holds a function or an object is documented under its own name."""
        for owner in self._lineage(value):
            if node := self.in_file(owner.path).get(f"{symbol_of(owner.scope).qualified}.{name}".lstrip(".")):
                return node
        return None

    def _is_reachable(self, node: Node) -> bool:
        return not (
            node.is_file or ("." in node.qualified and is_local(node.qualified, self.in_file(node.path)))
        )

    def _look_up(self, parts: list[str]) -> NameLookup:
        for count in range(len(parts), 0, -1):
            if len(paths := self._modules.get(".".join(parts[:count]), [])) == 1:
                return self._follow(Value(Form.MODULE, paths[0]), parts[count:])
        value = self._instance(parts[0]) if len(parts) > 1 else None
        return self._follow(value, parts[1:]) if value else NameLookup([])

    def _follow(self, value: Value, steps: list[str]) -> NameLookup:
        evaluator = self._evaluator(value.path)
        with suppress(*_EVALUATION_ERRORS):
            for count, step in enumerate(steps, 1):
                if value.form == Form.SYMBOL and kind_of(value.scope) in TYPE_KINDS:
                    value = value.as_form(Form.INSTANCE)
                is_last = count == len(steps)
                if is_last and (own := self._declared(value, step)):
                    return NameLookup([own], is_there=True)
                values = evaluator.members.find(value, step)
                if values is None:
                    return NameLookup([], not evaluator.language.family and self._is_closed(evaluator, value))
                if not values:
                    return NameLookup([], is_there=is_last and value.form == Form.INSTANCE)
                value = values[0]
            is_node = value.form <= Form.PROPERTY or value.form == Form.MODULE
            node = self.in_file(value.path).get(symbol_of(value.scope).qualified) if is_node else None
            return NameLookup([node] if node else [], is_there=True)
        return NameLookup([])

    def _is_closed(self, evaluator: Evaluator, value: Value) -> bool:
        if value.path in self._problems or evaluator.members.find(value, "__getattr__") is not None:
            return False
        if value.form == Form.MODULE:
            text = self._snapshot.text(value.path) or ""
            return not any(sign in text for sign in ("import *", "export *", "globals()", "sys.modules"))
        return evaluator.members.are_all_known(value)

    @cached_property
    def _problems(self) -> dict[str, str]:
        return self._snapshot.problems()

    @cached_property
    def _lookups(self) -> Lookups:
        return self._snapshot.lookups()

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        return self._snapshot.keep_across_edits(_modules_of)

    @cached_property
    def _packages(self) -> set[str]:
        return set(self._package_names())

    def _package_names(self) -> Iterable[str]:
        for path in self._snapshot.keep_across_edits(_package_manifests):
            with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                yield json.loads(self._snapshot.text(path) or "")["name"].lstrip("@").replace("/", ".")


def _package_manifests(snapshot: Snapshot) -> list[str]:
    files = snapshot.files.values()
    return [
        file.path for file in files if f"/{file.path}".endswith("/package.json") and file.role != Role.TEST
    ]


def _modules_of(snapshot: Snapshot) -> dict[str, list[str]]:
    """Map each importable name, from the outermost package down, to its modules' paths."""
    files, found = snapshot.files_by_path, defaultdict(list)
    for path, file in files.items():
        language = languages().get(file.language or "")
        if language and language.package_file and file.role == Role.SOURCE and not path.endswith(".pyi"):
            parts = module_path(path).split("/")
            is_package = (
                "/".join([*parts[: count + 1], language.package_file]) in files for count in range(len(parts))
            )
            outermost = next((count for count, holds in enumerate(is_package) if holds), None)
            if outermost is not None or parts[:-1] in ([], ["src"]):
                found[".".join(parts[-1 if outermost is None else outermost :])].append(path)
    return dict(found)
