"""From transcripts to proposals, and from those that the user accepts to memories."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from m1nd_runtime.errors import NotFound
from m1nd_runtime.memory.bank import Bank
from m1nd_runtime.memory.drafts import NewMemory
from m1nd_runtime.memory.masking import masked_name
from m1nd_runtime.memory.mining.attribution import Attribution
from m1nd_runtime.memory.mining.chat_model import ChatModel
from m1nd_runtime.memory.mining.formats import AGENT, SHOWN, USER
from m1nd_runtime.memory.mining.prose import EchoFilter, sentences_of
from m1nd_runtime.memory.mining.rules import Sentence, Statement, by_rules
from m1nd_runtime.memory.mining.transcripts import ReadProblems, read_turns
from m1nd_runtime.memory.record import Memory, digest_of, fingerprint_of
from m1nd_runtime.memory.repeats import normal_form, only_look_alike
from m1nd_runtime.memory.similarity import SimilarityMatch, disagreement, overlap
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE, Filter
from m1nd_runtime.memory.times import iso_time
from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.memory.writing import remember
from m1nd_runtime.wire import clip

MINED = "mined:"
"""A setting for each sentence that was stored or dismissed, so that no later edit brings it back."""
_SAME_OVERLAP = 0.75
_COMPARES = re.compile(r"(?i)\b(?:over|not|instead of|than|before|after)\b")
_MOST_LISTED = 10


@dataclass
class Proposal:
    id: str
    """It is a hash of the sentence, so it is the same on every run."""
    kind: str
    text: str
    said_by: str
    agent: str
    session: str
    at: str | None
    memory_id: str | None = None


@dataclass
class Mined:
    method: str
    dry_run: bool = True
    files: int = 0
    sessions: int = 0
    proposals: list[Proposal] = field(default_factory=list)
    dismissed: int = 0
    known: int = 0
    recalled: int = 0
    """Counts the sentences that only repeated what m1nd had said."""
    skipped_lines: int = 0
    unusable_answers: int = 0
    unattributed_sessions: int = 0
    other_projects: dict[str, int] = field(default_factory=dict)
    """Counts the sessions of the commonest other folders."""
    unreadable: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        """A folder of transcripts holds other files too, so only reading none at all is a failure."""
        return bool(self.unreadable) and not (
            self.sessions or self.unattributed_sessions or self.other_projects
        )


class Miner:
    def __init__(self, bank: Bank, attribution: Attribution, model: ChatModel | None) -> None:
        self._bank, self._attribution, self._model = bank, attribution, model
        self.result = Mined(model.name if model else "rules")
        self._settled = set(bank.store.settings(MINED))
        self._found: dict[str, Statement] = {}
        self._terms: dict[str, set[str]] = {}
        self._elsewhere: dict[str, set[str]] = defaultdict(set)
        self._ours: set[str] = set()
        self._settled_terms: dict[str, set[str]] = {}

    def read(self, files: Sequence[Path], report: Callable[[str, int, int], None]) -> None:
        damage, result = ReadProblems(), self.result
        for done, file in enumerate(files):
            report("mining", done, len(files))
            for sentences, recalled in self._sessions(file, damage):
                for found in (self._model or by_rules)(sentences):
                    # A model may put back together what was recalled, from the sentences around it.
                    if self._model and found.sentence.turn.role != USER and recalled.is_echo(found.text):
                        result.recalled += 1
                    else:
                        self._consider(found)
        self._drop_repeats_of_settled()
        others = Counter({folder: len(sessions) for folder, sessions in self._elsewhere.items()})
        result.files, result.sessions, result.skipped_lines = (
            len(files),
            len(self._ours),
            damage.skipped_lines,
        )
        result.unattributed_sessions = others.pop("", 0)
        result.other_projects = {masked_name(each): n for each, n in others.most_common(_MOST_LISTED)}
        result.unreadable = damage.unreadable
        result.unusable_answers = self._model.unusable if self._model else 0
        result.proposals = [_proposal(mark, found) for mark, found in self._found.items()]

    def _sessions(self, file: Path, damage: ReadProblems) -> Iterable[tuple[list[Sentence], EchoFilter]]:
        sessions: dict[str, tuple[list[Sentence], EchoFilter]] = defaultdict(lambda: ([], EchoFilter()))
        for turn in read_turns(file, damage):
            said, recalled = sessions[turn.session]
            is_ours = self._attribution.is_ours(turn.folder, turn.remote)
            if turn.role != AGENT and (is_ours or not turn.folder):
                recalled.note(turn.text)
            if turn.role == SHOWN or not turn.text:
                continue
            if not is_ours:
                self._elsewhere[turn.folder].add(turn.session)
                continue
            self._ours.add(turn.session)
            source = turn._replace(text="")
            for text in sentences_of(turn.text):
                if self._is_settled(text):
                    self.result.known += 1
                    self._settled_terms[text] = set(terms_of(text))
                elif recalled.is_echo(text):
                    self.result.recalled += 1
                else:
                    said.append(Sentence(text, source))
        return sessions.values()

    def _is_settled(self, sentence: str) -> bool:
        if _mark(sentence) in self._settled:
            return True
        # Stores also hold marks that ignore case. Such a mark is another fact's if that one was stored.
        store, fingerprint = self._bank.store, fingerprint_of(sentence)
        return f"p{fingerprint[:10]}" in self._settled and (
            bool(store.with_text(sentence)) or not store.with_fingerprint(fingerprint)
        )

    def _drop_repeats_of_settled(self) -> None:
        """Otherwise, dismissing a sentence would bring out the near repeat that it had hidden."""
        for mark, found in list(self._found.items()):
            if any(
                _says_the_same(found.text, self._terms[mark], *each) for each in self._settled_terms.items()
            ):
                del self._found[mark]
                self.result.known += 1

    def _consider(self, found: Statement) -> None:
        mark, terms = _mark(found.sentence.text), set(terms_of(found.text))
        if mark in self._found or any(
            _says_the_same(found.text, terms, self._found[each].text, others)
            for each, others in self._terms.items()
        ):
            return
        if self._is_stored(found.text, terms):
            self.result.known += 1
        else:
            self._found[mark], self._terms[mark] = found, terms

    def _is_stored(self, text: str, terms: set[str]) -> bool:
        store = self._bank.store
        near = store.get(entry.id for entry in store.search(terms, ONLY_ACTIVE, 5)).values()
        return bool(store.with_text(text)) or any(
            _says_the_same(text, terms, each.text, set(terms_of(each.text))) for each in near
        )

    def choose(self, only: Sequence[str], dismiss: Sequence[str], *, apply: bool) -> None:
        """Dismissing takes effect at once. With `only`, the other proposals stay open."""
        if unknown := [each for each in (*only, *dismiss) if each not in self._found]:
            raise NotFound(
                f"There is no proposal {clip(unknown[0], 40)!r}. Nothing was stored.",
                "Run this without --only and --dismiss to list them.",
            )
        result, store = self.result, self._bank.store
        result.dry_run, result.dismissed = not apply, len(set(dismiss))
        chosen = [
            each for each in result.proposals if each.id not in dismiss and each.id in (only or [each.id])
        ]
        result.proposals = chosen
        for mark in dismiss:
            store.set_setting(MINED + mark, '"dismissed"')
        for each in chosen if apply else ():
            # Apart, so that no writer waits for an embedding. Without its mark, the text is still known.
            each.memory_id = remember(self._bank, self._draft(each), Filter()).id
            store.set_setting(MINED + each.id, '"stored"')

    def _draft(self, proposal: Proposal) -> NewMemory:
        now, turn = self._bank.now, self._found[proposal.id].sentence.turn
        return NewMemory(
            text=proposal.text,
            kind=proposal.kind,
            author=USER if turn.role == USER else turn.agent,
            source=USER if turn.role == USER else "agent",
            tags=("mined",),
            epistemic_label="unknown" if turn.role == USER else "inferred",
            details={"mined": {"agent": turn.agent, "session": proposal.session, "by": self.result.method}},
            created_at=turn.time if 0 < turn.time < now else now,
        )


def _mark(sentence: str) -> str:
    return f"p{digest_of(MINED, normal_form(sentence), length=10)}"


def _says_the_same(text: str, terms: set[str], other: str, others: set[str]) -> bool:
    """A near repeat is news if it swaps a word, a number, a negation or the sides of a comparison."""
    shared = overlap(terms, others)
    if shared < _SAME_OVERLAP or not (terms <= others or others <= terms) or only_look_alike(text, other):
        return False
    one, two = ([term for term in terms_of(each) if term in terms & others] for each in (text, other))
    is_turned = one != two and _COMPARES.search(text)
    return not is_turned and not disagreement(Memory(text), SimilarityMatch(Memory(other), shared))


def _proposal(mark: str, found: Statement) -> Proposal:
    turn = found.sentence.turn
    when = iso_time(turn.time) if turn.time else None
    return Proposal(
        id=mark,
        kind=found.kind,
        text=found.text,
        said_by=turn.role,
        agent=turn.agent,
        session=clip(turn.session, 100),
        at=when,
    )
