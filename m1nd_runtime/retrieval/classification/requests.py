"""Requests that are known by their wording, such as "review my changes" and "who calls X"."""

import re

_ASKS_FOR_A_REVIEW = re.compile(
    r"(?:please )?review (?:my|this|these|the) (?:branch|changes?|diff|edits?|pull request|PR)\.?", re.I
)
_ASKS_FOR_USES = re.compile(
    r"(?:(?:who|what) (?:calls|uses|depends on)|(?:find )?(?:all |the )?(?:callers|uses) of|rename)"
    r" `?(?P<name>[^\W\d][\w.:]{0,200}?)(?:\(\))?`?(?: to \S+)?[.?]?",
    re.I,
)
_REQUEST_TO_EXPLAIN = re.compile(
    r"(?:please |help me )?(?:explain|understand|describe|tell me about|(?:give me an )?overview of) "
    r"(.+?)(?: (?:sub)?system)?(?: works?)?[.?]?",
    re.I,
)
# "Audit the login" gives work to do, but "audit log" is a topic: most of these verbs are also nouns of code.
_INSTRUCTION = re.compile(
    r"(?:(?:please|(?:can|could) you|help me|let'?s|(?:I|we) (?:want|need) to) )*"
    r"(?:(?:investigate|refactor|troubleshoot|diagnose|figure out|look (?:into|at|for)|track down) "
    r"|(?:find|locate|fix|debug|review|audit|check|inspect|examine|analy[sz]e|simplify|clean up|speed up"
    r"|optimi[sz]e|rewrite|rework|update|change|modify|implement|remove|delete|rename|show me|find out) "
    r"(?=(?:the|this|that|these|our|my|why|where|how|what|whether) ))"
    r"(.+?)(?: (?:code|logic|changes|setup|implementation))?[.?!]?",
    re.I,
)
# Only the old name is a topic, since the new one is not in the project yet.
_RENAME = re.compile(r"(?:please )?rename (?:the )?(.+?) (?:to|as|into) \S+", re.I)
_BROAD_WORDS = re.compile(
    r"\b(?:audit|architecture|overview|map|review|investigate|debug|trace|refactor|explore|understand|system"
    r"|subsystem|pipeline|dependency|dependencies|release|bug|issue)\b",
    re.I,
)
_FEWEST_WORDS_OF_A_TASK = 3


def asks_for_review(text: str) -> bool:
    return _ASKS_FOR_A_REVIEW.fullmatch(text) is not None


def name_whose_uses_are_asked(text: str) -> str | None:
    match = _ASKS_FOR_USES.fullmatch(text)
    # In "what uses memory", the last word is a topic and not a name.
    if match is None or (match["name"].isalpha() and match["name"].islower()):
        return None
    return match["name"]


def has_broad_wording(text: str) -> bool:
    return len(text.split()) >= _FEWEST_WORDS_OF_A_TASK and _BROAD_WORDS.search(text) is not None


def without_request_words(headline: str) -> str:
    """Return "the login" for "please investigate the login". The other words say nothing about where."""
    request = (
        _REQUEST_TO_EXPLAIN.fullmatch(headline)
        or _RENAME.fullmatch(headline)
        or _INSTRUCTION.fullmatch(headline)
    )
    return request[1] if request else headline
