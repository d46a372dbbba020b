"""Tests for `go test`: test, fuzz and example functions, and the methods of a testify suite."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from m1nd_runtime.languages.go.constraints import build_for
from m1nd_runtime.languages.syntax import field_text, outermost, text_of
from m1nd_runtime.languages.testing import Runner, SingleTest, lines_of, shell

_TEST_NAME = re.compile(r"(?:Test|Fuzz|Example)(?![a-z])(?!Main$)")


class GoRunner(Runner):
    LANGUAGES = ("go",)
    SEPARATOR = "/"

    def tests_in(self, path: str, root: Node) -> Iterator[SingleTest]:
        declared = outermost(root, ("function_declaration", "method_declaration"))
        tests = [
            node
            for node in declared
            if path.endswith("_test.go") and _TEST_NAME.match(field_text(node, "name"))
        ]
        functions = [node for node in tests if node.type == "function_declaration"]
        for node in tests:
            name, body = field_text(node, "name"), text_of(node)
            names: tuple[str, ...] = (name,)
            if receiver := re.findall(r"\w+", field_text(node, "receiver")):
                starters = [
                    each for each in functions if re.search(rf"\b{receiver[-1]}\b", field_text(each, "body"))
                ]
                if not starters:
                    continue
                names = (field_text(starters[0], "name"), name)
            # An example without an expected output is compiled, but not run.
            if not name.startswith("Example") or re.search(r"(?i)// *(?:unordered )?output:", body):
                yield SingleTest(path, names, lines_of(node), may_be_skipped=".Skip" in body)

    def command(self, test: SingleTest) -> str | None:
        build = build_for(test.path, self.files.text(test.path) or "")
        if build is None:
            return None
        module = self.nearest(test.path, "go.mod") or ""
        package = test.path.rpartition("/")[0].removeprefix(module).strip("/")
        pattern = "/".join(f"^{name}$" for name in test.names)
        return shell(
            *build.variables,
            "go",
            "test",
            *build.flags,
            f"./{package}" if package else ".",
            "-run",
            pattern,
            folder=module,
        )


RUNNER = GoRunner
