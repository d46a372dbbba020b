"""The names and modules that an edit uses, or leaves in use, though nothing defines them."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from m1nd_runtime.impact.changes.call_checks import Diagnostic, FileInspection, new_diagnostics
from m1nd_runtime.impact.changes.overlay import UseTarget
from m1nd_runtime.languages.conventions import MEMBER_HOOKS
from m1nd_runtime.languages.facts import MODULE, STAR_IMPORTS, BindingForm, Relation, parent_of, spelling
from m1nd_runtime.languages.syntax_context import is_tried


class UndefinedNames:
    """Reports only the undefined names that are new in the files which `now` replaces."""

    def __init__(self, was: FileInspection, now: FileInspection) -> None:
        self._was, self._now = _Names(was), _Names(now)
        self._checks = now.checks
        self._altered = sorted(now.overlay.contents)

    def broken(self) -> Iterator[Diagnostic]:
        for path in self._altered:
            yield from new_diagnostics(self._now.undefined(path), self._was.undefined(path))
            yield from self._new_missing_modules(path, is_tried=False)
            if not self._lists_globals(path):
                gone = self._was.bound_at_top(path) - self._now.bound_at_top(path)
                yield from self._now.roots_left_unbound(path, gone)

    def risks(self) -> Iterator[Diagnostic]:
        yield from self._dropped_imports()
        for path in self._altered:
            yield from self._new_missing_modules(path, is_tried=True)
            if not self._lists_globals(path):
                found = new_diagnostics(self._now.unfamiliar_names(path), self._was.unfamiliar_names(path))
                for each in {each.message: each for each in reversed(found)}.values():
                    yield replace(each, message=f"{each.message}, unless it is a global")

    def _new_missing_modules(self, path: str, *, is_tried: bool) -> list[Diagnostic]:
        found = new_diagnostics(self._now.missing_modules(path), self._was.missing_modules(path))
        return [each for each in found if self._now.is_tried(path, each.line) == is_tried]

    def _lists_globals(self, path: str) -> bool:
        checks = self._checks(path)
        return checks is not None and checks.unbound_names() is not None

    def _dropped_imports(self) -> Iterator[Diagnostic]:
        """Yield the names that are imported in several branches, and have lost one of their imports."""
        for path in self._altered:
            was, now = self._was.imports_at_top(path), self._now.imports_at_top(path)
            fewer = {name for name, count in now.items() if count < was[name]}
            for use in self._now.overlay.uses(path) if fewer else ():
                if (name := use.expression[0]) in fewer:
                    fewer.remove(name)
                    yield Diagnostic("undefined_name", path, use.line, f"`{name}` lost one of its imports")


class _Names:
    """Finds the undefined names in one overlay."""

    def __init__(self, inspection: FileInspection) -> None:
        self._inspection = inspection
        self.overlay = inspection.overlay

    def undefined(self, path: str) -> Iterator[Diagnostic]:
        """Names that nothing in reach defines, and imports of what a module of the project lacks."""
        checks = self._inspection.checks(path)
        for name, line in ((checks and checks.unbound_names()) or {}).items():
            yield Diagnostic("undefined_name", path, line, f"nothing defines `{name}`")
        imports = [
            use for use in self.overlay.uses(path) if use.expression[0] == MODULE and len(use.expression) == 3
        ]
        imports = [use for use in imports if use.relation == Relation.IMPORTS]
        modules = self.overlay.resolve(path, [use._replace(expression=use.expression[:2]) for use in imports])
        for use, module, named in zip(imports, modules, self.overlay.resolve(path, imports), strict=True):
            name = spelling(use.expression[2])
            if module.targets and named.is_unknown and self._surely_lacks(module.targets[0].path, name):
                yield Diagnostic(
                    "undefined_name", path, use.line, f"{module.targets[0].path} has no `{name}`"
                )
        yield from self._missing_members(path)

    def missing_modules(self, path: str) -> Iterator[Diagnostic]:
        """Relative imports that lead to no file, not even an ignored one."""
        checks, overlay = self._inspection.checks(path), self.overlay
        lines = {
            use.expression[1]: use
            for use in reversed(overlay.uses(path))
            if use.relation == Relation.IMPORTS and use.expression[0] == MODULE
        }
        uses = [use._replace(expression=use.expression[:2]) for use in lines.values()]
        for use, outcome in zip(uses, overlay.resolve(path, uses), strict=True):
            relative = checks.relative_path(use.expression[1]) if checks and not outcome.targets else None
            if relative and not self._may_be_there(posixpath.join(posixpath.dirname(path), relative)):
                yield Diagnostic(
                    "undefined_name", path, use.line, f"there is no module `{use.expression[1]}`"
                )

    def unfamiliar_names(self, path: str) -> Iterator[Diagnostic]:
        """Yield the names that no scope binds and that the project has not used before.

        This serves languages whose globals cannot be listed.
        """
        roots = {use.expression[0] for use in self.overlay.uses(path) if use.relation != Relation.OVERRIDES}
        snapshot, checks = self.overlay.snapshot, self._inspection.checks(path)
        roots -= checks.GLOBAL_TYPES if checks else set()
        names = {each for each in roots if each.isidentifier() and not snapshot.possible_uses(each)}
        return self.roots_left_unbound(path, names)

    def imports_at_top(self, path: str) -> Counter[str]:
        bindings = self.overlay.bindings(path).items()
        return Counter(
            name
            for (scope, name), listed in bindings
            for each in listed
            if not scope and each.how == BindingForm.ALIAS and not name.startswith(("<", "."))
        )

    def is_tried(self, path: str, line: int) -> bool:
        checks = self._inspection.checks(path)
        return checks is not None and is_tried(checks.root, line - 1)

    def bound_at_top(self, path: str) -> set[str]:
        return {name for scope, name in self.overlay.bindings(path) if not scope}

    def roots_left_unbound(self, path: str, names: set[str]) -> Iterator[Diagnostic]:
        """The uses of these names that no scope of the file binds, such as those of a deleted import."""
        bindings = self.overlay.bindings(path)
        uses = [use for use in self.overlay.uses(path) if use.expression[0] in names]
        roots = self.overlay.resolve(path, [use._replace(expression=use.expression[:1]) for use in uses])
        for use, root in zip(uses, roots, strict=True):
            scope, name = use.scope, use.expression[0]
            while scope and (scope, name) not in bindings:
                scope = parent_of(scope)
            if not scope and root.is_unknown:
                yield Diagnostic("undefined_name", path, use.line, f"nothing defines `{name}`")

    def _missing_members(self, path: str) -> Iterator[Diagnostic]:
        """Calls of a name that nothing in the project has, on one of its own modules or objects."""
        overlay = self.overlay
        uses = overlay.uses(path) if self._inspection.knows_signatures(path) else []
        calls = [use for use in uses if use.relation == Relation.CALLS and len(use.expression) > 1]
        for use, outcome in zip(calls, overlay.resolve(path, calls), strict=True):
            name = use.expression[-1]
            if outcome.is_unknown and name.isidentifier() and self._occurs_nowhere_else(name):
                holder = overlay.closed_holder(path, use)
                if holder and self._cannot_have(holder, name):
                    label = holder.symbol.qualified or holder.path
                    yield Diagnostic("undefined_name", path, use.line, f"{label} has no `{name}`")

    def _may_be_there(self, place: str) -> bool:
        folder, _, name = posixpath.normpath(place).rpartition("/")
        if folder.partition("/")[0] == ".." or name in (".", ".."):
            return True
        inside = f"{folder}/" if folder else ""
        beside = [each.removeprefix(inside) for each in self.overlay.contents if each.startswith(inside)]
        with suppress(OSError, ValueError):
            beside += os.listdir(self.overlay.snapshot.workspace.root / folder)
        return any(re.split(r"[./]", each)[0] == name.partition(".")[0] for each in beside)

    def _occurs_nowhere_else(self, name: str) -> bool:
        """A subclass or a patch may supply a name that is defined, set or used anywhere else."""
        overlay, snapshot = self.overlay, self.overlay.snapshot
        written = re.compile(rf"""\b{name}\s*[?!]?[=:]|["']{name}["']""")
        defined = (row.qualified for path in overlay.contents for row in overlay.symbols(path))
        return not (
            name.startswith("__")
            or snapshot.nodes_named(name)
            or snapshot.possible_uses(name)
            or any(each.rpartition(".")[2] == name for each in defined)
            or any(written.search(text or "") for text in overlay.contents.values())
        )

    def _cannot_have(self, holder: UseTarget, name: str) -> bool:
        if not holder.scope:
            return self._surely_lacks(holder.path, name)
        checks = self._inspection.checks(holder.path)
        is_given = checks is None or name in checks.MEMBERS_OF_ALL
        return not (is_given or self._inspection.is_decorated(holder) or self.overlay.problem(holder.path))

    def _surely_lacks(self, module: str, name: str) -> bool:
        bound = self.bound_at_top(module)
        is_open = (
            STAR_IMPORTS in bound
            or bound & MEMBER_HOOKS
            or (".default" in bound and not module.endswith("ts"))
        )
        return not (is_open or self.overlay.problem(module) or {name, f".{name}"} & bound)
