"""Which workspace a server is for, when nobody passes it a path."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.workspace.binding import Workspace, real_path
from m1nd_runtime.workspace.state.folders import StateFolders
from m1nd_runtime.workspace.worktrees import worktree_for

PINNING_VARIABLES = ("M1ND_WORKSPACE_ROOT", "M1ND_PROJECT_ROOT", "M1ND_REPO_ROOT")
_HOST_VARIABLES = """
    WORKSPACE_ROOT PROJECT_ROOT REPO_ROOT CLAUDE_PROJECT_DIR CLAUDE_WORKSPACE_ROOT ANTHROPIC_WORKSPACE_ROOT
    ANTIGRAVITY_WORKSPACE_ROOT ANTIGRAVITY_PROJECT_ROOT GEMINI_WORKSPACE_ROOT GEMINI_PROJECT_ROOT
    CURSOR_WORKSPACE_ROOT CURSOR_PROJECT_ROOT WINDSURF_WORKSPACE_ROOT WINDSURF_PROJECT_ROOT VSCODE_WORKSPACE
""".split()
# These say where an editor or npm was started, which is inherited long after it stops being the project.
_LAST_RESORT_VARIABLES = ("VSCODE_CWD", "INIT_CWD")

CURRENT_DIR = "current_dir"
CLIENT_ROOTS = "client_roots"


@dataclass(frozen=True)
class WorkspaceChoice:
    workspace: Workspace
    source: str
    passed_over: tuple[str, ...] = ()
    """Settings that named no usable folder."""
    is_guess: bool = False


def discover_binding(given: str | None = None) -> WorkspaceChoice:
    if given:
        return WorkspaceChoice(Workspace.at(given), "flag")
    passed_over: list[str] = []
    for name, workspace in _named_by((*PINNING_VARIABLES, *_HOST_VARIABLES), passed_over):
        if name in PINNING_VARIABLES or not workspace.refusal:
            return WorkspaceChoice(workspace, f"env:{name}", tuple(passed_over))
    try:
        here = Workspace(real_path(os.getcwd()))
    except OSError:
        here = Workspace(real_path(Path.home()))
    for name, workspace in _named_by(_LAST_RESORT_VARIABLES if here.refusal else (), []):
        if not workspace.refusal:
            return WorkspaceChoice(workspace, f"env:{name}", tuple(passed_over), is_guess=True)
    return WorkspaceChoice(here, CURRENT_DIR, tuple(passed_over), is_guess=True)


def with_client_roots(binding: WorkspaceChoice, roots: Iterable[Path]) -> WorkspaceChoice:
    """A client's roots beat a guess. Another worktree also beats a pinned root, which may be committed."""
    usable = [Workspace(real_path(root)) for root in roots if os.path.isdir(root)]
    usable = [each for each in usable if not each.refusal]
    bound = binding.workspace
    if binding.is_guess or bound.refusal:
        chosen = next((each for each in usable if bound.root.is_relative_to(each.root)), None)
        return WorkspaceChoice(chosen or usable[0], CLIENT_ROOTS, binding.passed_over) if usable else binding
    siblings = []
    for each in usable:
        try:
            siblings.append(worktree_for(bound, each.root))
        except M1ndError:
            continue
    if not siblings or any(each.checkout == bound.checkout for each in siblings):
        return binding
    return replace(binding, workspace=siblings[0], source=CLIENT_ROOTS)


def _named_by(variables: Iterable[str], passed_over: list[str]) -> Iterator[tuple[str, Workspace]]:
    state = StateFolders.for_user()
    for name in variables:
        value = os.environ.get(name, "").strip()
        path = real_path(os.path.expanduser(value))
        is_pin = name in PINNING_VARIABLES
        if not value or ("${" in value and not os.path.exists(path)):
            continue  # A host that does not expand `${workspaceFolder}` passes it on as it is.
        if path.is_relative_to(state.cache) or path.is_relative_to(state.data):
            if is_pin:
                passed_over.append(f"{name} names m1nd's own state folder, so it was not used.")
        elif os.path.isdir(path):
            yield name, Workspace(path)
        elif is_pin and os.path.isfile(path):
            yield name, Workspace(path.parent, only_file=path.name)
        elif is_pin:
            passed_over.append(f"{name} names {path}, which does not exist, so it was not used.")
