"""The replies of `help`, made from the registry, so that they name only tools that exist."""

import json
import math
import re
from dataclasses import dataclass
from typing import Literal, get_args

from m1nd_runtime.errors import close_names
from m1nd_runtime.tools.registry import Tier, Tool, all_tools
from m1nd_runtime.wire import clip

Stage = Literal["orient", "find", "ground", "diagnose", "plan", "edit", "review", "operate", "handoff"]

_STAGES = {
    "orient": ("north", "audit", "recall"),
    "find": ("seek", "search", "glob"),
    "ground": ("surgical_context_v2", "view", "why"),
    "diagnose": ("trace", "seek", "timeline"),
    "plan": ("impact", "validate_plan", "predict"),
    "edit": ("surgical_context_v2", "am_i_stale", "impact"),
    "review": ("review_changes", "cross_verify", "memorize"),
    "operate": ("health", "trust_selftest", "doctor"),
    "handoff": ("delegate", "mission_handoff", "memorize"),
}
_LOOP = ("north", "surgical_context_v2", "impact", "review_changes", "memorize")
_RECOVERY = ("trust_selftest", "recovery_playbook", "doctor")
# What people ask for, where a tool's own description uses other words.
_SYNONYMS = {
    "north": "start begin orient new task",
    "seek": "find where locate",
    "search": "grep text string regex",
    "impact": "callers calls uses break blast radius depends affected rename",
    "trace": "stack traceback exception crash error",
    "memorize": "remember save store note",
    "review_changes": "diff commit tests run",
    "delegate": "subagent brief",
}
_STOP_WORDS = frozenset(
    "a an and are do for how i in is it me my of or that the this to want what which with".split()
)


@dataclass(frozen=True)
class ExampleCall:
    tool: str
    arguments: object


@dataclass(frozen=True)
class Guidance:
    decision_type: str
    recommended_tools: list[str]
    required_inputs: list[str]
    minimal_calls: list[ExampleCall]
    why: str


@dataclass(frozen=True)
class Help:
    formatted: str
    found: bool
    tool: str | None
    suggestions: list[str]
    guidance: Guidance | None
    next_suggested_tool: str | None


class UnknownTool(Help):
    @property
    def failed(self) -> bool:
        return True


def guide(
    tier: Tier,
    *,
    tool_name: str | None,
    intent: str | None,
    stage: str | None,
    mode: str | None,
    error_text: str | None,
    recent_tools: tuple[str, ...],
    max_suggestions: int,
    render: str,
) -> Help:
    tools = {each.name: each for each in all_tools()}
    name = tool_name and tool_name.rpartition("m1nd")[2].lstrip("_-./:").strip()
    if name and name not in tools:
        close = close_names(name, tools) or _by_intent(name.replace("_", " "))[:max_suggestions]
        text = f"There is no tool {clip(name, 60)!r}. `help` without arguments names them all."
        return UnknownTool(text, False, None, close, None, None)
    if name:
        kind, why, names = "tool", "You asked for it.", [name]
    else:
        kind, why, names = _choose(mode, intent, stage, error_text)
        names = [each for each in names if each in tools]
        if kind in ("route", "recovery"):
            names = sorted(names, key=recent_tools.__contains__)[:max_suggestions]
    chosen = [tools[each] for each in names]
    parts = [_explain(each, is_brief=render == "compact" or not name) for each in chosen]
    if kind == "overview":
        parts += _catalogue(tier)
    if not chosen:
        return Help(
            "No tool fits those words. `help` without arguments names them all.", False, None, [], None, None
        )
    required = [each.name for each in chosen[0].parameters.values() if each.is_required]
    guidance = Guidance(kind, names, required, [ExampleCall(each.name, each.example) for each in chosen], why)
    return Help(
        "" if render == "none" else "\n".join(parts), True, name, [] if name else names, guidance, names[0]
    )


def _choose(
    mode: str | None, intent: str | None, stage: str | None, error: str | None
) -> tuple[str, str, list[str]]:
    if mode == "recovery" or (error and not mode):
        from m1nd_runtime.retrieval.classification import classify

        if classify(error or "").traces:
            return "recovery", "That is a stack trace of the project's code.", list(_STAGES["diagnose"])
        return "recovery", "Check the binding first, then follow its playbook.", list(_RECOVERY)
    if mode == "workflow" or (mode == "route" and not (intent or stage)):
        return "workflow", "The loop of one task, in order.", list(_STAGES[stage] if stage else _LOOP)
    if mode != "overview" and (intent or stage):
        fitting = _by_intent(intent or "")
        names = [*fitting[:1], *_STAGES.get(stage or "", ()), *fitting[1:]]
        return "route", "These fit your words and stage best.", list(dict.fromkeys(names))
    return "overview", "The loop of one task, in order.", list(_LOOP)


def _by_intent(intent: str) -> list[str]:
    from Stemmer import Stemmer

    def stems(text: str) -> set[str]:
        words = [word for word in re.findall("[a-z]+", text.lower()) if word not in _STOP_WORDS]
        return set(Stemmer("english").stemWords(words))

    asked = stems(intent)
    strong = {each.name: asked & stems(f"{each.name} {_SYNONYMS.get(each.name, '')}") for each in all_tools()}
    shared = {each.name: strong[each.name] | asked & stems(each.description) for each in all_tools()}
    rarity = {word: 1 / math.sqrt(max(1, sum(word in each for each in shared.values()))) for word in asked}

    def score(each: Tool) -> float:
        words = sum(rarity[word] * (2 if word in strong[each.name] else 1) for word in shared[each.name])
        return words * (1 if each.tier is Tier.FULL else 1.2)

    return [each.name for each in sorted(all_tools(), key=score, reverse=True) if shared[each.name]]


def _explain(declared: Tool, *, is_brief: bool) -> str:
    if is_brief:
        return f"{declared.name}: {declared.description}"
    schema = declared.input_schema()
    lines = [f"{declared.name}{' (writes)' if declared.writes else ''}: {declared.description}"]
    for name, each in schema["properties"].items():
        item = each.get("items", each)
        kind = "/".join(item.get("enum", ())) or item["type"]
        if "properties" in item:
            kind = "{" + ", ".join(key + "*" * (key in item["required"]) for key in item["properties"]) + "}"
        kind = f"list of {kind}" if "items" in each else kind
        lines.append(f"- {name} ({kind}{', required' * (name in schema['required'])}): {each['description']}")
    return "\n".join([*lines, f"Example: {json.dumps(declared.example, ensure_ascii=False)}"])


def _catalogue(tier: Tier) -> list[str]:
    groups = {
        "Listed": [each.name for each in all_tools() if each.tier <= tier],
        "Through run_tool": [each.name for each in all_tools() if each.tier > tier],
    }
    lines = [f"{title}: {', '.join(names)}." for title, names in groups.items() if names]
    return [*lines, f"Give tool_name, intent, or stage ({', '.join(get_args(Stage))}) for more."]
