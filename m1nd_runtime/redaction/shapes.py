"""Secrets that need no name beside them: private keys, providers' tokens and long random strings."""

import re
from collections.abc import Iterator
from functools import cache

from m1nd_runtime.redaction import Span
from m1nd_runtime.redaction.names import words_of
from m1nd_runtime.redaction.randomness import HEX, is_random

_KEY_OPENING = re.compile(r"-{4,5} ?BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_KEY_CLOSING = re.compile(r"-{4,5} ?END[ A-Z0-9]{0,50}-{4,5}")
_UNCLOSED_KEY = re.compile(r"(?:(?:\s|\\n){0,200}+[A-Za-z0-9+/=]{16,}+)*+")
_LONGEST_KEY = 20_000

# The providers that the library lacks, or knows in an older form. Most others' tokens are long and random.
_PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:sk-(?:proj-|ant-|svcacct-|admin-|or-)?|[sr]k_(?:live_|test_)?|github_pat_|gl(?:pat|rt|dt|ptt)-|gl(?:sa|c)_
          |xox[abeprs]-|xapp-|AIza|ya29\.|GOCSPX-|hf_|pypi-|whsec_|SG\.|hv[sbr]\.|gsk_|xai-|pplx-|r8_|tvly-|nvapi-
          |do[opr]_v1_|shp(?:at|ss|ca|pa)_|dapi|lsv2_|sntry[su]_|sbp_|rubygems_|PMAK-|NRAK-|xkeysib-|pul-|bkua_
          |ntn_|pat-(?:na|eu)\d-|figd_
          |sq0atp-|lin_api_|dckr_pat_|tskey-|AGE-SECRET-KEY-|key-(?=[0-9a-f]{32}))
        (?P<body>[\w+/-]{16,}+(?:\.[\w-]{16,}+)*+)
        |eyJ(?:(?![-_]eyJ)[\w-]){6,}+\.[\w-]{6,}+\.[\w-]*+
        |(?:hooks\.(?:slack|zapier)\.com|discord(?:app)?\.com/api/webhooks|webhook\.office\.com)/
         (?=[\w/@-]{0,100}\d)[\w/@-]{20,}+
        |(?:bot)?\d{8,10}:AA[\w-]{30,}+
    )""",
    re.VERBOSE | re.ASCII,
)
_LONG_WORD = re.compile(r"[\w+/.~-]{20,}+={0,2}", re.ASCII)
_SEGMENT = re.compile(r"[^/.]+")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{12}")
_CAPITALS_AND_DIGITS = re.compile(r"[A-Z0-9]{20}")
_SAMPLE_CHARS = 300
_SHORTEST_RANDOM, _SHORTEST_PREFIXED = 32, 24

# Random, and meant to be seen.
_PUBLIC_PREFIX = re.compile(
    r"""(?:sha\d+|pk|price|prod|plan|cus|sub|si|pi|pm|ch|in|evt|acct|cs|txn|seti|req|msg|toolu|call|chatcmpl|asst
    |thread|run|resp|file|org|proj|user|agent|sess|session|dpl|prj|team|trace|job|op|order|nonce)[-_](?!.*secret)
    |AAAA[BCE]|iVBOR|R0lGOD|9j/|MI[IG]|Qm|age1|pub""",
    re.VERBOSE,
)
_PUBLIC_LABELS = frozenset(
    """id ids uid sha hash digest checksum integrity fingerprint nonce etag commit revision public pub
    publishable site base64 cursor page continuation idempotency address h verification challenge state doc
    document sheet spreadsheet folder build request trace cid certificate""".split()
)
_LABEL_CHARS = 30


def shaped_secrets(text: str) -> Iterator[Span]:
    yield from private_keys(text)
    for match in _PREFIXED.finditer(text):
        body = match["body"]
        if body is None or is_random(body) or _is_numbered(body):
            yield match.span()
    for match in _LONG_WORD.finditer(text):
        if _UNBROKEN.search(match[0]) and not HEX.fullmatch(match[0].rstrip(".")):
            yield from _secrets_in_word(text, match)


def private_keys(text: str) -> Iterator[Span]:
    """From the opening line to the closing one, or to the end of what was pasted."""
    openings = list(_KEY_OPENING.finditer(text))
    for opening, limit in zip(openings, [*(each.start() for each in openings[1:]), len(text)], strict=False):
        closing = _KEY_CLOSING.search(text, opening.end(), min(limit, opening.end() + _LONGEST_KEY))
        rest = closing or _UNCLOSED_KEY.match(text, opening.end(), limit)
        # Text that only names the two lines holds no key.
        if rest and _UNBROKEN.search(text, opening.end(), rest.end()):
            yield opening.start(), rest.end()


def _is_numbered(body: str) -> bool:
    return len(body) >= 20 and bool(_UNBROKEN.search(body)) and sum(map(str.isdigit, body)) >= 8


def _secrets_in_word(text: str, word: re.Match[str]) -> Iterator[Span]:
    segments = [
        each
        for each in _SEGMENT.finditer(text, *word.span())
        if is_random(each[0]) or _may_have_shape(each[0])
    ]
    if not segments:
        return
    start, end = segments[0].start(), segments[-1].end()
    sample = text[start : min(end, start + _SAMPLE_CHARS)]
    labels = words_of(text[max(0, word.start() - _LABEL_CHARS) : word.start()])[-3:]
    is_address = text.startswith("//", word.start()) or re.fullmatch(
        r"\.[a-z]{2,4}\.?", text[end : word.end()]
    )
    is_public = is_address or _PUBLIC_PREFIX.match(sample) or not _PUBLIC_LABELS.isdisjoint(labels)
    if not is_public and _is_random_token(sample):
        # Base 64 has slashes of its own, so what stands between them belongs to it.
        yield word.start(), word.start() + len(word[0].rstrip("."))
    elif not is_public and _may_have_shape(sample):
        for pattern in _provider_shapes():
            if (found := pattern.match(sample)) and not sample[found.end() :][:1].isalnum():
                yield start, start + found.end()


def _is_random_token(sample: str) -> bool:
    shortest = _SHORTEST_PREFIXED if re.match(r"[A-Za-z0-9]{2,8}[-_]", sample) else _SHORTEST_RANDOM
    capitals, small = sum(map(str.isupper, sample)), sum(map(str.islower, sample))
    return len(sample) >= shortest and min(capitals, small) >= len(sample) / 8 and is_random(sample)


def _may_have_shape(sample: str) -> bool:
    """The library takes longer to import than a write does, so it is asked only about a likely word."""
    if len(sample) < 20 or HEX.fullmatch(sample) or not _UNBROKEN.search(sample):
        return False
    return is_random(sample) or _is_numbered(sample) or bool(_CAPITALS_AND_DIGITS.fullmatch(sample))


@cache
def _provider_shapes() -> list[re.Pattern[str]]:
    """Only its patterns are used: its detectors can also send a secret to the provider to be verified."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    detectors = get_mapping_from_secret_type_to_class().values()
    return [
        pattern
        for detector in detectors
        if issubclass(detector, RegexBasedDetector)
        for pattern in detector().denylist
    ]
