"""Facts for a language in which a type implements an interface merely by having its methods."""

from typing import Final

from m1nd_runtime.languages.base.namespaces import NamespaceReader
from m1nd_runtime.languages.facts import (
    ADDED_TO,
    BASES,
    EXTENDED,
    INTERFACES,
    SHAPES,
    TYPE_PARAMETERS,
    Binding,
    BindingForm,
    symbol_of,
    without_arguments,
)

_ANY_TYPES: Final = ""


def add_shape(reader: NamespaceReader, name: str, counts: str, types: str) -> None:
    """The current type or interface has this method. Where it is generic, only the counts are compared."""
    holder, bindings = reader.scope, reader.facts.bindings
    shape = (name, counts, _ANY_TYPES if (holder, TYPE_PARAMETERS) in bindings else types)
    reader.bind(holder, SHAPES, Binding(BindingForm.ALIAS, shape, ""))
    if (holder, EXTENDED) in bindings:
        type_name = symbol_of(holder).name
        place = f"{ADDED_TO}{reader.FAMILY}:{type_name}"
        reader.bind(place, SHAPES + type_name, Binding(BindingForm.DEFINITION, (), holder))


def publish_interface(reader: NamespaceReader) -> None:
    """Publish the interface under one of its methods, or else under its bases, so that types can find it."""
    scope, bindings = reader.scope, reader.facts.bindings
    # The longest name is likely the rarest, and so brings the fewest types to try.
    names = sorted((each.expression[0] for each in bindings.get((scope, SHAPES), ())), key=len)[-1:]
    for name in names or [
        without_arguments(each.expression)[-1] for each in bindings.get((scope, BASES), ())
    ]:
        reader.bind(
            f"{ADDED_TO}{reader.FAMILY}:{INTERFACES}",
            INTERFACES + name,
            Binding(BindingForm.DEFINITION, (), scope),
        )
