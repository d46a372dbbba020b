"""This machine as hosts see it: where their folders are, and which variables move them."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from m1nd_cli.checkout import default_project
from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.git import GitFailed, repository_mark, run_git

# Each name has the variables that move it, strongest first, and then its usual place.
_FOLDERS = {
    "config": ("$XDG_CONFIG_HOME", "~/.config"),
    "appdata": ("$APPDATA", "~/AppData/Roaming"),
    "local_appdata": ("$LOCALAPPDATA", "~/AppData/Local"),
    "codex": ("$CODEX_HOME", "~/.codex"),
    "claude": ("$CLAUDE_CONFIG_DIR", "~/.claude"),
    "claude_state": ("$CLAUDE_CONFIG_DIR/.claude.json", "~/.claude.json"),
    "gemini": ("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
    "gemini_agents": ("$GEMINI_CLI_HOME/.agents", "~/.agents"),
    "gemini_trust": ("$GEMINI_CLI_TRUSTED_FOLDERS_PATH", "@gemini/trustedFolders.json"),
    "devin": ("~/.config/devin",),
    "vscode": ("@config/Code/User",),
    "copilot": ("$COPILOT_HOME", "~/.copilot"),
    "zed": ("@config/zed",),
    "cline": ("$CLINE_DIR", "~/.cline"),
    "cline_data": ("$CLINE_DATA_DIR", "@cline/data"),
    "cline_servers": ("$CLINE_MCP_SETTINGS_PATH", "@cline_data/settings/cline_mcp_settings.json"),
    "cline_extension": (
        "$CLINE_MCP_SETTINGS_PATH",
        "$CLINE_DATA_DIR/settings/cline_mcp_settings.json",
        "$CLINE_DIR/data/settings/cline_mcp_settings.json",
        "@vscode/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    ),
    "roo": ("@vscode/globalStorage/rooveterinaryinc.roo-cline",),
    "continue": ("$CONTINUE_GLOBAL_DIR", "~/.continue"),
    "opencode": ("$OPENCODE_CONFIG_DIR", "@config/opencode"),
    "opencode_json": ("$OPENCODE_CONFIG", "@opencode/opencode.json"),
    "opencode_jsonc": ("$OPENCODE_CONFIG", "@opencode/opencode.jsonc"),
    "kiro": ("$KIRO_HOME", "~/.kiro"),
    "hermes": ("$HERMES_HOME", "~/.hermes"),
    "pi": ("$PI_CODING_AGENT_DIR", "~/.pi/agent"),
}
_ELSEWHERE: dict[str, dict[str, tuple[str, ...]]] = {
    "darwin": {"vscode": ("~/Library/Application Support/Code/User",), "zed": ("~/.config/zed",)},
    "win32": {
        "vscode": ("@appdata/Code/User",),
        "zed": ("@appdata/Zed",),
        "devin": ("@appdata/devin",),
        "hermes": ("$HERMES_HOME", "@local_appdata/hermes"),
    },
}
_ASK_IF_TRACKED = ("--literal-pathspecs", "ls-files", "--error-unmatch", "--")


@dataclass(frozen=True)
class Machine:
    workspace: Workspace
    home: Path = field(default_factory=Path.home)
    variables: Mapping[str, str] = field(default_factory=lambda: os.environ)
    platform: str = sys.platform

    @classmethod
    def at(cls, project: str | Path | None) -> "Machine":
        try:
            return cls(Workspace.at(default_project() if project is None else project))
        except (InvalidInput, NotFound) as error:
            raise type(error)(error.cause, "Pass the project's folder as --project.") from error

    @property
    def project(self) -> Path:
        return self.workspace.root

    @property
    def has_project(self) -> bool:
        return self.workspace.refusal is None

    def path(self, place: str) -> Path:
        """A place starts at the home folder (~), a named folder (@name), a variable, or else the project."""
        first, _, rest = place.partition("/")
        if first == "~":
            return self.home / rest
        if first.startswith("$"):
            return Path(os.path.abspath(os.path.expanduser(self.variables[first[1:]]))) / rest
        if not first.startswith("@"):
            return self.project / place
        choices = _ELSEWHERE.get(self.platform, {}).get(first[1:]) or _FOLDERS[first[1:]]
        chosen = next(
            each for each in choices if each[0] != "$" or self.variables.get(each[1:].split("/")[0])
        )
        return self.path(chosen) / rest

    def show(self, file: Path) -> str:
        """As short as it can be for someone who stands in the project."""
        if self.has_project and file.is_relative_to(self.project):
            return file.relative_to(self.project).as_posix()
        return f"~/{file.relative_to(self.home).as_posix()}" if file.is_relative_to(self.home) else str(file)

    def is_tracked(self, file: Path) -> bool:
        return self._git_agrees(*_ASK_IF_TRACKED, str(file))

    def is_ignored(self, file: Path) -> bool:
        return self._git_agrees("check-ignore", "--quiet", "--", str(file))

    @cached_property
    def repository_roots(self) -> list[Path]:
        """The project, its checkout and, for a worktree, the main checkout: hosts trust any of them."""
        checkout = self.workspace.checkout
        return [self.project, *([checkout.top, checkout.common_dir.parent] if checkout else [])]

    def _git_agrees(self, *arguments: str) -> bool:
        if self.workspace.checkout is None:
            return False
        try:
            run_git(self.project, *arguments)
        except GitFailed:
            return False
        return True


def is_in_project(place: str) -> bool:
    return place[0] not in "~@$"


def tracking_checkout(file: Path) -> Path | None:
    """The checkout, anywhere on this machine, that tracks the file. If git will not say, it may well do."""
    mark = repository_mark(file.parent)
    if mark is None:
        return None
    try:
        run_git(file.parent, *_ASK_IF_TRACKED, file.name)
    except GitFailed as failure:
        if failure.status == 1 or "not a git repository" in str(failure):
            return None
    return mark[0]
