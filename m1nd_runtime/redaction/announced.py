"""Secrets that a name, a sentence or a command points to."""

import re
from collections.abc import Iterator

from m1nd_runtime.redaction import Span
from m1nd_runtime.redaction.names import KEYWORD, Claim, claim_of, words_of
from m1nd_runtime.redaction.randomness import HEX, is_random
from m1nd_runtime.redaction.values import is_reference, is_secret

_KEYWORD = re.compile(KEYWORD, re.IGNORECASE)
_NAME_CHARS = 60
_NAME_END = re.compile(rf"[A-Za-z0-9_-]{{0,{_NAME_CHARS}}}+")
_NAME_START = re.compile(r"(?P<name>[\w.-]*+)(?: (?P<before>[A-Za-z0-9]++))?")
"""Matched against the text backwards."""

_JUDGED_CHARS = 80
_BARE = r"(?:(?!</|\]\]>|\\n|[&;,][\w-]{1,30}=)[!\#-&(-_a-~])"
_REST_OF_VALUE = re.compile(f"{_BARE}*+")
_VALUE = re.compile(
    rf"""(?:[bru](?=["'])|\*\*(?=\w)|<!\[CDATA\[)?
    (?:(?P<quote>\\?["'`]|[“‘«「])(?P<quoted>[^\n]{{1,2000}}?)(?:(?P=quote)|[”’»」])
      |["'`]?(?P<bare>{_BARE}{{1,{_JUDGED_CHARS}}}+))""",
    re.VERBOSE,
)
_TRAILING = ".,;:)]}*?\\"

# What may stand between a name and its value.
_ASSIGNED = re.compile(
    r"""(?:\\?["'`*\]]){0,3}+(?:[ ]?\([^()\n]{1,30}\))?
    (?:[ \t]*:[ ]?&?(?i:str|string|secretstr)|[ ]string)?
    [ \t]{0,40}+(?P<sign>:=|=>|\?=|={1,3}|[:：](?!:)|->|→|\|)(?:\*\*|__)?[ \t]{0,40}+
    (?:[|>]-?\n[ \t]{1,40}+)?(?:\$\{\w{1,60}:-)?""",
    re.VERBOSE,
)
_PAIRED = re.compile(
    r"""(?:["'][ ]?,[ ]?|\([ ]?)(?=["'])            # define("DB_PASS", "…") and setPassword("…")
    |["'][ ]?[)\]][ ]?(?:\|\||\?\?|or)[ ](?=["'])   # a default
    |["']?,?\s{1,40}+["']?value["']?[ ]?[:=][ ]?    # a name and a value, as Kubernetes and .NET list them
    |["']?(?:[ ]\w{1,20}="[^"\n]{0,40}")?>(?=[^<\n]{1,500}</|<!\[CDATA)""",
    re.VERBOSE,
)
_SAID = re.compile(
    r"""["'`*]{0,2}(?:[ ]\([^()\n]{1,30}\)|,[ ][^,.\n]{1,40}(?=,))?
    (?:[ ](?:for|of|on|in|to|at|from|we|that|I|you|used)(?:[ ][^\s=:]{1,40}+){1,6}?)??
    (?:,?[ ](?:is|was|are|to|as|be|now|still|currently|just|set|been|has|will|should|changed|reset
        |rotated|reads|equals|becomes|remains|here|it's|ist|lautet|es|est|é|[-–—=])(?=[\s:])){1,4}+:?\s{1,3}
    |[ ](?:for|of|on|to)(?:[ ][^\s=:]{1,40}+){1,6}?:\s{1,3}|[ ]?(?:是|为|は|는)[ ]?""",
    re.VERBOSE,
)
_NEXT_WORD = re.compile(
    r"""["'`*]{0,2}(?:[ \t]{1,40}+(?:--(?:body|value)[ =]|-b[ ]|\()?|:\s{1,40}+(?:```\w{0,10}\s)?)"""
)
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|bot|apikey|api-key|key)[ ]{1,4}")
_CHOSEN = re.compile(r"(?=.{7,60}$)(?:[A-Za-z]+(?:\d+|(?:\d[A-Za-z]+){2,}\d*)|\w++[!@#$%&*][^=/:(\[]*)")

