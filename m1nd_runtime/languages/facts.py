"""What extraction learns from one file, in terms that are the same for every language.

A *scope* is a path of segments: "" is the file, "/class:Shop/fn:open" a method, and a segment that is
a number is a lambda, a comprehension or an unnamed type, or after "{" a block.
A *name* in a scope has bindings. Members, which are reached with a dot, are stored with a leading dot.

An *expression* is a root name followed by steps: `self.door.open()` is ("self", "door", "open", CALL).
Types are expressions too: `Box[Door]` is `generic(("Box",), [("Door",)])`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache, partial
from typing import Final, NamedTuple

Expression = tuple[str, ...]

# Roots other than names.
UNKNOWN: Final = "<unknown>"
LITERAL: Final = "<literal>"
MODULE: Final = "<module>"
"""This root is followed by the module's specifier, as the source spells it."""
NAMESPACE: Final = "<namespace>"
"""This root is followed by a namespace's full dotted name; "" is the global one."""
HERE: Final = "<here>"
"""This root is followed by a scope of this file: the module, a definition, or a value of an unnamed type."""
LIBRARY: Final = "<library>"
"""The language's standard library, whatever the file binds to the name that follows."""
SUPER: Final = "<super>"
EITHER: Final = "<either>"
FIRST_KNOWN: Final = "<first known>"
SATISFIED: Final = "<satisfied>"
"""The interfaces whose methods the current type has; followed by a name, their methods of that name."""

# Steps other than member names.
THROUGH: Final = "<through>"
"""This starts the name of a member that a value need not have, such as a pointer's `->`. A value without it
stays as it is."""
APART: Final = "<apart>"
"""This starts the name of a member that is sought only in a type's extensions."""
CALL: Final = "()"
NEW: Final = "<new>"
"""This step leads from a type to a value of it: a construction or a cast."""
AS_IS: Final = "<as is>"
"""This ends an expression that stands where a type is expected, but is already the value."""
CLASS_OF: Final = "<class of>"
OPEN: Final = "<("
NEXT: Final = "<,"
CLOSE: Final = "<)"
ARGUMENTS: Final = "<arguments>"
"""This begins brackets that hold a call's arguments rather than types."""

# Names that no source can spell.
BASES: Final = "<bases>"
"""A type's scope binds this to the types whose members it has."""
EXTENDED: Final = "<extended>"
"""A scope that adds to a type which is defined elsewhere binds this to that type."""
RESULT: Final = "<result>"
"""A function's scope binds this to what it returns, and a variable's or a type alias's to what it holds."""
TYPE_PARAMETERS: Final = "<type parameters>"
OPENED: Final = "<opened>"
"""Namespaces, modules or types whose members need no prefix in this scope. The first that has a name wins."""
PASSED_ON: Final = "<passed on>"
"""Modules or types whose members this module offers as its own."""
SHAPES: Final = "<shapes>"
"""The names and signatures of a type's methods; see base/structural_types.py."""
INTERFACES: Final = "<interfaces>"
RECEIVER: Final = "<receiver>"
"""An object whose members need no prefix in this scope; in a function's type, the one that it runs on.
As a root, the nearest such object."""
COMPANION: Final = "<companion>"
"""A type's scope binds this to an object whose members need no prefix in it, nor in what derives from it."""
RECEIVED: Final = "<received>"
"""An extension that is found by its name binds this to the type that it is called on."""
ANY_MEMBER: Final = "__any"
"""This stands for every member that a type does not list. Stubs may spell it."""
STAR_IMPORTS: Final = "<star>"
STAR_EXPORTS: Final = "<all>"
LABELLED: Final = "<labelled "
"""This begins the name under which a function keeps a parameter that calls must name; see `parameter`."""
IMPLIED: Final = (UNKNOWN, CLASS_OF)
"""Followed by a name, this is an argument such as `.red`: that member of whatever type is wanted."""
MANIFEST_TEXT: Final = "<text>"

