"""The graph of memories, for a caller: a page of its links, and measures of its shape."""

from collections import Counter
from dataclasses import dataclass

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.storage.store import Filter
from m1nd_runtime.memory.upkeep.graph import MemoryGraph
from m1nd_runtime.memory.views import Page, page
from m1nd_runtime.reply.budget import Window
from m1nd_runtime.wire import clip

_HUBS = 10


@dataclass(frozen=True)
class MemoryEdge:
    source_id: str
    target_id: str
    edge_type: str
    weight: float
    origin: str


@dataclass(frozen=True)
class Hub:
    id: str
    text: str
    links: int


@dataclass(frozen=True)
class Analytics:
    nodes: int
    edges: int
    density: float
    components: int
    largest_component: int
    orphans: int
    nodes_by_type: dict[str, int]
    edges_by_type: dict[str, int]
    hubs: list[Hub]


def edges(
    bank: Bank, wanted: Filter, memory_id: str | None, link_type: str | None, window: Window
) -> Page[MemoryEdge]:
    found = bank.store.links_of([bank.find(memory_id).id]) if memory_id else bank.store.all_links()
    links = sorted(link for link in found if link_type in (None, link.type))
    within = {entry.id for entry in bank.store.entries({end for link in links for end in link[:2]}, wanted)}
    rows = [MemoryEdge(*link[:5]) for link in links if link.source in within and link.target in within]
    return page(rows[window.offset :], len(rows), window)


def analytics(bank: Bank, wanted: Filter) -> Analytics:
    graph = MemoryGraph(bank, wanted)
    count, sizes = len(graph.memories), [len(group) for group in graph.components()]
    degrees = Counter(end for link in graph.links for end in link[:2])
    pairs = {frozenset(link[:2]) for link in graph.links}
    return Analytics(
        nodes=count,
        edges=len(graph.links),
        density=len(pairs) / (count * (count - 1) / 2) if count > 1 else 0.0,
        components=len(sizes),
        largest_component=max(sizes, default=0),
        orphans=sizes.count(1),
        nodes_by_type=dict(Counter(each.kind for each in graph.memories.values()).most_common()),
        edges_by_type=dict(Counter(link.type for link in graph.links).most_common()),
        hubs=[
            Hub(each, clip(graph.memories[each].text, 120), links)
            for each, links in degrees.most_common(_HUBS)
        ],
    )
