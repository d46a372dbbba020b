"""How a .NET test project is run: by VSTest, or by Microsoft.Testing.Platform, whose options differ."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from m1nd_runtime.languages.paths import folders_above
from m1nd_runtime.languages.testing import below, shell

_PLATFORM_MODE = re.compile(r'(?im)^(?!\s*//).*"runner"\s*:\s*"Microsoft\.Testing\.Platform"')
_SHARED_SETTINGS = ("Directory.Build.props", "Directory.Build.targets")


@dataclass(frozen=True)
class TestProject:
    folder: str
    start: tuple[str, ...]
    filter_option: str

    def command(self, selected: str | None = None) -> str:
        if selected is None:
            return shell(*self.start, folder=self.folder)
        # Without the separator, `dotnet run` may take an option for its own.
        separator = ["--"] if self.start[1] == "run" else []
        return shell(*self.start, *separator, self.filter_option, selected, folder=self.folder)


def read_test_project(project: str, text_of: Callable[[str], str | None]) -> TestProject:
    folders = list(folders_above(project))
    shared = [posixpath.join(folder, name) for folder in folders for name in _SHARED_SETTINGS]
    settings = re.sub(r"(?s)<!--.*?-->", "", "\n".join(text_of(path) or "" for path in (project, *shared)))

    def has(pattern: str) -> bool:
        return bool(re.search(pattern, settings, re.IGNORECASE))

    def is_on(name: str) -> bool:
        """The project's own value comes first, and beats a shared one."""
        values = re.findall(rf"<{name}\b[^>]*>\s*(\w+)", settings, re.IGNORECASE)
        return bool(values) and values[0].lower() == "true"

    is_tunit = has(r"""Include=["']TUnit(?:\.Engine|\.Playwright|\.AspNetCore)?["']""")
    is_xunit3 = has(r"""Include=["']xunit\.v3(?:\.core)?(?:\.mtp-v\d)?["']""")
    option = "--treenode-filter" if is_tunit else "--filter-method" if is_xunit3 else "--filter"
    # The SDK looks for `global.json` from the working folder upwards, and reads only the first.
    top = next((folder for folder in folders if text_of(posixpath.join(folder, "global.json"))), "")
    if _PLATFORM_MODE.search(text_of(posixpath.join(top, "global.json")) or ""):
        return TestProject(top, ("dotnet", "test", "--project", below(top, project)), option)
    # Outside that mode, `dotnet test` ignores such a project's filter or refuses it. It is a program, though.
    is_program = (
        is_tunit
        or is_on("TestingPlatformDotnetTestSupport")
        or (has(r"""["']MSTest\.Sdk\b""") and not is_on("UseVSTest"))
        or (is_xunit3 and not has(r"xunit\.runner\.visualstudio"))
    )
    if not is_program:
        return TestProject("", ("dotnet", "test", below("", project)), "--filter")
    if is_xunit3 and not is_on("UseMicrosoftTestingPlatformRunner"):
        option = "-method"
    targets = re.findall(r"<TargetFrameworks\b[^>]*>[^<]*?\b(net\d+\.\d[\w.-]*)", settings)
    framework = ("--framework", targets[0]) if targets and not has("<TargetFramework>") else ()
    return TestProject("", ("dotnet", "run", "--project", below("", project), *framework), option)
