"""Taking a query apart: a few words, a question, or a whole bug report with its log."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from m1nd_runtime.index.roles import Role
from m1nd_runtime.index.words import parts_of, terms_of
from m1nd_runtime.languages.traces import Frame
from m1nd_runtime.retrieval.classification import classify
from m1nd_runtime.retrieval.classification.reports import HEADLINE_CHARS, is_prose
from m1nd_runtime.retrieval.classification.spelling import NAME_SEPARATOR, could_be_code
from m1nd_runtime.retrieval.classification.vocabulary import COMPLAINT_WORDS, QUESTION_WORDS

# Chosen with tests/benchmarks/localisation.py.
HEADLINE_WEIGHT = 3.0
CODE_LINE_WEIGHT = 0.1
COMPLAINT_WEIGHT = 0.3
_REPEAT_SATURATION = 1.5

_MAX_TERMS = 400
_MAX_MENTIONS = 200
_MAX_FRAMES = 200
_URL_HOST = re.compile(r"\bhttps?://[^\s/]+")
_NAME = r"[^\W\d][\w$]{0,80}"
_NAME_CHAIN = re.compile(rf"(?<![\w$]){_NAME}(?:(?:{NAME_SEPARATOR.pattern}){_NAME}){{0,10}}")
_PATH = re.compile(r"(?<![\w.@-])(?:[\w.@-]{1,80}[/\\]){0,20}[\w@-][\w.@-]{0,80}\.[A-Za-z]{1,8}\b")
_WORD = re.compile(r"\w+")
_HYPHENATED = re.compile(r"(?<![\w-])-{0,2}[A-Za-z]{1,30}(?:-[A-Za-z]{1,30}){1,4}\b")
_MID_SENTENCE = re.compile(r"\w ")


class Name(NamedTuple):
    """Something that may name a symbol or a module, such as `QuerySet.filter`."""

    parts: tuple[str, ...]
    weight: float
    looks_like_code: bool
    is_explicit: bool
    """The name cannot be an ordinary word: `get_user`, `QuerySet`, `bell()`, or the whole query."""


@dataclass(frozen=True)
class Query:
    text: str
    terms: dict[str, float]
    """Each term maps to its weight."""
    headline_terms: list[str]
    incidental_terms: frozenset[str]
    """Numbers, and the joined forms of hyphenated words."""
    spellings: dict[str, str]
    """For each term, a word of the query that gave it."""
    compounds: dict[str, frozenset[str]]
    """For each identifier in the headline, the terms of its parts that are not also words of their own."""
    lines: list[list[str]]
    """The terms of each line in order, for finding quoted text."""
    names: list[Name]
    paths: list[str]
    frames: list[Frame]
    """The stack frames in the text, the innermost of each language first."""
    roles: dict[Role, float]
    """The kinds of file that the query asks for, with how plainly it does (0 to 1)."""


def parse_query(text: str) -> Query:
    text = _URL_HOST.sub("", text.strip())
    classified = classify(text)
    stacks = [trace.frames[:_MAX_FRAMES] for trace in classified.traces]
    headline, body = classified.sections
    roles, topic = classified.wanted_files
    terms = (
        _weighted_terms(topic, body)
        or _weighted_terms(headline, body)
        or dict.fromkeys(terms_of(text).split(), 1.0)
    )
    return Query(
        text=text,
        terms=terms,
        headline_terms=[term for term in dict.fromkeys(_topic_terms(topic)) if term in terms] or list(terms),
        incidental_terms=frozenset(
            [term for term in terms if term[0].isdigit()]
            + [_topic_terms(word)[-1] for word in _HYPHENATED.findall(topic) if _topic_terms(word)]
        ),
        spellings=_spellings(text),
        compounds=_compounds(topic),
        lines=[terms_of(line).split() for line in dict.fromkeys(text.split("\n"))],
        names=_names(headline, body),
        paths=list(dict.fromkeys(found.replace("\\", "/") for found in _PATH.findall(text)))[:_MAX_MENTIONS],
        frames=[frame for level in zip_longest(*stacks) for frame in level if frame],
        roles=roles,
    )


def _weighted_terms(headline: str, body: str) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for line in dict.fromkeys(body.split("\n")):
        weight = 1.0 if is_prose(line) else CODE_LINE_WEIGHT
        for term in _topic_terms(line):
            counts[term] += weight
    # A word that is said again counts for more, but a log that repeats it cannot drown the rest.
    weights = {
        term: count * (1 + _REPEAT_SATURATION) / (count + _REPEAT_SATURATION)
        for term, count in counts.items()
    }
    for term in dict.fromkeys(_topic_terms(headline)):
        weights[term] = weights.get(term, 0.0) + HEADLINE_WEIGHT
    for term in weights.keys() & COMPLAINT_WORDS:
        weights[term] *= COMPLAINT_WEIGHT
    return {term: weights[term] for term in sorted(weights, key=lambda term: -weights[term])[:_MAX_TERMS]}


def _topic_terms(line: str) -> list[str]:
    # `If-Modified-Since` and `--dry-run` are spelt with underscores in code.
    words = _WORD.findall(_HYPHENATED.sub(lambda match: match[0].replace("-", "_"), line))
    groups = [terms_of(word).split() for word in words]
    # Inside an identifier even "since" and "only" are topical.
    return [term for terms in groups for term in terms if len(terms) > 1 or term not in QUESTION_WORDS]


def _spellings(text: str) -> dict[str, str]:
    words = list(dict.fromkeys(_WORD.findall(text)))
    pieces = [*words, *(part for word in words for part in parts_of(word[:HEADLINE_CHARS]))]
    spelt = {terms[-1]: piece for piece in reversed(pieces) if (terms := terms_of(piece).split())}
    return {term: term for term in terms_of(text).split() if not term.isascii()} | spelt


def _compounds(headline: str) -> dict[str, frozenset[str]]:
    groups = [terms_of(word).split() for word in _WORD.findall(headline) if word.isascii()]
    alone = {terms[0] for terms in groups if len(terms) == 1}
    return {terms[-1]: frozenset(terms[:-1]) - alone for terms in groups if len(terms) > 1}


def _names(headline: str, body: str) -> list[Name]:
    weights: dict[tuple[str, ...], float] = {}
    explicit: set[tuple[str, ...]] = set()
    capitalised: set[tuple[str, ...]] = set()
    prose = "\n".join(filter(is_prose, body.split("\n")))
    for text, weight in ((headline, HEADLINE_WEIGHT), (prose, 1.0), (body, 3 * CODE_LINE_WEIGHT)):
        seen = set()
        for match in _NAME_CHAIN.finditer(text):
            parts = tuple(NAME_SEPARATOR.split(match[0]))
            if _is_spelt_as_code(match, whole_query=not body.strip() and match[0] == headline):
                explicit.add(parts)
            elif match[0][0].isupper() and _MID_SENTENCE.fullmatch(
                text, max(0, match.start() - 2), match.start()
            ):
                capitalised.add(parts)
            if parts not in seen:
                seen.add(parts)
                weights[parts] = weights.get(parts, 0.0) + weight
    names = [
        Name(parts, weight, parts in explicit or parts in capitalised, parts in explicit)
        for parts, weight in weights.items()
    ]
    return sorted(names, key=lambda name: (not name.looks_like_code, -name.weight))[:_MAX_MENTIONS]


def _is_spelt_as_code(match: re.Match[str], *, whole_query: bool) -> bool:
    word, text = match[0], match.string
    before, after = text[max(0, match.start() - 1) : match.start()], text[match.end() : match.end() + 1]
    if whole_query or after in ("(", "`") or before in ("`", "@", "."):
        return True
    return could_be_code(word)
