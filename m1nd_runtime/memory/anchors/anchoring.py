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
from m1nd_runtime.memory.anchors.locating import CodeLocator, passage, places_of, sketch_of
from m1nd_runtime.memory.anchors.token_hashes import TokenHash, only_place_of, signature_of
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


def anchor_all(checkout: WorkingTree, cited: Iterable[str]) -> dict[str, Anchor]:
    """Evidence that is missing or outside the root is never read: its anchor holds the `problem`."""
    asked = list(dict.fromkeys(each for each in cited if each.strip()))
    if not asked:
        return {}
    places = CodeLocator(checkout, checkout.snapshot)
    anchors = {}
    for each in asked:
        try:
            anchors[each] = _anchor(places, each.strip())
        except M1ndError as error:
            anchors[each] = Anchor(
                each.strip(),
                str(error) if isinstance(error, NotFound) else "It is outside the workspace.",
            )
    return anchors


def _anchor(places: CodeLocator, cited: str) -> Anchor:
    snapshot, workspace = places.snapshot, places.checkout.workspace
    if "://" in cited:
        raise NotFound("It is an address, and m1nd reads nothing but the workspace.", "It is kept as text.")
    if cited.startswith("file::") and cited.count("::") > 1:
        return _on_one_of(places, cited, find_nodes(snapshot, cited))
    place = workspace.root / (path := workspace.relative(cited))
    # A folder is no evidence, so `build` is the function of that name, if there is one.
    if os.path.lexists(place) and not (os.path.isdir(place) and _is_symbol(snapshot, cited)):
        return on_file(places, cited, path)
    if parts := _LINES.fullmatch(cited):
        first, last = sorted((int(parts["first"]), int(parts["last"] or parts["first"])))
        return _on_lines(places, cited, workspace.relative(parts["path"]), first, last)
    parts = _IN_FILE.fullmatch(cited)
    if parts and (file := snapshot.files_by_path.get(workspace.relative(parts["path"]))):
        return _on_one_of(places, cited, find_nodes(snapshot, parts["name"], file))
    ending = os.path.splitext(cited)[1]
    is_like_a_file = ending and any(each.endswith(ending) for each in snapshot.files_by_path)
    if is_like_a_file and not nodes_called(snapshot, cited):
        raise no_such_file(path, snapshot.files_by_path)
    return _on_one_of(places, cited, find_nodes(snapshot, cited))


def _is_symbol(snapshot: "Snapshot", name: str) -> bool:
    return any(not node.is_file for node in nodes_called(snapshot, name))


def _on_one_of(places: CodeLocator, cited: str, nodes: list["Node"]) -> Anchor:
    if len(nodes) > 1:
        raise NotFound(
            f"It can mean {len(nodes)} things.",
            f"Cite one, such as {', '.join(each.node_id for each in nodes[:3])}.",
        )
    return on_file(places, cited, nodes[0].path) if nodes[0].is_file else on_symbol(places, cited, nodes[0])


def on_symbol(places: CodeLocator, cited: str, node: "Node") -> Anchor:
    content, length = _content(places, node.path), node.line_end - node.line_start + 1
    rivals = [each for each in places.namesakes(node.qualified, length) if each != node]
    return Anchor(
        cited,
        path=places.checkout.stored(node.path),
        symbol=node.qualified,
        line=node.line_start,
        length=length,
        digest=places.digest_of(node),
        excerpt=_excerpt(places, node.path, passage(places.lines_of(node))),
        file_digest=content.digest,
        sketch=_sketched(signature_of(node.path, content.lines, node.line_start, node.line_end)),
        rivals=tuple(places.mark(each.path, each.qualified) for each in rivals),
    )


def on_file(places: CodeLocator, cited: str, path: str) -> Anchor:
    anchor = _on_text(places, cited, path)
    return replace(anchor, sketch=anchor.sketch + _sketched(signature_of(path, _content(places, path).lines)))


def _sketched(signature: TokenHash | None) -> tuple[str, ...]:
    return (str(signature),) if signature else ()


def _on_text(places: CodeLocator, cited: str, path: str) -> Anchor:
    content = _content(places, path)
    sketch = sketch_of(content) if path in places.snapshot.files_by_path else ()
    return Anchor(
        cited,
        path=places.checkout.stored(path),
        digest=content.digest,
        excerpt=_excerpt(places, path, passage(content.lines)),
        file_digest=content.digest,
        file_lines=len(content.lines),
        sketch=sketch,
        rivals=tuple(map(places.mark, places.lookalikes(path, content.digest, len(content.lines), sketch))),
    )


def _on_lines(places: CodeLocator, cited: str, path: str, first: int, last: int) -> Anchor:
    content = _content(places, path)
    if not 1 <= first <= len(content.lines):
        raise NotFound(f"{path} has no line {first}.", f"It has {len(content.lines)} lines.")
    last = min(last, len(content.lines))
    file = places.snapshot.files_by_path.get(path)
    holding = [
        node
        for node in (places.snapshot.nodes_in(file.id) if file else [])
        if not node.is_file and node.line_start <= first and last <= node.line_end
    ]
    if holding:
        inner = min(holding, key=lambda node: (node.line_end - node.line_start, -len(node.qualified)))
        return on_symbol(places, cited, inner)
    return on_passage(places, cited, path, first, last) or on_file(places, cited, path)


def on_passage(places: CodeLocator, cited: str, path: str, first: int, last: int) -> Anchor | None:
    """The lines themselves are the evidence, with as many around them as make them unique."""
    content = _content(places, path)
    for context in range(_MOST_CONTEXT):
        start, end = max(1, first - (context + 1) // 2), last + context // 2
        lines = content.lines[start - 1 : end]
        bare = [line.lstrip() for line in lines if line]
        digest = digest_of(*bare)
        if (
            len("".join(bare)) >= _DISTINCTIVE_CHARS
            and len(list(islice(places_of(content, digest, len(bare)), 2))) == 1
        ):
            anchor, excerpt = _on_text(places, cited, path), _excerpt(places, path, passage(lines))
            signature = signature_of(path, content.lines, start, end)
            is_unique = signature and only_place_of(signature, path, content.lines)
            sketch = anchor.sketch + _sketched(signature if is_unique else None)
            return replace(
                anchor, line=start, length=len(bare), digest=digest, excerpt=excerpt, sketch=sketch
            )
    return None


def _content(places: CodeLocator, path: str) -> Content:
    if content := places.content(path):
        return content
    place = places.checkout.workspace.root / path
    if os.path.isdir(place):
        raise NotFound(f"{path or '.'} is a folder.", "Cite a file, a line or a symbol.")
    if os.path.lexists(place):
        raise NotFound(f"{path} cannot be read.", "Cite a regular file.")
    raise no_such_file(path, places.snapshot.files_by_path)


def _excerpt(places: CodeLocator, path: str, text: str) -> str | None:
    # What git ignores is often a secret of no known shape, so only its hash is kept.
    if len(text) > _EXCERPT_CHARS or path not in places.snapshot.files_by_path:
        return None
    return None if holds_credentials(path, _content(places, path).lines) else redact(text)
