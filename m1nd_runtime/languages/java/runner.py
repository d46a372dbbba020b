"""JUnit and TestNG tests, run by Maven or Gradle. Kotlin and Scala build on this."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from m1nd_runtime.languages.java.android import android_task, is_android
from m1nd_runtime.languages.paths import folders_above
from m1nd_runtime.languages.syntax import child_of_type, field_text, outermost, text_of
from m1nd_runtime.languages.testing import Runner, SingleTest, below, lines_of, shell

_PACKAGE = re.compile(r"(?m)^package\s+(?!object\b)([\w.]+)")
_IS_TEST = re.compile(r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_IS_DISABLED = re.compile(r"@(?:Disabled|Ignore)\b|\babstract\b")
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")


class JvmRunner(Runner):
    LANGUAGES: ClassVar[tuple[str, ...]] = ("java",)
    CLASSES: ClassVar[tuple[str, ...]] = ("class_declaration",)
    METHODS: ClassVar[tuple[str, ...]] = ("method_declaration",)

    def tests_in(self, path: str, root: Node) -> Iterator[SingleTest]:
        for node in outermost(root, self.CLASSES):
            yield from self.tests_of_class(path, (node,))

    def tests_of_class(self, path: str, classes: tuple[Node, ...]) -> Iterator[SingleTest]:
        if _IS_DISABLED.search(_modifiers(classes[-1])):
            return
        # JUnit 3 goes by the name alone.
        by_name = re.search(r"\bTestCase\b", field_text(classes[-1], "superclass"))
        for node in outermost(classes[-1], (*self.CLASSES, *self.METHODS)):
            modifiers = _modifiers(node)
            if node.type in self.CLASSES:
                yield from self.tests_of_class(path, (*classes, node))
                continue
            is_test = _IS_TEST.search(modifiers) or (by_name and name_of(node).startswith("test"))
            if is_test and not _IS_DISABLED.search(modifiers):
                names = tuple(map(name_of, (*classes, node)))
                is_conditional = bool(re.search(r"@(?:En|Dis)abled", modifiers))
                yield SingleTest(path, names, lines_of(node), tuple(map(lines_of, classes)), is_conditional)

    def command(self, test: SingleTest) -> str | None:
        """A test with a `selector` is no method, and so these tools can only run its whole class."""
        module = self.nearest(test.path, "pom.xml", *_GRADLE_BUILDS, *_GRADLE_SETTINGS)
        if module is None:
            return None
        owner, method = self.class_name(test), [] if test.selector else [test.names[-1]]
        if self.has(module, "pom.xml"):
            return self._maven(module, "#".join([owner, *method]))
        return self._gradle(test.path, module, [owner, *method])

    def class_name(self, test: SingleTest) -> str:
        return ".".join([*_PACKAGE.findall(self.files.text(test.path) or ""), "$".join(test.names[:-1])])

    def _maven(self, module: str, selected: str) -> str:
        parents = [folder for folder in folders_above(module) if "<module>" in self.read(folder, "pom.xml")]
        top = parents[-1] if parents else module
        # The modules that this one needs are built too, and have no such test.
        among = (
            ["-pl", below(top, module), "-am", "-Dsurefire.failIfNoSpecifiedTests=false"] if parents else []
        )
        return shell(
            "./mvnw" if self.has(top, "mvnw") else "mvn", "test", *among, f"-Dtest={selected}", folder=top
        )

    def _gradle(self, path: str, module: str, selected: list[str]) -> str:
        top = self.nearest(path, *_GRADLE_SETTINGS)
        top = module if top is None else top
        project, _, sources = f"/{path}".partition("/src/")
        # A project's name need not be its folder's, so it is picked by folder.
        project = project[1:] if sources and len(project) > len(module) else module
        where = ["-p", below(top, project)] if project != top else []
        task = self._gradle_task(project, sources.partition("/")[0])
        # A test on a device is picked out by the runner there, and not by Gradle.
        on_device = f"-Pandroid.testInstrumentationRunnerArguments.class={'#'.join(selected)}"
        selection = [on_device] if task.startswith("connected") else ["--tests", ".".join(selected)]
        return shell(
            "./gradlew" if self.has(top, "gradlew") else "gradle", *where, task, *selection, folder=top
        )

    def _gradle_task(self, project: str, source_set: str) -> str:
        script = "\n".join(self.read(project, name) for name in _GRADLE_BUILDS)
        if source_set == "commonTest" and re.search(r"\bjvm\s*[({]", script):
            return "jvmTest"
        has_android = is_android(script) or self.has(project, "src/main/AndroidManifest.xml")
        if has_android or source_set.startswith("android"):
            shared = source_set in ("commonTest", "sharedTest")
            if task := android_task("test" if shared else source_set, script):
                return task
        return {"commonTest": "jvmTest"}.get(
            source_set, source_set if source_set.endswith("Test") else "test"
        )


def name_of(node: Node) -> str:
    name = node.child_by_field_name("name") or child_of_type(node, "simple_identifier", "type_identifier")
    return text_of(name).strip("`")


def _modifiers(node: Node) -> str:
    found = " ".join(
        text_of(child) for child in node.named_children if child.type in ("modifiers", "annotation")
    )
    return re.sub(r'"(?:[^"\\]|\\.)*"', "", found)


RUNNER = JvmRunner
