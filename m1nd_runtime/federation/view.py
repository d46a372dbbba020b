"""The snapshots of all members, taken in one call."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from m1nd_runtime.errors import M1ndError, NotFound
from m1nd_runtime.federation.cross_repo_edges import CrossRepoEdge, CrossRepoResolver, aliases_in
from m1nd_runtime.graph.references import find_nodes
from m1nd_runtime.index.snapshot import Node, Snapshot
from m1nd_runtime.languages.catalog import module_path
from m1nd_runtime.languages.facts import Bindings, spelling
from m1nd_runtime.languages.packages import read_package


@dataclass(frozen=True)
class AbsentMember:
    name: str
    path: Path
    reason: str

    @property
    def notice(self) -> str:
        return f"The federated repository {self.name} was not read: {self.reason}"


@dataclass
class FederatedView:
    home: str
    snapshots: dict[str, Snapshot]
    absent: list[AbsentMember] = field(default_factory=list)
    _resolvers: dict[str, CrossRepoResolver] = field(default_factory=dict)

    def resolver_for(self, repo: str) -> CrossRepoResolver:
        if repo not in self._resolvers:
            self._resolvers[repo] = CrossRepoResolver(self.snapshots[repo], self._others(repo), {})
        return self._resolvers[repo]

    @cached_property
    def gaps(self) -> list[str]:
        """Why uses between the members may be missing."""
        found = [each.notice for each in self.absent]
        members_by_package: dict[str, list[str]] = defaultdict(list)
        # With two members, neither has more than one to choose from.
        for repo, snapshot in self.snapshots.items() if len(self.snapshots) > 2 else ():
            for package in sorted(read_package(snapshot.text).names):
                members_by_package[package].append(repo)
        return found + [
            f"{' and '.join(repos)} are each the package {package}, so its imports may not resolve. Keep one."
            for package, repos in members_by_package.items()
            if len(repos) > 1
        ]

    def node_id(self, repo: str, node: Node) -> str:
        return node.node_id if repo == self.home else f"{repo}::{node.node_id}"

    def find(self, reference: str) -> list[tuple[str, Node]]:
        """What a reference means: in the member that it names, else at home, else wherever it is found."""
        repo, _, rest = reference.partition("::")
        if rest and repo in self.snapshots:
            return [(repo, node) for node in find_nodes(self.snapshots[repo], rest)]
        try:
            return [(self.home, node) for node in find_nodes(self.snapshots[self.home], reference)]
        except NotFound as error:
            if found := list(self._find_in_other_members(reference)):
                return found
            if unread := " ".join(each.notice for each in self.absent):
                way_out = "If it is there, put that folder back, or give `federate` its present place."
                raise NotFound(f"{error.cause} {unread}", f"{way_out} {error.way_out}") from None
            raise

    def users(self, repo: str, nodes: list[Node]) -> Iterator[tuple[str, CrossRepoEdge]]:
        """The uses of a member's nodes in the others."""
        names, wanted = self._spellings(repo, nodes), {node.id for node in nodes}
        for other in self._others(repo) if nodes else ():
            resolver = self.resolver_for(other)
            for each in resolver.resolve(resolver.files_naming(names)).cross_edges:
                if each.target_repo == repo and each.target.id in wanted:
                    yield other, each

    def possible_users(self, repo: str, name: str) -> Iterator[tuple[str, str, int]]:
        """Yield the member, path and line of each unresolved use of a name in the other members."""
        for other, snapshot in self._others(repo).items():
            resolver = self.resolver_for(other)
            found = resolver.resolve(resolver.files_naming({name})).possible_uses
            yield from ((other, path, line) for used, path, line in found if used == name)
            # In a file that imports nothing of the library, an object of it may still arrive as an argument.
            affected_files = {file.path for file in resolver.affected_files}
            for path, lines in snapshot.possible_uses(name) if affected_files else ():
                yield from ((other, path, line) for line in lines if path not in affected_files)

    def dangling_uses(self, edited: Mapping[str, Bindings]) -> Iterator[tuple[str, str, CrossRepoEdge]]:
        """The others' uses that resolve no more if these files at home get these bindings, each after its
        member and the name that it spells."""
        home = self.snapshots[self.home]
        files = [home.files_by_path[path] for path in edited if path in home.files_by_path]
        lost = {
            spelling(name.lstrip("."))
            for file in files
            for _, name in home.bindings(file.id).keys() - edited[file.path].keys()
            if not name.startswith("<")
        }
        names = self._with_aliases(
            self.home, lost, [node for file in files for node in home.nodes_in(file.id)]
        )
        keyed = {(self.home, path): bindings for path, bindings in edited.items()}
        for other, snapshot in self._others(self.home).items() if lost else ():
            files_naming_them = self.resolver_for(other).files_naming(names)
            before = self.resolver_for(other).resolve(files_naming_them)
            after = CrossRepoResolver(snapshot, self._others(other), keyed).resolve(files_naming_them)
            unresolved = {
                (path, line): name
                for name, path, line in sorted(set(after.possible_uses) - set(before.possible_uses))
            }
            kept = set(after.cross_edges)
            for each in before.cross_edges:
                if each not in kept and (name := unresolved.pop((each.source.path, each.line), None)):
                    yield other, each.target.name if each.target.name in lost else name, each

    def _others(self, repo: str) -> dict[str, Snapshot]:
        return {name: self.snapshots[name] for name in sorted(self.snapshots) if name != repo}

    def _spellings(self, repo: str, nodes: list[Node]) -> set[str]:
        names = {module_path(each.path).rpartition("/")[2] if each.is_file else each.name for each in nodes}
        return self._with_aliases(repo, names, nodes)

    def _with_aliases(self, repo: str, names: set[str], nodes: list[Node]) -> set[str]:
        """Add the aliases that the nodes' own files and their importers give to these names."""
        snapshot = self.snapshots[repo]
        importers = {edge.source_file for edge in snapshot.edges_to((node.id for node in nodes), "imports")}
        files = importers | {node.file_id for node in nodes}
        return names.union(*(aliases_in(snapshot.bindings(each), names) for each in files))

    def _find_in_other_members(self, reference: str) -> Iterator[tuple[str, Node]]:
        for repo, snapshot in self.snapshots.items():
            try:
                yield from (
                    (repo, node) for node in (find_nodes(snapshot, reference) if repo != self.home else ())
                )
            except M1ndError:
                continue
