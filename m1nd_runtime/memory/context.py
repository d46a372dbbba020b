"""The namespace and workspace that an agent has pinned for its calls."""

import json
from dataclasses import dataclass, field

from m1nd_runtime.memory.masking import masked_name
from m1nd_runtime.memory.storage.store import MemoryStore
from m1nd_runtime.wire import KEEP_NULL

_CONTEXT = "context:"


@dataclass(frozen=True)
class MemoryContext:
    workspace: str | None = field(metadata=KEEP_NULL)
    namespace: str | None = field(metadata=KEEP_NULL)


def context_of(store: MemoryStore, agent: str) -> MemoryContext:
    return MemoryContext(*json.loads(store.settings(_CONTEXT + masked_name(agent)).get("", "[null, null]")))


def pin_context(
    store: MemoryStore, agent: str, workspace: str | None, namespace: str | None
) -> MemoryContext:
    pinned = [masked_name(each or "") or None for each in (workspace, namespace)]
    store.set_setting(_CONTEXT + masked_name(agent), json.dumps(pinned) if any(pinned) else None)
    return MemoryContext(*pinned)
