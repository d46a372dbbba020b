"""Whether a query asks for a kind of file, such as tests, docs or examples."""

import re
from typing import NamedTuple

from m1nd_runtime.index.roles import Role
from m1nd_runtime.retrieval.classification.requests import without_request_words
from m1nd_runtime.retrieval.classification.vocabulary import FAILURE_WORDS

_ROLE_WORDS = {
    Role.TEST: r"(?:(?:unit|regression|integration) )?(?:tests?(?: (?:cases?|files?|suites?|coverage))?"
    r"|tested|specs)",
    Role.DOCS: r"docs?|documentation|documented|guides?|tutorials?|readme|changelog"
    r"|release notes|how[- ]?to|faq|contributing|guidelines|(?<=\d )release",
    Role.EXAMPLE: r"examples?|samples?|demos?|benchmarks?",
    Role.TRANSLATION: r"translations?|translated|locales?",
    Role.OTHER: r"config(?:uration)? files?|workflows?|ci|dockerfile|makefile"
    r"|stylesheets?|css|html|ya?ml|toml|json",
}
_ROLE_PATTERNS = {
    role: re.compile(rf"\b(?:{words})\b(?![-_.]\w)", re.I) for role, words in _ROLE_WORDS.items()
}
# "tests for X" and "where is X documented" ask for such files; "test runner" only mentions them.
_ASKING_AFTER = re.compile(
    r"\s*(?:$|[?:]|(?:for|of|on|about|that|which|where|around|(?:cover|exercis|check|verif|describ|explain|show)\w*)\b)",
    re.I,
)
_ASKING_BEFORE = re.compile(r"(?:\b(?:which|what|where (?:is|are)|find|show me|in|any)\s+(?:the\s+)?)$", re.I)
_ASKING_VERBS = re.compile(r"\b(?:cover\w*|exercis\w+|find|show)\b", re.I)
_PLAINLY_ASKED = frozenset({Role.TEST, Role.DOCS, Role.EXAMPLE})
_MERE_MENTION = 0.35


class WantedFiles(NamedTuple):
    roles: dict[Role, float]
    """The kinds of file that are asked for, each with how plainly it is (0 to 1)."""
    topic: str
    """The headline without the words that only ask."""


def wanted_files(headline: str, *, is_whole_query: bool) -> WantedFiles:
    roles: dict[Role, float] = {}
    topic = without_request_words(headline)
    for role, pattern in _ROLE_PATTERNS.items():
        for match in pattern.finditer(headline):
            is_plain = (
                _ASKING_AFTER.match(headline, match.end())
                or _ASKING_BEFORE.search(headline[: match.start()])
                or (match.start() == 0 and match[0].lower().endswith(("s", "ion", "contributing")))
            )
            opens = match.start() == 0 or not FAILURE_WORDS.search(headline[: match.start()])
            if role in _PLAINLY_ASKED and is_plain and opens and is_whole_query:
                roles[role] = 1.0
                # "readme" and "changelog" are also the names of the files that are wanted.
                if role is Role.TEST or match[0].lower().startswith("doc"):
                    topic = _ASKING_VERBS.sub("", topic.replace(match[0], ""))
            elif is_whole_query or role is Role.DOCS:
                roles.setdefault(role, _MERE_MENTION)
    return WantedFiles(roles, topic)
