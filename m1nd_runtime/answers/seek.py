"""`seek`, `focus` and `activate` with what the project has learned: feedback, and nearby memories."""

from dataclasses import dataclass

from m1nd_runtime.learning.feedback import stored_feedback
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.retrieval import activate as activation
from m1nd_runtime.retrieval import seek as retrieval
from m1nd_runtime.retrieval.seek import FocusResult, SeekRequest, SeekResult
from m1nd_runtime.runtime.call import Call


@dataclass(frozen=True)
class SeekReply(SeekResult):
    memory_nearby: list[SurfacedMemory] | None = None


@dataclass(frozen=True)
class ActivateReply(activation.ActivateResult):
    memory_nearby: list[SurfacedMemory] | None = None


def seek(call: Call, request: SeekRequest, window: Window, *, verbose: bool = False) -> SeekReply:
    found = retrieval.seek(call.snapshot, request, window, verbose=verbose, feedback=stored_feedback(call))
    return with_memories(call, request, found)


def with_memories(call: Call, request: SeekRequest, found: SeekResult) -> SeekReply:
    nearby = memories_for(call, task=request.text, node_ids=[hit.node_id for hit in found.results])
    return SeekReply(**vars(found), memory_nearby=nearby or None)


def focus(call: Call, request: SeekRequest, window: Window, *, verbose: bool = False) -> FocusResult:
    return retrieval.focus(call.snapshot, request, window, verbose=verbose, feedback=stored_feedback(call))


def activate(call: Call, request: SeekRequest, window: Window) -> ActivateReply:
    found = activation.activate(call.snapshot, request, window, stored_feedback(call))
    nearby = memories_for(call, task=request.text, node_ids=[row.node_id for row in found.activated])
    return ActivateReply(**vars(found), memory_nearby=nearby or None)
