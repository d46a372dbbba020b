"""The memories and their links as one graph, for the work that looks at a store as a whole."""

from collections import defaultdict
from collections.abc import Iterable

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import Link, Memory
from m1nd_runtime.memory.repeats import gist
from m1nd_runtime.memory.storage.store import Filter

_WEAKEST = 0.1


class MemoryGraph:
    """The active memories and the links that mean something: being made one after another does not."""

    def __init__(self, bank: Bank, wanted: Filter) -> None:
        self.memories = {each.id: each for each in bank.store.select(wanted)}
        self.every_link = list(bank.store.all_links())
        self.links = [
            link
            for link in self.every_link
            if link.type != "temporal"
            and link.weight >= _WEAKEST
            and link.source in self.memories
            and link.target in self.memories
        ]

    def components(self, links: Iterable[Link] | None = None) -> list[list[Memory]]:
        """The largest component comes first, and within each the newest memory does."""
        import igraph

        ids = {each: position for position, each in enumerate(self.memories)}
        edges = [(ids[link.source], ids[link.target]) for link in (self.links if links is None else links)]
        memories = list(self.memories.values())
        groups = igraph.Graph(len(ids), edges).connected_components()
        return sorted(([memories[position] for position in group] for group in groups), key=len, reverse=True)

    def duplicates(self) -> list[list[Memory]]:
        """Give groups that say the same, newest first. Claims and boot entries have addresses, and stay."""
        groups = defaultdict(list)
        for each in self.memories.values():
            if not each.key:
                said = tuple(dict.fromkeys(map(gist, filter(None, (each.label, each.text, each.summary)))))
                groups[each.namespace, each.workspace, each.status == "refuted", said].append(each)
        return [group for group in groups.values() if len(group) > 1]
