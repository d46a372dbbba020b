"""The server's entry in a host's config: what it launches, and how each host spells that."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from m1nd_cli.hosts.choices import TierChoice
from m1nd_cli.hosts.formats import jsonc, toml, yaml
from m1nd_cli.hosts.formats.tree import KeyPath, Tree, nest
from m1nd_cli.hosts.host import Host
from m1nd_cli.runtimes import SERVER
from m1nd_runtime.serve.stdio_client import ARGUMENTS_VARIABLE

NAME = "m1nd"
ROOT_VARIABLE = "M1ND_WORKSPACE_ROOT"
FOLLOWED_ROOT_VARIABLE = "M1ND_PROJECT_ROOT"
"""A user-wide entry sets this one, since its root is whichever project the host has open."""
TIER_VARIABLE = "M1ND_TOOL_TIER"

_REMOTE_KEYS = ("url", "httpUrl", "serverUrl", "headers", "http_headers", "bearer_token_env_var")


@dataclass(frozen=True)
class Launch:
    command: str
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None

    @property
    def root(self) -> str | None:
        return self.env.get(ROOT_VARIABLE) or self.env.get(FOLLOWED_ROOT_VARIABLE)


def read_launch(host: Host, entry: Any) -> Launch | None:
    """Returns None if the host would start no program for this entry."""
    fields = _program_fields(entry)
    command: Any
    command, args, env = fields.get("command"), fields.get("args", []), fields.get(host.env_key, {})
    if host.command_is_list:
        command, *args = command if isinstance(command, list) and command else [None]
    elif isinstance(command, dict):
        command, args, env = command.get("path"), command.get("args", []), command.get("env", {})
    if not isinstance(command, str) or not isinstance(args, list) or "\0" in command:
        return None
    variables = {str(name): str(value) for name, value in env.items()} if isinstance(env, dict) else {}
    cwd = fields.get("cwd")
    return Launch(command, tuple(map(str, args)), variables, cwd if isinstance(cwd, str) else None)


def is_switched_off(entry: Any) -> bool:
    return isinstance(entry, dict) and (entry.get("enabled") is False or entry.get("disabled") is True)


def merged_entry(
    host: Host, launch: Launch, tier: TierChoice | None, existing: Any = None, **fields: object
) -> Tree:
    """Timeouts, approvals, flags and variables that the user added to our entry are kept."""
    if isinstance(existing, dict) and _program_fields(existing) is not existing:
        return {
            **existing,
            "transport": merged_entry(host, launch, tier, existing["transport"], type="stdio"),
        }
    kept = existing if isinstance(existing, dict) else {}
    former = read_launch(host, kept)
    keeps_flags = (
        former and former.args and re.split(r"[\\/]", former.command)[-1].removesuffix(".exe") == SERVER
    )
    args = former.args if former and keeps_flags and not os.environ.get(ARGUMENTS_VARIABLE) else launch.args
    fields = {**host.fields, **fields}
    entry: Tree = {"type": fields["type"]} if "type" in fields else {}
    if host.command_is_list:
        entry["command"] = [launch.command, *args]
    else:
        entry |= {"command": launch.command, "args": list(args)}
    env = _merged_variables(kept.get(host.env_key), launch, tier)
    if env or kept.get(host.env_key) == {}:
        entry[host.env_key] = env
    stale = {*entry, "args", host.env_key}
    if any(key in kept for key in _REMOTE_KEYS):
        stale |= {*_REMOTE_KEYS, "type", "transport"}
    extras = {key: value for key, value in (fields | kept).items() if key not in stale}
    return entry | extras


def snippet(host: Host, launch: Launch, tier: TierChoice | None, key: KeyPath = (), **fields: object) -> str:
    tree = nest(key or (host.servers_key, NAME), merged_entry(host, launch, tier, None, **fields))
    if isinstance(host.syntax, toml.Toml):
        return toml.render(tree)
    return yaml.render(tree) if isinstance(host.syntax, yaml.Yaml) else jsonc.render(tree)


def _merged_variables(existing: Any, launch: Launch, tier: TierChoice | None) -> Tree:
    ours = {ROOT_VARIABLE, FOLLOWED_ROOT_VARIABLE, *([TIER_VARIABLE] if tier else [])}
    theirs = existing if isinstance(existing, dict) else {}
    chosen = {TIER_VARIABLE: tier.value} if tier and tier is not TierChoice.essential else {}
    return {name: value for name, value in theirs.items() if name not in ours} | launch.env | chosen


def _program_fields(entry: Any) -> Tree:
    """Cline's CLI nests the command and its arguments under `transport`."""
    if not isinstance(entry, dict):
        return {}
    nested = entry.get("transport")
    return nested if isinstance(nested, dict) else entry
