"""The hook's child: reads a request on stdin, and answers with one line, a JSON string or null."""

import gc
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass

from m1nd_cli.hook.shown import ShownItems
from m1nd_runtime.workspace.binding import Workspace

_PROJECT_VARIABLES = {"claude": "CLAUDE_PROJECT_DIR", "gemini": "GEMINI_PROJECT_DIR"}


@dataclass(frozen=True)
class HookRequest:
    host: str
    if_wired: bool
    folder: str
    session: str
    source: str | None
    prompt: str | None


def serve(request: HookRequest) -> None:
    folders = _folders(request)
    # A resumed session still holds what it was told when it began.
    if (
        not folders
        or request.source == "resume"
        or (request.if_wired and not _is_wired(request.host, folders))
    ):
        return
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime

    runtimes = [Runtime(each.root) for each in folders]
    runtime = next((each for each in runtimes if each.index.exists()), runtimes[0])
    workspace = runtime.workspace
    if not runtime.index.exists():
        _answer(None)
        # A user-wide hook also fires in folders such as Downloads, which nobody wants indexed.
        if workspace.checkout or not request.if_wired:
            if hasattr(os, "nice"):
                os.nice(5)
            Call(runtime).run(Call.catch_up)
        return
    from m1nd_cli.hook import briefing

    shown = ShownItems(runtime.user_folders.cache, f"{request.session} {workspace.root}")
    if (prompt := request.prompt) is None:
        # The host has dropped the earlier conversation, so what was said is news again.
        known = set() if request.source in ("clear", "compact") else shown.read()
        result = Call(runtime).run(lambda call: briefing.at_start(call, known))
    else:
        result = Call(runtime).run(lambda call: briefing.for_prompt(call, prompt, shown.read()))
    # If nobody is listening any more, this raises, and the leads are not counted as shown.
    _answer(result.text)
    shown.write(result.known)


def _folders(request: HookRequest) -> list[Workspace]:
    """List what the session's server may be bound to, likeliest first. The agent may have changed folder."""
    here = Workspace.at(request.folder)
    named = os.environ.get(_PROJECT_VARIABLES.get(request.host, ""), "")
    started = [Workspace.at(named)] if os.path.isdir(named) else []
    started = [
        each for each in started if here.root.is_relative_to(each.root) and each.checkout == here.checkout
    ]
    top = [Workspace(here.checkout.top)] if here.checkout else []
    return [each for each in dict.fromkeys([*started, *top, here]) if not each.refusal]


def _is_wired(name: str, folders: list[Workspace]) -> bool:
    from m1nd_cli.hosts.catalog import HOSTS
    from m1nd_cli.hosts.machine import Machine
    from m1nd_cli.hosts.run import read_only_run
    from m1nd_cli.hosts.servers import has_entry, slots

    jobs = (read_only_run(Machine(each)) for each in folders)
    return any(has_entry(job, HOSTS[name], slot) for job in jobs for slot in slots(job, HOSTS[name]))


def _answer(text: str | None) -> None:
    os.write(sys.stdout.fileno(), json.dumps(text).encode() + b"\n")


if __name__ == "__main__":
    gc.set_threshold(100_000)
    with suppress(BrokenPipeError):
        serve(HookRequest(**json.loads(sys.stdin.buffer.read())))
