"""From evidence as it was cited to an anchor on its content."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from m1nd_runtime.errors import M1ndError, NotFound
from m1nd_runtime.graph.references import find_nodes, no_such_file, nodes_called
from m1nd_runtime.memory.anchors.content import Content
from m1nd_runtime.memory.anchors.locating import CodeLocator, passage, sketch_of, spans_with_digest
from m1nd_runtime.memory.anchors.token_hashes import TokenHash, token_hash_of, unique_span_of
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.masking import holds_credentials
from m1nd_runtime.memory.record import Anchor, digest_of
from m1nd_runtime.redaction import redact

if TYPE_CHECKING:
    from m1nd_runtime.index.snapshot import Node, Snapshot

_LINES = re.compile(r"(?P<path>.+?)(?::L?|#L)(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9})|:\d+)?")
_IN_FILE = re.compile(r"(?P<path>.+?\.\w+)(?:::?|#)(?P<name>[^\W\d][\w$.:#]*(?:\(\))?)")
_EXCERPT_CHARS = 12_000
_DISTINCTIVE_CHARS = 6
_MOST_CONTEXT = 8


def anchor_all(tree: WorkingTree, cited: Iterable[str]) -> dict[str, Anchor]:
    """Evidence that is missing or outside the root is never read: its anchor holds the `problem`."""
    asked = list(dict.fromkeys(each for each in cited if each.strip()))
    if not asked:
        return {}
    locator = CodeLocator(tree, tree.snapshot)
    anchors = {}
    for each in asked:
        try:
            anchors[each] = _anchor(locator, each.strip())
        except M1ndError as error:
            anchors[each] = Anchor(
                each.strip(),
                str(error) if isinstance(error, NotFound) else "It is outside the workspace.",
            )
    return anchors


def _anchor(locator: CodeLocator, cited: str) -> Anchor:
    snapshot, workspace = locator.snapshot, locator.tree.workspace
    if "://" in cited:
        raise NotFound("It is an address, and m1nd reads nothing but the workspace.", "It is kept as text.")
    if cited.startswith("file::") and cited.count("::") > 1:
        return _on_one_of(locator, cited, find_nodes(snapshot, cited))
    place = workspace.root / (path := workspace.relative(cited))
    # A folder is no evidence, so `build` is the function of that name, if there is one.
    if os.path.lexists(place) and not (os.path.isdir(place) and _is_symbol(snapshot, cited)):
        return on_file(locator, cited, path)
    if parts := _LINES.fullmatch(cited):
        first, last = sorted((int(parts["first"]), int(parts["last"] or parts["first"])))
        return _on_lines(locator, cited, workspace.relative(parts["path"]), first, last)
    parts = _IN_FILE.fullmatch(cited)
    if parts and (file := snapshot.files_by_path.get(workspace.relative(parts["path"]))):
        return _on_one_of(locator, cited, find_nodes(snapshot, parts["name"], file))
    ending = os.path.splitext(cited)[1]
    is_like_a_file = ending and any(each.endswith(ending) for each in snapshot.files_by_path)
    if is_like_a_file and not nodes_called(snapshot, cited):
        raise no_such_file(path, snapshot.files_by_path)
    return _on_one_of(locator, cited, find_nodes(snapshot, cited))


def _is_symbol(snapshot: "Snapshot", name: str) -> bool:
    return any(not node.is_file for node in nodes_called(snapshot, name))


def _on_one_of(locator: CodeLocator, cited: str, nodes: list["Node"]) -> Anchor:
    if len(nodes) > 1:
        raise NotFound(
            f"It can mean {len(nodes)} things.",
            f"Cite one, such as {', '.join(each.node_id for each in nodes[:3])}.",
        )
    return on_file(locator, cited, nodes[0].path) if nodes[0].is_file else on_symbol(locator, cited, nodes[0])


def on_symbol(locator: CodeLocator, cited: str, node: "Node") -> Anchor:
    content, length = _content(locator, node.path), node.line_end - node.line_start + 1
    rivals = [each for each in locator.move_candidates(node.qualified, length) if each != node]
    return Anchor(
        cited,
        path=locator.tree.stored(node.path),
        symbol=node.qualified,
        line=node.line_start,
        length=length,
        digest=locator.digest_of(node),
        excerpt=_excerpt(locator, node.path, passage(locator.lines_of(node))),
        file_digest=content.digest,
        sketch=_sketched(token_hash_of(node.path, content.lines, node.line_start, node.line_end)),
        rivals=tuple(locator.location_hash(each.path, each.qualified) for each in rivals),
    )


def on_file(locator: CodeLocator, cited: str, path: str) -> Anchor:
    anchor = _on_text(locator, cited, path)
    return replace(
        anchor, sketch=anchor.sketch + _sketched(token_hash_of(path, _content(locator, path).lines))
    )


def _sketched(token_hash: TokenHash | None) -> tuple[str, ...]:
    return (str(token_hash),) if token_hash else ()


def _on_text(locator: CodeLocator, cited: str, path: str) -> Anchor:
    content = _content(locator, path)
    sketch = sketch_of(content) if path in locator.snapshot.files_by_path else ()
    return Anchor(
        cited,
        path=locator.tree.stored(path),
        digest=content.digest,
        excerpt=_excerpt(locator, path, passage(content.lines)),
        file_digest=content.digest,
        file_lines=len(content.lines),
        sketch=sketch,
        rivals=tuple(
            map(
                locator.location_hash,
                locator.rename_candidates(path, content.digest, len(content.lines), sketch),
            )
        ),
    )


def _on_lines(locator: CodeLocator, cited: str, path: str, first: int, last: int) -> Anchor:
    content = _content(locator, path)
    if not 1 <= first <= len(content.lines):
        raise NotFound(f"{path} has no line {first}.", f"It has {len(content.lines)} lines.")
    last = min(last, len(content.lines))
    file = locator.snapshot.files_by_path.get(path)
    holding = [
        node
        for node in (locator.snapshot.nodes_in(file.id) if file else [])
        if not node.is_file and node.line_start <= first and last <= node.line_end
    ]
    if holding:
        inner = min(holding, key=lambda node: (node.line_end - node.line_start, -len(node.qualified)))
        return on_symbol(locator, cited, inner)
    return on_passage(locator, cited, path, first, last) or on_file(locator, cited, path)


def on_passage(locator: CodeLocator, cited: str, path: str, first: int, last: int) -> Anchor | None:
    """The lines themselves are the evidence, with as many around them as make them unique."""
    content = _content(locator, path)
    for context in range(_MOST_CONTEXT):
        start, end = max(1, first - (context + 1) // 2), last + context // 2
        lines = content.lines[start - 1 : end]
        bare = [line.lstrip() for line in lines if line]
        digest = digest_of(*bare)
        if (
            len("".join(bare)) >= _DISTINCTIVE_CHARS
            and len(list(islice(spans_with_digest(content, digest, len(bare)), 2))) == 1
        ):
            anchor, excerpt = _on_text(locator, cited, path), _excerpt(locator, path, passage(lines))
            token_hash = token_hash_of(path, content.lines, start, end)
            is_unique = token_hash and unique_span_of(token_hash, path, content.lines)
            sketch = anchor.sketch + _sketched(token_hash if is_unique else None)
            return replace(
                anchor, line=start, length=len(bare), digest=digest, excerpt=excerpt, sketch=sketch
            )
    return None


def _content(locator: CodeLocator, path: str) -> Content:
    if content := locator.content(path):
        return content
    place = locator.tree.workspace.root / path
    if os.path.isdir(place):
        raise NotFound(f"{path or '.'} is a folder.", "Cite a file, a line or a symbol.")
    if os.path.lexists(place):
        raise NotFound(f"{path} cannot be read.", "Cite a regular file.")
    raise no_such_file(path, locator.snapshot.files_by_path)


def _excerpt(locator: CodeLocator, path: str, text: str) -> str | None:
    # What git ignores is often a secret of no known shape, so only its hash is kept.
    if len(text) > _EXCERPT_CHARS or path not in locator.snapshot.files_by_path:
        return None
    return None if holds_credentials(path, _content(locator, path).lines) else redact(text)
