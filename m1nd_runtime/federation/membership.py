"""Whether a project is federated, and with whom. Every `impact` asks, so this imports little."""

import os
from typing import Any

from m1nd_runtime.errors import InvalidInput, StateError
from m1nd_runtime.federation.members import Member, MemberList
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.workspace.binding import Workspace

_NAMING = ("node_id", "node", "file_path", "path", "source", "target", "center")


def member_list(runtime: Runtime) -> MemberList:
    return MemberList(runtime.folders.data)


def members(runtime: Runtime) -> list[Member]:
    """A list that cannot be read is reported, and questions about the project's own code are answered."""
    runtime.check_binding()
    try:
        return runtime.keep(member_list).read()
    except StateError as error:
        runtime.notify(f"Federated repositories were left out. {error}")
        return []


def member_workspace(runtime: Runtime, given: str) -> Workspace | None:
    """The member that `given` names, by its name or its folder."""
    if "\0" in given or runtime.workspace.refusal or runtime.caller.elsewhere:
        return None
    place = os.path.realpath(runtime.workspace.root / os.path.expanduser(given))
    roots = (each.root for each in members(runtime) if given == each.name or place == str(each.root))
    return next((Workspace.at(root) for root in roots if root), None)


def follow_prefix(
    runtime: Runtime, root: str | None, arguments: dict[str, Any]
) -> tuple[str | None, dict[str, Any]]:
    """A member's id, as `impact` gives it, leads a tool that reads one repository to that member."""
    ids = {key: value for key, value in arguments.items() if key in _NAMING and isinstance(value, str)}
    prefixes = {value.partition("::")[0] if "::file::" in value else None for value in ids.values()}
    named = next((each for each in sorted(filter(None, prefixes)) if member_workspace(runtime, each)), None)
    if named is None:
        return root, arguments
    if len(prefixes) > 1 or root not in (None, named):
        raise InvalidInput(
            f"One id is in the federated repository {named}, and this tool reads one repository at a time.",
            "`impact` follows uses between repositories.",
        )
    return named, arguments | {key: value.partition("::")[2] for key, value in ids.items()}
