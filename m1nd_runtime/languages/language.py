"""What a language supplies to the rest of m1nd."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from m1nd_runtime.languages.facts import Binding

T = TypeVar("T")

SIBLINGS = "<siblings>/"
"""The folder in which import rules see federated repositories. Their packages fit any version."""


@dataclass(frozen=True)
class LazyCallable:
    """A class or function such as "python.reader.PythonReader", imported when it is first called.

    Every call lists all languages, and most calls need the code of none.
    """

    name: str

    def __call__(self, *arguments: Any) -> Any:
        module, _, attribute = self.name.rpartition(".")
        return getattr(import_module(f"{__package__}.{module}"), attribute)(*arguments)

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / self.name.partition(".")[0]


class Tree(Protocol):
    """The workspace as import rules may see it. The resolver records each question asked here, to know
    which files a change can affect, so rules must learn nothing by any other way."""

    def has_file(self, path: str) -> bool: ...

    def has_folder(self, path: str) -> bool: ...

    def files_ending(self, ending: str) -> list[str]:
        """Files whose name, or whose folder and name, are `ending`."""

    def files_in(self, folder: str) -> list[str]: ...

    def manifest(self, path: str) -> str | None:
        """The text of a file that some language lists in `manifests`."""

    def bindings(self, path: str, scope: str, name: str) -> list[Binding] | None: ...

    def declared(self, name: str) -> Mapping[str, list[str]]:
        """The files that publish a name, by the place that they publish it in."""

    def shared(self, question: Hashable, answer: Callable[[], T]) -> T:
        """The only way to remember an answer from one call to the next."""


class ImportRules:
    """Modules are named by their file, or by their folder and a slash where they have no file."""

    DEPEND_ON_THE_FILE: ClassVar[bool] = False
    """If this is set, `folder` below is the importing file's whole path."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def find(self, specifier: str, folder: str) -> str | None:
        """The module that `specifier` names in a file of `folder`."""
        return None

    def is_external(self, specifier: str, folder: str) -> bool:
        """Whether a module that was not found is known to lie outside the workspace."""
        return False

    def submodule(self, module: str, name: str) -> str | None:
        return None

    def choose(self, name: str, paths: list[str], asker: str) -> list[str]:
        """Of the files that publish `name` in one place, those that the file `asker` can mean."""
        return [asker] if asker in paths else paths

    def prelude(self, path: str) -> list[tuple[str, Binding]]:
        """What other files or manifests open for the file `path`, each with the file to evaluate it in."""
        return []


@dataclass(frozen=True)
class ManifestKind:
    """A kind of file that import rules read."""

    name: str
    file_names: str
    """This is a regular expression with no capturing group."""
    fault: Callable[[str], str | None] | None = None
    """What is wrong with the text, if anything."""


@dataclass(frozen=True)
class EntryPoint:
    kind: str
    """`command`, `module` or `library`."""
    name: str
    path: str | None
    declared_in: str | None = None


@dataclass(frozen=True)
class TestCommand:
    command: str
    evidence: str


@dataclass
class ProjectFacts:
    """What a project's manifests say about it."""

    name: str | None = None
    description: str | None = None
    entry_points: list[EntryPoint] = field(default_factory=list)
    test_commands: list[TestCommand] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class ProjectFiles(Protocol):
    @property
    def source_paths(self) -> Iterable[str]: ...

    @property
    def test_paths(self) -> Iterable[str]: ...

    def exists(self, path: str) -> bool: ...

    def text(self, path: str) -> str | None: ...


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    """This is also the name of its grammar in tree-sitter-language-pack."""
    title: str
    extensions: tuple[str, ...]
    reader: LazyCallable
    queries: tuple[str, ...]
    """These files lie beside the reader."""
    test_files: str
    """A regular expression for the names of test files."""
    import_rules: Callable[[Tree], ImportRules] = ImportRules
    describe_project: Callable[[ProjectFiles], ProjectFacts] | None = None
    builtins: frozenset[str] = frozenset()
    library: str | None = None
    """A file of stubs beside the reader; see library.py."""
    library_language: str | None = None
    """The stubs are written in this language, if not in their own."""
    claims: tuple[str, str] | None = None
    """Another language's extension, and a regular expression that marks such a file as this one's."""
    interpreters: tuple[str, ...] = ()
    """Names in a `#!` line that mark a file without an extension as this language."""
    prepare: Callable[[bytes], bytes] | None = None
    """A rewrite of the same length, seen by the parser alone, of what its grammar cannot take."""
    manifests: tuple[ManifestKind, ...] = ()
    finds_uses: bool = True
    """Without this, its files give definitions only: that a symbol has no edges says nothing of its
    callers."""

    # Modules that are files.
    package_file: str | None = None
    """The file that makes a folder an importable package."""
    index_names: tuple[str, ...] = ()
    """Names, without extension, of files that stand for their folder."""
    exports_top_level: bool = False
    """Whether every top-level name can be imported, rather than only those marked as exports."""
    default_export: str | None = None

    # Names that are published; see base/namespaces.py.
    family: str | None = None
    """Languages of one family share their namespaces."""
    folder_is_package: bool = False
    has_extensions: bool = False

    # How names and members are found.
    is_static: bool = False
    """A compiler has checked it: declared results are exact, and what the project lacks is a library's."""
    class_body_sees_members: bool = False
    members_need_no_prefix: bool = False
    """Whether a method reaches its type's members without `this`."""
    variables_are_callable: bool = True
    """Without this, a variable never hides a function of its name from a call."""
    has_class_side: bool = False
    """Whether a class answers only to its static methods, and an instance only to the others."""
    has_receivers: bool = False
    """Whether scopes have implicit receivers, and extensions are found by name; see receivers.py."""
    getter_prefix: str | None = None
    """With "get", reading `size` may run `getSize()`."""
    notes_every_name: bool = False
    """Whether each name in a chain has a use of its own, so that the last need not account for the others."""
    naming_calls: bool = False
    """Whether a function is called by being named, without parentheses."""
    has_index_types: bool = False
    """Whether a type may have ANY_MEMBER."""
    own_type_words: tuple[str, ...] = ()
    """Names for the current type, such as `cls`. Reaching a member through one is no use of the type."""
    call_member: str | None = None
    """The method that calling an object runs."""
