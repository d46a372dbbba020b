"""Writing L1GHT notes: from claims, or from files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.garbage_collection import enforce_cap
from m1nd_runtime.memory.notes import claims as notes
from m1nd_runtime.memory.notes import files
from m1nd_runtime.memory.notes.light import Note, NoteClaim, one_line, render
from m1nd_runtime.memory.record import ANONYMOUS, confidence_of
from m1nd_runtime.memory.views import MemoryMention
from m1nd_runtime.memory.writing import UnresolvedEvidence, unresolved
from m1nd_runtime.reply.budget import some
from m1nd_runtime.wire import clip
from m1nd_runtime.workspace.atomic import write_atomically

if TYPE_CHECKING:
    from m1nd_runtime.memory.transfer.importing import Imported
    from m1nd_runtime.runtime.call import Call

__all__ = ["Memorized", "NoteClaim", "ingest_notes", "memorize"]

_SCHEMA = "m1nd-memorize-v0"


@dataclass(frozen=True)
class Memorized:
    ok: bool
    schema: str
    path: str
    ids: list[str]
    claims_written: int
    superseded: bool
    bytes_written: int = 0
    ingested: bool = False
    light_evidence_resolved: int = 0
    light_evidence_unresolved: int = 0
    unresolved_evidence: list[UnresolvedEvidence] | None = None
    retired: list[str] | None = None
    """The author's earlier claims that `replace` archived."""
    kept: list[str] | None = None
    """The note's other claims, which this write did not speak of."""
    refused: list[str] | None = None
    """The stored claims that stand against weaker ones."""
    archived: list[MemoryMention] | None = None
    redacted: bool | None = None
    reason: str | None = None
    next_action: str | None = None
    rendered: str | None = None

    @property
    def failed(self) -> bool:
        return bool(self.refused)


def claim_from(given: Mapping[str, Any], section: str) -> NoteClaim:
    """`given` has the fields of a claim, with its confidence as a number or a word."""
    confidence = confidence_of(given["confidence"]) if given.get("confidence") else None
    return NoteClaim(**{**given, "confidence": confidence, "section": section})


def memorize(
    call: "Call",
    label: str,
    claims: Sequence[NoteClaim],
    *,
    author: str | None = None,
    state: str = "authored",
    namespace: str | None = None,
    output_path: str | None = None,
    replace: bool = False,
) -> Memorized:
    """Add claims to the note of this label, or reword those that it has.

    Its other claims stay, unless `replace` is set and they are this author's.
    """
    if not claims or not all(each.strip() for each in (label, *(claim.label for claim in claims))):
        raise InvalidInput("A note needs a label, and claims that each have one.", "Nothing was stored.")
    copy = _place_for_copy(call, output_path) if output_path else None
    note = Note(
        label,
        list(claims),
        state,
        author or ANONYMOUS,
        namespace=one_line(namespace or "") or notes.DEFAULT_NAMESPACE,
    )
    address = notes.address_of(note)
    with open_bank(call, embeddings=True) as bank:
        anchors = bank.anchor(cited for claim in claims for cited in claim.evidence)
        with bank.store.writing():
            old = notes.claims_of(bank, *address)
            omitted: Literal["retire own", "keep"] = "retire own" if replace else "keep"
            rewrite = notes.write_note(
                bank, note, anchors, reanchor=True, omitted=omitted, refuse_weaker=True
            )
            archived = enforce_cap(bank, [each.id for each in rewrite.claims])
            whole = notes.claims_of(bank, *address)
        superseded = bool(old and (rewrite.changed or rewrite.retired))
        if superseded:
            files.keep_history(bank, notes.note_of(old))
    written = len(rewrite.claims) - len(rewrite.refused)
    rendered = render(notes.note_of(whole)) if written else ""
    problems = sum(anchor.problem is not None for anchor in anchors.values())
    steps = [
        f"The stored claim {memory_id} stands: {reason}. If it is wrong, `forget` it first."
        for memory_id, reason in list(rewrite.refused.items())[:3]
    ]
    if problems:
        steps.append("Evidence that is unresolved cannot go stale: cite a path, path:line or a symbol.")
    if superseded:
        steps.append("This changed claims that the note had; `history` of each id has the old text.")
    if rewrite.same_label:
        steps.append(
            f"Under the same label, {', '.join(list(dict.fromkeys(rewrite.same_label))[-3:])} says something"
            " else, so both stay. If yours corrects it, `forget` it."
        )
    elif rewrite.kept:
        steps.append("The note's other claims stay (`kept`); `forget` any that no longer holds.")
    return Memorized(
        ok=True,
        schema=_SCHEMA,
        path=str(_write_copy(bank, copy if written else None, rendered) or files.path_of(bank, *address)),
        ids=[each.id for each in rewrite.claims],
        claims_written=written,
        superseded=superseded,
        bytes_written=len(rendered.encode()),
        ingested=bool(written),
        light_evidence_resolved=len(anchors) - problems,
        light_evidence_unresolved=problems,
        unresolved_evidence=unresolved(anchor for each in rewrite.claims for anchor in each.evidence),
        retired=rewrite.retired or None,
        kept=some(rewrite.kept, 1_000) or None,
        refused=list(rewrite.refused) or None,
        reason="would_downgrade" if rewrite.refused else None,
        archived=archived or None,
        redacted=bank.has_masked or None,
        next_action=" ".join(steps) or None,
        rendered=clip(rendered, 1_500) or None,
    )


def _place_for_copy(call: "Call", given: str) -> Path:
    relative = call.workspace.relative(given)
    if not relative.endswith(files.ENDING) or ".git" in relative.lower().split("/"):
        raise InvalidInput(
            f"{clip(given, 200)} cannot hold a note. Nothing was stored.",
            f"Give a path in the workspace that ends in {files.ENDING}.",
        )
    return call.workspace.root / relative


def _write_copy(bank: Bank, path: Path | None, text: str) -> Path | None:
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            data = text.encode()
            if path.exists() and (path.stat().st_size != len(data) or path.read_bytes() != data):
                bank.notify(f"{path} was there already, and was replaced.")
            write_atomically(path, data)
    except OSError as error:
        bank.notify(f"The note is stored, but {path} could not be written ({error.strerror}).")
        return None
    return path


def ingest_notes(
    call: "Call", path: str, namespace: str | None = None, author: str | None = None
) -> "Imported":
    """Take in a note, or the notes below a folder, of the workspace or of the project's own note folder."""
    from m1nd_runtime.memory.transfer.importing import import_notes
    from m1nd_runtime.workspace.binding import real_path

    with open_bank(call, embeddings=True) as bank:
        place = real_path(call.workspace.root / path)
        if not place.is_relative_to(real_path(bank.folder)):
            place = call.workspace.root / call.workspace.relative(path)
        return import_notes(bank, place, namespace, author or ANONYMOUS)
