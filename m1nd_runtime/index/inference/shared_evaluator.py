"""An evaluator that answers once what many files ask about the same other files.

An answer must not depend on which file happened to ask first, or an updated index would differ from a fresh
one. Only cycles, the limit on depth and the asking file's own path could make it so:

- What was computed without meeting a cycle is the same wherever it is asked from, and is kept for good.
- What met one is kept only as the answer to a file's own question, which always starts from nothing.
- A question that runs too deep has no answer at all, whether or not its parts were known already.
- A question that comes to a choice among publishing files is handed back, for each file to answer itself.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from m1nd_runtime.index.inference.evaluator import DEPENDS_ON_THE_FILE, Evaluator
from m1nd_runtime.index.inference.stack import DEEP, MAX_DEPTH, with_raised_recursion_limit
from m1nd_runtime.index.lookups import Lookups, SharedAnswer
from m1nd_runtime.index.modules import Modules
from m1nd_runtime.languages.language import Language

T = TypeVar("T")


class _TooDeep(Exception):
    pass


class _DependsOnTheFile(Exception):
    pass


class SharedEvaluator(Evaluator):
    """Evaluates for all files of one language. It has no file of its own."""

    @staticmethod
    def suits(language: Language) -> bool:
        """Return whether sharing pays.

        Where names are found by namespace, nearly every answer depends on the file that asks.
        """
        return not language.family or language.exports_top_level

    def __init__(self, lookups: Lookups, modules: Modules, language: Language) -> None:
        super().__init__(lookups, modules, "", language)
        self._acyclic: dict[Hashable, SharedAnswer] = {}
        self._cyclic: dict[Hashable, SharedAnswer] = {}
        self._cycles_met = 0

    def memoized(self, key: Hashable, on_cycle: Any, compute: Callable[..., T], *arguments: Any) -> T:
        known = self._acyclic.get(key)
        if self._depth == 0:
            known = known or self._cyclic.get(key) or self._answer(key, on_cycle, compute, arguments)
        elif known is None:
            if key in self._memo:
                self._cycles_met += 1
                return self._memo[key]  # type: ignore[no-any-return]
            known = self._compute(key, on_cycle, compute, arguments)
        elif self._depth + known.height > MAX_DEPTH:
            self.lookups.reused.add(known)
            raise _TooDeep
        self.lookups.reused.add(known)
        return known.value  # type: ignore[no-any-return]

    def choose(self, name: str, paths: list[str]) -> list[str]:
        raise _DependsOnTheFile

    def _answer(
        self, key: Hashable, unknown: Any, compute: Callable[..., Any], arguments: Any
    ) -> SharedAnswer:
        def attempt() -> Any:
            try:
                known = self._compute(key, unknown, compute, arguments)
            except _TooDeep:
                return unknown
            except _DependsOnTheFile:
                return DEPENDS_ON_THE_FILE
            finally:
                self._memo.clear()
            self.lookups.reused.add(known)
            return known.value

        answer = self.lookups.record(attempt)
        return self._acyclic.get(key) or self._cyclic.setdefault(key, answer)

    def _compute(
        self, key: Hashable, on_cycle: Any, compute: Callable[..., Any], arguments: Any
    ) -> SharedAnswer:
        if self._depth >= MAX_DEPTH:
            raise _TooDeep
        if self._depth == DEEP:
            compute = with_raised_recursion_limit(compute)
        cycles_before = self._cycles_met
        self._memo[key] = on_cycle
        self._depth += 1
        try:
            answer = self.lookups.record(compute, *arguments)
        finally:
            self._depth -= 1
        if self._cycles_met == cycles_before:
            answer.height = 1 + max([each.height for each in answer.reused], default=0)
            self._acyclic[key] = answer
            del self._memo[key]
        else:
            self._memo[key] = answer.value
        return answer