# Prefixes of the scopes under which a file publishes what other files find without naming the file.
DECLARED_IN: Final = "@"
"""This is followed by `family:namespace`. A binding of the name "" says that the namespace exists."""
ADDED_TO: Final = "+"
"""This is followed by `family:Type`. Each binding's scope is one that extends a type of that simple name."""

ANY_TYPE: Final = "*"
"""The name of the type in an extension that adds to every type."""
EXTENSION: Final = "of"
"""The kind of a scope segment that adds to a type. It is part of its members' names, but no node."""
HEAD: Final = "/^"
"""This ends the scope of a definition's head, where its type parameters are seen and its contents are not."""
VARIANT: Final = "\t"
"""This sets off an overload's number in a scope, and the count of arguments after a called name."""
NO_CALL: Final = "-"
IN_PACKAGES: Final = "."
ANY_COUNT: Final = -1
"""This is the count of arguments for a function that is named but not called."""
SLASH: Final = "\x1f"
"""This stands for the slash in a name such as `operator/`."""
TAG: Final = "\x1e"
"""This sets off what tells apart two things of one spelling: a type from a field, a local from an earlier
one."""


class SymbolKind(StrEnum):
    FILE = "file"
    FUNCTION = "fn"
    CLASS = "class"
    STRUCT = "struct"
    INTERFACE = "interface"
    TRAIT = "trait"
    ENUM = "enum"
    TYPE = "type"
    MODULE = "mod"
    VARIABLE = "var"


TYPE_KINDS: Final = frozenset(
    kind.value
    for kind in (
        SymbolKind.CLASS,
        SymbolKind.STRUCT,
        SymbolKind.INTERFACE,
        SymbolKind.TRAIT,
        SymbolKind.ENUM,
        SymbolKind.TYPE,
    )
)
HOLDER_KINDS: Final = TYPE_KINDS | {SymbolKind.MODULE.value, EXTENSION}


class Relation(StrEnum):
    CONTAINS = "contains"
    IMPORTS = "imports"
    CALLS = "calls"
    REFERENCES = "references"
    INHERITS = "inherits"
    IMPLEMENTS = "implements"
    OVERRIDES = "overrides"


class BindingForm:
    """How a name got its meaning. These are plain integers, because bindings are stored by the hundred
    thousand."""

    DEFINITION: Final = 0
    """`scope` is the definition's own. A function's `expression` may be its `fit`."""
    PROPERTY: Final = 1
    """A definition that is called by being read."""
    ALIAS: Final = 2
    """An import or an export: exactly `expression`."""
    DECLARED: Final = 3
    """An instance of the type `expression`."""
    ASSIGNED: Final = 4
    INSTANCE: Final = 5
    """`self` or `this` of the type whose scope is `scope`. Returned, it is whatever the receiver was."""
    OWN_CLASS: Final = 6
    TYPE_PARAMETER: Final = 7
    """`scope` identifies it; its bounds are that scope's BASES."""


class Binding(NamedTuple):
    how: int
    expression: Expression
    scope: str
    """Where `expression` is to be evaluated."""


new_binding: Callable[[tuple[int, Expression, str]], Binding] = partial(tuple.__new__, Binding)
"""This is several times quicker than `Binding`, whose constructor is Python code."""
UNKNOWN_BINDING: Final = Binding(BindingForm.ASSIGNED, (UNKNOWN,), "")


class Definition(NamedTuple):
    scope: str
    line_start: int
    line_end: int
    signature: str
    summary: str


class Use(NamedTuple):
    relation: str
    expression: Expression
    scope: str
    """Where `expression` is to be evaluated."""
    user: str
    """The scope that the edge starts from."""
    line: int


Bindings = dict[tuple[str, str], list[Binding]]
"""The keys are a scope and a name."""


@dataclass
class Facts:
    definitions: list[Definition] = field(default_factory=list)
    bindings: Bindings = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    summary: str = ""
    problem: str | None = None


