"""The views of the global workspace: its overview, its memories' events, and agents' recent calls."""

from dataclasses import dataclass, replace

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.jspace.leases import TEXT_CHARS, JspaceOverview, overview
from m1nd_runtime.memory.jspace.store import KEPT_DAYS, AgentActivity, AgentCall, JspaceStore, LeaseEvent
from m1nd_runtime.memory.record import ARCHIVED, FORGOTTEN, Memory
from m1nd_runtime.memory.times import DAY_MS, now_ms
from m1nd_runtime.reply.budget import some
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import clip

_AT_WORK_MS = 600_000


@dataclass(frozen=True)
class LiveFeed:
    events: list[LeaseEvent]


@dataclass(frozen=True)
class RawFeed:
    calls: list[AgentCall]
    agents: list[AgentActivity]
    calls_by_tool: dict[str, int]


def show(call: Call, view: str, limit: int) -> JspaceOverview | LiveFeed | RawFeed:
    if view == "overview":
        return overview(call)
    return _live(call, limit) if view == "live" else _raw(call, limit)


def _live(call: Call, limit: int) -> LiveFeed:
    """A memory's own events are read from its versions, whichever process or machine made them."""
    store = call.runtime.keep(JspaceStore)
    with open_bank(call) as bank:
        changes = bank.store.changes(limit)
        events = [
            LeaseEvent(each.updated_at, _kind_of(each), each.id, f"by {each.changed_by}") for each in changes
        ]
        events += store.events(bank.now, limit)
        events += [
            LeaseEvent(usage.accessed_at, "consumed", memory_id, f"recall number {usage.accesses}")
            for memory_id, usage in bank.store.usage(store.leases(bank.now)).items()
            if usage.accesses
        ]
        recent = [each for each in events if each.at_ms >= bank.now - KEPT_DAYS * DAY_MS]
        newest = sorted(recent, key=lambda each: -each.at_ms)[:limit]
        memories = bank.store.get({each.memory_id for each in newest if each.memory_id})
    texts = {name: clip(each.label or each.text, TEXT_CHARS) for name, each in memories.items()}
    return LiveFeed(some([replace(each, text=texts.get(each.memory_id or "")) for each in newest], 18_000))


def _kind_of(version: Memory) -> str:
    if version.state == ARCHIVED:
        return "expired" if version.change.endswith("expired") else "archived"
    if version.state == FORGOTTEN:
        return "retired"
    if version.version == 1:
        return "created"
    if version.change.startswith("restored"):
        return "restored"
    return "reinforced" if version.change == "confirmed" else "updated"


def _raw(call: Call, limit: int) -> RawFeed:
    store, now = call.runtime.keep(JspaceStore), now_ms()
    since = now - KEPT_DAYS * DAY_MS
    return RawFeed(
        some(store.calls(since, limit), 13_000),
        store.agents(now - _AT_WORK_MS, 20),
        store.calls_by_tool(since),
    )
