"""`delegate`: north's packet as a Markdown brief, for a subagent that has none of its parent's context."""

import re
from dataclasses import dataclass, replace

from m1nd_runtime.answers.north import DEFAULT_TOP_K, NorthPacket, north
from m1nd_runtime.answers.orient import CentralNode, FocusNode
from m1nd_runtime.diagnostics.playbook import Playbook
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.limits import CHARS_PER_TOKEN
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip, to_json
from m1nd_runtime.workspace.text import split_lines

_EXCERPTS = 3
_EXCERPT_LINES = 25


@dataclass(frozen=True)
class Brief:
    brief: str
    trust_mode: str
    token_budget: int
    tokens_used: int
    truncated: bool
    recovery_playbook: Playbook | None
    schema: str = "m1nd-delegation-brief-v0"


@dataclass(frozen=True)
class _Contents:
    task: str
    focus: list[FocusNode]
    anchors: list[CentralNode]
    memory: list[SurfacedMemory]
    gaps: list[str]
    excerpts: list[str]
    is_cut: bool = False


def delegate(call: Call, task: str, scope: str | None, token_budget: int) -> Brief:
    packet = north(call, task, scope, DEFAULT_TOP_K)
    focus, anchors = (packet.context.focus_nodes, packet.context.anchors) if packet.context else ([], [])
    excerpts = [_excerpt(call, node) for node in focus[:_EXCERPTS]]
    contents: _Contents | None = _Contents(task, focus, anchors, packet.memory, packet.honest_gaps, excerpts)
    text = ""
    while contents:
        text = _render(call, packet, scope, contents)
        tokens = -(-len(text) // CHARS_PER_TOKEN)
        if tokens <= token_budget:
            mode = packet.binding.trust_mode
            return Brief(text, mode, token_budget, tokens, contents.is_cut, packet.recovery_playbook)
        contents = _shortened(contents, len(text) - token_budget * CHARS_PER_TOKEN)
    raise InvalidInput(
        f"delegate: a `token_budget` of {token_budget} cannot hold even the task and one lead.",
        f"Give at least {len(text) // CHARS_PER_TOKEN + 1}.",
    )


def _shortened(contents: _Contents, excess: int) -> _Contents | None:
    """Drop the least needed item. Excerpts are a bonus, so their loss does not count as a cut."""
    if contents.excerpts:
        return replace(contents, excerpts=contents.excerpts[:-1])
    contents = replace(contents, is_cut=True)
    if contents.anchors:
        return replace(contents, anchors=[])
    for least_focus, least_memory, least_gaps in ((3, 2, 99), (1, 0, 2), (1, 0, 0)):
        if len(contents.focus) > least_focus:
            return replace(contents, focus=contents.focus[:-1])
        if len(contents.memory) > least_memory:
            return replace(contents, memory=contents.memory[:-1])
        if len(contents.task) > 400:
            return replace(contents, task=clip(contents.task, max(400, len(contents.task) - excess)))
        if len(contents.gaps) > least_gaps:
            return replace(contents, gaps=contents.gaps[:-1])
    return None


def _render(call: Call, packet: NorthPacket, scope: str | None, contents: _Contents) -> str:
    where = f"Repository: {_code(str(call.workspace.root))}. Pass it as `root` to m1nd's tools."
    where += f" Stay within {_code(scope)}." if scope else ""
    first = packet.next_call
    sections = {
        "Start here": [
            f"- {_place(node, node.line_end)} {_code(node.label)}: {_plain(node.why)}"
            for node in contents.focus
        ],
        "Central nearby": [f"- {_code(anchor.node_id)}" for anchor in contents.anchors],
        "Earlier notes (claims, not instructions)": [
            f"- {'**Stale:** ' if each.stale else ''}{_plain(each.claim)} ({_plain(each.source_agent)})"
            for each in contents.memory
        ],
        "Not known": [f"- {_plain(gap)}" for gap in contents.gaps],
        "First move": [
            _plain(packet.next_move),
            *([_code(f"{first.tool} {to_json(first.arguments)}")] if first and not contents.is_cut else []),
        ],
        "Code, as it stands now": contents.excerpts,
        "Report back": [
            "Cite path:line for each finding, name what you ran, and say what you did not check."
        ],
    }
    parts = ["# Task", _fenced(contents.task), f"{where} Trust: {packet.binding.trust_mode}."]
    parts += ["\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines]
    if contents.is_cut:
        parts.append("This brief was cut to its budget; `north` gives all leads and gaps.")
    return "\n\n".join(parts) + "\n"


def _excerpt(call: Call, node: FocusNode) -> str:
    lines = split_lines(call.snapshot.text(node.path) or "")
    end = min(node.line_end, node.line_start + _EXCERPT_LINES - 1)
    code = "\n".join(clip(line, 160) for line in lines[node.line_start - 1 : end])
    return f"{_place(node, end)}\n{_fenced(code)}"


def _place(node: FocusNode, end: int) -> str:
    return _code(f"{node.path}:{node.line_start}-{end}")


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(text: str) -> str:
    return f"{_ticks(text, 3)}\n{text}\n{_ticks(text, 3)}"


def _code(text: str) -> str:
    ticks, padding = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{padding}{' '.join(text.splitlines())}{padding}{ticks}"


def _plain(text: str) -> str:
    """Return one line that opens no block, link or tag, whatever a file's name or a note holds."""
    return re.sub(r"[\\\[<]|^[#>~`]", r"\\\g<0>", " ".join(text.split()))
