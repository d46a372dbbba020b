"""`runtime_overlay`: spans from a real run, laid over the code that they came from."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from m1nd_runtime.graph.references import innermost, nodes_called
from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.reply.budget import Cut, Window, fit, some
from m1nd_runtime.structure.spans import Malformed, Span, Spans
from m1nd_runtime.wire import INLINE, clip

_SIDE_ROWS, _SIDE_CHARS = 15, 3_000
_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_DECORATION = re.compile(r"<locals>\.|\(\)$|[(*)]")
_INSTALLED = re.compile(r"/(?:site-packages|dist-packages|node_modules)/")


@dataclass(frozen=True)
class HotNode:
    node_id: str
    label: str
    heat: float
    """Its total time as a share of the hottest node's. A span's time includes that of its children."""
    invocation_count: int
    error_count: int
    avg_duration_us: float
    max_duration_us: float
    mapped_by: str


@dataclass(frozen=True)
class UnmappedSpan:
    name: str
    spans: int
    reason: str


@dataclass(frozen=True)
class SpanOverlay:
    hot_nodes: list[HotNode]
    filtering_reason: str | None
    total_hot_nodes: int
    spans_processed: int
    """The well-formed spans, whether or not they were mapped."""
    spans_mapped: int
    spans_unmapped: int
    spans_malformed: int
    spans_of_other_services: int | None
    unmapped: list[UnmappedSpan]
    malformed: list[Malformed]
    cut: Cut = field(metadata=INLINE)

    @property
    def failed(self) -> bool:
        """A few bad spans are usual in a real export. With no others, nothing was read."""
        return self.spans_malformed > 0 and not self.spans_processed


class _Origin(NamedTuple):
    """What a span says about where it came from."""

    name: str
    function: str
    path: str
    line: int


class _Mapper:
    def __init__(self, snapshot: Snapshot, strategy: str) -> None:
        self._snapshot, self._strategy = snapshot, strategy

    def map(self, origin: _Origin) -> tuple[Node, str] | str:
        """Return the node and how it was found, or the reason why none was."""
        if origin.name.startswith("file::") or self._strategy == "exact_id":
            exact = self._by_id.get(origin.name)
            return (exact, "exact_id") if exact else "No node has this id."
        if origin.path or origin.function:
            # Attributes that point outside the project are not overruled by a name that happens to match.
            found = self._by_attributes(origin)
            return (found, "code_attribute") if isinstance(found, Node) else found
        if self._strategy == "code_attribute":
            return "It has no code.* attributes."
        found = self._by_name(origin.name, None)
        return (found, "name") if isinstance(found, Node) else found

    def _by_attributes(self, origin: _Origin) -> Node | str:
        if not origin.path:
            return self._by_name(origin.function, None)
        file = self._file(origin.path)
        if file is None:
            return f"{clip(origin.path, 100)} is not one file of the workspace."
        nodes = self._snapshot.nodes_in(file.id)
        at_line = innermost(nodes, origin.line) if 1 <= origin.line <= file.lines else None
        # The deployed code may be some lines off, so the function's name counts for more than the line.
        named = self._candidates(origin.function or ("" if at_line else origin.name), file)
        if len(named) == 1:
            return named[0]
        return at_line or next(node for node in nodes if node.is_file)

    def _by_name(self, name: str, file: File | None) -> Node | str:
        found = self._candidates(name, file)
        found = [node for node in found if self._snapshot.files[node.file_id].role == Role.SOURCE] or found
        if len(found) > 1:
            return f"{len(found)} symbols have this name, such as {found[0].node_id} and {found[1].node_id}."
        return found[0] if found else f"No symbol is called {clip(name, 100)}."

    def _candidates(self, name: str, file: File | None) -> list[Node]:
        dotted = re.sub(r"::|->|[#/\\:]", ".", _DECORATION.sub("", name[:500]))
        parts = dotted.split(".")
        if not _NAME.fullmatch(".".join(parts[-2:])):
            return []
        # A namespace may start outside the tree. Only a known file vouches for the bare name at its end.
        for start in range(max(1, len(parts) - (0 if file else 1))):
            if found := [
                each
                for each in nodes_called(self._snapshot, ".".join(parts[start:]), file)
                if not each.is_file
            ]:
                return found
        return self._in_package(parts)

    def _in_package(self, parts: list[str]) -> list[Node]:
        """Go and the JVM name a function by its folder, without its file."""
        named = self._snapshot.nodes_named(parts[-1]) if len(parts) > 1 else []
        return [
            node
            for node in named
            if node.qualified == parts[-1] and node.path.split("/")[-2:-1] == parts[-2:-1]
        ]

    def _file(self, path: str) -> File | None:
        """Find the file by the longest ending that it shares with `path`, which may be another machine's."""
        path = "/" + path.replace("\\", "/").removeprefix("./")
        parts, files = path.split("/"), self._snapshot.files_by_path
        # For an installed library, the whole path below the installation must match.
        endings = _INSTALLED.split(path)[1:][-1:] or [
            "/".join(parts[start:]) for start in range(1, len(parts))
        ]
        for ending in endings:
            if ending in files:
                return files[ending]
            found = [each for each in self._by_file_name[parts[-1]] if each.path.endswith(f"/{ending}")]
            if found and ("/" in ending or len(parts) == 2):
                return found[0] if len(found) == 1 else None
        return None

    @cached_property
    def _by_file_name(self) -> dict[str, list[File]]:
        files = defaultdict(list)
        for file in self._snapshot.files.values():
            files[file.path.rpartition("/")[2]].append(file)
        return files

    @cached_property
    def _by_id(self) -> dict[str, Node]:
        return {node.node_id: node for node in self._snapshot.all_nodes()}


