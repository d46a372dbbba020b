"""From text to search terms. Files and queries go through the same function, so they always agree.

>>> terms_of("raise getUserName(the_rows)")
'rais get user name getusernam row therow'
"""

import re
import unicodedata

import Stemmer

_WORD = re.compile(r"[\w\u0300-\u036f]+")
_BLANK_PUNCTUATION = bytes(code if code > 127 or _WORD.match(chr(code)) else 32 for code in range(256))
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\x00-\x7f]+")
_ASCII_PART = re.compile(_PART.pattern.encode())
# These scripts put no spaces between words, so they are indexed as overlapping pairs.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LONGEST_WORD = 100
_MAX_REMEMBERED = 300_000

STOP_WORDS = frozenset(
    "an and are as at be by for from if in is it its of on or self that the this to was were with".split()
)


class _Terms(dict[bytes, str]):
    """A cache of each word's terms, followed by a space.

    It pays because a project repeats few words often.
    """

    _stem = Stemmer.Stemmer("english", 0).stemWord

    def __missing__(self, word: bytes) -> str:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        if len(word) > _LONGEST_WORD or not word.isascii():
            terms = "".join(
                [f"{term} " for part in _WORD.findall(word.decode()) for term in self._split(part)]
            )
        elif word.isdigit() or (word.isalpha() and word.islower()):
            text = word.decode()
            terms = f"{self._stem(text)} " if _is_searchable(text) else ""
        else:
            # Its parts have mostly been seen before.
            parts = list(map(bytes.lower, _ASCII_PART.findall(word)))
            terms = "".join(map(self.__getitem__, parts))
            if len(parts) > 1:
                terms += f"{self._stem(b''.join(parts).decode())} "
        self[word] = terms
        return terms

    def _split(self, word: str) -> list[str]:
        pairs = []
        if not word.isascii():
            for run in _UNSPACED.findall(word):
                pairs += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
            word = _ACCENTS.sub("", unicodedata.normalize("NFKD", _UNSPACED.sub("_", word)))
            word = "_".join(_WORD.findall(word))
        if len(word) > _LONGEST_WORD:
            return pairs
        parts = [part.casefold() for part in _PART.findall(word)]
        kept = [part for part in parts if _is_searchable(part)]
        # The whole identifier is a term too, the same for get_user and getUser.
        if len(parts) > 1 and not word.isdigit():
            kept.append("".join(parts))
        return [*map(self._stem, kept), *pairs]


def _is_searchable(part: str) -> bool:
    return 3 <= len(part) <= 5 if part.isdigit() else len(part) > 1 and part not in STOP_WORDS


_terms = _Terms()


def parts_of(word: str) -> list[str]:
    return _PART.findall(word)


def terms_of(text: str) -> str:
    """The terms of `text` in order, joined by spaces."""
    words = text.encode(errors="replace").translate(_BLANK_PUNCTUATION).split()
    return "".join(map(_terms.__getitem__, words))[:-1]