class Symbol(NamedTuple):
    """A definition's identity in its file. Overloads and property accessors share one."""

    kind: str
    qualified: str

    @property
    def name(self) -> str:
        return self.qualified.rpartition(".")[2]


FILE_SYMBOL: Final = Symbol(SymbolKind.FILE.value, "")


# Building expressions


def generic(base: Expression, arguments: Iterable[Expression]) -> Expression:
    """A generic type or function with its type arguments."""
    steps = [step for argument in arguments for step in (NEXT, *argument)]
    return (*base, OPEN, *steps[1:], CLOSE) if steps else base


def as_is(value: Expression) -> Expression:
    return (*value, AS_IS)


def either(types: Iterable[Expression]) -> Expression:
    """A value of one of these types."""
    return generic((EITHER,), types)


def first_known(types: Iterable[Expression]) -> Expression:
    """A value of the first of these types that can be told."""
    return generic((FIRST_KNOWN,), types)


def called(name: str, arguments: int) -> str:
    """A name as a root or step that is about to be called, so that only a function that fits is taken."""
    return f"{name}{VARIANT}{arguments}"


def tagged(name: str, tag: object) -> str:
    """A name that matches only the same name with the same tag. Users are shown the name alone."""
    return f"{name}{TAG}{tag}"


def passing(callee: Expression, count: int, arguments: Iterable[Expression]) -> Expression:
    """A callee with those of its arguments that may tell overloads apart or fill type parameters.

    Each is `(parameter(its position), *value)`. A function's value is `RESULT`, which may be `called` with
    the count of its parameters, and then what it returns, if that is known.
    """
    return generic(callee, [(ARGUMENTS, str(count)), *arguments])


def package_name(name: str) -> str:
    """The root of an import. No wildcard is asked for it, since a wildcard may rest on this very import."""
    return f"{name}{VARIANT}{IN_PACKAGES}"


def uncalled(name: str) -> str:
    """A name that is read as a variable or a type, so that a function of that name is passed over."""
    return f"{name}{VARIANT}{NO_CALL}"


def fit(least: int, most: int | None, *, is_static: bool = False) -> Expression:
    """How many arguments a function takes, and whether it belongs to its class rather than to instances."""
    return (str(least), "" if most is None else str(most), "static" if is_static else "")


def parameter(position: int) -> str:
    """The name under which a function keeps a parameter's type, and the step that reads it.

    A callback's own first parameter is `(*callee, parameter(its position), parameter(0))`.
    """
    return f"<parameter {position}>"


# Reading scopes and expressions


def plain_name(step: str) -> str:
    return step.partition(VARIANT)[0]


def spelling(step: str) -> str:
    """The name as the source has it."""
    return plain_name(step).removeprefix(APART).partition(TAG)[0]


def without_arguments(expression: Expression) -> Expression:
    """The expression without the type arguments at its end."""
    end, depth = len(expression), 0
    while depth or expression[end - 1] == CLOSE:
        end -= 1
        depth += (expression[end] == CLOSE) - (expression[end] == OPEN)
    return expression[:end]


@lru_cache(maxsize=32_768)
def symbol_of(scope: str) -> Symbol:
    """The innermost definition, or extension, that holds `scope`."""
    kind, qualified = FILE_SYMBOL
    for segment in scope.split("/"):
        if ":" in segment:
            kind, _, name = segment.partition(":")
            name = name.partition(VARIANT)[0]
            qualified = f"{qualified}.{name}" if qualified else name
    return tuple.__new__(Symbol, (kind, qualified.replace(SLASH, "/")))


def parent_of(scope: str) -> str:
    return scope.rpartition("/")[0]


@lru_cache(maxsize=8192)
def kind_of(scope: str) -> str:
    """The kind of the definition whose own scope this is; a number for an unnamed scope."""
    return scope.rpartition("/")[2].partition(":")[0]


def enclosing_class(scope: str) -> str | None:
    while scope and kind_of(scope) not in HOLDER_KINDS:
        scope = parent_of(scope)
    return scope or None
