"""The servers that this install has started and registered. No other process is ever stopped."""

from pathlib import Path

from m1nd_cli.runtimes import is_same_file, own_server
from m1nd_cli.update.records import ServerProcess
from m1nd_runtime.serve.instances import Instance, live_instances, stop_instance


def own_servers() -> list[ServerProcess]:
    return [_process(each) for each in _instances()]


def stop_own_servers() -> tuple[list[ServerProcess], str | None]:
    """The servers that were stopped, and what to tell the user if any is still running."""
    tried = [(each, stop_instance(each)) for each in _instances()]
    stopped = [_process(each, "stopped") for each, has_ended in tried if has_ended]
    left = ", ".join(str(each.pid) for each, has_ended in tried if not has_ended)
    return stopped, f"These servers could not be stopped: {left}. End them by hand." if left else None


def _instances() -> list[Instance]:
    program = own_server()
    # Windows leaves .exe out of the name that a script sees.
    return [
        each
        for each in live_instances()
        if any(is_same_file(Path(each.executable + suffix), program) for suffix in ("", ".exe"))
    ]


def _process(instance: Instance, state: str = "running") -> ServerProcess:
    return ServerProcess(
        instance.pid, instance.executable, instance.mode, instance.version, instance.root, state
    )
