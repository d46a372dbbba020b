"""Whether a project is federated, and with whom. Every `impact` asks, so this imports little."""

import os

from m1nd_runtime.errors import InvalidInput, StateError
from m1nd_runtime.federation.members import Member, MemberList
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.workspace.binding import Workspace


def member_list(runtime: Runtime) -> MemberList:
    return MemberList(runtime.folders.data)


def members(call: Call) -> list[Member]:
    """A list that cannot be read is reported, and questions about the project's own code are answered."""
    call.check_binding()
    try:
        return call.runtime.keep(member_list).read()
    except StateError as error:
        call.notify(f"Federated repositories were left out. {error}")
        return []


def member_workspace(call: Call, given: str) -> Workspace | None:
    """The member that `given` names, by its name or its folder."""
    if "\0" in given or call.workspace.refusal or call.caller.elsewhere:
        return None
    place = os.path.realpath(call.workspace.root / os.path.expanduser(given))
    roots = (each.root for each in members(call) if given == each.name or place == str(each.root))
    return next((Workspace.at(root) for root in roots if root), None)


def follow_prefix(call: Call, root: str | None, ids: dict[str, str]) -> tuple[str | None, dict[str, str]]:
    """A member's id, as `impact` gives it, leads a tool that reads one repository to that member."""
    prefixes = {value.partition("::")[0] if "::file::" in value else None for value in ids.values()}
    named = next((each for each in sorted(filter(None, prefixes)) if member_workspace(call, each)), None)
    if named is None:
        return root, ids
    if len(prefixes) > 1 or root not in (None, named):
        raise InvalidInput(
            f"One id is in the federated repository {named}, and this tool reads one repository at a time.",
            "`impact` follows uses between repositories.",
        )
    return named, {key: value.partition("::")[2] for key, value in ids.items()}
