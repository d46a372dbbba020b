"""From a stack frame, which may have been printed on another machine or by an older version, to a node."""

import os
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from m1nd_runtime.graph.references import innermost
from m1nd_runtime.impact.sources import Sources
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.catalog import languages
from m1nd_runtime.languages.facts import SymbolKind
from m1nd_runtime.languages.traces import Frame

_INSTALLED = re.compile(
    r".*/(?:site-packages|dist-packages|node_modules|pkg/mod|\.cargo/registry/src/[^/]+)/"
)
_RUNTIME = re.compile(
    r"^node:|^<|^internal/|/rustc/|/lib/python[\d.]+/|/Python\d+/Lib/|/go(?:-[\d.]+|lang|root)?/src/(?![^/]*\.)"
)
_BUILT = re.compile(
    r"(?:^|(?<=/))(?:dist|build|lib|out)/(?:(?:cjs|esm|es)/)?(?P<stem>(?:(?!(?:dist|build|out)/)[^/]+/)*[^/]+)\.[cm]?js$"
)


class MappedFrame(NamedTuple):
    node: Node
    line: int | None
    """The line is None if the frame's line does not fit the code as it is now."""


class FrameMapper:
    def __init__(self, sources: Sources, frames: list[Frame]) -> None:
        self._sources = sources
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sources.snapshot.files_by_path:
            self._by_name[path.rpartition("/")[2]].append(path)
        # These are the folders that held the project on that machine, judged by the frames whose whole path
        # is found.
        self._roots = Counter(
            frame.path.removesuffix(path)
            for frame in set(frames)
            for path in self._candidates(frame.path)[:1]
            if "/" in path and frame.path.endswith(path)
        )

    def place(self, frame: Frame) -> MappedFrame | str:
        """Return the frame's node, or the reason why it has none."""
        paths = self._candidates(frame.path)
        is_rebuilt = False
        if not paths and (built := _BUILT.search(frame.path)):
            source = f"{frame.path[: built.start()]}src/{built['stem']}"
            paths, is_rebuilt = (
                [path for ending in (".ts", ".tsx", ".js") for path in self._candidates(source + ending)],
                True,
            )
        if not paths:
            is_library = _INSTALLED.match(frame.path) or _RUNTIME.search(frame.path)
            return "in a library or the runtime" if is_library else "no such file in the workspace"
        rooted = [
            path
            for path in paths
            if frame.path.endswith(path) and frame.path.removesuffix(path) in self._roots
        ]
        places = [self._in_file(path, frame, None if is_rebuilt else frame.line) for path in rooted or paths]
        is_only_named_alike = (
            not rooted and "/" in frame.path.removeprefix("./") and _shared(frame.path, paths[0]) == 1
        )
        if len(places) > 1 or is_only_named_alike:
            named = [each for each in places if self._has_function(each, frame.function)]
            # At the top level of a script, the line is all there is to go by.
            is_script = (
                frame.function is None and len(places) == 1 and "/" not in paths[0] and not self._roots
            )
            places = [each for each in named if each.line] or named or (places if is_script else [])
        if len(places) == 1:
            return places[0]
        return f"{len(paths)} files could be meant" if len(paths) > 1 else "no such file in the workspace"

    def _has_function(self, place: MappedFrame, function: str | None) -> bool:
        path = place.node.path
        if function and self._sources.language(path) is None:
            return function in (self._sources.text(path) or "")
        return function in place.node.qualified.split(".")

    def _candidates(self, printed: str) -> list[str]:
        """The files that share the longest ending with the path."""
        root = f"{self._sources.snapshot.workspace.root.as_posix()}/"
        if (
            own := os.path.normpath(printed).replace("\\", "/").removeprefix(root)
        ) in self._sources.snapshot.files_by_path:
            return [own]
        paths = self._by_name.get(printed.rpartition("/")[2], [])
        if installed := _INSTALLED.match(printed):
            # The project itself may be installed there, but another package's `utils.py` is not ours.
            inside = printed[installed.end() :]
            paths = [
                path
                for path in paths
                if f"/{path}".endswith(f"/{inside}") or self._is_own_package(path, inside)
            ]
        elif _RUNTIME.search(printed):
            paths = [path for path in paths if _shared(printed, path) > 2]
        longest = max((_shared(printed, path) for path in paths), default=0)
        return [path for path in paths if _shared(printed, path) == longest]

    def _is_own_package(self, path: str, inside: str) -> bool:
        """Whether a manifest above the file declares the package that the installed path starts with."""
        language = languages().get(self._sources.language(path) or "")
        parts = path.split("/")
        for depth in range(len(parts)):
            package = inside.removesuffix("/".join(parts[depth:]))
            name = re.sub(r"(?:@v|-)\d[^/]*/$|/$", "", package)
            folder = "/".join(parts[:depth])
            for manifest in self._sources.names_in(folder) if package != inside and language else ():
                is_manifest = language and any(
                    re.fullmatch(each.file_names, manifest) for each in language.manifests
                )
                text = self._sources.text(f"{folder}/{manifest}".lstrip("/")) if is_manifest else None
                if re.search(
                    rf"""(?:\bname"?\s*[:=]|\bmodule)\s*"?{re.escape(name)}(?![\w/-])""", text or ""
                ):
                    return True
        return False

    def _in_file(self, path: str, frame: Frame, line: int | None) -> MappedFrame:
        nodes = self._sources.nodes(path)
        if line is not None and line > self._sources.snapshot.files_by_path[path].lines:
            line = None
        around = [node for node in nodes if line and node.line_start <= line <= node.line_end]
        named = [node for node in nodes if node.name == frame.function and not node.is_file]
        if named and not any(node in around for node in named):
            # The name outlasts an edit that moves the lines.
            return MappedFrame(min(named, key=lambda node: abs(node.line_start - (frame.line or 0))), None)
        holders = [node for node in nodes if node.kind != SymbolKind.VARIABLE or "." not in node.qualified]
        return MappedFrame(innermost(holders, line or 0), line)


def _shared(printed: str, path: str) -> int:
    """Count the trailing segments that the two paths share."""
    pairs = list(zip(printed.split("/")[::-1], path.split("/")[::-1], strict=False))
    return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))
