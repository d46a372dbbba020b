"""What a variant of the tree gets wrong: syntax, names that nothing defines, calls that do not fit."""

import os
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from m1nd_runtime.graph.users import AMBIGUOUS
from m1nd_runtime.impact.variant import Target, Variant
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.catalog import extension_of, languages
from m1nd_runtime.languages.checks import Checks, checks_for
from m1nd_runtime.languages.conventions import MEMBER_HOOKS
from m1nd_runtime.languages.facts import (
    MODULE,
    STAR_IMPORTS,
    TYPE_KINDS,
    VARIANT,
    Bound,
    Relation,
    Use,
    parent_of,
    spelling,
    symbol_of,
    without_arguments,
)
from m1nd_runtime.languages.manifests import jsonc_fault
from m1nd_runtime.languages.syntax import is_tried


@dataclass(frozen=True)
class Fault:
    kind: str
    file_path: str
    line: int
    message: str
    repo: str | None = None
    """The federated repository that it is in, if not the bound one."""


Overrides = dict[tuple[str, str], list[tuple[str, str]]]
"""For a method, by path and qualified name, those that a call of it may run instead."""


def beyond(now: Iterable[Fault], before: Iterable[Fault]) -> list[Fault]:
    """The faults that were not there before. Lines move, so they are compared by what they say."""
    found = list(now)
    allowed = Counter(each.message for each in before) if found else Counter()
    new = []
    for each in found:
        allowed[each.message] -= 1
        if allowed[each.message] < 0:
            new.append(each)
    return new