_NEARBY_WORD = re.compile(r"(?<![\w./+=-])[A-Za-z0-9][\w+/-]{11,200}+={0,2}(?![\w(]|\.\w)", re.ASCII)
_SENTENCE_END = re.compile(r"[.;!?]\s|\n")
_NEARBY_CHARS = 70
_OTHER_THINGS = frozenset(
    "id commit sha hash request build trace fingerprint version run job named public gpg pgp".split()
)

_USER = r"""["']?[^\s:"']{0,100}+:"""
_OPTIONS = r"\b[^\n|;&]{0,200}?[ ]"
# Each ends where a password starts, and is tried only on a text that holds its clue.
_COMMANDS = (
    ("-u", rf"\b(?:curl|wget|http){_OPTIONS}(?:-u[ ]?|--user[ =]|--proxy-user[ =]){_USER}"),
    ("-a", rf"\bhttps?{_OPTIONS}(?:-a|--auth)[ =]{_USER}"),
    ("-p", rf"\b(?:mysql|mariadb|7z)\w{{0,8}}{_OPTIONS}-p(?=\S)"),
    ("-p", rf"\b(?:sshpass|login|mongo\w{{0,8}}|mosquitto_[ps]ub|cqlsh|cypher-shell){_OPTIONS}-p[ ]?"),
    ("-p", rf"\b(?:sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|zip|unzip){_OPTIONS}-P[ ]"),
    ("-a", rf"\b(?:redis|valkey)-cli{_OPTIONS}-a[ ]"),
    ("-w", rf"\bldap\w{{1,8}}{_OPTIONS}-w[ ]"),
    ("htpasswd", r"\bhtpasswd -\w{0,3}b\w{0,3} \S{1,100}+ \S{1,100}+ "),
    ("identified", r"(?i)\bidentified (?:with \w{1,40} )?by (?=['\"])"),
    ("password", r"\b(?:PASSWORD|(?:with|encrypted) password) (?=')"),
    ("-stdin", r"\becho (?:-n )?(?=\S{1,500}+ ?\|[^\n]{1,100}?--password-stdin)"),
    ("(", r"""(?i)(?:auth|login|sign_?in|credential)\w{0,20}[ =]{0,3}\(["'][^"'\n]{1,100}+["'], ?(?=["'])"""),
)
# A password may hold a slash, as base 64 does. After a port's digits, a slash begins the path.
_URL_PASSWORD = re.compile(
    r"://[^\s:/@]{0,200}+:([^\s/]{1,500}(?=@)|(?!\d*/)[\w+/=]{8,500}+)@|://([0-9A-Za-z_-]{20,200}+)@"
)
_LOGIN = re.compile(
    r"""(?ix)\b(?:credentials?|creds|log[ ]?in|sign[ ]in)\b[^\n.]{0,40}?[ ]
    `?[\w.@+-]{2,60}+`?(?:[ ]/[ ]|:(?!//)|/|[ ](?:with|and|using)[ ])(?=\S)"""
)


def announced_secrets(text: str) -> Iterator[Span]:
    position = 0
    while keyword := _KEYWORD.search(text, position):
        ending = _NAME_END.match(text, keyword.end())
        position = ending.end() if ending else keyword.end()
        for span in list(_after_name(text, keyword.start(), position)):
            yield span
            position = max(position, span[1]) if span[1] - span[0] >= _JUDGED_CHARS else position
    lower = text.lower()
    for clue, pattern in _COMMANDS:
        for command in re.finditer(pattern, text) if clue in lower else ():
            yield from _secret_at(text, command.end(), Claim.PASSWORD, is_literal=True)
    for login in _LOGIN.finditer(text):
        yield from _secret_at(text, login.end(), Claim.PASSWORD, is_literal=False, is_loose=True)
    for address in _URL_PASSWORD.finditer(text):
        if is_secret_field("password", address[1]) if address[1] else is_random(address[2]):
            yield address.span(1 if address[1] else 2)


def is_secret_field(name: str, value: str) -> bool:
    """For data that is already parsed. A mere `key` claims nothing there, since records have keys."""
    claim = claim_of(name)
    return claim > Claim.KEY and is_secret(value, claim, is_literal=True)


