"""Whether a query's topic is in the project at all.

Some file always ranks first, because some word always occurs. A topic is present when its words meet
in one symbol or passage: enough of them, and the rare ones above all.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from m1nd_runtime.index.words import terms_of
from m1nd_runtime.retrieval.classification.vocabulary import COMPLAINT_WORDS, QUESTION_WORDS
from m1nd_runtime.retrieval.ranking import RankedFile, Ranking, Signal
from m1nd_runtime.wire import clip

# A passage's evidence is the share of the headline that it holds, plus these.
# Chosen with tests/benchmarks/absent_topics.py.
_PER_WORD = 0.05
_PER_WORD_IN_PATH = 0.2
_IN_A_WANTED_FILE = 0.3
_ENOUGH, _ENOUGH_OF_A_SENTENCE = 0.95, 0.8
_MOST_KEYWORDS, _LEAST_SHARE, _LEAST_SHARE_WITH_AN_UNKNOWN_WORD = 5, 0.45, 0.6
"""A sentence has words to spare. In a query of a few keywords, every word is meant."""

_ENOUGH_WORDS_OF_A_REPORT = 8
_MOST_OF_THE_TOPIC = 0.6
_FILES_CONSIDERED = 15
_FILES_NAMED_FOR_A_SUBJECT = 3
_STRENGTH_OF_A_SUBJECT = 0.4
_WORDS_SHOWN = 8


@dataclass(frozen=True)
class Presence:
    is_present: bool
    strength: float
    """The share of the headline, from 0 to 1, that the best single place holds."""
    unknown_words: list[str]
    """Words of the headline that are in no indexed file."""
    missing_words: list[str]
    """If the query is a few keywords, these are the ones that the best file lacks."""

    subject: str | None = None
    """The part of the query that was ranked, if the whole is nowhere."""

    @property
    def is_partial(self) -> bool:
        lacks_words = bool(self.unknown_words or self.missing_words or self.subject)
        return lacks_words and self.strength < _MOST_OF_THE_TOPIC


def judge_presence(ranking: Ranking, subject: str | None) -> Presence:
    query, lexicon = ranking.query, ranking.lexicon
    is_keywords = (
        len(set(query.headline_terms) - query.incidental_terms) <= _MOST_KEYWORDS and len(query.lines) == 1
    )
    unknown = [
        term
        for term in query.headline_terms
        if lexicon.is_unknown(term) and term not in query.incidental_terms
    ]
    least_share = _LEAST_SHARE_WITH_AN_UNKNOWN_WORD if unknown else _LEAST_SHARE
    strength = 0.0
    is_present = ranking.names_known_code
    for ranked in ranking.files[:_FILES_CONSIDERED]:
        file_id = ranked.file.id
        in_path = frozenset(term for term in query.headline_terms if file_id in lexicon.postings[term].paths)
        is_wanted = ranking.is_wanted(file_id)
        for found in {match.terms | in_path for match in ranked.matches} or {in_path}:
            terms = _without_fragments(ranking, found)
            share = lexicon.headline_share(terms)
            strength = max(strength, share)
            evidence = share + _PER_WORD * len(terms.intersection(query.headline_terms))
            evidence += _PER_WORD_IN_PATH * len(in_path & terms) + _IN_A_WANTED_FILE * is_wanted
            if is_keywords:
                is_present |= evidence >= _ENOUGH and share >= least_share
            else:
                is_present |= evidence >= _ENOUGH_OF_A_SENTENCE
            is_present |= is_wanted and len(terms) >= _ENOUGH_WORDS_OF_A_REPORT
    if subject and not ranking.names_known_code and _is_about_the_unknown(ranking, subject):
        is_present = False
    if ranking.names_known_code:
        strength = max(strength, 0.5) if lexicon.weights else 1.0

    def words(terms: Iterable[str]) -> list[str]:
        spelt = [query.spellings.get(term) for term in terms if term not in query.incidental_terms]
        return [clip(word, 40) for word in dict.fromkeys(spelt) if word][:_WORDS_SHOWN]

    missing = [
        term
        for best in (ranking.files[:1] if is_keywords else ())
        for term in query.headline_terms
        if term not in (*unknown, *COMPLAINT_WORDS)
        and Signal.MENTION not in best.signals
        and best.file.id not in lexicon.postings[term].text.keys() | lexicon.postings[term].paths
    ]
    return Presence(is_present, strength, words(unknown), words(missing))


def _is_about_the_unknown(ranking: Ranking, subject: str) -> bool:
    """In "where do invoices come from", a file that says "come" is no sign of invoices."""
    lexicon = ranking.lexicon
    about = lexicon.postings.keys() & terms_of(subject).split()
    others = (lexicon.postings[term] for term in lexicon.postings.keys() - about)
    return (
        bool(about)
        and all(map(lexicon.is_unknown, about))
        and not any(each.names or each.paths for each in others)
    )


def judge_subject(whole: Presence, ranking: Ranking) -> Presence:
    """`ranking` is for a remark's subject alone. So few words occur anywhere, so they must be in a name."""
    postings, wanted = ranking.lexicon.postings, set(ranking.query.headline_terms)

    def is_named_for_it(ranked: RankedFile) -> bool:
        in_path = {term for term in wanted if ranked.file.id in postings[term].paths}
        names = (terms_of(match.passage.qualified).split() for match in ranked.matches)
        return ranking.is_wanted(ranked.file.id) and any(
            wanted <= in_path.union(each) for each in ([], *names)
        )

    if not wanted - QUESTION_WORDS - COMPLAINT_WORDS or not any(
        map(is_named_for_it, ranking.files[:_FILES_NAMED_FOR_A_SUBJECT])
    ):
        return whole
    return Presence(True, _STRENGTH_OF_A_SUBJECT, whole.unknown_words, [], ranking.query.text)


def _without_fragments(ranking: Ranking, terms: frozenset[str]) -> frozenset[str]:
    """A "graph" is no sign of GraphQL. An unknown name counts only where all its parts meet."""
    for whole, parts in ranking.query.compounds.items():
        if ranking.lexicon.is_unknown(whole):
            terms = terms | {whole} if len(parts) > 1 and parts <= terms else terms - parts
    return terms
