"""Telling globs, paths and the names of code from ordinary words, by their spelling."""

import re

from m1nd_runtime.workspace.globs import has_wildcard

NAME_SEPARATOR = re.compile(r"\.|::|#")

_NAME = r"[^\W\d][\w$]*|\$[\w$]*"
_IDENTIFIER = re.compile(rf"(?:{_NAME})(?:(?:{NAME_SEPARATOR.pattern})(?:{_NAME}))*")
_CAMEL_CASE = r"[a-z][A-Z]"
_CODE_NAME = re.compile(rf"{_CAMEL_CASE}|[A-Z]{{2}}[a-z]|_|{NAME_SEPARATOR.pattern}")
_NUMBERED = re.compile(r"[A-Za-z]\d|\d[A-Z]")
# This is stricter than a code name, since a chat has "e.g.", "PRs" and _emphasis_.
_CODE_IN_PROSE = re.compile(rf"{_CAMEL_CASE}|`[^`]|[^\W_]_[^\W_]|\w\(\)|\w\w[./]\w\w")
_FILE_NAME = re.compile(
    r"[^\s/]+\.(?:pyi?|[cm]?[jt]sx?|rs|go|java|kt|rb|php|cs|swift|scala|[ch]|cpp|hpp|sh|md|rst|txt|toml"
    r"|ya?ml|json|html|css|sql)"
)
_URL_OR_PACKAGE = re.compile(r"\w+://|@[\w-]+/")
_LONGEST_WORD = 500
_SHORTEST_NAME = 3
_CHARS_SEARCHED = 4_000


def is_glob(text: str) -> bool:
    """A sentence that ends in a question mark, or quotes `rows[0]`, is not one."""
    return _is_one_word(text) and has_wildcard(text.removesuffix("?")) and not _URL_OR_PACKAGE.match(text)


def is_file_pattern(glob: str) -> bool:
    return "*" in glob and ("." in glob or "/" in glob)


def is_path(text: str) -> bool:
    if not _is_one_word(text) or _URL_OR_PACKAGE.match(text):
        return False
    return "/" in text or "\\" in text or _FILE_NAME.fullmatch(text) is not None


def is_identifier(text: str) -> bool:
    return _is_one_word(text) and _IDENTIFIER.fullmatch(text) is not None


def is_plain_word(name: str) -> bool:
    """`cart` and `Cart` are plain words. `get_cart`, `CartLine` and `utf8` are not."""
    return not ("$" in name or could_be_code(name))


def could_be_code(name: str) -> bool:
    return bool(_CODE_NAME.search(name) or _NUMBERED.search(name))


def code_names(text: str) -> list[str]:
    """A digit alone does not count here: in a sentence, "python3" and "utf8" are ordinary words."""
    if is_identifier(text):
        return [text]
    names = dict.fromkeys(match[0] for match in _IDENTIFIER.finditer(text[:_CHARS_SEARCHED]))
    return [
        name for name in names if len(name) >= _SHORTEST_NAME and ("$" in name or _CODE_NAME.search(name))
    ]


def quotes_code(text: str) -> bool:
    return _CODE_IN_PROSE.search(text) is not None


def _is_one_word(text: str) -> bool:
    return len(text) < _LONGEST_WORD and len(text.split()) == 1
