"""Why a recall found nothing, and where else the answer may be."""

from dataclasses import dataclass, replace

from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.record import ARCHIVED
from m1nd_runtime.memory.search.query import RecallQuery
from m1nd_runtime.memory.search.ranking import answers_among
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter
from m1nd_runtime.memory.views import MemoryMention, mention

_MOST_SHOWN = 3


@dataclass(frozen=True)
class Explanation:
    reason: str
    archived: list[MemoryMention]


def is_empty(bank: Bank) -> bool:
    return not bank.store.exists() or not bank.store.size()


def explain_empty(bank: Bank, question: RecallQuery, wanted: Filter) -> Explanation:
    archived = _in_archive(bank, question, wanted)
    # Each hint is one whole sentence with its way out, or None when it does not apply.
    hints = [_archive_hint(archived)]
    return Explanation(
        " ".join([_cause(bank, question, wanted), *filter(None, hints)]), archived[:_MOST_SHOWN]
    )


def _cause(bank: Bank, question: RecallQuery, wanted: Filter) -> str:
    if is_empty(bank):
        return "Nothing has been remembered in this project yet."
    if not question.words:
        return "The query has only words too common to search by."
    return (
        "No memory answers this." if wanted == ONLY_ACTIVE else "No memory within these filters answers this."
    )


def _in_archive(bank: Bank, question: RecallQuery, wanted: Filter) -> list[MemoryMention]:
    """Give the archive's matches, best first. What somebody forgot on purpose is not offered again."""
    if is_empty(bank) or not question.words:
        return []
    in_archive = replace(wanted, state=ARCHIVED)
    with bank.store.reading():
        memories = {each.id: each for each in bank.store.select(in_archive)}
        found = (
            answers_among(bank.store.entries(memories, in_archive), bank.store, question) if memories else []
        )
    return [mention(memories[each], memories[each].change) for each in found]


def _archive_hint(archived: list[MemoryMention]) -> str | None:
    if not archived:
        return None
    count, which = ("a match", "it") if len(archived) == 1 else (f"{len(archived)} matches", "the best")
    return f"The archive has {count}: `m1nd memory restore {archived[0].id}` brings {which} back."