class Inspection:
    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.checks = cache(self._checks)
        self.passed_on = cache(lambda path: checks.passed_on() if (checks := self.checks(path)) else set())
        self.spreading_lines = cache(self._spreading_lines)
        self.signatures = cache(lambda path: checks.signatures() if (checks := self.checks(path)) else {})

    def syntax_errors(self, path: str) -> list[Fault]:
        checks, text = self.checks(path), self.variant.text(path)
        found = checks.syntax_errors() if checks else _data_errors(extension_of(path), text) if text else []
        return [Fault("syntax_error", path, line, message) for line, message in found]

    def undefined(self, path: str) -> Iterator[Fault]:
        """Names that nothing in reach defines, and imports of what a module of the project lacks."""
        checks = self.checks(path)
        for name, line in ((checks and checks.unbound_names()) or {}).items():
            yield Fault("undefined_name", path, line, f"nothing defines `{name}`")
        imports = [
            use for use in self.variant.uses(path) if use.expression[0] == MODULE and len(use.expression) == 3
        ]
        imports = [use for use in imports if use.relation == Relation.IMPORTS]
        modules = self.variant.resolve(path, [use._replace(expression=use.expression[:2]) for use in imports])
        for use, module, named in zip(imports, modules, self.variant.resolve(path, imports), strict=True):
            name = spelling(use.expression[2])
            if module.targets and named.is_unknown and self._surely_lacks(module.targets[0].path, name):
                yield Fault("undefined_name", path, use.line, f"{module.targets[0].path} has no `{name}`")
        yield from self._missing_members(path)

    def missing_modules(self, path: str) -> Iterator[Fault]:
        """Relative imports that lead to no file, not even an ignored one."""
        checks, variant = self.checks(path), self.variant
        lines = {
            use.expression[1]: use
            for use in reversed(variant.uses(path))
            if use.relation == Relation.IMPORTS and use.expression[0] == MODULE
        }
        uses = [use._replace(expression=use.expression[:2]) for use in lines.values()]
        for use, outcome in zip(uses, variant.resolve(path, uses), strict=True):
            relative = checks.relative_path(use.expression[1]) if checks and not outcome.targets else None
            if relative and not self._may_be_there(posixpath.join(posixpath.dirname(path), relative)):
                yield Fault("undefined_name", path, use.line, f"there is no module `{use.expression[1]}`")

    def strange_names(self, path: str) -> Iterator[Fault]:
        """Where globals cannot be listed: names that no scope binds, and that the project has not used so."""
        roots = {use.expression[0] for use in self.variant.uses(path) if use.relation != Relation.OVERRIDES}
        snapshot, checks = self.variant.snapshot, self.checks(path)
        roots -= checks.GLOBAL_TYPES if checks else set()
        names = {each for each in roots if each.isidentifier() and not snapshot.possible_uses(each)}
        return self.roots_left_unbound(path, names)

    def imports_at_top(self, path: str) -> Counter[str]:
        bindings = self.variant.bindings(path).items()
        return Counter(
            name
            for (scope, name), listed in bindings
            for each in listed
            if not scope and each.how == Bound.ALIAS and not name.startswith(("<", "."))
        )

    def is_stub(self, node: Node) -> bool:
        """Whether a method leaves its work to those that override it."""
        checks, rows = self.checks(node.path), self.variant.symbols(node.path)
        row = next((each for each in rows if each[:2] == (node.kind, node.qualified)), None)
        return bool(checks and row and checks.is_stub(row.line_start, row.line_end))

    def _spreading_lines(self, path: str) -> set[int]:
        """Those with a call whose arguments cannot be counted."""
        checks = self.checks(path)
        return {call.line for call in (checks.calls() if checks else ()) if call.is_spread}

    def is_tried(self, path: str, line: int) -> bool:
        checks = self.checks(path)
        return checks is not None and is_tried(checks.root, line - 1)

    def knows_signatures(self, path: str) -> bool:
        checks = self.checks(path)
        return checks is not None and checks.KNOWS_SIGNATURES

    def judges_calls(self, path: str, callee: Node) -> bool:
        """Whether `misfits` would see a call in this file that passes the wrong arguments to `callee`."""
        if self.knows_signatures(path):
            return callee.qualified in self.signatures(callee.path)
        bindings = (each for listed in self.variant.bindings(callee.path).values() for each in listed)
        counted = (each for each in bindings if each.how == Bound.DEFINITION and each.expression)
        return any(symbol_of(each.scope).qualified == callee.qualified for each in counted)

    def bound_at_top(self, path: str) -> set[str]:
        return {name for scope, name in self.variant.bindings(path) if not scope}

    def roots_left_unbound(self, path: str, names: set[str]) -> Iterator[Fault]:
        """The uses of these names that no scope of the file binds, such as those of a deleted import."""
        bindings = self.variant.bindings(path)
        uses = [use for use in self.variant.uses(path) if use.expression[0] in names]
        roots = self.variant.resolve(path, [use._replace(expression=use.expression[:1]) for use in uses])
        for use, root in zip(uses, roots, strict=True):
            scope, name = use.scope, use.expression[0]
            while scope and (scope, name) not in bindings:
                scope = parent_of(scope)
            if not scope and root.is_unknown:
                yield Fault("undefined_name", path, use.line, f"nothing defines `{name}`")

    def misfits(self, path: str, overrides: Overrides) -> Iterator[Fault]:
        checks = self.checks(path)
        if checks is None:
            return
        yield from (Fault("call_does_not_fit", path, *each) for each in checks.misfits_with_the_language())
        uses = [use for use in self.variant.uses(path) if use.relation == Relation.CALLS]
        if not checks.KNOWS_SIGNATURES:
            yield from self._wrong_counts(path, uses)
            return
        callees: dict[tuple[int, str], set[Target | None]] = {}
        for use, target in zip(uses, self._callees(path, uses, checks.CONSTRUCTOR), strict=True):
            callees.setdefault((use.line, spelling(use.expression[-1])), set()).add(target)
        for call in checks.calls() if uses else ():
            target, *others = callees.get((call.line, call.name), {None})
            if target is None or others:
                continue
            named = (target.path, target.symbol.qualified)
            for home, qualified in [named, *(() if call.is_static else overrides.get(named, ()))]:
                reasons = [signature.misfit(call) for signature in self.signatures(home).get(qualified, ())]
                if reasons and all(reasons):
                    yield Fault("call_does_not_fit", path, call.line, f"calling {qualified}, {reasons[-1]}")
                    break

    def _missing_members(self, path: str) -> Iterator[Fault]:
        """Calls of a name that nothing in the project has, on one of its own modules or objects."""
        variant = self.variant
        uses = variant.uses(path) if self.knows_signatures(path) else []
        calls = [use for use in uses if use.relation == Relation.CALLS and len(use.expression) > 1]
        for use, outcome in zip(calls, variant.resolve(path, calls), strict=True):
            name = use.expression[-1]
            if outcome.is_unknown and name.isidentifier() and self._is_unheard_of(name):
                holder = variant.closed_holder(path, use)
                if holder and self._cannot_have(holder, name):
                    label = holder.symbol.qualified or holder.path
                    yield Fault("undefined_name", path, use.line, f"{label} has no `{name}`")

    def _may_be_there(self, place: str) -> bool:
        folder, _, name = posixpath.normpath(place).rpartition("/")
        if folder.partition("/")[0] == ".." or name in (".", ".."):
            return True
        inside = f"{folder}/" if folder else ""
        beside = [each.removeprefix(inside) for each in self.variant.contents if each.startswith(inside)]
        with suppress(OSError, ValueError):
            beside += os.listdir(self.variant.snapshot.workspace.root / folder)
        return any(re.split(r"[./]", each)[0] == name.partition(".")[0] for each in beside)

    def _is_unheard_of(self, name: str) -> bool:
        """A subclass or a patch may supply a name that is defined, set or used anywhere else."""
        variant, snapshot = self.variant, self.variant.snapshot
        written = re.compile(rf"""\b{name}\s*[?!]?[=:]|["']{name}["']""")
        defined = (row.qualified for path in variant.contents for row in variant.symbols(path))
        return not (
            name.startswith("__")
            or snapshot.nodes_named(name)
            or snapshot.possible_uses(name)
            or any(each.rpartition(".")[2] == name for each in defined)
            or any(written.search(text or "") for text in variant.contents.values())
        )

    def _cannot_have(self, holder: Target, name: str) -> bool:
        if not holder.scope:
            return self._surely_lacks(holder.path, name)
        checks = self.checks(holder.path)
        is_given = checks is None or name in checks.MEMBERS_OF_ALL
        return not (is_given or self._is_decorated(holder) or self.variant.problem(holder.path))

    def _checks(self, path: str) -> Checks | None:
        language, text = self.variant.languages.get(path), self.variant.text(path)
        if language not in languages() or text is None or "plain text" in (self.variant.problem(path) or ""):
            return None
        return checks_for(language or "", text)

    def _surely_lacks(self, module: str, name: str) -> bool:
        bound = self.bound_at_top(module)
        is_open = (
            STAR_IMPORTS in bound
            or bound & MEMBER_HOOKS
            or (".default" in bound and not module.endswith("ts"))
        )
        return not (is_open or self.variant.problem(module) or {name, f".{name}"} & bound)

    def _callees(self, path: str, uses: list[Use], constructor: str) -> list[Target | None]:
        """The one function that each call runs, which for a class is its constructor, or else the class."""
        found = [_only(each.targets) for each in self.variant.resolve(path, uses)]
        making = {at: uses[at] for at, each in enumerate(found) if each and each.symbol.kind in TYPE_KINDS}
        asked = [use._replace(expression=(*use.expression, constructor)) for use in making.values()]
        for at, outcome in zip(making, self.variant.resolve(path, asked), strict=True):
            made, runs = found[at], _only(outcome.targets)
            # A class that inherits its constructor may get another from a decorator or a metaclass.
            is_generated = made and runs and parent_of(runs.scope) != made.scope and self._is_decorated(made)
            found[at] = made if is_generated or runs is None else runs
        return found

    def _is_decorated(self, made: Target) -> bool:
        row = next((each for each in self.variant.symbols(made.path) if each[:2] == made.symbol), None)
        lines = (self.variant.text(made.path) or "").split("\n")
        return row is None or lines[row.line_start - 1].lstrip().startswith("@")

    def _wrong_counts(self, path: str, uses: list[Use]) -> Iterator[Fault]:
        """Where a language's facts have the number of a call's arguments and of each overload's."""
        for use, outcome in zip(uses, self.variant.resolve(path, uses), strict=True):
            name, _, count = without_arguments(use.expression)[-1].partition(VARIANT)
            target = _only(outcome.targets)
            if target is None or target.resolution != "exact" or not count.isdigit():
                continue
            fits = [
                each.expression
                for listed in self.variant.bindings(target.path).values()
                for each in listed
                if each.how == Bound.DEFINITION
                and each.scope.partition(VARIANT)[0] == target.scope.partition(VARIANT)[0]
            ]
            fits = [each for each in fits if each]
            if fits and not any(int(least) <= int(count) <= int(most or count) for least, most, *_ in fits):
                message = f"calling {target.symbol.qualified}, no `{spelling(name)}` takes {count} arguments"
                yield Fault("call_does_not_fit", path, use.line, message)


def _only(targets: list[Target]) -> Target | None:
    return targets[0] if len(targets) == 1 and targets[0].resolution != AMBIGUOUS else None


def _data_errors(extension: str, text: str) -> list[tuple[int, str]]:
    if extension == ".json" and (fault := jsonc_fault(text)):
        return [(int(last) if (last := fault.rpartition(" ")[2]).isdigit() else 1, "not valid JSON")]
    if extension in (".yaml", ".yml"):
        return _yaml_errors(text)
    try:
        if extension == ".toml":
            tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        return [(1, f"not valid TOML: {error}")]
    return []


def _yaml_errors(text: str) -> list[tuple[int, str]]:
    """A template is no YAML until it is filled in."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        if not re.search(r"(?<!\$)\{\{|\{%|<%", text):
            list(YAML(typ="safe", pure=True).parse(text))
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return [(mark.line + 1 if mark else 1, f"not valid YAML: {getattr(error, 'problem', error)}")]
    return []
