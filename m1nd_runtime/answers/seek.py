"""`seek` and `activate` with what the project has learned: feedback, and the memories near the hits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.learning.feedback import lessons
from m1nd_runtime.memory.search.surfaced import SurfacedMemory
from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.retrieval import activate as activation
from m1nd_runtime.retrieval import seek as seeking
from m1nd_runtime.retrieval.seek import SeekRequest

if TYPE_CHECKING:
    from m1nd_runtime.runtime.runtime import Runtime


@dataclass(frozen=True)
class SeekReply(seeking.SeekResult):
    memory_nearby: list[SurfacedMemory] | None = None


@dataclass(frozen=True)
class ActivateReply(activation.ActivateResult):
    memory_nearby: list[SurfacedMemory] | None = None


def seek(runtime: "Runtime", question: SeekRequest, window: Window, *, verbose: bool = False) -> SeekReply:
    def answer(snapshot: Snapshot) -> SeekReply:
        found = seeking.seek(snapshot, question, window, verbose=verbose, lessons=lessons(runtime))
        nearby = memories_for(runtime, task=question.text, node_ids=[hit.node_id for hit in found.results])
        return SeekReply(**vars(found), memory_nearby=nearby or None)

    return runtime.read(answer)


def activate(runtime: "Runtime", question: SeekRequest, window: Window) -> ActivateReply:
    def answer(snapshot: Snapshot) -> ActivateReply:
        found = activation.activate(snapshot, question, window, lessons(runtime))
        nearby = memories_for(runtime, task=question.text, node_ids=[row.node_id for row in found.activated])
        return ActivateReply(**vars(found), memory_nearby=nearby or None)

    return runtime.read(answer)
