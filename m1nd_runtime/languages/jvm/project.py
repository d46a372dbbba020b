"""What a Maven, Gradle or sbt build says about its project. Build scripts are read as text, never run."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.paths import by_depth

_GRADLE_FILES = ("settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle")
_BUILDS = (
    (("pom.xml",), "mvnw", "mvn"),
    (_GRADLE_FILES, "gradlew", "gradle"),
    (("build.sbt",), "sbtx", "sbt"),
)
_GRADLE_NAME = re.compile(r"""\brootProject\.name\s*=\s*['"]([^'"\n$]+)['"]""")
_SBT_NAME = re.compile(r'\bname\s*:=\s*"([^"\n]+)"')
_DESCRIPTION = re.compile(r"""(?m)^[ \t]*description\s*:?=\s*['"]([^'"\n$]+)['"]""")
_MAIN = re.compile(
    r"(?m)^[ \t]*(?:(?:public |static |suspend |@JvmStatic ){0,3}(?:void|fun|def) main\("
    r"|@main def |object \w+ extends (?:IO)?App\b)"
)
_LIKELY_MAIN = re.compile(
    r"(?:.*/)?(?:\w*(?:[Mm]ain|App|Application|Cli|CLI|Launcher|Server))\.(?:java|kt|scala)"
)
_MAX_FILES_READ = 40


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts = ProjectFacts(entry_points=list(_programs(files)), test_commands=list(_test_commands(files)))
    if pom := files.text("pom.xml"):
        try:
            root = ElementTree.fromstring(pom.lstrip())
            facts.name = root.findtext("{*}artifactId", "").strip() or None
            facts.description = " ".join(root.findtext("{*}description", "").split()) or None
        except (ElementTree.ParseError, ValueError) as error:
            facts.problems.append(f"pom.xml is not valid XML ({error}).")
    scripts = "\n".join(files.text(path) or "" for path in (*_GRADLE_FILES, "build.sbt"))
    if named := _GRADLE_NAME.search(scripts) or _SBT_NAME.search(scripts):
        facts.name = facts.name or named[1]
    if described := _DESCRIPTION.search(scripts):
        facts.description = facts.description or described[1]
    return facts


def _programs(files: ProjectFiles) -> Iterator[EntryPoint]:
    likely = sorted(filter(_LIKELY_MAIN.fullmatch, files.source_paths), key=by_depth)
    for path in likely[:_MAX_FILES_READ]:
        if _MAIN.search(files.text(path) or ""):
            yield EntryPoint("command", path.rpartition("/")[2].partition(".")[0], path)


def _test_commands(files: ProjectFiles) -> Iterator[TestCommand]:
    for manifests, wrapper, program in _BUILDS:
        if manifest := next(filter(files.exists, manifests), None):
            yield TestCommand(f"./{wrapper} test" if files.exists(wrapper) else f"{program} test", manifest)
