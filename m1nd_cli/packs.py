"""Checking the agent packs: that they are whole and valid, and that they still teach the routing."""

import re
from dataclasses import dataclass
from pathlib import Path

import agent_packs
from m1nd_cli.hosts.formats.tree import UnusableConfig
from m1nd_cli.hosts.formats.yaml import Yaml

_SKILL_FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
_MAX_DESCRIPTION_CHARS = 1_024
_MAX_SKILL_LINES = 500
_ROUTED_FILES = {
    "m1nd-first": "m1nd-first/SKILL.md",
    "m1nd-operator": "m1nd-operator/SKILL.md",
    "m1nd-universal-agent-pack": agent_packs.UNIVERSAL_PACK,
}
# What every one of those files must say.
_LOOP = {
    "north-first": ("`north`",),
    "recover-when-degraded": ("trust_mode", "`recovery_playbook`"),
    "obey-verdicts": ("`act`", "`reverify`", "`abstain`"),
    "impact-before-editing": ("`impact`",),
    "direct-proof": ("direct proof",),
    "memorize-at-the-close": ("`memorize`",),
    "report-faults": ("m1nd reports add",),
}
# What one of them must say.
_CONTRACT = {
    "session-companion-is-continuity": ("session companion", "continuity"),
    "m1nd-agent-next-is-first-repo-move": ("m1nd agent next", "first move"),
    "m1nd-agent-first-minute-is-first-contact": ("m1nd agent first-minute", "first contact"),
    "agent-context-is-anchor-first": ("m1nd agent context", "needs an anchor"),
    "m1nd-mcp-is-structural-context": ("MCP tools", "structural context"),
    "direct-proof-is-final-truth": ("direct proof is final",),
    "retrobuilder-is-taught": (
        "RETROBUILDER",
        "ghost_edges",
        "taint_trace",
        "twins",
        "refactor_plan",
        "runtime_overlay",
    ),
    "companion-search-is-not-code-truth": ("companion's search", "not the truth about code"),
}


@dataclass(frozen=True)
class PackCheck:
    schema: str
    ok: bool
    missing: list[Path]
    required: list[Path]
    problems: list[str]


@dataclass(frozen=True)
class PhraseCheck:
    id: str
    ok: bool
    required: tuple[str, ...]
    missing: list[str]


@dataclass(frozen=True)
class RoutedFile:
    id: str
    path: Path
    relative_path: str
    exists: bool
    ok: bool
    checks: list[PhraseCheck]


@dataclass(frozen=True)
class Miss:
    file: str
    check: str
    missing: list[str]


@dataclass(frozen=True)
class RoutingCheck:
    schema: str
    ok: bool
    files: list[RoutedFile]
    contract_checks: list[PhraseCheck]
    missing: list[Miss]
    non_claims: tuple[str, ...] = ("Phrases are searched for. Whether an agent follows them is not known.",)


def check_pack() -> PackCheck:
    from m1nd_runtime.tools import all_tools

    absent, tools = agent_packs.missing_files(), {each.name for each in all_tools()}
    problems = [
        f"{name} {problem}"
        for name in agent_packs.REQUIRED_FILES
        if name not in absent
        for problem in _problems(name, _text(name), tools)
    ]
    missing, required = (
        [agent_packs.FOLDER / name for name in names] for names in (absent, agent_packs.REQUIRED_FILES)
    )
    return PackCheck("m1nd-agent-pack-check-v0", not missing and not problems, missing, required, problems)


def check_routing() -> RoutingCheck:
    files = []
    for name, relative in _ROUTED_FILES.items():
        path, checks = agent_packs.FOLDER / relative, _search(_text(relative), _LOOP)
        files.append(
            RoutedFile(name, path, relative, path.is_file(), all(each.ok for each in checks), checks)
        )
    contract = _search("\n".join(map(_text, _ROUTED_FILES.values())), _CONTRACT)
    everything = [
        *((file.id, each) for file in files for each in file.checks),
        *(("*", each) for each in contract),
    ]
    missing = [Miss(file, each.id, each.missing) for file, each in everything if not each.ok]
    return RoutingCheck("m1nd-agent-pack-routing-check-v0", not missing, files, contract, missing)


def _text(name: str) -> str:
    file = agent_packs.FOLDER / name
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""


def _search(text: str, wanted: dict[str, tuple[str, ...]]) -> list[PhraseCheck]:
    plain = " ".join(text.lower().split())
    absent = {
        name: [each for each in phrases if each.lower() not in plain] for name, phrases in wanted.items()
    }
    return [PhraseCheck(name, not absent[name], phrases, absent[name]) for name, phrases in wanted.items()]


def _problems(name: str, text: str, tools: set[str]) -> list[str]:
    folder = (agent_packs.FOLDER / name).parent
    if not text.strip():
        return ["is empty"]
    return [
        *(_skill_problems(folder.name, text) if name.endswith("SKILL.md") else ()),
        *(
            f"links to {link}, which is not there"
            for link in re.findall(r"\]\(([\w./-]+)\)", text)
            if not (folder / link).is_file()
        ),
        *(
            f"calls {tool}, which is no tool"
            for tool in re.findall(r"(?m)^\s*(\w+) \{", text)
            if tool not in tools
        ),
    ]


def _skill_problems(folder: str, text: str) -> list[str]:
    opening = re.match(r"---\n(.*?\n)---\n", text, re.DOTALL)
    try:
        fields = Yaml().parse(opening[1]) if opening else {}
    except UnusableConfig as error:
        return [f"has front matter that is not YAML ({error})"]
    description = fields.get("description")
    faults = {
        "lacks its folder's name in its front matter": fields.get("name") != folder,
        f"needs a description of 1 to {_MAX_DESCRIPTION_CHARS} characters": not isinstance(description, str)
        or not 0 < len(description) <= _MAX_DESCRIPTION_CHARS,
        "has front matter that Agent Skills do not define": not set(fields) <= _SKILL_FIELDS,
        f"is longer than {_MAX_SKILL_LINES} lines": text.count("\n") > _MAX_SKILL_LINES,
    }
    return [fault for fault, is_there in faults.items() if is_there]
