"""Anchors: the distinct files in a tool's result, best first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from m1nd_runtime.answers.audit import JsonAudit
from m1nd_runtime.index.snapshot import SymbolSpan
from m1nd_runtime.retrieval.activate import ActivateResult
from m1nd_runtime.retrieval.files import GlobResult
from m1nd_runtime.retrieval.search import SearchResult
from m1nd_runtime.retrieval.seek import SeekResult


@dataclass(frozen=True)
class StartingFile:
    path: str
    symbols: list[SymbolSpan]
    why: str
    absolute_path: Path
    group: str
    source: str = "orientation_result"


def anchors_in(result: object, root: Path) -> list[StartingFile]:
    return [
        StartingFile(path, symbols, why, root / path, "/".join(path.split("/")[:-1][:2]) or "root")
        for path, symbols, why in _files(result)
    ]


def groups_of(anchors: list[StartingFile]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for anchor in anchors:
        groups.setdefault(anchor.group, []).append(anchor.path)
    return groups


def without_anchor_details(result: object) -> object:
    """The result less what its anchors already say, so that the agent does not pay for it twice."""
    if isinstance(result, SeekResult):
        return replace(result, results=[replace(hit, symbols=None, why=None) for hit in result.results])
    if isinstance(result, SearchResult):
        return replace(result, results=[replace(row, symbols=None, why=None) for row in result.results])
    if isinstance(result, ActivateResult):
        return replace(result, activated=[replace(row, symbols=None, why=None) for row in result.activated])
    if isinstance(result, JsonAudit):
        return JsonAudit(replace(result.report, key_files=None))
    return result


def _files(result: object) -> Iterator[tuple[str, list[SymbolSpan], str]]:
    if isinstance(result, SeekResult):
        yield from ((hit.file_path, hit.symbols or [], hit.why or "") for hit in result.results)
    elif isinstance(result, ActivateResult):
        yield from (
            (row.provenance.source_path, row.symbols or [], row.why or "") for row in result.activated
        )
    elif isinstance(result, JsonAudit):
        yield from ((file.path, file.symbols, file.why) for file in result.report.key_files or ())
    elif isinstance(result, GlobResult):
        for file in result.files:
            yield (
                file.file_path,
                [SymbolSpan(file.file_path.rpartition("/")[2], "file", 1, max(1, file.line_count))],
                "its path matches",
            )
    elif isinstance(result, SearchResult):
        yield from ((row.file_path, row.symbols or [], row.why or "") for row in result.results)
