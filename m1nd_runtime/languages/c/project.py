"""What the build files of a C or C++ project say about it. They are read as text, never run."""

import re

from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.paths import by_depth

_SOURCES = (".c", ".cc", ".cpp", ".cxx")
_NAMES = (
    ("CMakeLists.txt", r"(?im)^\s*project\s*\(\s*\"?([\w.+-]+)"),
    ("meson.build", r"(?m)^project\s*\(\s*'([^']+)'"),
    ("configure.ac", r"AC_INIT\(\s*\[?([\w.+ -]+)"),
)
_TESTS = (
    (
        "CMakeLists.txt",
        r"(?i)enable_testing|include\s*\(\s*CTest",
        "cmake -B build && cmake --build build && ctest --test-dir build",
    ),
    ("meson.build", r"\btest\s*\(|subdir\s*\(\s*'tests?'", "meson setup build && meson test -C build"),
    ("Makefile", r"(?m)^test\s*:", "make test"),
    ("Makefile", r"(?m)^check\s*:", "make check"),
    ("Makefile.am", r"(?m)^(?:TESTS|check_PROGRAMS)\b", "make check"),
)
_DESCRIPTION = re.compile(r'(?is)\bproject\s*\([^)]{0,2000}?\bDESCRIPTION\s+"([^"]+)"')
_MAIN = re.compile(r"(?m)^(?:int\s+)?w?main\s*\(")


def describe_project(files: ProjectFiles) -> ProjectFacts:
    facts = ProjectFacts()
    sources = sorted((path for path in files.source_paths if path.endswith(_SOURCES)), key=by_depth)
    if not sources:
        return facts
    facts.name = next(
        (
            found[1].strip()
            for path, pattern in _NAMES
            if (found := re.search(pattern, files.text(path) or ""))
        ),
        None,
    )
    if described := _DESCRIPTION.search(files.text("CMakeLists.txt") or ""):
        facts.description = " ".join(described[1].split())
    facts.test_commands = [
        TestCommand(command, path)
        for path, pattern, command in _TESTS
        if re.search(pattern, files.text(path) or "")
    ]
    for path in sources:
        *folders, name = path.split("/")
        stem, folder = (
            name.rpartition(".")[0],
            folders[-1] if folders and folders[-1] != "src" else facts.name,
        )
        # Reading every file would be slow, and a program's is usually named in one of these ways.
        if (stem.endswith("main") or stem in (folder, facts.name)) and _MAIN.search(files.text(path) or ""):
            facts.entry_points.append(
                EntryPoint("command", (folder or stem) if stem == "main" else stem, path)
            )
    return facts
