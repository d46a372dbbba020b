"""The tree as it was, or as it would be: the index's files, with the content of some replaced."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from m1nd_runtime.index.declarations import StoredDeclarations
from m1nd_runtime.index.extraction import Extraction, extract
from m1nd_runtime.index.inference.evaluator import Evaluator
from m1nd_runtime.index.inference.values import Form
from m1nd_runtime.index.lookups import (
    Key,
    Lookups,
    keys_of_binding_change,
    keys_of_namespace_change,
    keys_of_tree_change,
)
from m1nd_runtime.index.modules import Modules
from m1nd_runtime.index.passages import SymbolRow
from m1nd_runtime.index.resolver import Resolver
from m1nd_runtime.index.snapshot import Snapshot, node_id_of
from m1nd_runtime.index.storage.packing import unpack, unpack_bindings, unpack_uses
from m1nd_runtime.languages.catalog import language_of, mapped_language
from m1nd_runtime.languages.conventions import MEMBER_HOOKS
from m1nd_runtime.languages.facts import Bindings, Symbol, SymbolKind, Use, kind_of, symbol_of


@dataclass(frozen=True)
class UseTarget:
    path: str
    scope: str
    resolution: str

    @property
    def symbol(self) -> Symbol:
        return symbol_of(self.scope)

    @property
    def node_id(self) -> str:
        return node_id_of(self.path, *self.symbol)


@dataclass
class UseOutcome:
    """With no targets and not unknown, the use means something outside the workspace."""

    targets: list[UseTarget] = field(default_factory=list)
    is_unknown: bool = False


class Overlay:
    def __init__(self, snapshot: Snapshot, contents: Mapping[str, str | None]) -> None:
        """A content of None means that the file does not exist.

        With no contents, this is the tree as it is.
        """
        self.snapshot = snapshot
        self.contents = contents
        self._extractions: dict[str, Extraction] = {}
        self._stored: dict[str, Bindings] = {}

    @cached_property
    def languages(self) -> dict[str, str | None]:
        """The language of every file in the overlay."""
        found = {file.path: file.language for file in self.snapshot.files.values()}
        for path, content in self.contents.items():
            if content is None:
                found.pop(path, None)
            elif path not in found:
                found[path] = language_of(
                    path, content, mapped_language(path, self.snapshot.mapped_endings())
                )
        return found

    def text(self, path: str) -> str | None:
        return self.contents[path] if path in self.contents else self.snapshot.text(path)

    def problem(self, path: str) -> str | None:
        if path not in self.contents:
            return self._problems.get(path)
        return self._extraction(path).problem if path in self.languages else None

    def is_plain_text(self, path: str) -> bool:
        """Return whether the file is source code that could not be parsed at all."""
        if path not in self.contents:
            return path in self.snapshot.plain_text_paths
        return path in self.languages and self._extraction(path).is_plain_text

    def symbols(self, path: str) -> list[SymbolRow]:
        if path not in self.languages:
            return []
        if path in self.contents:
            return list(map(SymbolRow._make, unpack(self._extraction(path).symbols)))
        nodes = self.snapshot.nodes_in(self.snapshot.files_by_path[path].id)
        return [
            SymbolRow(node.kind, node.qualified, node.line_start, node.line_end, node.signature, node.summary)
            for node in nodes
            if not node.is_file
        ]

    def bindings(self, path: str) -> Bindings:
        if path in self._replaced:
            return self._replaced[path]
        if path not in self._stored:
            file = self.snapshot.files_by_path.get(path)
            self._stored[path] = self.snapshot.bindings(file.id) if file else {}
        return self._stored[path]

    def uses(self, path: str) -> list[Use]:
        if path in self.contents:
            return unpack_uses(self._extraction(path).uses) if path in self.languages else []
        file = self.snapshot.files_by_path.get(path)
        return self.snapshot.uses(file.id) if file else []

    def resolve(self, path: str, uses: list[Use]) -> list[UseOutcome]:
        """Return one outcome for each use."""
        # The resolver reports by line, and several uses can share one.
        resolved = self._resolver.resolve(
            path, [use._replace(line=number) for number, use in enumerate(uses)]
        )
        outcomes = [UseOutcome() for _ in uses]
        for _, target_path, target_scope, relation, number, resolution in resolved.links:
            if relation == uses[number].relation:
                outcomes[number].targets.append(UseTarget(target_path, target_scope, resolution))
        for numbers in resolved.possible_uses.values():
            for number in numbers:
                outcomes[number].is_unknown = True
        return outcomes

    def closed_holder(self, path: str, use: Use) -> UseTarget | None:
        """The module or class before the use's last name, if all of its members can be seen."""
        modules = Modules(self._lookups)
        language = modules.language_of(path)
        # Mangled source can give any expression.
        with suppress(IndexError, ValueError, RecursionError):
            if language:
                evaluator = Evaluator(self._lookups, modules, path, language)
                (value,) = evaluator.evaluate(use.expression[:-1], path, use.scope, [])
                is_class = kind_of(value.scope) == SymbolKind.CLASS and evaluator.members.are_all_known(value)
                is_hooked = any(evaluator.members.find(value, hook) is not None for hook in MEMBER_HOOKS)
                if (is_class or value.form == Form.MODULE) and value.path in self.languages and not is_hooked:
                    return UseTarget(value.path, value.scope, "inferred" if value.inferred else "exact")
        return None

    def only(self, paths: Iterable[str]) -> "Overlay":
        """Return an overlay that replaces only these files, and does not parse them again."""
        fewer = Overlay(self.snapshot, {path: self.contents[path] for path in paths})
        fewer._extractions = self._extractions
        return fewer

    def with_bindings(
        self, replaced: Mapping[str, Bindings], languages: Mapping[str, str | None]
    ) -> "Overlay":
        """Return this overlay with further files and other bindings.

        The result is only good for resolving.
        """
        mixed = Overlay(self.snapshot, {})
        mixed.languages = {**languages, **self.languages}
        mixed._replaced = {**self._replaced, **replaced}
        mixed._lookups = Lookups(mixed.languages, mixed.bindings, mixed._declarations)
        return mixed

    def files_missing_from(self, other: "Overlay") -> list[str]:
        replaced = {*self.contents, *other.contents}
        return sorted(path for path in replaced if path in self.languages and path not in other.languages)

    def keys_that_differ(self, other: "Overlay") -> Iterator[Key]:
        yield from keys_of_tree_change(self.languages, other.languages)
        yield from keys_of_namespace_change(self._declarations.namespaces, other._declarations.namespaces)
        for path in {*self.contents, *other.contents}:
            yield from keys_of_binding_change(path, self.bindings(path), other.bindings(path))

    @cached_property
    def _replaced(self) -> dict[str, Bindings]:
        return {
            path: {} if content is None else unpack_bindings(self._extraction(path).bindings)
            for path, content in self.contents.items()
        }

    @cached_property
    def _declarations(self) -> StoredDeclarations:
        return self.snapshot.declarations(self._replaced)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._lookups)

    @cached_property
    def _lookups(self) -> Lookups:
        if not self.contents:
            return self.snapshot.lookups()
        return Lookups(self.languages, self.bindings, self._declarations)

    @cached_property
    def _problems(self) -> dict[str, str]:
        return self.snapshot.problems()

    def _extraction(self, path: str) -> Extraction:
        if path not in self._extractions:
            try:
                self._extractions[path] = extract(self.contents[path] or "", self.languages[path])
            # As in the index, a file that trips a reader costs only itself.
            except Exception:
                self._extractions[path] = extract("", None)._replace(
                    problem="the parser failed; taken as plain text", is_plain_text=True
                )
        return self._extractions[path]
