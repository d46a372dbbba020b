"""Every host that m1nd can wire, and choosing among them."""

import os
import shutil
from collections.abc import Container
from pathlib import Path

from m1nd_cli.hosts.formats.jsonc import Json
from m1nd_cli.hosts.formats.toml import Toml
from m1nd_cli.hosts.formats.yaml import Yaml
from m1nd_cli.hosts.host import ConfigLevel, Hooks, Host, Rule, ServerFile
from m1nd_cli.hosts.machine import Machine, is_in_project
from m1nd_runtime.errors import InvalidInput, close_names, did_you_mean
from m1nd_runtime.workspace.binding import real_path

ALL = "all"
PORTABLE_PACK = ".m1nd/agent-pack"

_SHARED, _LOCAL, _USER = ConfigLevel.SHARED, ConfigLevel.LOCAL, ConfigLevel.USER
_JSONC = Json(trailing_commas=True)
_MEMORY_VARIABLES = """
    M1ND_HOME XDG_CACHE_HOME XDG_DATA_HOME M1ND_RUNTIME_DIR M1ND_READ_ONLY M1ND_MEMORY_STORE M1ND_MEMORY_MAX
    M1ND_DATABASE_URL M1ND_TEAM_NAMESPACE PGPASSWORD M1ND_EMBED_MODEL M1ND_EMBED_URL M1ND_EMBED_API_KEY
""".split()
_SKILLS = (".agents/skills", "~/.agents/skills")
_COPILOT_RULE = Rule((".github/instructions/m1nd.instructions.md",), front_matter='applyTo: "**"')
_FOLDER = "${workspaceFolder}"
_RELOAD_WINDOW = "Reload the window"
_ALWAYS_LISTED = ("codex", "claude", "gemini", "antigravity", "generic")
_OTHER_NAMES = {
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "devin": "windsurf",
    "copilot": "vscode",
    "copilot-vscode": "vscode",
    "roo-code": "roo",
    "amazon-q": "amazonq",
    "q": "amazonq",
}

