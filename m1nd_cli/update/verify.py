"""Proving that the m1nd on disk works: its CLI, its packs, and its server on a real question."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from m1nd_cli.handshake import call_tool, shake_hands
from m1nd_cli.hosts.entry import ROOT_VARIABLE
from m1nd_cli.hosts.formats.tree import lookup
from m1nd_cli.shell import AS_MODULE
from m1nd_cli.update.choices import Transport
from m1nd_runtime.serve.stdio_client import NoAnswer, start_server

_SECONDS = 120
_SAMPLE = 'def weigh_parcel(parcel):\n    """Weigh a parcel."""\n    return len(parcel)\n'


@dataclass(frozen=True)
class SmokeResult:
    ok: bool
    status: str
    version: str | None = None
    stdout_json: object = None
    stderr: str = ""


def run_cli(*arguments: str, reports_failure: bool = False) -> str:
    """The CLI that is on disk now, which this process may no longer be.

    With `reports_failure`, what a failed command printed is returned too, since it says what went wrong.
    """
    try:
        done = subprocess.run(
            [*AS_MODULE, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer(f"`m1nd {arguments[0]}` did not run ({error})") from error
    if done.returncode and not (reports_failure and done.stdout):
        last = (done.stderr or done.stdout).decode(errors="replace").strip().rpartition("\n")[2]
        raise NoAnswer(f"`m1nd {arguments[0]}` failed: {last[:300]}")
    return done.stdout.decode(errors="replace").strip()


def smoke(program: Path, repo: Path | None = None, transport: Transport = Transport.stdio) -> SmokeResult:
    """The state is a throwaway, so that a version on trial migrates none of the user's data."""
    version = None
    with tempfile.TemporaryDirectory(prefix="m1nd-verify-", ignore_cleanup_errors=True) as scratch:
        project = repo or Path(scratch, "project")
        if repo is None:
            project.mkdir()
            (project / "scale.py").write_text(_SAMPLE, encoding="utf-8")
        variables = {name: value for name, value in os.environ.items() if not name.startswith("M1ND_")}
        variables |= {"M1ND_HOME": os.path.join(scratch, "state"), ROOT_VARIABLE: str(project)}
        try:
            version = run_cli("version")
            run_cli("pack-check")
            with ExitStack() as running:
                flags = ["--stdio"]
                if transport is Transport.http:
                    flags = ["--attach", running.enter_context(_owner(program, project, variables))]
                client = running.enter_context(
                    start_server([str(program), *flags], variables, folder=project)
                )
                greeting = shake_hands(client)
                if greeting.version != version:
                    raise NoAnswer(f"the server is {greeting.version}, and the CLI {version}")
                call_tool(client, "ingest", path=str(project))
                packet = call_tool(client, "north", task="understand this repo" if repo else "weigh a parcel")
            if lookup(packet, ("binding", "trust_mode")) != "full_trust" or not (
                repo or "scale.py" in str(packet)
            ):
                raise NoAnswer("north did not find its way in the project")
        except NoAnswer as failure:
            return SmokeResult(False, "failed", version, stderr=str(failure))
    return SmokeResult(True, "passed", version, greeting)


@contextmanager
def _owner(program: Path, project: Path, variables: dict[str, str]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = subprocess.DEVNULL
    try:
        owner = subprocess.Popen(
            [program, "--serve", "--port", str(port)],
            cwd=project,
            env=variables,
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
        )
    except OSError as error:
        raise NoAnswer(f"{program} could not be started ({error})") from error
    try:
        deadline = time.monotonic() + _SECONDS
        while not _is_listening(port):
            if owner.poll() is not None or time.monotonic() > deadline:
                raise NoAnswer("the HTTP server did not start")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        owner.terminate()
        try:
            owner.wait(timeout=10)
        except subprocess.TimeoutExpired:
            owner.kill()
            owner.wait()


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False
