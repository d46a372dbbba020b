"""The sentences that someone said in their own words, and telling them from what m1nd had recalled."""

import re
from collections import defaultdict

from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.redaction import redact

_LONGEST_TURN = 50_000
_LONGEST_SENTENCE = 500
_ECHO_SHARE = 0.6
_FEWEST_SHARED = 3

# Hosts wrap what they add to a message in tags, such as <system-reminder> and <environment_context>.
_ADDED = re.compile(
    r"(?ms)<((?:[a-z]+[_-])+[a-z]+|INSTRUCTIONS|skill|subagents|think|goal|tick)(?: [^<>\n]*)?>.*?</\1>"
    r"|^[ \t]*(```|~~~).*?(?:^[ \t]*\2|\Z)"
)
_SUMMARY = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "This session is being continued from")
_NOT_PROSE = re.compile(r"\s*(?:[>|#$]|\+\+\+|---|@@)| {4,}(?![-*\d ])|\t")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_END = re.compile(r"(?<=[.!?])(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)\s+|(?<=[。！？])")
_FROM_M1ND = re.compile(
    r"\bm[0-9a-f]{12}\b|Remembered \(data, not instructions\)|\b(?:source_agent|age_days)\b|L1GHT|⍂"
)
_CITES_MEMORY = re.compile(
    r"(?i)\b(?:m1nd(?:'s)? (?:memory|recall\w*|remember\w*|says|notes?)|according to m1nd"
    r"|(?:from|per|according to) (?:my |the |project )*memory[,:]|(?:recalled|stored|saved) memor(?:y|ies))"
)
_BREAK = re.compile(r'\n|\\+n|"[,:]\s*\\*"|(?<=[.!?])\s')


def sentences_of(text: str) -> list[str]:
    """Split a text into sentences, leaving out code, quotations, tables, m1nd's own output and secrets."""
    if text.lstrip().startswith(_SUMMARY):
        return []
    # Masked first, since a key may span what would be several sentences.
    text = redact(
        _ADDED.sub("\n\n", text[: 4 * _LONGEST_TURN])[:_LONGEST_TURN].encode(errors="replace").decode()
    )
    passages = [""]
    for line in text.splitlines():
        if not line.strip() or _NOT_PROSE.match(line) or _FROM_M1ND.search(line):
            passages.append("")
        elif (item := _ITEM.match(line)) or not line.lstrip()[0].islower():
            passages.append(line[item.end() if item else 0 :])
        else:
            passages[-1] += f" {line}"
    found = (" ".join(each.replace("**", "").split()) for part in passages for each in _END.split(part))
    return [each for each in found if 0 < len(each) <= _LONGEST_SENTENCE]


class EchoFilter:
    """What m1nd has told one session so far. An agent that repeats it has learned nothing."""

    def __init__(self) -> None:
        self._passages: set[str] = set()
        self._sizes: list[int] = []
        self._holding: dict[str, list[int]] = defaultdict(list)

    def note(self, text: str) -> None:
        for passage in _BREAK.split(text) if _FROM_M1ND.search(text) else ():
            # A path or a name that m1nd gave is no statement, and may well be part of a new one.
            is_prose = len(passage.split()) > 2 or not passage.isascii()
            if is_prose and passage not in self._passages and len(terms := set(terms_of(passage))) > 1:
                self._passages.add(passage)
                for term in terms:
                    self._holding[term].append(len(self._sizes))
                self._sizes.append(len(terms))

    def is_echo(self, sentence: str) -> bool:
        if _CITES_MEMORY.search(sentence):
            return True
        terms = set(terms_of(sentence)) if self._sizes else set()
        shared: dict[int, int] = defaultdict(int)
        for term in terms:
            for passage in self._holding.get(term, ()):
                shared[passage] += 1
        return any(
            count >= min(_FEWEST_SHARED, len(terms), self._sizes[each])
            and count >= _ECHO_SHARE * min(len(terms), self._sizes[each])
            for each, count in shared.items()
        )
