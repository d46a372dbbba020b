"""`m1nd dashboard`: see the project's code, memories and agents in a browser."""

import os
from typing import Annotated

import typer

from m1nd_cli.options import Repo, RuntimeDir


def dashboard(
    repo: Repo = ".",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 1337, or a free one if that is taken.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it in a browser.")] = True,
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow no changes.")] = False,
    runtime_dir: RuntimeDir = None,
) -> None:
    """Open the dashboard of the project's running owner, or be that owner until Ctrl-C."""
    from m1nd_cli import server
    from m1nd_runtime.serve.browser import open_in_browser
    from m1nd_runtime.serve.instances import live_instances
    from m1nd_runtime.serve.keys import KeyFiles
    from m1nd_runtime.workspace.binding import Workspace, real_path

    root = str(Workspace.at(repo).root)
    runtime_dir = runtime_dir or os.environ.get("M1ND_RUNTIME_DIR")
    state = runtime_dir and str(real_path(os.path.expanduser(runtime_dir)))
    for each in [] if read_only or port is not None else live_instances():
        if each.has_dashboard and (each.root, each.runtime_dir) == (root, state or None):
            print(address := KeyFiles(str(each.url)).dashboard())
            if browser:
                open_in_browser(address)
            return
    if port is None:
        port = server.DEFAULT_PORT if _is_free(server.DEFAULT_PORT) else 0
    flags = ["--open"] * browser + ["--read-only"] * read_only + ([f"--runtime-dir={state}"] if state else [])
    server.main(["--serve", f"--repo={root}", f"--port={port}", *flags])


def _is_free(port: int) -> bool:
    import socket

    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
