"""What a Python project's manifests say about it. `setup.py` is read as text, never run."""

import re
from collections.abc import Iterator
from typing import Any

from m1nd_runtime.languages.language import EntryPoint, ProjectFacts, ProjectFiles, TestCommand
from m1nd_runtime.languages.manifests import dig, text_at
from m1nd_runtime.languages.paths import by_depth
from m1nd_runtime.languages.python.commands import PYTEST_SETTINGS, interpreter

_SCRIPT_LINE = re.compile(r"""(?<![\w.-])([\w.-]++)\s*+=\s*+([\w.]++):[\w.]+""")
_CONSOLE_SCRIPTS = re.compile(r"console_scripts['\"]?\s*[:=]\s*(\[[^\]]*\]|(?:\n[ \t]+\S.*)+)")
_SIGNS_OF_PYTEST = PYTEST_SETTINGS | {"conftest.py": ""}
_TEST_RUNNERS = ("tests/runtests.py", "runtests.py", "run_tests.py", "bin/test")
_START_SCRIPTS = ("manage.py", "main.py", "app.py", "wsgi.py", "asgi.py")


def describe_project(files: ProjectFiles) -> ProjectFacts:
    import tomllib

    facts = ProjectFacts()
    try:
        pyproject = tomllib.loads(files.text("pyproject.toml") or "")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        pyproject = {}
        facts.problems.append(f"pyproject.toml is not valid TOML ({error}).")
    table = dig(pyproject, "project") or dig(pyproject, "tool", "poetry")
    facts.name = text_at(table, "name") or _legacy_field(files, "name", "Name")
    facts.description = text_at(table, "description") or _legacy_field(files, "description", "Summary")
    facts.entry_points = [*_commands(files, table), *_runnable_files(files), *_library(files, facts.name)]
    facts.test_commands = list(_test_commands(files))
    return facts


def _legacy_field(files: ProjectFiles, key: str, header: str) -> str | None:
    for path, pattern in (
        ("PKG-INFO", rf"^{header}: (.+)"),
        ("setup.cfg", rf"^{key}\s*=[ \t]*(.+)"),
        ("setup.py", rf"""\b{key}\s*=\s*['"]([^'"\n]+)['"]"""),
    ):
        if found := re.search(pattern, files.text(path) or "", re.MULTILINE):
            return found[1].strip()
    return None


def _commands(files: ProjectFiles, table: Any) -> Iterator[EntryPoint]:
    scripts = dig(table, "scripts")
    for name, target in scripts.items() if isinstance(scripts, dict) else ():
        path = _module_file(files, str(target).partition(":")[0])
        yield EntryPoint("command", name, path, "pyproject.toml")
    for manifest in ("setup.cfg", "setup.py"):
        for block in _CONSOLE_SCRIPTS.findall(files.text(manifest) or ""):
            for name, module in _SCRIPT_LINE.findall(block):
                yield EntryPoint("command", name, _module_file(files, module), manifest)


def _runnable_files(files: ProjectFiles) -> Iterator[EntryPoint]:
    for path in sorted(files.source_paths, key=by_depth):
        folder, _, name = path.rpartition("/")
        if name == "__main__.py" and folder:
            module = re.sub(r"^(?:.*/)?(?:src|lib)/", "", folder).replace("/", ".")
            yield EntryPoint("module", f"{interpreter()} -m {module}", path)
        elif name in _START_SCRIPTS and not files.exists(f"{folder}/__init__.py") and "/" not in folder:
            yield EntryPoint("module", f"{interpreter()} {path}", path)


def _library(files: ProjectFiles, project: str | None) -> Iterator[EntryPoint]:
    module = re.sub(r"[-.]", "_", project or "").lower()
    if module and (path := _module_file(files, module)):
        yield EntryPoint("library", f"import {module}", path)


def _module_file(files: ProjectFiles, module: str) -> str | None:
    stem = module.strip().replace(".", "/")
    paths = (f"{root}{stem}{end}" for root in ("", "src/", "lib/") for end in (".py", "/__init__.py"))
    return next((path for path in paths if files.exists(path)), None)


def _test_commands(files: ProjectFiles) -> Iterator[TestCommand]:
    tests = sorted(path for path in files.test_paths if path.endswith(".py"))
    if not tests:
        return
    runners = [path for path in _TEST_RUNNERS if "import " in (files.text(path) or "")]
    yield from (TestCommand(f"{interpreter()} {path}", path) for path in runners[:1])
    configured = [
        path
        for path, mark in _SIGNS_OF_PYTEST.items()
        if files.exists(path) and mark in (files.text(path) or "")
    ]
    configured += [path for path in tests if path.endswith("/conftest.py")]
    if configured:
        yield TestCommand(f"{interpreter()} -m pytest", configured[0])
    elif files.exists("manage.py"):
        yield TestCommand(f"{interpreter()} manage.py test", "manage.py")
    elif not runners:
        sample = next((path for path in tests if path.rpartition("/")[2].startswith("test")), tests[0])
        runner = "unittest discover" if "unittest" in (files.text(sample) or "") else "pytest"
        yield TestCommand(f"{interpreter()} -m {runner}", sample)
    for path, command in (("tox.ini", "tox"), ("noxfile.py", "nox")):
        if files.exists(path):
            yield TestCommand(command, path)
