"""Names that files publish in a namespace or package, which other files reach without naming the file."""

from typing import TYPE_CHECKING

from m1nd_runtime.index.inference.matching import is_presumed
from m1nd_runtime.index.inference.overloads import fitting
from m1nd_runtime.index.inference.values import Form, Value, Values, distinct
from m1nd_runtime.languages.facts import DECLARED_IN, PASSED_ON, VARIANT, plain_name
from m1nd_runtime.languages.language import Language

if TYPE_CHECKING:
    from m1nd_runtime.index.inference.evaluator import Evaluator

_MOST_OVERLOADS = 40


class Namespaces:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def named(self, dotted: str, language: Language) -> Value:
        place = f"{DECLARED_IN}{language.family}:{dotted}"
        if not dotted or self._evaluator.lookups.has_namespace(place):
            return Value(Form.NAMESPACE, "", place)
        return Value(Form.EXTERNAL, dotted.rpartition(".")[2])

    def member(self, namespace: Value, step: str, *, is_probe: bool) -> Values | None:
        evaluator, place, name = self._evaluator, namespace.scope, plain_name(step)
        paths = evaluator.lookups.declared(name).get(place)
        if paths:
            found = evaluator.memoized((place, step), None, self._find_in_files, paths, place, step)
            if found is None and step != name and not is_probe:
                return self.member(namespace, name, is_probe=False)
            return found
        inner = f"{place}{'' if place.endswith(':') else '.'}{name}"
        if evaluator.lookups.has_namespace(inner):
            return (Value(Form.NAMESPACE, "", inner),)
        if evaluator.language.naming_calls and (found := self._reexported(place, step)):
            return found
        return None if is_probe else evaluator.types.external(name)

    def _reexported(self, place: str, step: str) -> Values | None:
        """Find a member of an object whose members the package offers as its own."""
        evaluator = self._evaluator
        for path in evaluator.lookups.declared(PASSED_ON).get(place, ()):
            for binding in evaluator.bindings(path, place, PASSED_ON) or ():
                for source in evaluator.memoized(
                    (path, binding, PASSED_ON), (), evaluator.evaluate_binding, binding, path
                ):
                    found = evaluator.members.find(source, step, is_probe=True)
                    if found and not is_presumed(found):
                        return found
        return None

    def in_folder(self, folder: str, step: str) -> Values | None:
        """Where a folder is a package, its files publish in the global namespace, and are told apart here."""
        place = f"{DECLARED_IN}{self._evaluator.language.family}:"
        everywhere = self._evaluator.lookups.declared(plain_name(step)).get(place, ())
        paths = [path for path in everywhere if path.rpartition("/")[0] == folder]
        return self._find_in_files(paths, place, step) if paths else None

    def _find_in_files(self, paths: list[str], place: str, step: str) -> Values | None:
        evaluator = self._evaluator
        name, _, arguments = step.partition(VARIANT)
        is_callable = evaluator.language.variables_are_callable
        if not arguments:
            # A module that is reopened in hundreds of files need not have them all read.
            paths = evaluator.choose(name, paths)
        offered = {
            path: chosen
            for path in paths
            if (
                chosen := fitting(
                    evaluator.bindings(path, place, name) or [], arguments, variables_are_callable=is_callable
                )
            )
        }
        chosen_paths = evaluator.choose(name, list(offered)) if offered else []
        if not chosen_paths:
            return None
        if (
            evaluator.language.has_receivers
            and sum(len(offered[path]) for path in chosen_paths) <= _MOST_OVERLOADS
        ):
            # The receiver and the arguments will tell them apart.
            return tuple(
                value
                for path in chosen_paths
                for each in offered[path]
                for value in evaluator.evaluate_binding(each, path)
            )
        found = [evaluator.combine(offered[path], path) for path in chosen_paths]
        return found[0] if len(found) == 1 else distinct([value for values in found for value in values[:1]])
