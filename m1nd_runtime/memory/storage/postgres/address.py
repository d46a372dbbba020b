"""Where the database is. The URL holds a password, so no message quotes it or any part that might be that."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from m1nd_runtime.errors import StateError, with_extra
from m1nd_runtime.memory.storage.named_stores import DATABASE_VARIABLE
from m1nd_runtime.redaction import MASK

# Without these, a network that drops packets would hold a call for many minutes.
_UNLESS_GIVEN = {
    "connect_timeout": "4",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
    "application_name": "m1nd",
}


@dataclass(frozen=True)
class Address:
    place: str
    """`host:port/database`, which is safe to show."""
    options: dict[str, str] = field(repr=False)

    def scrub(self, message: str) -> str:
        for name in ("password", "sslpassword"):
            if secret := self.options.get(name):
                message = message.replace(secret, MASK).replace(quote(secret, safe=""), MASK)
        return message


def parse_address(url: str) -> Address:
    try:
        from psycopg import Error
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise StateError(
            f"{DATABASE_VARIABLE} is set, but psycopg is not installed.",
            f"Unset it to use this machine's own store, or {with_extra('postgres')}.",
        ) from None
    # libpq would take the rest of a password with a bare @ or / for the host or database, and quote it.
    if not re.fullmatch(r"postgres(?:ql)?://(?:[^@/]*@)?[^@]*", url):
        raise _malformed()
    try:
        options = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (Error, UnicodeError):
        raise _malformed() from None
    if not re.fullmatch(r"[0-9,]*", options.get("port", "")):
        raise _malformed()
    host = ":".join(
        filter(None, (options.get("host") or options.get("service", "local"), options.get("port")))
    )
    place = "/".join(filter(None, (host, options.get("dbname"))))
    return Address(place, _UNLESS_GIVEN | options | {"client_encoding": "UTF8"})


def _malformed() -> StateError:
    return StateError(
        f"{DATABASE_VARIABLE} is not a PostgreSQL URL. It is not shown, since it may hold a password.",
        "Write postgresql://USER:PASSWORD@HOST:5432/DATABASE. In a user or password, write @ as %40,"
        " / as %2F, % as %25 and a space as %20.",
    )
