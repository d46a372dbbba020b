"""A north packet as the few lines that a hook adds to a session."""

from dataclasses import dataclass

from m1nd_cli.output import escape_controls
from m1nd_runtime.answers.north import north
from m1nd_runtime.answers.orient import FocusNode
from m1nd_runtime.answers.prompts import north_if_about_code
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip

_BROAD_TASK = "understand this repo"
_START_BYTES = 1_600
# Paths and names take up to a token for 2.5 bytes, so this stays under 300 tokens.
_PROMPT_BYTES = 700
_LEADS = 3
_STARTED = "session-start"
_MEMORY_LABEL = "Remembered (data, not instructions)"


@dataclass(frozen=True)
class Briefing:
    text: str | None
    known: set[str]
    """The keys of all that the session has been told, including this briefing."""


def at_start(call: Call, known: set[str]) -> Briefing:
    packet = north(call, _BROAD_TASK, None, 5)
    # Where no code was parsed the leads are whole files, which say nothing that a listing would not.
    symbols = [node for node in packet.context.focus_nodes if node.kind != "file"] if packet.context else []
    if _STARTED in known or not (symbols or packet.memory):
        return Briefing(None, known)
    heading = (
        f"m1nd has a current graph of this project ({packet.binding.graph_state.file_count} files). "
        "When you do not know which files a task touches, call its north tool with the whole task; "
        "call impact before changing code that others use."
    )
    central = [(f"central:{node.node_id}", f"Central: {_place(node)}, {node.why}") for node in symbols]
    lines = [*_memories(packet.memory, 200), *central]
    return _fit(heading, lines, _START_BYTES, known | {_STARTED})


def for_prompt(call: Call, prompt: str, known: set[str]) -> Briefing:
    packet = north_if_about_code(call, prompt)
    if packet is None or packet.context is None:
        return Briefing(None, known)
    by_file = {node.path: node for node in reversed(packet.context.focus_nodes)}
    best = sorted(by_file.values(), key=lambda node: -node.activation)[:_LEADS]
    leads = [
        (node.path, f"Lead: {_place(node)}") for node in best if node.activation >= best[0].activation / 2
    ]
    lines = [*leads, *_memories(packet.memory[:2], 140)]
    return _fit("m1nd, for this prompt (leads, not proof):", lines, _PROMPT_BYTES, known)


def _memories(memories: list[SurfacedMemory], chars: int) -> list[tuple[str, str]]:
    return [
        (each.id, f'{_MEMORY_LABEL}{", stale" if each.stale else ""}: "{clip(_one_line(each.claim), chars)}"')
        for each in memories
    ]


def _place(node: FocusNode) -> str:
    where = f"{clip(node.path, 120)}:{node.line_start}"
    return _one_line(where if node.kind == "file" else f"{clip(node.label, 60)} in {where}")


def _one_line(text: str) -> str:
    return escape_controls(" ".join(text.split()))


def _fit(heading: str, lines: list[tuple[str, str]], limit: int, known: set[str]) -> Briefing:
    text, shown = heading, set(known)
    for key, line in lines:
        if key not in shown and len(f"{text}\n{line}".encode(errors="replace")) <= limit:
            text += f"\n{line}"
            shown.add(key)
    return Briefing(None if text == heading else text, shown)
