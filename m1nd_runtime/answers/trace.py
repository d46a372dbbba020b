"""A stack trace's suspects, with the files that usually change along with theirs."""

from dataclasses import dataclass, field

from m1nd_runtime.impact.stack_traces.suspects import TraceDiagnosis, diagnose
from m1nd_runtime.learning.predictions import MissedCochange, missed_cochanges
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import INLINE

_CO_CHANGES = 3


@dataclass(frozen=True)
class TraceReply:
    diagnosis: TraceDiagnosis = field(metadata=INLINE)
    co_change_suspects: list[MissedCochange]


def trace(call: Call, text: str, language: str | None, window_hours: float, window: Window) -> TraceReply:
    snapshot = call.snapshot
    found = diagnose(snapshot, text, language, window_hours, window)
    paths = found.fix_scope.files_to_inspect if found.fix_scope else []
    return TraceReply(found, missed_cochanges(call, paths)[:_CO_CHANGES] if paths else [])
