"""xUnit, NUnit, MSTest and TUnit tests, run by `dotnet`."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from m1nd_runtime.languages.csharp.testing_platform import read_test_project
from m1nd_runtime.languages.paths import folders_above
from m1nd_runtime.languages.syntax import field_text, outermost, text_of
from m1nd_runtime.languages.testing import Runner, SingleTest, lines_of, shell

_NAMESPACE = re.compile(r"(?m)^[ \t]*namespace\s+([\w.]+)")
_IS_TEST = re.compile(
    r"[\[,]\s*(?:\w+\.)*(\w*Fact|\w*Theory|Test|TestCase(?:Source)?|(?:Data)?TestMethod)(?:Attribute)?\s*[\](,]"
)
_IS_SKIPPED = re.compile(r"\bSkip\s*=|[\[,]\s*(?:Ignore|Explicit)\b")


class CSharpRunner(Runner):
    LANGUAGES = ("csharp",)

    def tests_in(self, path: str, root: Node, classes: tuple[Node, ...] = ()) -> Iterator[SingleTest]:
        for node in outermost(root, ("class_declaration", "method_declaration")):
            attributes = " ".join(
                text_of(child) for child in node.named_children if child.type == "attribute_list"
            )
            if _IS_SKIPPED.search(attributes):
                continue
            if node.type == "class_declaration":
                yield from self.tests_in(path, node, (*classes, node))
            elif classes and (kind := _IS_TEST.search(attributes)):
                names = tuple(field_text(each, "name") for each in (*classes, node))
                # NUnit puts a case's arguments into its name.
                operator = "=" if kind[1].endswith("Fact") or kind[1] == "TestMethod" else "~"
                yield SingleTest(
                    path, names, lines_of(node), tuple(map(lines_of, classes)), selector=operator
                )

    def command(self, test: SingleTest) -> str:
        projects = [
            posixpath.join(folder, name)
            for folder in folders_above(test.path)
            for name in self.files.names_in(folder)
            if name.endswith(".csproj")
        ]
        before = "\n".join((self.files.text(test.path) or "").split("\n")[: test.lines.start])
        namespaces = _NAMESPACE.findall(before)
        owner, method = "+".join(test.names[:-1]), test.names[-1]
        name = ".".join([*namespaces[-1:], owner, method])
        # Several namespaces may be nested or may follow each other, so only the innermost is certain.
        is_certain = len(namespaces) <= 1
        expression = f"FullyQualifiedName{test.selector if is_certain else '~'}{name}"
        if not projects:
            return shell("dotnet", "test", "--filter", expression)
        project = read_test_project(projects[0], self.files.text)
        node = f"/*/{namespaces[0] if len(namespaces) == 1 else '*'}/{owner}/{method}"
        selections = {"--filter": expression, "--treenode-filter": node}
        return project.command(selections.get(project.filter_option, name if is_certain else f"*{name}"))


RUNNER = CSharpRunner
