"""The calls in a file, by name. The index keeps no call into a library, so the file is read again."""

import re
from collections import defaultdict
from typing import NamedTuple

from m1nd_runtime.index.snapshot import File, Snapshot
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import (
    CALL,
    CLOSE,
    FIRST_KNOWN,
    LITERAL,
    MODULE,
    NAMESPACE,
    NEXT,
    OPEN,
    UNKNOWN,
    BindingForm,
    Expression,
    Facts,
    Relation,
    parent_of,
    plain_name,
    spelling,
    symbol_of,
)
from m1nd_runtime.languages.parsing import parse
from m1nd_runtime.wire import clip

_SEPARATORS = re.compile(r"::|->|[/\\:]")
_ALIASES_FOLLOWED = 3


class NamedCall(NamedTuple):
    line: int
    name: str
    """The callee's dotted name. An imported or assigned name is replaced by what it stands for."""


def calls_in(snapshot: Snapshot, file: File) -> dict[str, list[NamedCall]]:
    """Return a file's calls in order, grouped by the qualified name of the definition that makes them."""
    language = languages().get(file.language or "")
    facts = parse(language, snapshot.text(file.path) or "") if language else Facts()
    calls = defaultdict(set)
    for use in facts.uses:
        if use.relation == Relation.CALLS and (name := _dotted(facts, use.expression, use.scope)):
            calls[symbol_of(use.user).qualified].add(NamedCall(use.line, name))
    return {caller: sorted(made) for caller, made in calls.items()}


def bare(expression: Expression) -> Expression:
    """Remove what the expression's brackets hold. Where it has several readings, keep the first."""
    steps, depth = [], 0
    for place, step in enumerate(expression):
        depth += step == OPEN
        if depth == 0:
            steps.append(step)
        elif depth == 1 and expression[0] == FIRST_KNOWN and len(steps) == 1 and step in (NEXT, CLOSE):
            steps = [*bare(expression[2:place]), FIRST_KNOWN]
        depth -= step == CLOSE
    return tuple(steps)


def _dotted(facts: Facts, expression: Expression, scope: str) -> str:
    expression = bare(expression)
    for _ in range(_ALIASES_FOLLOWED):
        root = plain_name(expression[0])
        while (scope, root) not in facts.bindings and scope:
            scope = parent_of(scope)
        bindings = facts.bindings.get((scope, root), ())
        known = [
            each
            for each in bindings
            if each.how in (BindingForm.ALIAS, BindingForm.ASSIGNED) and each.expression
        ]
        meant = bare(known[0].expression) if len(known) == 1 else (CALL,)
        # What a call returns has no name of its own, and the variable's says more.
        if any(step.startswith(("(", "<")) and step not in (MODULE, NAMESPACE) for step in meant):
            break
        expression, scope = meant + expression[1:], known[0].scope
    names = [spelling(step) for step in expression]
    dotted = ".".join(name for name in names if name and name != "default" and name[0] not in "(<")
    # A method of an object that has no name must not pass for a function.
    is_method = expression[0] in (UNKNOWN, LITERAL)
    return clip("." * is_method + _SEPARATORS.sub(".", dotted).lstrip("$."), 200) if dotted else ""
