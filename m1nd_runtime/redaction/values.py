"""Judging a value by itself: random, a chosen password, or an identifier, a word or a reference."""

import re

from m1nd_runtime.redaction import MASK
from m1nd_runtime.redaction.names import Claim, words_of
from m1nd_runtime.redaction.randomness import is_random

_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_REFERENCE = re.compile(
    r"""\$(?:[{(]|[A-Z_][A-Z0-9_]*(?!\w)|[a-z_]+(?:[A-Z][a-z]+)*(?:$|[-.:\[]))
    |\{\{|\{%|[#%]\{|<%|%\(|%\w+%$|%[a-z]$|\{[\w.\[\]'"!]*\}?$
    |(?:[A-Z][A-Z0-9]{0,11}_)+[A-Z]{2,15}$|\^?\[\\|\^[\[(]|--[a-z]|<[\w .:/|-]+>?$|\[[\w ]*\]?$
    |[@:*&!][a-z_]+(?:[A-Z][a-z]+)*$|![A-Z][a-z]+[A-Za-z]*$
    |(?:~|\.\.?)?(?:/[a-z0-9_.-]+){2}|(?:~|\.\.?)/|[A-Z]:\\|[a-z][a-z0-9+]+://|(?:arn|vault|env|file|ssm):|ENC[\[(]
    |[\^~<>=v]*\d+(?:\.[\dx]+)+[\w.+-]{0,8}$|\d{4}-\d\d-\d\d|[\w.+-]+@[a-z-]+(?:\.[a-z]+)+$""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"(?i)x{4}|\*{3}|\.{3}|…|•|your|example|change_?-?me|placeholder|redacted|replace")
_CODE = re.compile(
    r"(?=[\w$.:>-]{0,40}?(?:[a-z]{3}|[A-Z]{3}|[.:]))"
    r"[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?=!?[(\[<{]|[?!]?$)"
)
_STORAGE_KEY = re.compile(r"[a-z_-]{3,}[:/#][a-z0-9:/#_.-]+|.*\.[a-z]{2,4}")
_TERM = re.compile(
    r"""(?ix)(?:sha|md|hs|rs|es|ps|aes|rsa|utf|base|u?int|[uif]|float|bytes?|argon|pbkdf|oauth|pkcs|ed|x|ipv|tls
    |ssl|http|rfc|iso|ntlmv?|krb|fido|auth|[sv]|k|ec|log|win|py|python|neo|i|uuid|blake|scram-sha|varchar)
    -?\d+[a-z]{0,2}(?:[-_/]\w+)*|1password|[2m]fa|\d{1,5}(?:[a-z]{1,3}|(?-i:-?[a-z]+(?:-[a-z]+)*))
    |\d+[-+]\d*"""
)
# The number in `Ed25519PrivateKey` is an algorithm's or a size, unlike that in `Sup3rSecret`.
_TYPE_NAME = re.compile(
    r"""(?x)(?:[A-Z][a-z]{0,12}){1,4}?
    (?:25519|448|509|(?<=Argon)2(?:id|i|d)?|(?<=kdf)2|(?<=Auth)2|(?<=Base)(?:32|58|64)|(?<=Utf)8|(?<=Pkcs)\d\d?
        |(?:128|192|256|384|512|2048|4096)(?:[kr]1)?)
    (?:[A-Z][a-z]{2,12}){1,4}"""
)
_STAND_INS = frozenset(
    """password passwd pass pwd pw passphrase secret secrets token key keys creds credentials none
    null nil true false undefined empty blank unset string str text required optional yes no on off
    enabled disabled default test testing dummy fake mock sample demo foo bar baz todo tbd value
    admin root user guest postgres mysql redis mongo rabbitmq minioadmin dev development local
    hidden masked prompt ask env vault auto random generated new old current wrong invalid incorrect
    correct valid missing expired reset plain bcrypt scrypt hashed include omit inherit ollama not
    my same see the a an is be must should to of for your enter please confirm forgot at with and or
    in from""".split()
)


def is_secret(value: str, claim: Claim, *, is_literal: bool) -> bool:
    """`is_literal` says that the value can be neither a variable nor the next word of a sentence."""
    if len(value) < 4 or claim is Claim.NONE or is_reference(value):
        return False
    if any(character.isspace() for character in value):
        return is_literal and claim > Claim.KEY and _is_passphrase(value)
    if claim is Claim.KEY:
        return len(value) >= 16 and not _STORAGE_KEY.fullmatch(value) and _holds_random(value)
    if _TERM.fullmatch(value) or _TYPE_NAME.fullmatch(value):
        return False
    return (
        _holds_random(value)
        or _is_chosen_password(value, claim)
        or (is_literal and claim is Claim.PASSWORD and _is_passphrase(value))
        or (is_literal and claim is Claim.PASSWORD and bool(re.fullmatch(r"[a-z][a-z_]+_\d{3,}", value)))
        or (claim is Claim.PASSWORD and value.count("-") >= 3 and _is_passphrase(value))
    )


def is_reference(value: str) -> bool:
    """Whether it stands for a secret, or says where one is kept."""
    return bool(MASK[:-1] in value or _REFERENCE.match(value)) or (
        bool(_PLACEHOLDER.search(value)) and not (len(value) >= 24 and value.isalnum() and is_random(value))
    )


def _holds_random(value: str) -> bool:
    code = _CODE.match(value)
    if code and not is_random(code[0]) and len(code[0]) >= 3 and code.end() < len(value) - 1:
        return False
    return is_random(value) or any(map(is_random, _RUN.findall(value)))


def _is_chosen_password(value: str, claim: Claim) -> bool:
    """A word with digits or signs in it, as in `hunter2` and `P@ssword!`."""
    if not value.isascii():
        return False
    if value.isdigit():
        return len(value) >= (4 if claim is Claim.PASSWORD else 12)
    code = _CODE.match(value)
    if code and (code.end() < len(value) - 1 or re.search(r"[._:>]", code[0])):
        # `Summer_2024` is no variable, though `new_password2` is.
        return claim is Claim.PASSWORD and bool(re.fullmatch(r"[A-Z][a-z]+[\w.]*\d\d!?", value))
    if (
        "/" in value
        or re.search(r"-\d+-[a-z]", value)
        or re.fullmatch(r"(?i)\w*(?:pass(?:word|wd)?|pwd?|token|key|secret)[0-2]", value)
    ):
        return False
    has_digit = any(character.isdigit() for character in value)
    has_sign = bool(re.search(r"[A-Za-z][!@#$%^&*+]+[A-Za-z]|[A-Za-z]{4}[@#$%^&]", value))
    has_letter = any(character.isalpha() for character in value)
    if claim is Claim.PASSWORD:
        return has_letter and (has_digit or has_sign) and len(value) >= 5
    return has_letter and len(value) >= 8 and sum(character.isdigit() for character in value) >= 3


def _is_passphrase(value: str) -> bool:
    """Words that are not about passwords, and not a sentence, a label or a constant's name."""
    words = words_of(value)
    if not re.fullmatch(r"[a-z]+(?:[ _-][a-z]+){0,7}|(?:[A-Z][a-z]+)+|[\w-]+[!#$%&*@]+", value):
        return False
    if len(words) >= 4 and not re.search(r"\b(?:the|an?|is|be|to|of|your?|\w+ed)\b", value):
        return sum(word in _STAND_INS for word in words) < 2
    return len(words) < 4 and _STAND_INS.isdisjoint(words) and not re.search("pass|secret|change", value)
