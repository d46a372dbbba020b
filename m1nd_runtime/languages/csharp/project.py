"""What a .NET project's files say about it. They are read as XML, never evaluated."""

import posixpath
import re
from xml.parsers import expat

from m1nd_runtime.languages.csharp.testing_platform import read_test_project
from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*["']([^"']*)["']""")
_RUNNABLE = re.compile(r"<OutputType>\s*(?:Win)?Exe|Sdk=\"Microsoft\.NET\.Sdk\.(?:Web|Worker)", re.IGNORECASE)


def attributes_of(manifest: str | None, element: str) -> list[dict[str, str]]:
    """The attributes of each element of that name. A broken file still gives the elements that are whole."""
    tags = re.findall(rf"<{element}\s([^<>]*)>", _COMMENT.sub("", manifest or ""))
    return [dict(_ATTRIBUTE.findall(tag)) for tag in tags]


def xml_fault(text: str) -> str | None:
    try:
        # The text is already decoded, whatever its declaration says.
        expat.ParserCreate("utf-8").Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        return f"not valid XML at line {error.lineno}"
    return None


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts = ProjectFacts()
    projects = _projects(files, [path for path in files.source_paths if path.endswith(".cs")])
    for project in projects:
        if _RUNNABLE.search(files.text(project) or ""):
            start = posixpath.join(posixpath.dirname(project), "Program.cs")
            command = f"dotnet run --project {project}"
            facts.entry_points.append(
                EntryPoint("module", command, start if files.exists(start) else None, project)
            )
    if projects:
        text = files.text(projects[0]) or ""
        facts.name = _property(text, "PackageId") or posixpath.basename(projects[0]).removesuffix(".csproj")
        facts.description = _property(text, "Description")
    for project in _projects(files, [path for path in files.test_paths if path.endswith(".cs")])[:3]:
        if re.search(
            r"xunit|nunit|mstest|tunit|Test\.Sdk|Tests?\.csproj", f"{project} {files.text(project)}", re.I
        ):
            facts.test_commands.append(TestCommand(read_test_project(project, files.text).command(), project))
    return facts


def _projects(files: ProjectFiles, sources: list[str]) -> list[str]:
    """Project files are named after their folder. Those with the most sources come first."""
    counts: dict[str, int] = {}
    for folder in sources:
        while folder := posixpath.dirname(folder):
            if files.exists(project := f"{folder}/{posixpath.basename(folder)}.csproj"):
                counts[project] = counts.get(project, 0) + 1
                break
    return sorted(counts, key=lambda project: (-counts[project], project))


def _property(text: str, name: str) -> str | None:
    found = re.search(rf"<{name}>([^<$]+)</", text)
    return " ".join(found[1].split()) if found else None
