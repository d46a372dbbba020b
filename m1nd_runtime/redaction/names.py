"""What a name, such as `DB_PASS` or "the signing key", says about the value that goes with it."""

import re
from enum import IntEnum
from functools import lru_cache


class Claim(IntEnum):
    """The stronger the claim, the less a value must look like a secret to be taken for one."""

    NONE = 0
    KEY = 1
    """As often no secret as one: only a long random value is."""
    TOKEN = 2
    """Made by a machine, so never a word."""
    PASSWORD = 3
    """May have been chosen by a person."""


_FOREIGN = "passwort kennwort contraseña senha wachtwoord hasło lösenord пароль 密码 密碼 パスワード 비밀번호"
KEYWORD = (
    "pass|pwd|pw|psk|pin|secret|token|key|cred|auth|bearer|jwt|pat|sig|salt|pepper|cookie|sess|sid|hmac|login"
    "|seed"
    f"|密钥|{_FOREIGN.replace(' ', '|')}"
)
"""A pattern that is found in every name that makes a claim."""

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "secret", "requirepass", *_FOREIGN.split())
_PASSWORDS = frozenset(
    "pass passe pwd pw psk pin passcode passwords storepass keypass dbpass sshpass masterauth 密钥".split()
)
_TOKEN_ENDINGS = ("token", "apikey", "secretkey", "accesskey", "privatekey", "authkey", "appkey")
_TOKENS = frozenset("credential credentials creds auth authorization bearer jwt pat pepper hmac".split())
_KEYS = frozenset(
    """key keys seed tokens secrets salt sig signature cookie session sessionid sid phpsessid jsessionid
    login""".split()
)
_SECRET_KEYS = frozenset(
    """api access secret private encryption master account signing license licence app application auth admin
    service subscription shared client consumer server deploy crypto aes hmac jwt session webhook write unseal
    recovery role functions decryption preshared""".split()
)
_HARMLESS_KEYS = frozenset(
    """public pub publishable primary foreign cache idempotency sort partition object row site host dedupe
    lookup routing translation map hash gpg pgp kms issue project lock shard operation s3 redis""".split()
)
_HARMLESS_TOKENS = frozenset(
    "page next continuation pagination cancellation sync resume idempotency pad eos bos unk design".split()
)
_QUALIFIERS = frozenset(
    """base value prod production dev staging test live old new b64 base64 hex raw plain plaintext string str
    data current confirmation""".split()
)
_ABOUT_A_SECRET = frozenset(
    """id ids name names file path dir url uri hash digest checksum fingerprint length type arn ref version
    commit sha address endpoint algorithm branch""".split()
)
_WORD = re.compile(r"[Ss]3|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+(?:64)?")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(1024)
def claim_of(name: str, word_before: str = "") -> Claim:
    """`word_before` is for prose, where "API key" is two words."""
    words = words_of(name)
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or words[-1] in _ABOUT_A_SECRET:
        return Claim.NONE
    *_, before, last = ["", *words_of(word_before), *words]
    if last.endswith(_PASSWORD_ENDINGS) or last in _PASSWORDS:
        return Claim.PASSWORD
    if last.endswith(_TOKEN_ENDINGS) or last in _TOKENS:
        return Claim.NONE if before in _HARMLESS_TOKENS else Claim.TOKEN
    if last in _KEYS:
        if before in _HARMLESS_KEYS:
            return Claim.NONE
        return Claim.TOKEN if last == "key" and before in _SECRET_KEYS else Claim.KEY
    # As in `TOKEN_GITHUB`.
    is_inside = any(word.endswith((*_PASSWORD_ENDINGS, *_TOKEN_ENDINGS, "key")) for word in words)
    return Claim.KEY if is_inside and _HARMLESS_KEYS.isdisjoint(words) else Claim.NONE
