"""Secrets in ordinary configuration, such as the one password in a `database.yml`."""

import re
from functools import lru_cache

from m1nd_runtime.redaction import Span, secret_spans

_CONFIGURATION = re.compile(
    r"(?:\.(?:ya?ml|jsonc?|toml|ini|properties|conf|cfg|config|xml|tf|hcl)"
    r"|(?:^|/)(?:wp-config\.php|config\.inc\.php|local_settings\.py|dockerfile))$"
)
# In these the keys are the names of packages or messages, and no settings.
_NOT_SETTINGS = re.compile(
    r"(?:^|/)(?:locales?|i18n|lang|translations)/|lock\.\w+$"
    r"|(?:^|/)(?:package|composer|npm-shrinkwrap)\.json$"
)
_LARGEST_CHARS = 256_000
"""A larger file is data, and judging it would slow every search."""
_CLUE = re.compile(
    r"""(?:pass(?:word|wd|phrase)?|pwd|secret|token|salt|authorization|key_base
        |(?:api|access|secret|private|master|encryption|signing|account|license|app|auth)[_.-]?key)
    ["']?[ \t]{0,40}+(?:[:=,>](?=[^\n]{0,200}?(?:[\d!@#$%&*]|\S{16}))|,?\n[ \t]{0,40}+["']?value)
    |://[^\s:/@]{0,200}+:[^\s@]{1,500}+@""",
    re.VERBOSE,
)
_WORDS = re.compile(r"[^\W\d]+(?:[ -][^\W\d]+)*")
_VALUE_BELOW = re.compile(r"""\n[ \t]*+["']?value\b[^\n]*""")


def is_configuration(lower_path: str) -> bool:
    return bool(_CONFIGURATION.search(lower_path)) and not _NOT_SETTINGS.search(lower_path)


@lru_cache(4)  # Telling a file's kind and masking it both ask.
def configured_secrets(text: str) -> list[Span]:
    """Only the lines that name a secret are judged, so most files cost one scan."""
    if len(text) > _LARGEST_CHARS:
        return []
    # Unlike `lower`, this keeps every character in its place.
    lower = text.encode("ascii", "replace").decode().lower()
    spans, position = [], 0
    while clue := _CLUE.search(lower, position):
        start = text.rfind("\n", 0, clue.start()) + 1
        end = len(text) if (found := text.find("\n", clue.start())) < 0 else found
        position = below.end() if (below := _VALUE_BELOW.match(text, end)) else end
        line = text[start:position]
        spans += [(start + a, start + b) for a, b in secret_spans(line) if not _is_a_label(line[a:b])]
    return spans


def _is_a_label(value: str) -> bool:
    """A form's `"password": "Passwort"` is far more common than a password of one plain word."""
    return len(value) < 16 and bool(_WORDS.fullmatch(value))
