"""Whether a query is about the project as a whole."""

import re

from m1nd_runtime.index.words import terms_of
from m1nd_runtime.retrieval.classification.reports import reads_like_a_report
from m1nd_runtime.retrieval.classification.vocabulary import QUESTION_WORDS

_OVERVIEW_WORDS = """
    understand understanding explain map overview audit architecture repo repository codebase system
    describe summarize summarise summary tour orient orientation explore onboard introduce
    structure structured organized organised layout onboarding
    entenda entender explica explique arquitetura sistema projeto repositorio codigo
"""
_GENERAL_WORDS = """
    project code application app library package packages program software own whole entire
    overall general high level big picture main key core central important top major components modules parts
    pieces entry point points entrypoint entrypoints give show tell help get getting need like know learn look
    looking work works first new quick brief short begin read around walk fit together laid design purpose
    languages frameworks used tests run done built made going familiar start started clone cloned conventions
    engineer developer contributor newcomer data flow stack tech technologies
    este esse esta essa deste desse do da de meu seu proprio como funciona
"""
_OVERVIEW_TERMS = frozenset(terms_of(_OVERVIEW_WORDS).split())
_GENERAL_TERMS = frozenset(terms_of(_GENERAL_WORDS).split()) | _OVERVIEW_TERMS | QUESTION_WORDS
# These also name parts of programs: a file system, a source map, an audit log.
_AMBIGUOUS_TERMS = frozenset(
    terms_of("system sistema map audit repo repository layout structure summary").split()
)
_OPENS_AS_A_REQUEST = re.compile(r"(?:what|how|where|map|audit|tell|show|give|help)\b", re.I)
_ABOUT_THE_WHOLE = re.compile(
    r"\b(?:this|here|entry ?points?|main \w+s|project|high.level|big picture|get(?:ting)? started|languages"
    r"|where\b.*\b(?:start|begin)|how\b.*\brun\b.*\btests)\b",
    re.I,
)
# What follows "explain this codebase" is the asker's purpose, and not a topic.
_REQUEST_FOR_THE_WHOLE = re.compile(
    r"\b(?:understand|explain|summari[sz]e|describe|audit|map|explore|learn"
    r"|overview of|tour of|through|new to)"
    r" (?:this|the) (?:(?:whole|entire|overall) )?(?:repo|repository|code ?base|project|system|architecture)"
    r"(?:\s*[,.;?!]|\s*$| (?:to|so|for|before|and|because|in order)\b)",
    re.I,
)
_NAMED_SYSTEM = re.compile(r"\b(?!(?:the|this|a|whole|entire|overall|my|our|of)\b)(\w+) system\b", re.I)


def has_overview_wording(text: str) -> bool:
    """Whether the query has a word that newcomers use, and is not a report of a fault.

    "Explain the cache system" passes; "file system storage ignores the umask" does not.
    """
    if reads_like_a_report(text):
        return False
    cues = _OVERVIEW_TERMS.intersection(terms_of(text).split())
    return bool(cues - _AMBIGUOUS_TERMS or (cues and _OPENS_AS_A_REQUEST.match(text)))


def asks_for_overview(text: str, project_names: tuple[str, ...] = ()) -> bool:
    """Whether the query is about the project as a whole: it has no topic beyond the project's own name."""
    own = set(terms_of(" ".join(project_names)).split())
    if reads_like_a_report(text):
        return False
    if _REQUEST_FOR_THE_WHOLE.search(text):
        return True
    if topic_words(text) - own:
        return False
    is_a_question = bool(_OPENS_AS_A_REQUEST.match(text))
    cues = _OVERVIEW_TERMS | own if is_a_question else _OVERVIEW_TERMS
    return bool(cues.intersection(terms_of(text).split()) or _ABOUT_THE_WHOLE.search(text))


def topic_words(text: str) -> set[str]:
    """Return one term for each word that is about something in particular."""
    words = re.findall(r"\w+", re.sub(r"(?i)\bsource (?:code|tree)\b", "code", text))
    general = _GENERAL_TERMS - (
        set(terms_of(" ".join(_NAMED_SYSTEM.findall(text))).split()) - _OVERVIEW_TERMS
    )
    return {terms[-1] for word in words if (terms := terms_of(word).split())} - general
