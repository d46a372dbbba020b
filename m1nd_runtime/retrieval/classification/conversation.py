"""Telling a prompt about the code from one about the conversation, such as "run the tests again".

Most prompts in a session are of the second kind, and in a large project any words match something.
`tests/benchmarks/prompt_hook.py` measures this rule.
"""

import re
from typing import NamedTuple

from m1nd_runtime.index.words import terms_of
from m1nd_runtime.retrieval.classification.spelling import quotes_code
from m1nd_runtime.retrieval.classification.vocabulary import COMPLAINT_WORDS, QUESTION_WORDS

_SESSION_WORDS = frozenset(
    terms_of(
        """
        yes ok okay go ahead continue keep stop undo revert run test commit push pull request merge diff
        change update docs write show open first second last next option approach right good done leave
        error code file
        """
    ).split()
)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_FEWEST_TOPICS = 2
_ENOUGH_TOPICS = 5


class CodeTopics(NamedTuple):
    terms: set[str]
    is_specific: bool
    """The prompt quotes code, or has so many topics that a match is no accident."""


def code_topics(prompt: str) -> CodeTopics | None:
    terms = set(terms_of(prompt).split()) - QUESTION_WORDS - COMPLAINT_WORDS - _SESSION_WORDS
    is_specific = len(terms) >= _ENOUGH_TOPICS or quotes_code(prompt)
    if _SLASH_COMMAND.match(prompt) or not (is_specific or len(terms) >= _FEWEST_TOPICS):
        return None
    return CodeTopics(terms, is_specific)
