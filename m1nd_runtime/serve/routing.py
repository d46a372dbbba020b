"""Which worktree a call is about: its `root`, else the client's own, else the one that the server bound."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.errors import NotFound, WrongWorkspace
from m1nd_runtime.serve.backend import Peer
from m1nd_runtime.tools import Tool
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.discovery import WorkspaceChoice
from m1nd_runtime.workspace.worktrees import worktree_for

_REMEMBERED = 256


@dataclass(frozen=True)
class CallRoute:
    binding: WorkspaceChoice
    elsewhere: Path | None = None
    notices: tuple[str, ...] = ()
    root: str | None = None
    """The call's `root`, as the chosen worktree must be told it."""


class Router:
    def __init__(self, binding: WorkspaceChoice) -> None:
        self._binding = binding
        self._worktrees: dict[tuple[Workspace, str], tuple[Workspace, object]] = {}

    def route(self, peer: Peer, tool: Tool, accepted: Mapping[str, object]) -> CallRoute:
        own = peer.binding if peer.binding and not peer.is_bridge else self._binding
        root = str(accepted.get("root") or "")
        if own.workspace.refusal:
            # Some hosts start servers in the home folder. The first project that is named binds the client.
            named = os.path.expanduser(root or str(accepted.get(tool.binds_by or "root", "")))
            if os.path.isabs(named):
                own = peer.binding = WorkspaceChoice(Workspace.at(named), "argument")
            return CallRoute(own)
        if root:
            with suppress(NotFound, WrongWorkspace):
                if (workspace := self._worktree(own.workspace, root)) != own.workspace:
                    return CallRoute(WorkspaceChoice(workspace, "argument"), root=str(workspace.root))
            # The call itself tells a federated repository from a mistake.
            return CallRoute(own)
        if peer.is_bridge and peer.binding and not peer.binding.workspace.refusal:
            return self._route_bridge(peer.binding)
        return CallRoute(own, notices=() if tool.any_binding else own.passed_over)

    def _route_bridge(self, theirs: WorkspaceChoice) -> CallRoute:
        bound, folder = self._binding.workspace, theirs.workspace.root
        try:
            workspace = self._worktree(bound, str(folder))
        except (NotFound, WrongWorkspace):
            if theirs.is_guess and not theirs.workspace.checkout:
                # A plain folder that a host happened to start in says little about which project is meant.
                notice = f"This answer is about the owner's workspace {bound.root}, not your folder {folder}."
                return CallRoute(self._binding, notices=(notice,))
            return CallRoute(self._binding, elsewhere=folder)
        return CallRoute(self._binding if workspace == bound else replace(theirs, workspace=workspace))

    def _worktree(self, bound: Workspace, given: str) -> Workspace:
        """The result is cached, because finding out starts git."""
        try:
            status = os.stat(bound.root / given)
            identity: object = (status.st_ino, os.path.lexists(bound.root / given / ".git"))
        except (OSError, ValueError):
            return worktree_for(bound, given)
        known = self._worktrees.get((bound, given))
        if known is None or known[1] != identity:
            if len(self._worktrees) >= _REMEMBERED:
                self._worktrees.clear()
            known = self._worktrees[bound, given] = (worktree_for(replace(bound), given), identity)
        return known[0]
