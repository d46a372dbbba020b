"""Federation: keeping the list of members, and reading them all at one moment."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.errors import InvalidInput, M1ndError
from m1nd_runtime.federation.discovery import RepositoryCandidate, discover
from m1nd_runtime.federation.external_paths import ExternalPath, outside_references
from m1nd_runtime.federation.members import Member, usable_name
from m1nd_runtime.federation.membership import member_list, members
from m1nd_runtime.federation.summary import FederationSummary, summarise
from m1nd_runtime.federation.view import AbsentMember, FederatedView
from m1nd_runtime.graph.scopes import scope_filter
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.reply.budget import Cut, Window, fit
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE
from m1nd_runtime.workspace.binding import Workspace

_EDGES_SHOWN = 5


@dataclass(frozen=True)
class Discovery:
    candidates: list[RepositoryCandidate]
    total_candidates: int
    filtering_reason: str | None
    federation: FederationSummary | None
    next_step_hint: str | None


@dataclass(frozen=True)
class References:
    references: list[ExternalPath]
    total_references: int
    filtering_reason: str | None
    cut: Cut = field(metadata=INLINE)


def read_all(call: Call) -> FederatedView:
    """A member that cannot be read is named in the view, and the others answer."""
    listed = members(call)
    home = next((each.name for each in listed if each.root is None), usable_name(call.workspace.root.name))
    snapshots, absent = {home: call.snapshot}, []
    for member in listed:
        if member.root:
            try:
                snapshots[member.name] = call.beside(Workspace.at(member.root)).snapshot
            except M1ndError as error:
                absent.append(AbsentMember(member.name, member.root, error.cause))
    return FederatedView(home, snapshots, absent)


def federate(
    call: Call,
    repos: Sequence[tuple[str, str]],
    window: Window,
    relation: str,
    *,
    keep_others: bool,
    with_edges: bool,
) -> FederationSummary:
    """`repos` holds names and folders. Without any, the present members are only reported."""
    if repos:
        _save_members(call, repos, keep_others=keep_others)
    return summarise(read_all(call), window, relation, with_edges=with_edges)


def _save_members(call: Call, repos: Sequence[tuple[str, str]], *, keep_others: bool) -> None:
    call.check_binding()
    chosen = [Member(name, _root_of(call, path)) for name, path in repos]
    if all(each.root for each in chosen):
        named = [each for each in members(call) if each.root is None]
        own = named[0].name if named else usable_name(call.workspace.root.name)
        chosen.append(Member(f"{own}-here" if any(each.name == own for each in chosen) else own, None))
    call.runtime.keep(member_list).write(chosen, keep_others=keep_others)


def federate_auto(
    call: Call, scope: str | None, own_name: str | None, most: int, *, execute: bool, with_edges: bool
) -> Discovery:
    found = discover(call.workspace, _references(call.snapshot, scope))
    chosen = list({each.name: each for each in found[:most][::-1]}.values())[::-1]
    if not chosen:
        reason = (
            "No folder beside this one shares a dependency with it, and no file points into another project."
        )
        return Discovery([], 0, reason, None, "`federate` takes any folders.")
    if not execute:
        return Discovery(
            chosen, len(found), None, None, "Nothing was changed. Pass execute:true to federate these."
        )
    own = [(own_name, ".")] if own_name else []
    repos = [*own, *((each.name, str(each.path)) for each in chosen)]
    summary = federate(call, repos, Window(_EDGES_SHOWN), "imports", keep_others=True, with_edges=with_edges)
    return Discovery(chosen, len(found), None, summary, None)


def external_references(call: Call, scope: str | None, window: Window) -> References:
    found = sorted(_references(call.snapshot, scope), key=lambda each: not each.exists)
    shown, cut = fit(found[window.offset : window.end], len(found), window)
    return References(
        shown, len(found), None if found else "No file mentions a path outside the workspace.", cut
    )


def _references(snapshot: Snapshot, scope: str | None) -> list[ExternalPath]:
    return list(outside_references(snapshot, scope_filter(snapshot, scope)))


def _root_of(call: Call, given: str) -> Path | None:
    own = call.workspace
    if "\0" in given or not os.path.isdir(own.root / os.path.expanduser(given)):
        raise InvalidInput(
            f"{given!r} is not a folder. Nothing was changed.", "Give each repository's folder."
        )
    other = Workspace.at(own.root / os.path.expanduser(given))
    if other.root == own.root:
        return None
    if other.refusal:
        raise InvalidInput(other.refusal.cause, "Give each repository's own folder.")
    if own.root.is_relative_to(other.root):
        raise InvalidInput(f"{other.root} holds this workspace.", "Bind m1nd to that folder instead.")
    return other.root
