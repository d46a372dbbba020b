"""Choosing the process that runs the tools of an `m1nd agent` command."""

from m1nd_cli.agent.session import AgentSession
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.runtime.call import Call


def open_session(call: Call, runtime_dir: str | None, binary: str | None, *, is_shared: bool) -> AgentSession:
    if binary and is_shared:
        raise InvalidInput("--binary and --shared-runtime each say who runs the tools.", "Give only one.")
    if not (binary or is_shared):
        return AgentSession(call, runtime_dir)
    # The MCP client is slow to import, and most commands do not need it.
    from m1nd_cli.agent.remote import RemoteSession
    from m1nd_runtime.serve.client import find_executable

    return RemoteSession(call, runtime_dir, binary and find_executable(binary), is_shared, version=None)
