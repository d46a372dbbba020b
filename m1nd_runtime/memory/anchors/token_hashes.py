"""Recognising code after a formatter's run, by a hash of its tokens instead of its text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from m1nd_runtime.memory.record import digest_of

if TYPE_CHECKING:
    from m1nd_runtime.languages.tokens import Token, Tokens

TAG = "syntax1:"
"""This starts a token hash in an anchor's sketch. Give it a new number when the rules for tokens change."""


class TokenRun(NamedTuple):
    """Tokens in a row. Their number and size find the few places that are worth hashing."""

    tokens: int
    chars: int
    digest: str

    @staticmethod
    def of(tokens: "Sequence[Token]") -> "TokenRun":
        texts = [each.text for each in tokens]
        return TokenRun(len(texts), sum(map(len, texts)), digest_of(*texts, length=16))

    def starts_in(self, tokens: "Sequence[Token]") -> Iterator[int]:
        ends = list(accumulate((len(each.text) for each in tokens), initial=0))
        for start in range(len(ends) - self.tokens):
            end = start + self.tokens
            if ends[end] - ends[start] == self.chars and TokenRun.of(tokens[start:end]) == self:
                yield start


class TokenHash(NamedTuple):
    code: TokenRun
    comments: TokenRun

    def __str__(self) -> str:
        return TAG + ":".join(map(str, (*self.code, *self.comments)))

    @staticmethod
    def stored_in(sketch: Sequence[str]) -> "TokenHash | None":
        for each in sketch:
            parts = each.removeprefix(TAG).split(":")
            sizes = parts[:2] + parts[3:5]
            if each.startswith(TAG) and len(parts) == 6 and all(n.isdecimal() and len(n) < 10 for n in sizes):
                return TokenHash(*(TokenRun(int(a), int(b), c) for a, b, c in (parts[:3], parts[3:])))
        return None


def token_hash_of(
    path: str, lines: Sequence[str], first: int = 1, last: int | None = None
) -> TokenHash | None:
    tokens = _tokens(path, "\n".join(lines), first, last or len(lines))
    return (
        TokenHash(TokenRun.of(tokens.code), TokenRun.of(tokens.comments)) if tokens and any(tokens) else None
    )


def unique_span_of(token_hash: TokenHash, path: str, lines: Sequence[str]) -> tuple[int, int] | None:
    """Give the first and last line that hold these tokens, unless they stand in several places or none."""
    tokens = _tokens(path, "\n".join(lines), 1, len(lines))
    if tokens is None:
        return None
    code, words = tokens
    size = token_hash.comments.tokens
    # A comment that has gained words is another comment.
    comments = [
        _extent(words[start : start + size])
        for start in (token_hash.comments.starts_in(words) if size else ())
        if not any(
            0 < edge < len(words) and words[edge - 1].line == words[edge].line
            for edge in (start, start + size)
        )
    ]
    if not token_hash.code.tokens:
        return comments[0] if len(comments) == 1 else None
    found = []
    for start in token_hash.code.starts_in(code):
        first, last = _extent(code[start : start + token_hash.code.tokens])
        if comments:
            nearest = min(comments, key=lambda extent: max(extent[0] - last, first - extent[1]))
            found.append((min(first, nearest[0]), max(last, nearest[1])))
        elif not size and not any(first <= word.line <= last for word in words):
            found.append((first, last))
    return found[0] if len(found) == 1 else None


def _extent(tokens: "Sequence[Token]") -> tuple[int, int]:
    return min(each.line for each in tokens), max(each.last_line for each in tokens)


@lru_cache(maxsize=8)
def _tokens(path: str, content: str, first: int, last: int) -> "Tokens | None":
    from m1nd_runtime.languages.token_rules import tokens_of

    return tokens_of(path, content, first, last)
