"""Finding transcripts below the paths that the user names, and reading them without changing them."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import zstandard

from m1nd_runtime.errors import NotFound
from m1nd_runtime.limits import MAX_READ_BYTES
from m1nd_runtime.memory.mining.formats import TranscriptReader, Turn, UnknownRecord

_SQLITE = b"SQLite format 3\0"
_ZSTD = b"\x28\xb5\x2f\xfd"
_NAMES = ("*.jsonl", "*.jsonl.zst", "state.db", "session_*.json")
_NOT_TRANSCRIPTS = {"node_modules", ".git", ".venv", "venv", "hermes-agent"}


@dataclass
class ReadProblems:
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)


def find_transcripts(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        if not os.path.isfile(path) and not os.path.isdir(path):
            raise NotFound(f"There is no file or folder {path}.", "Name a transcript, or a folder of them.")
        found += [path] if path.is_file() else []
        for parent, folders, names in os.walk(path):
            folders[:] = sorted(set(folders) - _NOT_TRANSCRIPTS)
            files = (Path(parent, name) for name in sorted(names))
            found += [each for each in files if any(map(each.match, _NAMES)) and os.path.isfile(each)]
    if not found:
        raise NotFound(
            "No transcript was found there.",
            "Try ~/.claude/projects, ~/.codex/sessions or ~/.hermes/state.db.",
        )
    return list({os.path.realpath(each): each for each in found}.values())


def read_turns(file: Path, damage: ReadProblems) -> Iterator[Turn]:
    reader, known, unknown = TranscriptReader(file.stem), 0, 0
    try:
        for record in _records(file):
            try:
                yield from reader.turns(record)
                known += 1
            except UnknownRecord:
                unknown += 1
    except (OSError, UnicodeError, sqlite3.Error, zstandard.ZstdError) as error:
        damage.unreadable.append(f"{file}: {getattr(error, 'strerror', None) or error}")
    damage.skipped_lines += unknown
    if unknown and not known:
        damage.unreadable.append(f"{file}: it is not a transcript of Claude Code, Codex or Hermes")


def _records(file: Path) -> Iterator[object]:
    with file.open("rb") as raw:
        start = raw.read(len(_SQLITE))
    if start == _SQLITE:
        yield from _hermes_rows(file)
        return
    is_compressed = start.startswith(_ZSTD)
    opener: Callable[..., IO[str]] = zstandard.open if is_compressed else open
    encoding = "utf-8-sig" if is_compressed else json.detect_encoding(start)
    with opener(file, "rt", encoding=encoding, errors="replace") as text:
        if file.suffix == ".json" and (whole := _parsed(text.read(MAX_READ_BYTES))):
            yield from whole if isinstance(whole, list) else [whole]
            return
    with opener(file, "rt", encoding=encoding, errors="replace") as text:
        yield from _lines(text)


def _lines(text: IO[str]) -> Iterator[object]:
    """One that is too long counts as unreadable, and is never held whole."""
    while line := text.readline(MAX_READ_BYTES):
        if len(line) < MAX_READ_BYTES:
            yield from [_parsed(line)] if line.strip() else []
            continue
        while line and not line.endswith("\n"):
            line = text.readline(2**20)
        yield None


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _hermes_rows(file: Path) -> Iterator[object]:
    with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        db.text_factory = lambda data: data.decode(errors="replace")
        # Hermes adds columns as it grows, so each is looked for and none but these is assumed.
        for session in db.execute("SELECT * FROM sessions ORDER BY started_at, id").fetchall():
            for row in db.execute(
                "SELECT * FROM messages WHERE session_id = ? ORDER BY id", (session["id"],)
            ):
                yield {**dict(session), "messages": [dict(row)]}
