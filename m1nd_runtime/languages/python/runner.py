"""Tests for pytest, unittest and Django's two runners."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from m1nd_runtime.languages.paths import nearest_folder
from m1nd_runtime.languages.python.commands import PYTEST_SETTINGS, interpreter
from m1nd_runtime.languages.syntax import field_text, outermost, text_of
from m1nd_runtime.languages.testing import Runner, SingleTest, below, lines_of, shell

_DEFINITIONS = ("function_definition", "class_definition")
_TEST_FILE = re.compile(r"test.*\.py|.*_tests?\.py")
_ALWAYS_SKIPPED = re.compile(r"@(?:[\w.]+\.)?(?:skip|fixture)\b")
_SOMETIMES_SKIPPED = re.compile(r"skip|xfail|expectedFailure", re.IGNORECASE)
_UNITTEST = "unittest"


@dataclass(frozen=True)
class _Class:
    names: tuple[str, ...]
    bases: list[str]
    node: Node


class PythonRunner(Runner):
    LANGUAGES = ("python",)

    def tests_in(self, path: str, root: Node) -> Iterator[SingleTest]:
        name = path.rpartition("/")[2]
        if not _TEST_FILE.fullmatch(name) and not self._collects_other_names(path):
            return
        for function in _test_functions(root):
            yield _test(path, (), function, [], "")
        classes = {each.names[-1]: each for each in _classes(root, ())}
        for own in classes.values():
            # A mixin's tests run in the classes that derive from it.
            heirs = [each for each in classes.values() if own in _lineage(each, classes)]
            runs_in = next((each for each in [own, *heirs] if _is_collected(each, classes)), None)
            if runs_in:
                suites = [each.node for each in _lineage(runs_in, classes)]
                style = _UNITTEST if _is_test_case(runs_in, classes) else ""
                for function in _test_functions(own.node):
                    yield _test(path, runs_in.names, function, suites, style)

    def command(self, test: SingleTest) -> str:
        path = test.path
        own_runner = nearest_folder(path, lambda folder: "django" in self.read(folder, "runtests.py"))
        is_unittest = test.selector == _UNITTEST
        if is_unittest and own_runner and "DiscoverRunner" in self.read("", "django/test/runner.py"):
            return shell(interpreter(), f"{own_runner}/runtests.py", _label(test, own_runner))
        settings = self._pytest_folder(path)
        if is_unittest and settings is None and self.nearest(path, "conftest.py") is None:
            if (site := self.nearest(path, "manage.py")) is not None:
                return shell(interpreter(), "manage.py", "test", _label(test, site), folder=site)
            project = self.nearest(path, "pyproject.toml", "setup.py", "setup.cfg") or ""
            return shell(interpreter(), "-m", "unittest", _label(test, project), folder=project)
        selected = "::".join([below(settings or "", path), *test.names])
        return shell(interpreter(), "-m", "pytest", selected, folder=settings)

    def _pytest_folder(self, path: str) -> str | None:
        def configures_pytest(folder: str) -> bool:
            return any(
                self.has(folder, name) and mark in self.read(folder, name)
                for name, mark in PYTEST_SETTINGS.items()
            )

        return nearest_folder(path, configures_pytest)

    def _collects_other_names(self, path: str) -> bool:
        folder = self._pytest_folder(path)
        if folder is None or path.endswith("conftest.py"):
            return False
        return any("python_files" in self.read(folder, name) for name in PYTEST_SETTINGS)


def _label(test: SingleTest, folder: str) -> str:
    module = (test.path.removeprefix(f"{folder}/") if folder else test.path).removesuffix(".py")
    return ".".join([*module.split("/"), *test.names])


def _decorators(definition: Node) -> str:
    parent = definition.parent
    decorated = parent.named_children if parent and parent.type == "decorated_definition" else []
    return "\n".join(text_of(each) for each in decorated if each.type == "decorator")


def _test_functions(holder: Node) -> Iterator[Node]:
    for node in outermost(holder, _DEFINITIONS):
        is_test = node.type == "function_definition" and field_text(node, "name").startswith("test")
        if is_test and not _ALWAYS_SKIPPED.search(_decorators(node)):
            yield node


def _classes(holder: Node, outer: tuple[str, ...]) -> Iterator[_Class]:
    for node in outermost(holder, _DEFINITIONS):
        if node.type == "class_definition" and not _ALWAYS_SKIPPED.search(_decorators(node)):
            names = (*outer, field_text(node, "name"))
            yield _Class(names, re.findall(r"(?<![=\w])(\w+)\s*[,)]", field_text(node, "superclasses")), node)
            yield from _classes(node, names)


def _lineage(start: _Class, classes: dict[str, _Class]) -> list[_Class]:
    found = [start]
    for each in found:
        found += [classes[base] for base in each.bases if base in classes and classes[base] not in found]
    return found


def _is_test_case(own: _Class, classes: dict[str, _Class]) -> bool:
    """Another file's class is taken for a TestCase if its name, or its heir's, says so."""
    outside = [base for each in _lineage(own, classes) for base in each.bases if base not in classes]
    is_named_so = re.search(r"Test(?:s|Case)?$", own.names[-1])
    bases = [base for base in outside if "Mixin" not in base and base not in ("object", "ABC")]
    return any(is_named_so or re.search(r"Test|Case$", base) for base in bases)


def _is_collected(own: _Class, classes: dict[str, _Class]) -> bool:
    name = own.names[-1]
    return _is_test_case(own, classes) or (name.startswith("Test") and "Mixin" not in name)


def _test(path: str, outer: tuple[str, ...], function: Node, suites: list[Node], style: str) -> SingleTest:
    decorators = "\n".join(map(_decorators, [function, *suites]))
    whole = function.parent if function.parent and _decorators(function) else function
    return SingleTest(
        path,
        (*outer, field_text(function, "name")),
        lines_of(whole),
        tuple(map(lines_of, suites)),
        bool(_SOMETIMES_SKIPPED.search(decorators)),
        style,
    )


RUNNER = PythonRunner
