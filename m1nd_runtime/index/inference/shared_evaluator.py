"""What many files ask of the same other files, worked out once.

An answer must not depend on which file happened to ask first, or an updated index would differ from a fresh
one. Only cycles, the limit on depth and the asker's own place could make it so:

- What was computed without meeting a cycle is the same wherever it is asked from, and is kept for good.
- What met one is kept only as the answer to a file's own question, which always starts from nothing.
- A question that runs too deep has no answer at all, whether or not its parts were known already.
- A question that comes to a choice among publishing files is handed back, for each file to answer itself.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from m1nd_runtime.index.inference.evaluator import UP_TO_THE_ASKER, Evaluator
from m1nd_runtime.index.inference.stack import DEEP, MAX_DEPTH, with_room
from m1nd_runtime.index.lookups import Lookups, Shared
from m1nd_runtime.index.modules import Modules
from m1nd_runtime.languages.language import Language

T = TypeVar("T")


class _TooDeep(Exception):
    pass


class _UpToTheAsker(Exception):
    pass


class SharedEvaluator(Evaluator):
    """Serves all files of one language. It has no file of its own."""

    @staticmethod
    def suits(language: Language) -> bool:
        """Where names are found by namespace and not by file, nearly every question would be handed back."""
        return not language.family or language.exports_top_level

    def __init__(self, lookups: Lookups, modules: Modules, language: Language) -> None:
        super().__init__(lookups, modules, "", language)
        self._acyclic: dict[Hashable, Shared] = {}
        self._cyclic: dict[Hashable, Shared] = {}
        self._cycles_met = 0

    def once(self, key: Hashable, in_a_cycle: Any, compute: Callable[..., T], *arguments: Any) -> T:
        known = self._acyclic.get(key)
        if self._depth == 0:
            known = known or self._cyclic.get(key) or self._answer(key, in_a_cycle, compute, arguments)
        elif known is None:
            if key in self._memo:
                self._cycles_met += 1
                return self._memo[key]  # type: ignore[no-any-return]
            known = self._compute(key, in_a_cycle, compute, arguments)
        elif self._depth + known.height > MAX_DEPTH:
            self.lookups.reused.add(known)
            raise _TooDeep
        self.lookups.reused.add(known)
        return known.value  # type: ignore[no-any-return]

    def choose(self, name: str, paths: list[str]) -> list[str]:
        raise _UpToTheAsker

    def _answer(self, key: Hashable, unknown: Any, compute: Callable[..., Any], arguments: Any) -> Shared:
        def attempt() -> Any:
            try:
                known = self._compute(key, unknown, compute, arguments)
            except _TooDeep:
                return unknown
            except _UpToTheAsker:
                return UP_TO_THE_ASKER
            finally:
                self._memo.clear()
            self.lookups.reused.add(known)
            return known.value

        answer = self.lookups.record(attempt)
        return self._acyclic.get(key) or self._cyclic.setdefault(key, answer)

    def _compute(self, key: Hashable, in_a_cycle: Any, compute: Callable[..., Any], arguments: Any) -> Shared:
        if self._depth >= MAX_DEPTH:
            raise _TooDeep
        if self._depth == DEEP:
            compute = with_room(compute)
        cycles_before = self._cycles_met
        self._memo[key] = in_a_cycle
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
