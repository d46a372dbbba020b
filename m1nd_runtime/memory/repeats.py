"""Whether two texts say the same.

Search terms cannot tell, since they drop what notes on code depend on: letter case (`-d`, `-D`), plurals
(`user`, `users`) and symbols (`./utils`, `../utils`). So these rules name the few differences that do not
count, and every other difference does. A repeat that is missed costs a row; a false one loses a fact.
"""

import re
import unicodedata
from collections import Counter
from itertools import chain

from m1nd_runtime.memory.words import terms_of

# Spacing counts within code and quotations.
_TOKEN = re.compile(r"""(?:`[^`\n]{1,200}`|(?<!\w)"[^"\n]{1,200}"|(?<!\w)'[^'\w\n]{1,20}'|\S)+""")
_FULL_STOP = re.compile(r"""(?<=[^\s./\\*])\.\Z|(?<=[0-9])!\Z""")
"""This does not match the dot of `git add .` or `cd ..`, nor the mark of `save!`."""
_CONTRACTION = re.compile(r"(?<![^\s(])(do|does|did|is|are|was|were|has|have|must|should|could|would)n't\b")
_ARTICLES = ("a", "an", "the")
_SENTENCE_OPENERS = frozenset(
    "A An The This These Our We It In From Always Never Don't Don’t Do Let's Use".split()
)
"""Their capital only starts a sentence. Any other word may be a name, as `Makefile` and `Config` are."""
_FEWEST_SHOUTED = 4


def _tokens(text: str) -> list[str]:
    tokens = _TOKEN.findall(_FULL_STOP.sub("", unicodedata.normalize("NFC", text).strip()))
    if len(tokens) > 1 and tokens[0] in _SENTENCE_OPENERS:
        tokens[0] = tokens[0].lower()
    return tokens


def normal_form(text: str) -> str:
    """Two texts have the same form if they differ only in spacing, a final stop or the capital of "The"."""
    return " ".join(_tokens(text))


def is_repeat(one: str, other: str) -> bool:
    """This test is strict enough to store only one of the texts without asking."""
    ours, theirs = _tokens(one), _tokens(other)
    return ours == theirs or _is_shouted(ours, theirs) or _is_shouted(theirs, ours)


def _is_shouted(loud: list[str], plain: list[str]) -> bool:
    """A sentence in capitals throughout has no case of its own to tell it from the same in plain words."""
    words = [each for each in plain if each != each.upper()]
    return (
        len(words) >= _FEWEST_SHOUTED
        and all(each.rstrip(",").isalpha() and each.islower() for each in words)
        and loud == [each.upper() for each in plain]
    )


def gist(text: str) -> tuple[str, ...]:
    """Two texts have one gist only if they say the same in the same order, so that merging loses nothing.

    Beyond `normal_form`, it overlooks articles, contractions, commas after words, and backticks.
    """
    tokens = _TOKEN.findall(_CONTRACTION.sub(r"\1 not", normal_form(text).replace("’", "'")))
    return tuple(
        each.removesuffix(",") if each[:-1].isalpha() else re.sub(r"`([^`]+)`", r"\1", each)
        for each, following in zip(tokens, [*tokens[1:], ""], strict=False)
        if not (each in _ARTICLES and (following[:1].isalpha() or following.startswith("`")))
    )


def only_look_alike(one: str, other: str) -> bool:
    """Whether they differ in something that their search terms do not show."""
    ours, theirs = (Counter(filter(None, map(_bare, gist(text)))) for text in (one, other))
    our_forms, their_forms = (list(map(_loose_forms, own)) for own in (ours - theirs, theirs - ours))
    return not all((*our_forms, *their_forms)) or not set().union(*our_forms).isdisjoint(chain(*their_forms))


def _loose_forms(token: str) -> set[str]:
    """A search knows a token by these forms.

    A symbol has none, nor has a flag like `-a` that is a stop word.
    """
    terms = terms_of(token)
    if not (terms or token.replace("'", "").isalpha()):
        return set()
    return {re.sub(r"[\W_]", "", token.casefold()), " ".join(terms)} - {""}


def _bare(token: str) -> str:
    """Strip the punctuation of the surrounding sentence from a token."""
    return re.sub(r"(?<=[\w)])[.,:;]$|^[—–]$", "", token)
