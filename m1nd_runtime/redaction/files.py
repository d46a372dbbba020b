"""Which files hold credentials, and where in their text the values are."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from m1nd_runtime.redaction import Span, merged, secret_spans
from m1nd_runtime.redaction.configuration import configured_secrets
from m1nd_runtime.redaction.names import Claim, claim_of
from m1nd_runtime.redaction.randomness import is_random
from m1nd_runtime.redaction.shapes import private_keys

Finder = Callable[[str], Iterator[Span]]

_QUOTED = r"""
    \"\"\"(?P<a>(?s:.){0,20000}?)\"\"\" | '''(?P<b>(?s:.){0,20000}?)'''
    | "(?P<c>(?:[^"\\]|\\(?s:.)){0,20000}+)" | '(?P<d>[^']{0,20000}+)' | `(?P<e>[^`]{0,20000}+)`
"""
_SETTING = re.compile(
    rf"""^[ \t]*+(?P<comment>[#;]++[ \t]*+)?
    (?:-[ ]|export[ ]+|set(?:env)?[ ]+|declare[ ]-x[ ]|\$env:)?
    ["']?(?P<name>//[^\s=]++|@[^\s=]++|[\w./\[\]-]++)["']?[ \t]*+(?P<sign>[?:+]?=|:(?!//))[ \t]*+
    (?:(?:{_QUOTED})(?=[,;]?(?:[ \t]++\#|[ \t\r]*+$))|(?P<bare>[^\n]*))""",
    re.VERBOSE | re.MULTILINE,
)
_JSON_TOKEN = re.compile(r'"((?:[^"\\\n]|\\.)*+)"?(\s*+:)?|(-?\d[\d.]*+)')
_LINE = re.compile(r"^[ \t]*+([^\n]*\S)", re.MULTILINE)
_UNPADDED = re.compile(r"\S(?:[^\n]*\S)?")
_NO_VALUE = re.compile(r"[|>][-+]?|[\[{(]|\{\}|\[\]|<<-?\w+|[&*]\w+|\$\{?[A-Z_][A-Z0-9_]*\}?|\$\{\{.*\}\}")
_STRUCTURE = re.compile(r"[#;].*|\[[^\n]*\]|[\]})],?|---|[\w ]+\{")
_KEY_MATERIAL = re.compile(
    r"-{4,5} ?(?:BEGIN|END)[ A-Z0-9]*+-{4,5}|\\[nr]"
    r"|(?P<run>[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=\\[nr]|\r?$|[\"']| ?-{4}))",
    re.MULTILINE,
)


def value_spans(kind: str | None, text: str) -> list[Span]:
    """In order, and each within one line. `kind` is what `credential_kind` said of the file."""
    keys = list(private_keys(text))
    spans = [span for key in keys for span in _key_material(text, *key)]
    if kind == "configuration":
        spans += configured_secrets(text)
    elif kind:
        whole_keys = set(keys)
        spans += _FINDERS[kind](text)
        spans += (span for span in secret_spans(text) if span not in whole_keys)
    return [line.span() for span in merged(spans) for line in _UNPADDED.finditer(text, *span)]


def _key_material(text: str, start: int, end: int) -> Iterator[Span]:
    """The opening and closing lines stay, and so do the quotes of a key that is spelt in source."""
    runs = [each for each in _KEY_MATERIAL.finditer(text, start, end) if each["run"]]
    # Code that builds or parses a key has words between the two lines, and no key.
    if any(len(each[0]) >= 32 and is_random(each[0]) for each in runs):
        yield from (each.span() for each in runs)


def _settings(text: str, *, is_wanted: Callable[[str], bool], has_commands: bool = False) -> Iterator[Span]:
    """Values in `name = value` and `name: value` lines, which may go on over the lines below."""
    position, block_indent, is_inside = 0, None, is_wanted("")
    while line := _LINE.search(text, position):
        position = line.end()
        indent = line.start(1) - line.start()
        if block_indent is not None and indent > block_indent:
            yield from [line.span(1)] if is_inside else []
            continue
        block_indent = None
        setting = _SETTING.match(text, line.start())
        if setting is None or _is_padded_base64(line[1]):
            if is_inside and not has_commands and not _STRUCTURE.fullmatch(line[1]):
                yield line.start(1) + 2 * line[1].startswith("- "), line.end(1)
        elif not setting["comment"] or setting["sign"] == "=" or claim_of(setting["name"]) > Claim.KEY:
            position, is_inside = setting.end(), is_wanted(setting["name"])
            block_indent = indent if re.fullmatch(r"[|>][-+]?\s*", setting["bare"] or "") else None
            yield from _value_of(setting) if is_inside else ()


def _is_padded_base64(line: str) -> bool:
    """The last line of a wrapped key reads like a name without a value."""
    return bool(re.fullmatch(r"[A-Za-z0-9+/]++={1,2}", line)) and not line.isupper() and is_random(line)


def _value_of(setting: re.Match[str]) -> Iterator[Span]:
    group = next(name for name in ("a", "b", "c", "d", "e", "bare") if setting[name] is not None)
    value = setting[group]
    if group == "bare" and not value.startswith(('"', "'")):
        value = re.split(r"(?:^|[ \t])#[ \t]", value, maxsplit=1)[0].rstrip()
    if not _NO_VALUE.fullmatch(value):
        yield setting.start(group), setting.start(group) + len(value)


def _data(text: str, *, is_wanted: Callable[[str], bool]) -> Iterator[Span]:
    if not re.match(r'\s*+(?:\[\s*+)?(?:\{|"[^"\n]*"\s*[,\]])', text):
        yield from _settings(text, is_wanted=is_wanted)
        return
    name = ""
    for token in _JSON_TOKEN.finditer(text):
        if token[2]:
            name = token[1]
        elif is_wanted(name) and (token[1] or claim_of(name) is Claim.PASSWORD):
            yield token.span(1 if token[1] is not None else 3)


def _is_secret_name(name: str) -> bool:
    """In a credential file, a key's id is a credential too."""
    return claim_of(re.sub(r"^.*:|(?i:_?id)$", "", name)) > Claim.NONE


def _kubernetes(text: str) -> Iterator[Span]:
    for document in re.finditer(r"(?m)(?:^(?!---)[^\n]*+\n?)++", text):
        if re.search(r"(?m)^kind: [\"']?Secret\b", document[0]):
            for block in re.finditer(
                r"(?m)^(?:data|stringData):[^\n]*+\n((?:[ \t#][^\n]*+\n?|\n)++)", document[0]
            ):
                offset = document.start() + block.start(1)
                yield from ((offset + start, offset + end) for start, end in _every_value(block[1]))


def _matches(pattern: str, text: str) -> Iterator[Span]:
    return (each.span(1) for each in re.finditer(pattern, text, re.MULTILINE) if each[1])


def _every_value(text: str) -> Iterator[Span]:
    return _data(text, is_wanted=lambda name: True)


_FINDERS: dict[str, Finder] = {
    "values": _every_value,
    "script": partial(_settings, is_wanted=lambda name: True, has_commands=True),
    "settings": partial(_data, is_wanted=_is_secret_name),
    "template": lambda text: iter(()),
    "kubernetes": _kubernetes,
    "netrc": partial(_matches, r'\b(?:password|passwd|account)\s++("(?:[^"\\\n]|\\.)*+"|\S++)'),
    "pgpass": partial(_matches, r"^(?:(?:[^:\\\n]|\\.)*+:){4}([^\n]++)"),
    "urls": partial(_matches, r"^[^\n:]*+://(?:[^\n:@]*+:)?([^\n]+)@"),
    "users": partial(_matches, r"^[^\n:]*+:([^\n]++)"),
    "table": partial(_matches, r"\A[^\n]*+\n((?s:.)*+)"),
    "xml": partial(_matches, r'(?i)(?:<(?:password|passphrase)>|password" value=")([^<"\n]++)'),
    "secret": partial(_matches, r"^(?!-{4,5} ?(?:BEGIN|END)|# )([^\n]++)"),
}
