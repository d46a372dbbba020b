"""Choosing among the bindings of one name by how it is used."""

from m1nd_runtime.languages.facts import NO_CALL, Binding, BindingForm, SymbolKind, kind_of

_FUNCTION = SymbolKind.FUNCTION.value


def fitting(
    bindings: list[Binding], arguments: str, *, variables_are_callable: bool, on_class: bool | None = None
) -> list[Binding]:
    """Return the bindings that fit, or none if the search should go on. `arguments` is "" outside a call."""
    functions = [
        each for each in bindings if each.how == BindingForm.DEFINITION and kind_of(each.scope) == _FUNCTION
    ]
    others = [each for each in bindings if each not in functions]
    if arguments == NO_CALL:
        return others
    if arguments:
        if not variables_are_callable:
            others = [each for each in others if each.how == BindingForm.ALIAS or _is_type(each)]
        fits = [each for each in functions if not each.expression or _takes(each, int(arguments))]
        bindings = fits + [each for each in others if not fits or each.how == BindingForm.ALIAS]
    elif others and any(each.expression for each in functions):
        bindings = others
    if on_class is None or len(bindings) < 2:
        return bindings
    return [each for each in bindings if each not in functions or _is_static(each) == on_class] or bindings


def _takes(function: Binding, count: int) -> bool:
    least, most = function.expression[:2]
    return count < 0 or (int(least) <= count and (not most or count <= int(most)))


def _is_static(function: Binding) -> bool:
    return function.expression[2:3] == ("static",)


def _is_type(binding: Binding) -> bool:
    return binding.how == BindingForm.DEFINITION and kind_of(binding.scope) != SymbolKind.VARIABLE
