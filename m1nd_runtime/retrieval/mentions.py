"""Signals from what a query names outright: symbols, modules, files and stack frames."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.snapshot import File, Node, Snapshot
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import module_path
from m1nd_runtime.retrieval.lexical import Scores, TermScorer
from m1nd_runtime.retrieval.query import Name, Query

# Chosen with tests/benchmarks/localisation.py.
PLAIN_WORD = 0.3
"""The weight of a word that may be a symbol's name, but is not written like code."""
QUALIFIED_BONUS = 2.0
FRAME_DECAY = 0.7
_MOST_FILES_OF_ONE_NAME = 12
_VERSION = re.compile(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,3}\b")
_WELL_KNOWN = re.compile(r"\b(?:readme|contributing|changelog|licen[cs]e)\b")
_OTHER_NAMES = {"changelog": ["changelog", "changes", "history", "news"], "licence": ["licence", "license"]}


@dataclass
class Mentions:
    files: Scores = field(default_factory=lambda: defaultdict(float))
    symbols: dict[Node, float] = field(default_factory=lambda: defaultdict(float))
    is_explicit: bool = False
    """One of the symbols is spelt in a way that no ordinary word is."""


def named_symbols(snapshot: Snapshot, query: Query, lexicon: TermScorer, file_weights: Scores) -> Mentions:
    """Each name has one vote, shared among the files that define it."""
    by_name: dict[str, list[Node]] = defaultdict(list)
    for node in snapshot.nodes_named(*{part for name in query.names for part in name.parts}):
        if not node.is_file and file_weights.get(node.file_id):
            by_name[node.name].append(node)
    votes: dict[str, tuple[float, list[Node]]] = {}
    for name in query.names:
        for position, part in enumerate(name.parts):
            vote = _vote(name, position, by_name.get(part, []), lexicon)
            votes[part] = max(votes.get(part, vote), vote, key=lambda each: each[0])
    found = Mentions(is_explicit=any(name.is_explicit and name.parts[-1] in by_name for name in query.names))
    for weight, nodes in votes.values():
        files = dict.fromkeys(node.file_id for node in nodes)
        total = sum(file_weights[file_id] ** 2 for file_id in files)
        for file_id in files:
            found.files[file_id] += weight / max(1.0, total)
        for node in nodes:
            found.symbols[node] += weight / max(1.0, total)
    return found


def _vote(name: Name, position: int, nodes: list[Node], lexicon: TermScorer) -> tuple[float, list[Node]]:
    part = name.parts[position]
    whole = terms_of(part).rpartition(" ")[2]
    # A name that is too short or common to be a term counts only where it is all that was asked.
    rarity = lexicon.rarity.get(whole, 1.0 if len(lexicon.rarity) <= 1 and name.looks_like_code else 0.0)
    weight = name.weight * rarity * (1.0 if name.looks_like_code else PLAIN_WORD)
    if position:
        ending = f".{name.parts[position - 1]}.{part}"
        members = [
            node
            for node in nodes
            if f".{module_path(node.path)}.{node.qualified}".replace("/", ".").endswith(ending)
        ]
        if members:
            return max(weight, name.weight) * QUALIFIED_BONUS, members
    return weight, nodes


class PathFinder:
    """Matches paths from anywhere, such as another machine's site-packages, by their endings."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self.documents: dict[str, list[File]] = defaultdict(list)
        """The key is the file's name, in lower case and without its extension."""
        for file in snapshot.files.values():
            self._by_name[file.path.rpartition("/")[2]].append(file)
            if file.role == Role.DOCS:
                self.documents[module_path(file.path).rpartition("/")[2].lower().removeprefix("v")].append(
                    file
                )
            elif file.role == Role.SOURCE:
                self._by_name[module_path(file.path).rpartition("/")[2]].append(file)

    def find(self, path: str, *, as_module: bool = False) -> tuple[list[File], int]:
        """Return the files that share the longest ending with `path`, and the number of its segments."""
        wanted = path.split("/")[::-1]
        best: dict[int, dict[File, None]] = defaultdict(dict)
        for file in self._by_name.get(wanted[0], ()):
            own = (module_path(file.path) if as_module else file.path).split("/")[::-1]
            shared = next(
                (n for n, pair in enumerate(zip(wanted, own, strict=False)) if pair[0] != pair[1]), None
            )
            # The name alone is not enough where the folders differ: `x/utils.py` is not `y/utils.py`.
            if shared is None or shared > 1:
                best[min(len(wanted), len(own)) if shared is None else shared][file] = None
        longest = max(best, default=0)
        return list(best[longest]), longest


def named_files(query: Query, finder: PathFinder, file_weights: Mapping[int, float]) -> Scores:
    scores: Scores = {}

    def credit(files: list[File], weight: float) -> None:
        files = [file for file in files if file_weights.get(file.id)]
        for file in files if len(files) <= _MOST_FILES_OF_ONE_NAME else ():
            scores[file.id] = max(scores.get(file.id, 0.0), weight / len(files))

    # A frame that leads to a file is scored by `traceback_frames`, and must not count twice.
    in_frames = [path for path in {frame.path for frame in query.frames} if finder.find(path)[0]]
    for path in query.paths:
        if any(each.endswith(path) for each in in_frames):
            continue
        files, segments = finder.find(path)
        credit(files, 1.0 if segments > 1 or path == query.text else 0.6)
    if len(query.lines) == 1:
        for stem in {*_VERSION.findall(query.text), *_WELL_KNOWN.findall(query.text.lower())}:
            files = [
                file for each in _OTHER_NAMES.get(stem, [stem]) for file in finder.documents.get(each, ())
            ]
            top = min((file.path.count("/") for file in files), default=0)
            credit(
                [file for file in files if file.path.count("/") == top],
                1.5 if Role.DOCS in query.roles else 0.3,
            )
    for name in query.names:
        for length in range(len(name.parts), 1, -1):
            files, segments = finder.find("/".join(name.parts[:length]), as_module=True)
            if segments > 1:
                # A package is named in every import of it, and its own file holds little.
                is_package = any(not file.path.startswith(module_path(file.path) + ".") for file in files)
                credit(files, 0.15 if is_package else 0.6)
                break
    return scores


def traceback_frames(snapshot: Snapshot, query: Query, finder: PathFinder) -> Mentions:
    found = Mentions()
    functions: dict[tuple[int, str | None], float] = {}
    weight = 1.0
    for frame in query.frames:
        files, _ = finder.find(frame.path)
        if len(files) == 1:
            functions.setdefault((files[0].id, frame.function), weight)
            if files[0].id not in found.files:
                found.files[files[0].id] = weight
                weight *= FRAME_DECAY
    for node in snapshot.nodes_named(*{name for _, name in functions if name}):
        if (node.file_id, node.name) in functions:
            found.symbols[node] = functions[node.file_id, node.name]
    return found
