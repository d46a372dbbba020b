"""Whether a host has been told that it may run our entry. m1nd reads these settings and never writes them."""

from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from m1nd_cli.hosts.disk import StepBlocked
from m1nd_cli.hosts.entry import NAME
from m1nd_cli.hosts.formats.tree import Key, lookup
from m1nd_cli.hosts.host import ConfigLevel, Host
from m1nd_cli.hosts.run import HostsRun
from m1nd_runtime.workspace.binding import real_path


class HostTrust(StrEnum):
    GIVEN = "given"
    AWAITED = "awaited"
    REFUSED = "refused"
    NOT_NEEDED = "not_needed"
    UNKNOWN = "unknown"
    """The host may ask, and keeps the answer where m1nd cannot read it."""


_Setting = Callable[..., Any]


def trust_in(run: HostsRun, host: Host, level: ConfigLevel) -> HostTrust:
    def setting(place: str, *key: Key) -> Any:
        with suppress(StepBlocked):
            return lookup(run.disk.tree(run.machine.path(place), host.syntax), key)

    if host.id == "gemini":
        return _gemini(run, setting)
    if level is not ConfigLevel.SHARED or host.trust_step is None:
        return HostTrust.NOT_NEEDED
    reader = {"codex": _codex, "claude": _claude}.get(host.id)
    return reader(run, setting) if reader else HostTrust.UNKNOWN


def _codex(run: HostsRun, setting: _Setting) -> HostTrust:
    for root in run.machine.repository_roots:
        if level := setting("@codex/config.toml", "projects", str(root), "trust_level"):
            return HostTrust.GIVEN if level == "trusted" else HostTrust.REFUSED
    return HostTrust.AWAITED


def _claude(run: HostsRun, setting: _Setting) -> HostTrust:
    places = (".claude/settings.local.json", ".claude/settings.json", "@claude/settings.json")
    layers = [setting(place) for place in places]
    layers += [setting("@claude_state", "projects", root.as_posix()) for root in run.machine.repository_roots]
    if any(_names_us(lookup(layer, ("disabledMcpjsonServers",))) for layer in layers):
        return HostTrust.REFUSED
    is_approved = any(
        _names_us(lookup(layer, ("enabledMcpjsonServers",))) or lookup(layer, ("enableAllProjectMcpServers",))
        for layer in layers
    )
    return HostTrust.GIVEN if is_approved else HostTrust.AWAITED


def _gemini(run: HostsRun, setting: _Setting) -> HostTrust:
    for place in (".gemini/settings.json", "@gemini/settings.json"):
        allowed = setting(place, "mcp", "allowed")
        if _names_us(setting(place, "mcp", "excluded")) or (allowed and not _names_us(allowed)):
            return HostTrust.REFUSED
    if setting("@gemini/mcp-server-enablement.json", NAME, "enabled") is False:
        return HostTrust.REFUSED
    if run.machine.variables.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return HostTrust.GIVEN
    if setting("@gemini/settings.json", "security", "folderTrust", "enabled") is False:
        return HostTrust.NOT_NEEDED
    # The longest rule that covers the project decides.
    for folder, level in sorted((setting("@gemini_trust") or {}).items(), key=lambda rule: -len(rule[0])):
        covered = Path(folder).parent if level == "TRUST_PARENT" else Path(folder)
        if run.machine.project.is_relative_to(real_path(covered)):
            return HostTrust.REFUSED if level == "DO_NOT_TRUST" else HostTrust.GIVEN
    return HostTrust.AWAITED


def _names_us(names: Any) -> bool:
    return isinstance(names, list) and NAME in names