def _after_name(text: str, keyword_start: int, end: int) -> Iterator[Span]:
    start = _NAME_START.match(text[max(0, keyword_start - _NAME_CHARS) : keyword_start][::-1])
    assert start
    name = start["name"][::-1] + text[keyword_start:end]
    claim = claim_of(name, (start["before"] or "")[::-1])
    if claim is Claim.NONE or "arn:aws" in text[max(0, keyword_start - _NAME_CHARS) : keyword_start]:
        return
    # In prose these are other things: "pass 2", "pin numpy2", "auth uses OAuth2".
    is_common_word = name.lower() in ("pass", "pin", "auth", "pat")
    in_prose = Claim.KEY if is_common_word else claim
    if assigned := _ASSIGNED.match(text, end):
        at = assigned.end()
        if "auth" in name.lower() and (scheme := _SCHEME.match(text, at + (text[at : at + 1] in "\"'"))):
            yield from _secret_at(
                text, scheme.end(), Claim.PASSWORD, is_literal="authorization" in name.lower()
            )
        is_variable = name.isupper() and assigned[0] == "=" and name != "PWD"
        is_prose = is_common_word and start["before"] and assigned[0] == ": "
        # `session:1f2e…` is a key in a cache.
        if claim > Claim.KEY or assigned[0] != ":":
            yield from _secret_at(text, at, claim, is_literal=is_variable or None, is_loose=bool(is_prose))
    if paired := _PAIRED.match(text, end):
        yield from _secret_at(text, paired.end(), in_prose, is_literal=paired[0].endswith(">"))
    if said := _SAID.match(text, end):
        yield from _secret_at(
            text, said.end(), Claim.PASSWORD if name == "PIN" else in_prose, is_literal=None
        )
    if following := _NEXT_WORD.match(text, end):
        is_flag = name.startswith("-") or name.lower() == "bearer" or (name.isupper() and "_" in name)
        yield from _secret_at(
            text, following.end(), claim if is_flag else in_prose, is_literal=False, is_loose=not is_flag
        )
    if claim > Claim.KEY or name.lower() == "key":
        yield from _nearby(text, keyword_start - len(start["name"]), end)


def _secret_at(
    text: str, at: int, claim: Claim, *, is_literal: bool | None, is_loose: bool = False
) -> Iterator[Span]:
    """With `is_literal` None, quotes decide. A loose value only follows its name, as any word might."""
    match = _VALUE.match(text, at)
    if match is None:
        return
    group = "quoted" if match["quote"] else "bare"
    value = match[group] if match["quote"] else match[group].rstrip(_TRAILING)
    if is_literal is None:
        # Backticks mark code, and not a string.
        is_literal = match["quote"] not in (None, "`")
    if is_loose and not (is_random(value) or _CHOSEN.fullmatch(value)):
        return
    if not is_reference(match[group]) and is_secret(value, claim, is_literal=is_literal):
        # A full stop or a bracket ends the sentence. More than one may be the password's own.
        end = match.end(group) if len(match[group]) - len(value) > 2 else match.start(group) + len(value)
        rest = _REST_OF_VALUE.match(text, match.end()) if group == "bare" else None
        yield match.start(group), rest.end() if rest and rest[0] else end


def _nearby(text: str, start: int, end: int) -> Iterator[Span]:
    """Random words in the same sentence, as in "use X as the password". A hash may be there by chance."""
    before = _SENTENCE_END.split(text[max(0, start - _NEARBY_CHARS) : start])[-1]
    after = _SENTENCE_END.split(text[end : end + _NEARBY_CHARS], 1)[0]
    for word in _NEARBY_WORD.finditer(text, start - len(before), end + len(after) + 200):
        if word.start() >= end + len(after):
            break
        value = word[0]
        is_called_so = re.match(r"[`'\"]? (?:as|is) (?:the|our|your|its|an?) ", text[word.end() : start])
        has_other_use = HEX.fullmatch(value) or "/" in value or (value.islower() and not value.isalnum())
        if (is_called_so or not has_other_use) and is_random(value) and not is_reference(value):
            labels = words_of(text[max(0, word.start() - 20) : word.start()])[-2:]
            if _OTHER_THINGS.isdisjoint(labels) and not re.match(r"[a-z]{2,8}_", value):
                yield word.span()