_ROWS = (
    Host(
        "codex",
        "Codex",
        (ServerFile(_SHARED, (".codex/config.toml",)), ServerFile(_USER, ("@codex/config.toml",))),
        _SKILLS,
        (Rule(("AGENTS.override.md", "AGENTS.md")), Rule(("@codex/AGENTS.override.md", "@codex/AGENTS.md"))),
        signs=("@codex", ".codex"),
        program="codex",
        syntax=Toml(),
        servers_key="mcp_servers",
        # Codex filters the environment. Without these, the server's memory could lie apart from the CLI's.
        fields={"env_vars": _MEMORY_VARIABLES},
        trust_step="Start codex in the project and trust the folder when it asks",
        hooks=Hooks(None, "@codex/hooks.json", trust_step="Approve m1nd's hook with /hooks in Codex"),
    ),
    Host(
        "claude",
        "Claude Code",
        (
            ServerFile(_LOCAL, ("@claude_state",)),
            ServerFile(_SHARED, (".mcp.json",)),
            ServerFile(_USER, ("@claude_state",)),
        ),
        (".claude/skills", "@claude/skills"),
        (Rule((".claude/rules/m1nd.md",)), Rule(("@claude/rules/m1nd.md",))),
        signs=("@claude", "@claude_state", ".claude"),
        unread=(".claude/mcp.json", "claude_mcp.json"),
        program="claude",
        trust_step="Start claude in the project and approve the m1nd server when it asks",
        hooks=Hooks(".claude/settings.local.json", "@claude/settings.json"),
    ),
    Host(
        "gemini",
        "Gemini CLI",
        (ServerFile(_SHARED, (".gemini/settings.json",)), ServerFile(_USER, ("@gemini/settings.json",))),
        (".agents/skills", "@gemini_agents/skills"),
        (Rule(("GEMINI.md",)), Rule(("@gemini/GEMINI.md",))),
        signs=("@gemini/settings.json", ".gemini"),
        program="gemini",
        reads_comments=True,
        rejects_byte_order_mark=True,
        trust_step="Start gemini in the project and trust the folder when it asks",
        hooks=Hooks(None, "@gemini/settings.json", prompt_event="BeforeAgent", timeout=10_000),
    ),
    Host(
        "antigravity",
        "Antigravity",
        (
            ServerFile(_SHARED, (".agents/mcp_config.json",), starts_elsewhere=True),
            ServerFile(
                _USER,
                ("~/.gemini/config/mcp_config.json",),
                former="~/.gemini/antigravity/mcp_config.json",
                starts_elsewhere=True,
            ),
        ),
        (".agents/skills", "~/.gemini/config/skills"),
        (Rule((".agents/rules/m1nd.md",), front_matter="trigger: always_on"), Rule(("~/.gemini/GEMINI.md",))),
        signs=("~/.gemini/antigravity", "~/.gemini/config", ".agents/mcp_config.json"),
        unread=("mcp_config.json",),
        program="antigravity",
        rejects_byte_order_mark=True,
        reload_step="Refresh the MCP servers",
    ),
    Host(
        "cursor",
        "Cursor",
        (
            ServerFile(_SHARED, (".cursor/mcp.json",), workspace_variable=_FOLDER),
            ServerFile(_USER, ("~/.cursor/mcp.json",), workspace_variable=_FOLDER),
        ),
        (".agents/skills", "~/.claude/skills"),
        (Rule((".cursor/rules/m1nd.mdc",), front_matter="alwaysApply: true"), None),
        signs=("~/.cursor", ".cursor", ".cursorrules"),
        program="cursor",
        fields={"type": "stdio"},
        trust_step="Enable m1nd in Cursor's MCP settings if it is listed as off",
        reload_step=_RELOAD_WINDOW,
    ),
    Host(
        "windsurf",
        "Windsurf",
        (
            ServerFile(_SHARED, (".devin/mcp_config.json",)),
            ServerFile(
                _USER,
                ("@devin/mcp_config.json",),
                former="~/.codeium/windsurf/mcp_config.json",
                starts_elsewhere=True,
            ),
        ),
        (".agents/skills", None),
        (Rule((".devin/rules/m1nd.md", ".windsurf/rules/m1nd.md"), front_matter="trigger: always_on"), None),
        signs=("@devin", "~/.codeium/windsurf", ".devin", ".windsurf"),
        program="windsurf",
        reload_step="Refresh the MCP servers",
    ),
    Host(
        "vscode",
        "Copilot in VS Code",
        (
            ServerFile(_SHARED, (".vscode/mcp.json",), workspace_variable=_FOLDER),
            ServerFile(_USER, ("@vscode/mcp.json",)),
        ),
        _SKILLS,
        (_COPILOT_RULE, None),
        signs=("@vscode", ".vscode"),
        program="code",
        syntax=_JSONC,
        reads_comments=True,
        servers_key="servers",
        fields={"type": "stdio"},
        trust_step="Trust the workspace, and the m1nd server if VS Code asks",
        reload_step=_RELOAD_WINDOW,
    ),
    Host(
        "copilot-cli",
        "Copilot CLI",
        (
            ServerFile(_SHARED, (".mcp.json", ".github/mcp.json")),
            ServerFile(_USER, ("@copilot/mcp-config.json",), fields={"tools": ["*"]}),
        ),
        _SKILLS,
        (_COPILOT_RULE, None),
        signs=("@copilot", ".github/mcp.json"),
        program="copilot",
        fields={"type": "stdio"},
        trust_step="Start copilot in the project and trust the folder when it asks",
    ),
    Host(
        "zed",
        "Zed",
        (ServerFile(_SHARED, (".zed/settings.json",)), ServerFile(_USER, ("@zed/settings.json",))),
        _SKILLS,
        (
            Rule(
                (
                    *(".rules", ".cursorrules", ".windsurfrules", ".clinerules"),
                    *(".github/copilot-instructions.md", "AGENT.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
                ),
                made_as="AGENTS.md",
            ),
            None,
        ),
        signs=("@zed", ".zed"),
        program="zed",
        syntax=_JSONC,
        reads_comments=True,
        servers_key="context_servers",
        trust_step="Trust the worktree in Zed",
        reload_step="Start a new agent thread",
    ),
    Host(
        "cline",
        "Cline",
        (ServerFile(_USER, ("@cline_servers",), former="@cline_extension", starts_elsewhere=True),),
        _SKILLS,
        (Rule((".clinerules", ".clinerules/m1nd.md")), Rule(("@cline/rules/m1nd.md",))),
        signs=("@cline", "@cline_servers", "@cline_extension", ".clinerules", ".cline"),
        program="cline",
        reload_step="Start a new task",
    ),
    Host(
        "roo",
        "Roo Code",
        (ServerFile(_SHARED, (".roo/mcp.json",)), ServerFile(_USER, ("@roo/settings/mcp_settings.json",))),
        (".roo/skills", "~/.roo/skills"),
        (
            Rule((".roo/rules/m1nd.md", ".roorules"), made_as=".roo/rules/m1nd.md"),
            Rule(("~/.roo/rules/m1nd.md",)),
        ),
        signs=("@roo", "~/.roo", ".roo", ".roorules"),
        reload_step="Start a new task",
    ),
    Host(
        "continue",
        "Continue",
        (
            ServerFile(_SHARED, (".continue/mcpServers/m1nd.json",)),
            ServerFile(_USER, ("@continue/mcpServers/m1nd.json",)),
        ),
        (".continue/skills", "@continue/skills"),
        (
            Rule((".continue/rules/m1nd.md",), front_matter="alwaysApply: true"),
            Rule(("@continue/rules/m1nd.md",), front_matter="alwaysApply: true"),
        ),
        signs=("@continue", ".continue"),
        syntax=_JSONC,
        reads_comments=True,
        reload_step="Reload the config and use agent mode",
    ),
    Host(
        "opencode",
        "OpenCode",
        (
            ServerFile(_SHARED, ("opencode.json", "opencode.jsonc"), are_merged=True),
            ServerFile(_USER, ("@opencode_json", "@opencode_jsonc"), are_merged=True),
        ),
        _SKILLS,
        (
            Rule(("AGENTS.md", "CLAUDE.md"), made_as="AGENTS.md"),
            Rule(("@opencode/AGENTS.md", "~/.claude/CLAUDE.md"), made_as="@opencode/AGENTS.md"),
        ),
        signs=("@opencode", ".opencode", "opencode.json", "opencode.jsonc"),
        program="opencode",
        syntax=_JSONC,
        reads_comments=True,
        servers_key="mcp",
        env_key="environment",
        command_is_list=True,
        fields={"type": "local"},
    ),
    Host(
        "amazonq",
        "Amazon Q",
        (ServerFile(_SHARED, (".amazonq/mcp.json",)), ServerFile(_USER, ("~/.aws/amazonq/mcp.json",))),
        (None, None),
        (Rule((".amazonq/rules/m1nd.md",)), None),
        signs=("~/.aws/amazonq", ".amazonq"),
        reload_step='Start a new chat (a custom agent needs "useLegacyMcpJson": true)',
    ),
    Host(
        "kiro",
        "Kiro",
        (
            ServerFile(_SHARED, (".kiro/settings/mcp.json",)),
            ServerFile(_USER, ("@kiro/settings/mcp.json",), starts_elsewhere=True),
        ),
        (".kiro/skills", "@kiro/skills"),
        (
            Rule((".kiro/steering/m1nd.md",), front_matter="inclusion: always"),
            Rule(("@kiro/steering/m1nd.md",), front_matter="inclusion: always"),
        ),
        signs=("@kiro", ".kiro"),
        program="kiro",
    ),
    Host(
        "hermes",
        "Hermes",
        (ServerFile(_USER, ("@hermes/config.yaml",), workspace_variable=_FOLDER),),
        (None, "@hermes/skills"),
        (
            Rule(
                (".hermes.md", "AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"),
                made_as="AGENTS.md",
            ),
            None,
        ),
        signs=("@hermes", ".hermes.md"),
        syntax=Yaml(),
        servers_key="mcp_servers",
        reload_step="Run /reload-mcp",
    ),
    Host(
        "pi",
        "Pi",
        (ServerFile(_SHARED, (".pi/mcp.json",)), ServerFile(_USER, ("@pi/mcp.json",))),
        _SKILLS,
        (
            Rule(("AGENTS.override.md", "AGENTS.md", "CLAUDE.md"), made_as="AGENTS.md"),
            Rule(("@pi/AGENTS.override.md", "@pi/AGENTS.md", "@pi/CLAUDE.md"), made_as="@pi/AGENTS.md"),
        ),
        signs=("@pi", ".pi"),
        fields={"exposure": "direct"},
        trust_step="Start pi in the project and trust it when it asks",
    ),
    Host("generic", "Any other host", (), (f"{PORTABLE_PACK}/skills", "~/.agents/skills"), (None, None)),
)
HOSTS = {host.id: host for host in _ROWS}


def find_host(name: str) -> Host:
    key = name.strip().lower()
    if host := HOSTS.get(_OTHER_NAMES.get(key, key)):
        return host
    listing = f"The hosts are {', '.join(HOSTS)}; use generic for any other."
    raise InvalidInput(f"There is no host {name[:80]!r}.", did_you_mean(close_names(key, HOSTS), listing))


def is_found(host: Host, machine: Machine) -> bool:
    """Whether the host is installed, or is used by somebody who works on the project."""
    signs = filter(is_in_project, host.signs if machine.has_project else ())
    return any(os.path.exists(machine.path(each)) for each in signs) or is_installed(host, machine)


def is_installed(host: Host, machine: Machine, made: Container[Path] = ()) -> bool:
    """`made` is what m1nd itself has put on this machine, which shows nothing: Cursor reads ~/.claude too."""

    def is_ours(sign: Path) -> bool:
        return sign in made and all(each in made for each in sign.rglob("*"))

    signs = (real_path(machine.path(each)) for each in host.signs if not is_in_project(each))
    return any(os.path.exists(each) and not is_ours(each) for each in signs) or bool(
        host.program and shutil.which(host.program)
    )


def named_hosts(selection: str) -> set[str]:
    """The hosts that were asked for by name, and not only as one of `all`."""
    return {find_host(name).id for name in selection.split(",") if name.strip().lower() != ALL}


def select_hosts(selection: str, machine: Machine | None) -> list[Host]:
    """`selection` is names joined by commas. With no machine to look at, `all` is every host."""
    chosen: dict[str, Host] = {}
    for name in selection.split(","):
        if name.strip().lower() == ALL:
            found = [
                host for host in _ROWS if not machine or host.id in _ALWAYS_LISTED or is_found(host, machine)
            ]
        else:
            found = [find_host(name)]
        chosen |= {host.id: host for host in found}
    return list(chosen.values())
