"""GoogleTest, Catch2 and doctest cases, and test programs with a `main`, run by CTest or make."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from tree_sitter import Node

from m1nd_runtime.languages.paths import folders_above
from m1nd_runtime.languages.syntax import text_of
from m1nd_runtime.languages.testing import Runner, SingleTest, below, literal_pattern, shell

# These are macros, which the grammar reads in several ways, so they are found in the text.
_CASE = re.compile(
    r"""(?mx)^(?P<indent>[ \t]*)(?:
        (?P<macro>TEST|TEST_F|TEST_P|TYPED_TEST|TYPED_TEST_P)\(\s*(?P<suite>\w+)\s*,\s*(?P<name>\w+)\s*\)
        | TEST_CASE(?:_METHOD|_FIXTURE)?\(\s*(?:\w+\s*,\s*)?"(?P<title>[^"\\\n]+)"
    )"""
)
_MAIN = re.compile(r"(?m)^(?:int\s+)?main\s*\(")
_DISCOVERS = re.compile(r"_discover_tests|gtest_add_tests")
_EXECUTABLE = re.compile(r"(?i)add_executable\s*\(\s*([\w.+-]+)([^)]*)")
_ADDED_TEST = re.compile(r"""(?i)add_test\s*\(\s*(?:NAME\s+)?"?([\w.+:-]+)"?\s([^)]*)""")


class CRunner(Runner):
    LANGUAGES = ("c", "cpp")

    def tests_in(self, path: str, root: Node) -> Iterator[SingleTest]:
        source, first = text_of(root), root.start_point[0] + 1
        cases = list(_CASE.finditer(source))
        for case, following in zip(cases, [*(each.start() for each in cases[1:]), len(source)], strict=False):
            closing = source.find(f"\n{case['indent']}}}", case.end(), following)
            end = closing + 1 if closing >= 0 else following - 1
            lines = range(first + source.count("\n", 0, case.start()), first + source.count("\n", 0, end) + 1)
            names = (case["title"],) if case["title"] else (case["suite"], case["name"])
            if not any(name.startswith("DISABLED_") for name in names):
                yield SingleTest(path, names, lines, selector=case["macro"] or "TEST_CASE")
        if not cases and _MAIN.search(source):
            yield SingleTest(
                path, (posixpath.splitext(posixpath.basename(path))[0],), range(1, root.end_point[0] + 2)
            )

    def command(self, test: SingleTest) -> str | None:
        projects = [folder for folder in folders_above(test.path) if self.has(folder, "CMakeLists.txt")]
        if not projects:
            return self._make(test)
        lists = "\n".join(self.read(folder, "CMakeLists.txt") for folder in projects)
        is_google = len(test.names) == 2
        is_expanded = test.selector not in ("TEST", "TEST_F", "TEST_CASE")
        setting = ""
        if test.selector and _DISCOVERS.search(lists):
            pattern = (
                r".*\.".join(test.names) if is_expanded else f"^{literal_pattern('.'.join(test.names))}$"
            )
        else:
            pattern = _program_pattern(lists, posixpath.basename(test.path))
            if is_google:
                selected = "*{}*.{}*" if is_expanded else "{}.{}"
                setting = f"GTEST_FILTER={shlex.quote(selected.format(*test.names))} "
        source, build = below("", projects[-1]) or ".", below("", posixpath.join(projects[-1], "build"))
        steps = [shell("cmake", "-S", source, "-B", build), shell("cmake", "--build", build)]
        run = shell("ctest", "--test-dir", build, "--output-on-failure", "--no-tests=error", "-R", pattern)
        return " && ".join([*steps, setting + run])

    def _make(self, test: SingleTest) -> str | None:
        for folder in folders_above(test.path):
            if target := re.search(r"(?m)^(test|check)\s*:", self.read(folder, "Makefile")):
                return shell("make", target[1], folder=folder)
        return None


def _program_pattern(lists: str, file: str) -> str:
    """A pattern for the CTest entries that run the program built from `file`, or else are named like it."""
    programs = {name for name, sources in _EXECUTABLE.findall(lists) if file in re.split(r'[\s/"]+', sources)}
    names = [name for name, run in _ADDED_TEST.findall(lists) if programs & set(re.findall(r"[\w.+-]+", run))]
    return (
        f"^({'|'.join(map(literal_pattern, names))})$"
        if names
        else literal_pattern(posixpath.splitext(file)[0])
    )


RUNNER = CRunner
