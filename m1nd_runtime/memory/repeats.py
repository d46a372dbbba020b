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
"""Not the dot of `git add .` or `cd ..`, nor the mark of `save!`."""
_CAPITALISED = re.compile(r"(?:[^\W\d_]{2,}(?:['’][a-z]+)?[,:]?|A)")
_CONTRACTION = re.compile(r"(?<![^\s(])(do|does|did|is|are|was|were|has|have|must|should|could|would)n't\b")
_ARTICLES = ("a", "an", "the")
_NAMED_THINGS = frozenset(
    "= branch class column directory field file folder function header key method model module package"
    " table type variable".split()
)
"""As in "User class" and "user module"."""
_FEWEST_SHOUTED = 4


def _tokens(text: str) -> list[str]:
    tokens = _TOKEN.findall(_FULL_STOP.sub("", unicodedata.normalize("NFC", text).strip()))
    # The capital that starts a sentence says nothing about its first word, unless that is plainly a name.
    if len(tokens) > 1 and _CAPITALISED.fullmatch(tokens[0]) and tokens[1] not in _NAMED_THINGS:
        tokens[0] = tokens[0].lower() if tokens[0][1:] == tokens[0][1:].lower() else tokens[0]
    return tokens


def normal_form(text: str) -> str:
    """Equal for texts that differ only in spacing, a first capital or a final full stop."""
    return " ".join(_tokens(text))


def is_repeat(one: str, other: str) -> bool:
    """Strict enough to store only one of them without asking."""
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
    """Equal only for texts that say the same in the same order, so that merging them loses nothing.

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
    """What a search knows it by: nothing for a symbol, or for a flag such as `-a` that is a stop word."""
    terms = terms_of(token)
    if not (terms or token.replace("'", "").isalpha()):
        return set()
    return {re.sub(r"[\W_]", "", token.casefold()), " ".join(terms)} - {""}


def _bare(token: str) -> str:
    """Without the punctuation of the sentence around it."""
    return re.sub(r"(?<=[\w)])[.,:;]$|^[—–]$", "", token)
