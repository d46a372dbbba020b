"""The `m1nd-mcp` executable. Hosts wait for its start, so it uses argparse and imports little."""

import argparse
import gc
import json
import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from m1nd_runtime import M1ndError, __version__
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.workspace.build_version import build_commit, is_on, version_drift
from m1nd_runtime.workspace.installation import guard_imports

if TYPE_CHECKING:
    from m1nd_runtime.serve.settings import Settings

DEFAULT_PORT = 1337
_REFUSED = 2
_CONFIG_KEYS = ("runtime_dir", "registry_dir")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="m1nd-mcp",
        description="Serve m1nd's tools over MCP. With no options it serves one host on stdio.",
        epilog="M1ND_WORKSPACE_ROOT names the project; M1ND_TOOL_TIER=core or full changes the tool list.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--stdio", action="store_true", help="serve on standard input and output (the default)")
    add("--serve", action="store_true", help="be the HTTP owner that many agents share")
    add(
        "--port", type=_port, default=DEFAULT_PORT, help="the owner's port; 0 takes a free one (default 1337)"
    )
    add("--bind", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs M1ND_API_KEY")
    add("--open", action="store_true", help="with --serve, open the dashboard in a browser")
    add("--no-gui", action="store_true", help="with --serve, leave the dashboard out")
    add("--attach", metavar="URL|auto", help="be a bridge to an owner, and load no graph")
    add("--socket", metavar="PATH", help="serve on a Unix socket that only you can open")
    add("--repo", metavar="DIR", help="the project's folder, whatever the environment says")
    add("--runtime-dir", metavar="DIR", help="keep this project's state in this folder")
    add("--registry-dir", metavar="DIR", help="where running servers are recorded")
    add("--read-only", action="store_true", help="refuse the tools that change memory, missions or files")
    add("--event-log", metavar="FILE", help="append each event to this file as a line of JSON")
    add("--config", metavar="FILE", help="a JSON file that sets runtime_dir and registry_dir")
    add("--version", "-V", action="store_true", help="print the version")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parent = os.getppid()
    guard_imports()
    options = _parser().parse_args(arguments)
    if options.version:
        print(f"m1nd-mcp {__version__}", *([f"({commit[:12]})"] if (commit := build_commit()) else []))
        return
    if drift := version_drift():
        if is_on("M1ND_STRICT_VERSION"):
            _fail(f"{drift} Install that one, or unset M1ND_STRICT_VERSION.", _REFUSED)
        _warn(drift)
    try:
        _serve(options, parent)
    except M1ndError as error:
        _fail(str(error), 1)
    except KeyboardInterrupt:
        pass
    # A thread that waits for input, or for another process's lock, must not keep a finished server alive.
    sys.stderr.flush()
    os._exit(0)


def _serve(options: argparse.Namespace, parent: int) -> None:
    if options.attach and options.serve:
        _fail(
            "--attach and --serve exclude each other: a process is either the owner or a bridge to it.",
            _REFUSED,
        )
    # Importing the SDK makes a great many objects that all live on; collecting among them is wasted time.
    gc.disable()
    import asyncio
    import logging

    from m1nd_runtime.serve.process import Transports, serve

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    logging.basicConfig(format="m1nd-mcp: %(message)s", level=logging.WARNING)
    try:
        settings = _settings(options)
    except M1ndError as error:
        _fail(str(error), _REFUSED)
    transports = Transports(
        stdio=options.stdio or not (options.serve or options.socket),
        http=(options.bind, options.port) if options.serve else None,
        socket=options.socket and os.path.abspath(options.socket),
        attach=None if options.serve else os.environ.get("M1ND_ATTACH_URL") or options.attach,
        opens_browser=options.open,
    )
    asyncio.new_event_loop().run_until_complete(serve(settings, transports, parent))


def _settings(options: argparse.Namespace) -> "Settings":
    from m1nd_runtime.serve.settings import IDLE_SECONDS, INDEX_WAIT_SECONDS, REQUESTS_PER_MINUTE, Settings
    from m1nd_runtime.tools.registry import tier_named
    from m1nd_runtime.workspace.discovery import discover_binding

    config = _config(options.config) if options.config else {}
    key = os.environ.get("M1ND_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("M1ND_API_KEY cannot be sent in an HTTP header.", "Use printable ASCII.")
    rate = os.environ.get("M1ND_RATE_LIMIT", "").strip() or str(REQUESTS_PER_MINUTE)
    if not (rate.isdecimal() and len(rate) < 10):
        raise InvalidInput("M1ND_RATE_LIMIT is not a number of requests a minute.", "0 means no limit.")
    return Settings(
        binding=discover_binding(options.repo),
        tier=tier_named(os.environ.get("M1ND_TOOL_TIER")),
        runtime_dir=config.get("runtime_dir") or options.runtime_dir or os.environ.get("M1ND_RUNTIME_DIR"),
        registry_dir=config.get("registry_dir") or options.registry_dir,
        read_only=options.read_only or is_on("M1ND_READ_ONLY"),
        index_wait_seconds=_seconds("M1ND_INDEX_WAIT_SECONDS", INDEX_WAIT_SECONDS),
        idle_seconds=_seconds("M1ND_IDLE_SECONDS", IDLE_SECONDS),
        api_key=key or None,
        event_log=Path(options.event_log).absolute() if options.event_log else None,
        has_dashboard=not options.no_gui,
        requests_per_minute=int(rate),
    )


def _config(path: str) -> dict[str, str]:
    example = 'It should hold an object such as {"runtime_dir": "state"}.'
    try:
        config = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"--config {path} cannot be read ({error}).", example) from None
    if not isinstance(config, dict):
        raise InvalidInput(f"--config {path} is not a JSON object.", example)
    if unknown := sorted(config.keys() - _CONFIG_KEYS):
        raise InvalidInput(
            f"--config {path} has unknown keys: {', '.join(unknown)}.",
            f"Remove them. The keys are {' and '.join(_CONFIG_KEYS)}.",
        )
    return {name: str(value) for name, value in config.items() if value}


def _seconds(variable: str, default: float) -> float:
    try:
        seconds = float(os.environ.get(variable) or default)
    except ValueError:
        seconds = -1
    if not (math.isfinite(seconds) and seconds >= 0):
        raise InvalidInput(f"{variable} is not a number of seconds.", f"Its default is {default:.0f}.")
    return seconds


def _port(given: str) -> int:
    if not (given.isdecimal() and int(given) <= 65535):
        raise argparse.ArgumentTypeError(f"{given!r} is not a number from 0 to 65535")
    return int(given)


def _warn(message: str) -> None:
    from m1nd_cli.output import escape_controls

    print("m1nd-mcp:", escape_controls(message).replace("\n", " "), file=sys.stderr)


def _fail(message: str, status: int) -> NoReturn:
    _warn(message)
    sys.exit(status)
