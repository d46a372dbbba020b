"""The project's single tests, found file by file as they are asked for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from m1nd_runtime.impact.memo import TextMemo
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.testing import Runner, SingleTest, runner_of
from m1nd_runtime.wire import clip

_FILES_KEPT = 300
_TERMS_KEPT = 2_000
_MAX_NAME_CHARS = 300
_MAX_COMMAND_CHARS = 1_500


@dataclass(frozen=True)
class SuggestedTest:
    file_path: str
    name: str
    command: str | None
    evidence: str
    """This is `direct`, `indirect`, `possible` or `words`, or in a review `changed`."""


class TestText:
    """A test's text and terms. The terms are computed only for the tests that are scored."""

    def __init__(self, test: SingleTest, lines: list[str]) -> None:
        self._test = test
        self.text = "\n".join(lines[test.lines.start - 1 : test.lines.stop - 1])

    @cached_property
    def title(self) -> frozenset[str]:
        return frozenset(terms_of(" ".join([*self._test.path.split("/")[-2:], *self._test.names])).split())

    @cached_property
    def body(self) -> frozenset[str]:
        return frozenset(terms_of(self.text).split())


class TermOccurrences(NamedTuple):
    """The test files that hold a term."""

    in_text: dict[str, int]
    """The term's count in each file."""
    in_path: list[str]


class _RecordingFiles:
    """The files as a runner sees them. It records each file that the runner reads."""

    def __init__(self, sources: Sources) -> None:
        self.exists, self.names_in = sources.exists, sources.names_in
        self._sources = sources
        self.read: dict[str, str | None] = {}

    def text(self, path: str) -> str | None:
        text = self.read[path] = self._sources.text(path)
        return text


class _Found(NamedTuple):
    tests: dict[SingleTest, TestText]
    settings: dict[str, str | None]
    """The text of the other files that decided what counts as a test."""


def _test_files(snapshot: Snapshot) -> dict[int, str]:
    return {
        file.id: file.path for file in snapshot.files.values() if _is_test(file) and runner_of(file.language)
    }


def _is_test(file: File) -> bool:
    return file.role == Role.TEST


def _tests_found(snapshot: Snapshot) -> TextMemo[_Found]:
    return TextMemo(_FILES_KEPT)


def _occurrences_found(snapshot: Snapshot) -> dict[str, TermOccurrences]:
    return {}


class Suite:
    def __init__(self, snapshot: Snapshot) -> None:
        self.sources = snapshot.keep(Sources)
        self.test_files = snapshot.keep_across_edits(_test_files)
        self._found = snapshot.keep_across_edits(_tests_found)
        self._occurrences = snapshot.keep_across_edits(_occurrences_found, _is_test)

    def may_hold_tests(self, path: str) -> bool:
        file = self.sources.snapshot.files_by_path[path]
        runner = runner_of(file.language)
        if runner is None or _is_test(file):
            return runner is not None
        return runner.INLINE_MARK is not None and runner.INLINE_MARK in (self.sources.text(path) or "")

    def tests_in(self, path: str) -> dict[SingleTest, TestText]:
        sources = self.sources
        if not self.may_hold_tests(path) or (text := sources.text(path)) is None:
            return {}
        known = self._found.get(path, text)
        if known and all(sources.text(each) == was for each, was in known.settings.items()):
            return known.tests
        root, files = sources.tree(path), _RecordingFiles(sources)
        found = self._runner(path)(files).tests_in(path, root) if root else ()
        lines = text.split("\n")
        tests = {test: TestText(test, lines) for test in sorted(found, key=lambda test: test.lines.start)}
        return self._found.put(path, text, _Found(tests, files.read)).tests

    def suggest(self, test: SingleTest, evidence: str) -> SuggestedTest:
        runner = self._runner(test.path)(self.sources)
        command = runner.command(test)
        is_usable = command is not None and len(command) <= _MAX_COMMAND_CHARS
        name = clip(runner.SEPARATOR.join(test.names), _MAX_NAME_CHARS)
        return SuggestedTest(test.path, name, command if is_usable else None, evidence)

    def occurrences(self, term: str) -> TermOccurrences:
        if term not in self._occurrences:
            if len(self._occurrences) >= _TERMS_KEPT:
                self._occurrences.clear()
            postings, paths = self.sources.snapshot.postings(term), self.test_files
            self._occurrences[term] = TermOccurrences(
                {paths[each]: count for each, count in postings.text.items() if each in paths},
                [paths[each] for each in postings.paths if each in paths],
            )
        return self._occurrences[term]

    def rarity(self, term: str) -> float:
        """Return 1 for a term in one test file, falling to nearly 0 for a term in all of them."""
        total = len(self.test_files) + 1
        return math.log((total + 1) / max(1, len(self.occurrences(term).in_text))) / math.log(total + 1)

    def _runner(self, path: str) -> type[Runner]:
        runner = runner_of(self.sources.snapshot.files_by_path[path].language)
        assert runner is not None
        return runner
