"""What a query asks for, apart from its topic: a kind of work, or tests, docs or examples."""

import re

from m1nd_runtime.index.roles import Role
from m1nd_runtime.retrieval.vocabulary import FAILURE_WORDS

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
_REQUEST_TO_EXPLAIN = re.compile(
    r"(?:please |help me )?(?:explain|understand|describe|tell me about|(?:give me an )?overview of) "
    r"(.+?)(?: (?:sub)?system)?(?: works?)?[.?]?",
    re.I,
)
# "Audit the login" gives work to do, but "audit log" is a topic: most of these verbs are also nouns of code.
_ORDER = re.compile(
    r"(?:(?:please|(?:can|could) you|help me|let'?s|(?:I|we) (?:want|need) to) )*"
    r"(?:(?:investigate|refactor|troubleshoot|diagnose|figure out|look (?:into|at|for)|track down) "
    r"|(?:find|locate|fix|debug|review|audit|check|inspect|examine|analy[sz]e|simplify|clean up|speed up"
    r"|optimi[sz]e|rewrite|rework|update|change|modify|implement|remove|delete|rename|show me|find out) "
    r"(?=(?:the|this|that|these|our|my|why|where|how|what|whether) ))"
    r"(.+?)(?: (?:code|logic|changes|setup|implementation))?[.?!]?",
    re.I,
)
# The new name is not in the project yet.
_RENAME = re.compile(r"(?:please )?rename (?:the )?(.+?) (?:to|as|into) \S+", re.I)
_MERE_MENTION = 0.35


def asked_roles(headline: str, *, is_whole_query: bool) -> tuple[dict[Role, float], str]:
    """The kinds of file asked for, and the headline without the words that ask for them."""
    roles: dict[Role, float] = {}
    request = (
        _REQUEST_TO_EXPLAIN.fullmatch(headline) or _RENAME.fullmatch(headline) or _ORDER.fullmatch(headline)
    )
    topic = request[1] if request else headline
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
    return roles, topic
