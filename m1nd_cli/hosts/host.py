"""What there is to know about a host. Places are written as `Machine.path` reads them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from m1nd_cli.hosts.formats.jsonc import Json
from m1nd_cli.hosts.formats.tree import Syntax


class ConfigLevel(StrEnum):
    SHARED = "project"
    """The file is in the project, and is likely to be committed."""
    LOCAL = "local"
    """The entry holds for this project, on this machine only."""
    USER = "user"


@dataclass(frozen=True)
class ServerFile:
    level: ConfigLevel
    places: tuple[str, ...]
    """The host reads the first of these that exists. m1nd makes the first if none does."""
    are_merged: bool = False
    """The host reads all of the places instead, and the last one wins."""
    former: str | None = None
    """Where older releases of the host look. It is used only on a machine that has no newer one."""
    starts_elsewhere: bool = False
    """A server named here is neither started in the project nor told where that is."""
    workspace_variable: str | None = None
    fields: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    places: tuple[str, ...]
    """The host loads the first of these that exists. A file called m1nd stands for its folder."""
    made_as: str | None = None
    """The file to make if none exists. By default it is the last."""
    front_matter: str = ""


@dataclass(frozen=True)
class Hooks:
    local: str | None
    user: str
    prompt_event: str = "UserPromptSubmit"
    timeout: int = 10
    trust_step: str | None = None


@dataclass(frozen=True)
class Host:
    id: str
    title: str
    server_files: tuple[ServerFile, ...]
    """An earlier file overrides a later one."""
    skills: tuple[str | None, str | None]
    """The skills folder in the project, and the user's."""
    rules: tuple[Rule | None, Rule | None]
    """The rule file in the project, and the user's."""
    signs: tuple[str, ...] = ()
    """Places that exist only where the host is used."""
    unread: tuple[str, ...] = ()
    """Files that m1nd 1.2 wrote for this host, which never reads them."""
    program: str | None = None
    syntax: Syntax = field(default_factory=Json)
    reads_comments: bool = False
    rejects_byte_order_mark: bool = False
    servers_key: str = "mcpServers"
    env_key: str = "env"
    command_is_list: bool = False
    fields: Mapping[str, object] = field(default_factory=dict)
    """What an entry needs beside its command. The user's own values for these are kept."""
    trust_step: str | None = None
    reload_step: str = "Start a new session"
    hooks: Hooks | None = None
