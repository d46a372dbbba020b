"""The edges that lead from one member into another.

The others' files are shown to the one resolver as if they lay in a folder of this member. Import rules then
find a sibling's package by its manifest, as they find a package in a monorepo.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from m1nd_runtime.index.declarations import ListedDeclarations
from m1nd_runtime.index.lookups import Lookups, keys_of_namespace_change, keys_of_tree_change
from m1nd_runtime.index.resolver import Resolver
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import FILE_SYMBOL, BindingForm, Bindings, Relation, Symbol, symbol_of
from m1nd_runtime.languages.language import SIBLINGS

_IMPORTABLE_ROLES = frozenset({Role.SOURCE, Role.OTHER})
_MOST_NAMES = 40


@dataclass(frozen=True)
class CrossRepoEdge:
    source: Node
    target_repo: str
    target: Node
    relation: str
    resolution: str
    line: int


@dataclass
class CrossRepoUses:
    cross_edges: list[CrossRepoEdge] = field(default_factory=list)
    possible_uses: list[tuple[str, str, int]] = field(default_factory=list)
    """Each is the name, path and line of a use that stays unresolved even with the other members in view."""


class CrossRepoResolver:
    """The other members, as seen from one."""

    def __init__(
        self, own: Snapshot, others: Mapping[str, Snapshot], edited: Mapping[tuple[str, str], Bindings]
    ) -> None:
        """`edited` has, by member and path, the bindings that some of their files are about to have."""
        self._own = own
        self._others = others
        self._edited = edited
        self._nodes = cache(_nodes_by_symbol)
        self._in_file = cache(self._resolve_file)

    @cached_property
    def affected_files(self) -> list[File]:
        """The files that may resolve differently now: those that looked for something that a sibling has."""
        own = {file.path: file.language for file in self._own.files.values()}
        keys = [
            *keys_of_tree_change(own, self._languages),
            *keys_of_namespace_change(self._own.declarations({}).namespaces, self._declarations.namespaces),
            *(("declared", name) for name in {row[0] for row in self._their_declarations}),
        ]
        asked = self._own.files_that_asked(keys)
        return [
            file for file in self._own.files.values() if file.id in asked and file.language in languages()
        ]

    def files_naming(self, names: Collection[str]) -> list[File]:
        """Return the affected files that mention one of these names, or an alias that an import gives it."""
        terms = [terms_of(name).split()[-1:] for name in names]
        if len(names) > _MOST_NAMES or not all(terms):
            return self.affected_files
        ids = {file_id for (term,) in terms for file_id in self._own.postings(term).text}
        files = [file for file in self.affected_files if file.id in ids]
        renamed = {alias for file in files for alias in aliases_in(self._own.bindings(file.id), names)}
        return self.files_naming({*names, *renamed}) if renamed - set(names) else files

    def resolve(self, files: list[File], *, only_imports: bool = False) -> CrossRepoUses:
        found = [self._in_file(file, only_imports) for file in files]
        return CrossRepoUses(
            sorted({edge for each in found for edge in each.cross_edges}, key=_order),
            [use for each in found for use in each.possible_uses],
        )

    def _resolve_file(self, file: File, only_imports: bool) -> CrossRepoUses:
        uses = [
            use for use in self._own.uses(file.id) if not only_imports or use.relation == Relation.IMPORTS
        ]
        resolved, found = self._resolver.resolve(file.path, uses), CrossRepoUses()
        for user, path, scope, relation, line, resolution in dict.fromkeys(resolved.links):
            if path.startswith(SIBLINGS) and (not only_imports or relation == Relation.IMPORTS):
                repo, theirs = self._mounted[path]
                sources = self._nodes(self._own, file.id)
                if target := self._nodes(self._others[repo], theirs.id).get(symbol_of(scope)):
                    source = sources.get(symbol_of(user), sources[FILE_SYMBOL])
                    found.cross_edges.append(CrossRepoEdge(source, repo, target, relation, resolution, line))
        found.possible_uses = [
            (name, file.path, line)
            for name, lines in resolved.possible_uses.items()
            for line in sorted(lines)
        ]
        return found

    @cached_property
    def _mounted(self) -> dict[str, tuple[str, File]]:
        """A sibling's tests and examples are left out, so that a fixture never passes for a package."""
        return {
            f"{SIBLINGS}{repo}/{file.path}": (repo, file)
            for repo, snapshot in self._others.items()
            for file in snapshot.files.values()
            if file.role in _IMPORTABLE_ROLES
        }

    @cached_property
    def _languages(self) -> dict[str, str | None]:
        own = {file.path: file.language for file in self._own.files.values()}
        return own | {path: file.language for path, (_, file) in self._mounted.items()}

    @cached_property
    def _their_declarations(self) -> list[tuple[str, str, str]]:
        rows = (
            (name, place, f"{SIBLINGS}{repo}/{path}")
            for repo, snapshot in self._others.items()
            for name, place, path in snapshot.declarations({}).rows()
        )
        return [row for row in rows if row[2] in self._mounted]

    @cached_property
    def _declarations(self) -> ListedDeclarations:
        return ListedDeclarations([*self._own.declarations({}).rows(), *self._their_declarations])

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(Lookups(self._languages, self._bindings, self._declarations))

    def _bindings(self, path: str) -> Bindings:
        if path in self._mounted:
            repo, file = self._mounted[path]
            edited = self._edited.get((repo, file.path))
            return self._others[repo].bindings(file.id) if edited is None else edited
        return self._own.bindings(self._own.files_by_path[path].id)


def aliases_in(bindings: Bindings, names: Collection[str]) -> Iterator[str]:
    """The names that a file's imports and exports give to any of these."""
    for (scope, alias), listed in bindings.items():
        is_alias = any(
            each.how == BindingForm.ALIAS and each.expression[-1:] and each.expression[-1] in names
            for each in listed
        )
        if is_alias and not scope and not alias.startswith("<"):
            yield alias.removeprefix(".")


def _nodes_by_symbol(snapshot: Snapshot, file_id: int) -> dict[Symbol, Node]:
    return {Symbol(node.kind, node.qualified): node for node in snapshot.nodes_in(file_id)}


def _order(each: CrossRepoEdge) -> tuple[str, int, str, str, str, str]:
    return each.source.path, each.line, each.target_repo, each.target.node_id, each.relation, each.resolution
