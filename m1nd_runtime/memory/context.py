"""The namespace and workspace that an agent has pinned for its calls."""

import json
from dataclasses import dataclass, field

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.wire import KEEP_NULL

_CONTEXT = "context:"


@dataclass(frozen=True)
class MemoryContext:
    workspace: str | None = field(metadata=KEEP_NULL)
    namespace: str | None = field(metadata=KEEP_NULL)


def context_of(
    bank: Bank, agent: str, workspace: str | None = None, namespace: str | None = None
) -> MemoryContext:
    """Give what the call names, or else what this agent has pinned."""
    pinned = json.loads(bank.store.settings(_CONTEXT + bank.clean(agent)).get("", "[null, null]"))
    return MemoryContext(bank.clean(workspace or "") or pinned[0], bank.clean(namespace or "") or pinned[1])


def pin_context(bank: Bank, agent: str, workspace: str | None, namespace: str | None) -> MemoryContext:
    pinned = [bank.clean(each or "") or None for each in (workspace, namespace)]
    bank.store.set_setting(_CONTEXT + bank.clean(agent), json.dumps(pinned) if any(pinned) else None)
    return MemoryContext(*pinned)
