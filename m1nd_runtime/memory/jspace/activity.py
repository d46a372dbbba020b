"""Noting agents' calls, for the global workspace's raw feed."""

import re
from collections.abc import Mapping
from contextlib import suppress

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.memory.jspace.store import AgentCall, JspaceStore
from m1nd_runtime.memory.masking import is_named_secret
from m1nd_runtime.memory.times import now_ms
from m1nd_runtime.redaction import MASK, redact
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.wire import clip

_SUBJECTS = (
    "task",
    "query",
    "goal",
    "symbol",
    "node_id",
    "file_path",
    "node_label",
    "label",
    "claim",
    "text",
)
_MASKED_CHARS = 10_000


def record_call(
    runtime: Runtime,
    agent: str,
    tool: str,
    arguments: Mapping[str, object],
    error: str | None,
    elapsed_ms: int,
) -> None:
    """Calls are recorded only in a project that an owner has served, since nobody looks at the others."""
    with suppress(M1ndError):
        store = runtime.keep(JspaceStore)
        if not runtime.read_only and store.file.exists():
            subject = next((str(arguments[name]) for name in _SUBJECTS if arguments.get(name)), "")
            names = re.findall(r"\w[\w -]*", f"{arguments.get('tags', '')}, {arguments.get('entities', '')}")
            subject = MASK if is_named_secret(names, subject) else subject
            tool = _brief(tool, 60)  # A refused call may name anything.
            store.record(
                AgentCall(now_ms(), _brief(agent, 80), tool, _brief(subject, 120) or None, error, elapsed_ms)
            )


def start_recording(call: Call) -> None:
    if not call.runtime.read_only:
        with suppress(M1ndError), call.runtime.keep(JspaceStore).file.read():
            pass


def _brief(text: str, chars: int) -> str:
    # Masked before it is cut, because half a secret is not recognised.
    return clip(" ".join(redact(text[:_MASKED_CHARS]).split()), chars).encode(errors="replace").decode()
