"""`seek` and `activate` with what the project has learned: feedback, and the memories near the hits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from m1nd_runtime.learning.feedback import lessons
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.retrieval import activate as activation
from m1nd_runtime.retrieval import seek as seeking
from m1nd_runtime.retrieval.seek import SeekRequest

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call


@dataclass(frozen=True)
class SeekReply(seeking.SeekResult):
    memory_nearby: list[SurfacedMemory] | None = None


@dataclass(frozen=True)
class ActivateReply(activation.ActivateResult):
    memory_nearby: list[SurfacedMemory] | None = None


def seek(call: "Call", question: SeekRequest, window: Window, *, verbose: bool = False) -> SeekReply:
    snapshot = call.snapshot
    found = seeking.seek(snapshot, question, window, verbose=verbose, lessons=lessons(call))
    nearby = memories_for(call, task=question.text, node_ids=[hit.node_id for hit in found.results])
    return SeekReply(**vars(found), memory_nearby=nearby or None)


def activate(call: "Call", question: SeekRequest, window: Window) -> ActivateReply:
    snapshot = call.snapshot
    found = activation.activate(snapshot, question, window, lessons(call))
    nearby = memories_for(call, task=question.text, node_ids=[row.node_id for row in found.activated])
    return ActivateReply(**vars(found), memory_nearby=nearby or None)