def overlay(snapshot: Snapshot, spans: Spans, strategy: str, window: Window) -> SpanOverlay:
    by_origin = defaultdict(list)
    for span in spans.good:
        by_origin[_origin(span)].append(span)
    mapper = _Mapper(snapshot, strategy)
    mapped: dict[Node, list[Span]] = defaultdict(list)
    ways: dict[Node, set[str]] = defaultdict(set)
    missed: Counter[tuple[str, str]] = Counter()
    for origin, group in by_origin.items():
        found = mapper.map(origin)
        if isinstance(found, str):
            missed[clip(origin.name, 100), found] += len(group)
        else:
            mapped[found[0]] += group
            ways[found[0]].add(found[1])
    times = {node: sum(span.duration_us * span.calls for span in group) for node, group in mapped.items()}
    calls = {node: sum(span.calls for span in group) for node, group in mapped.items()}
    # Spans without durations still say what runs most.
    load = times if any(times.values()) else calls
    order = sorted(mapped, key=lambda node: (-load[node], -calls[node], node.node_id))
    rows = (
        HotNode(
            node_id=node.node_id,
            label=node.label,
            heat=load[node] / load[order[0]],
            invocation_count=calls[node],
            error_count=sum(span.calls for span in mapped[node] if span.is_error),
            avg_duration_us=times[node] / calls[node],
            max_duration_us=max(span.duration_us for span in mapped[node]),
            mapped_by=", ".join(sorted(ways[node])),
        )
        for node in order[window.offset :]
    )
    hot, cut = fit(rows, len(order), window)
    unmapped = [UnmappedSpan(name, count, reason) for (name, reason), count in missed.most_common()]
    return SpanOverlay(
        hot_nodes=hot,
        filtering_reason=None if order else f"None of {len(spans.good)} usable spans maps to this code.",
        total_hot_nodes=len(order),
        spans_processed=len(spans.good),
        spans_mapped=len(spans.good) - missed.total(),
        spans_unmapped=missed.total(),
        spans_malformed=len(spans.malformed),
        spans_of_other_services=spans.of_other_services or None,
        unmapped=some(unmapped, _SIDE_CHARS, _SIDE_ROWS),
        malformed=some(spans.malformed, _SIDE_CHARS, _SIDE_ROWS),
        cut=cut,
    )


def _origin(span: Span) -> _Origin:
    """Read OpenTelemetry's code attributes, under their present names or their older ones."""

    def attribute(*keys: str) -> str:
        values = (span.attributes.get(key) for key in keys)
        value = next((each for each in values if isinstance(each, str | int) and each), "")
        return str(value)[:1_000].encode(errors="replace").decode()

    function, namespace = attribute("code.function.name", "code.function"), attribute("code.namespace")
    line = attribute("code.line.number", "code.lineno")
    return _Origin(
        span.name,
        f"{namespace}.{function}"
        if namespace and function and not function.startswith(namespace)
        else function,
        attribute("code.file.path", "code.filepath"),
        int(line) if line.isdecimal() and len(line) < 10 else 0,
    )
