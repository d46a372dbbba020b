"""Reading what other programs kept: mnemon's database, MindBank's export and m1nd 1.2's boot memory."""

import json
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.boot import draft_entry
from m1nd_runtime.memory.record import FORGOTTEN, to_plain
from m1nd_runtime.memory.transfer.parsing import (
    Incoming,
    IncomingLink,
    bad_value,
    check_depth,
    link_from,
    located,
    record_from,
)


def read_mnemon(path: Path) -> Incoming:
    """The vectors are left behind, since mnemon does not record which model made them."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            insights, edges = (
                [dict(row) for row in db.execute(f"SELECT * FROM {table}")] for table in ("insights", "edges")
            )
    except sqlite3.Error as error:
        raise InvalidInput(
            f"{path} is not a mnemon database that can be read ({error}).",
            "For an m1nd store, import its export.",
        ) from error
    incoming = Incoming()
    for row in insights:
        located(f"{path.name}, insight {row.get('id')}", partial(_insight, incoming, row))
    for number, row in enumerate(edges, 1):
        # It does not tell the edges that it made from those of its user.
        origin = "manual" if row.get("edge_type") in ("causal", "supersedes") else "auto"
        located(where := f"{path.name}, edge {number}", partial(_edge, incoming, row, where, origin))
    return incoming


def _insight(incoming: Incoming, row: dict[str, Any]) -> None:
    try:
        lists = {name: json.loads(row.get(name) or "[]") for name in ("tags", "entities")}
    except (TypeError, ValueError):
        raise bad_value("tags", [row.get("tags"), row.get("entities")], "JSON lists") from None
    kept = {
        name: row.get(name) for name in ("id", "content", "importance", "source", "created_at", "updated_at")
    }
    usage = {"accesses": row.get("access_count"), "accessed_at": row.get("last_accessed_at")}
    kind = None if row.get("category") == "narrative" else row.get("category")
    state = FORGOTTEN if row.get("deleted_at") else None
    incoming.records.append(
        record_from({**kept, **lists, **usage, "kind": kind, "state": state, "author": row.get("source")})
    )


def _edge(incoming: Incoming, row: Any, where: str, origin: str) -> None:
    if not isinstance(row, dict):
        raise bad_value("edges", row, "a list of objects")
    # MindBank's dreams raise a weight as far as 2.
    weight = min(row["weight"], 1) if isinstance(row.get("weight"), int | float) else 1
    if row.get("edge_type") != "narrative":
        link = link_from(row.get("source_id"), row.get("target_id"), row.get("edge_type"), weight, origin)
        incoming.links.append(IncomingLink(where, link, is_exported=True))


def read_mindbank(export: dict[str, Any], name: str) -> Incoming:
    incoming = Incoming()
    for part, read in (("nodes", _node), ("edges", partial(_edge, origin="manual"))):
        rows = export.get(part) or []
        for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
            located(where := f"{name}, {part[:-1]} {number}", partial(read, incoming, row, where))
    return incoming


def _node(incoming: Incoming, row: Any, where: str) -> None:
    if not isinstance(row, dict):
        raise bad_value("nodes", row, "a list of objects")
    names = "id namespace label node_type summary epistemic_label status created_at updated_at expires_at"
    metadata, importance = row.get("metadata"), row.get("importance")
    memory = {name: row.get(name) for name in names.split()} | {
        "text": row.get("content") or row.get("label"),
        "workspace": row.get("workspace_name"),
        "importance": float(importance) if isinstance(importance, int) else importance,
        "pinned": isinstance(metadata, dict) and metadata.get("important") is True,
        "details": {"metadata": metadata} if metadata else None,
        "state": FORGOTTEN if row.get("valid_to") else None,
        "accesses": row.get("access_count"),
        "accessed_at": row.get("last_accessed"),
    }
    incoming.records.append(record_from(memory))


def read_boot_state(state: dict[str, Any], name: str, incoming: Incoming) -> None:
    def read(key: str, entry: Any) -> None:
        if not isinstance(entry, dict) or "value" not in entry:
            raise bad_value("entries", entry, "an object with a `value`")
        check_depth("value", entry["value"])
        kept = {
            "tags": entry.get("tags"),
            "evidence": entry.get("source_refs"),
            "author": entry.get("updated_by_agent"),
        }
        draft = to_plain(draft_entry(key, entry["value"]))
        incoming.records.append(record_from(draft | kept | {"created_at": entry.get("updated_at_ms")}))

    for key, entry in state["entries"].items():
        located(f"{name}, entry {key[:60]!r}", partial(read, key, entry))
