"""Telling a prompt about the code from one about the conversation, such as "run the tests again".

Most prompts in a session are of the second kind, and in a large project any words match something.
`tests/benchmarks/prompt_hook.py` measures this rule.
"""

import re

from m1nd_runtime.answers.north import NorthPacket, north
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.retrieval.vocabulary import COMPLAINT_WORDS, QUESTION_WORDS
from m1nd_runtime.runtime.call import Call

_SESSION_WORDS = frozenset(
    terms_of(
        """
        yes ok okay go ahead continue keep stop undo revert run test commit push pull request merge diff
        change update docs write show open first second last next option approach right good done leave
        error code file
        """
    ).split()
)
_SPELT_AS_CODE = re.compile(r"`[^`]|[a-z][A-Z]|[^\W_]_[^\W_]|\w\(\)|\w\w[./]\w\w")
_SLASH_COMMAND = re.compile(r"\s*/[\w:-]+(?:\s|$)")
_FEWEST_TOPICS = 2
_ENOUGH_TOPICS = 5
"""With fewer, one of them must be in the name or the path of the best lead."""
_LEADS = 8


def north_if_about_code(call: Call, prompt: str) -> NorthPacket | None:
    topics = set(terms_of(prompt).split()) - QUESTION_WORDS - COMPLAINT_WORDS - _SESSION_WORDS
    is_specific = len(topics) >= _ENOUGH_TOPICS or bool(_SPELT_AS_CODE.search(prompt))
    if _SLASH_COMMAND.match(prompt) or not (is_specific or len(topics) >= _FEWEST_TOPICS):
        return None
    packet = north(call, prompt, None, _LEADS)
    if not (packet.context and packet.context.focus_nodes and packet.sufficiency and packet.next_call):
        return None
    if packet.next_call.tool == "audit" or packet.sufficiency.state == "saturated":
        return None
    best = packet.context.focus_nodes[0]
    return packet if is_specific or topics & set(terms_of(f"{best.path} {best.label}").split()) else None
