"""The errors that m1nd reports to its users. Each names the cause and the way out.

M1ndError
├── InvalidInput        an argument is missing, malformed or past a limit
├── NotFound            a file, symbol, tool or project does not exist
├── BindingError        the question is not about the bound workspace
│   ├── RefusedRoot     the root is a home folder or a filesystem root
│   └── WrongWorkspace  a path lies outside the root
└── StateError          m1nd's own files cannot be used
    └── Busy            another process has held a lock for too long
"""

import errno
from collections.abc import Iterable

_LONGEST_ODD_TEXT = 1_200
_LONGEST_PLAIN_TEXT = 4_000
_WAYS_OUT = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EDQUOT: "Free some space and try again.",
    errno.EFBIG: "Raise the limit on a file's size (`ulimit -f`).",
    errno.EROFS: "Make it writable and try again.",
    errno.EMFILE: "Raise the limit on open files (`ulimit -n`).",
    errno.ENOMEM: "Give m1nd more memory, or less input.",
}


class M1ndError(Exception):
    def __init__(self, cause: str, way_out: str) -> None:
        cause, way_out = _shortened(cause), _shortened(way_out)
        super().__init__(cause, way_out)
        self.cause = cause
        self.way_out = way_out

    def __str__(self) -> str:
        return f"{self.cause} {self.way_out}"


class InvalidInput(M1ndError):
    pass


class NotFound(M1ndError):
    pass


class BindingError(M1ndError):
    trust_mode: str


class RefusedRoot(BindingError):
    trust_mode = "needs_ingest"


class WrongWorkspace(BindingError):
    trust_mode = "wrong_workspace_binding"


class StateError(M1ndError):
    pass


class Busy(StateError):
    pass


def explain_exhaustion(error: BaseException) -> M1ndError | None:
    """For a machine that has run out of something, which can happen anywhere and is no bug."""
    if isinstance(error, MemoryError):
        return M1ndError("m1nd ran out of memory.", _WAYS_OUT[errno.ENOMEM])
    if isinstance(error, OSError) and error.errno in _WAYS_OUT:
        place = f" ({error.filename})" if error.filename else ""
        return M1ndError(f"{error.strerror}{place}.", _WAYS_OUT[error.errno])
    return None


def explain_path(error: BaseException) -> M1ndError | None:
    """Even asking whether a path exists can fail, if it is too long or its folder is closed to this user."""
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.ENAMETOOLONG) and error.filename:
        return M1ndError(f"{error.filename} cannot be used ({error.strerror}).", "Check that path.")
    return None


def _shortened(text: str) -> str:
    """An error may quote its input. As JSON, one odd character can take six bytes."""
    most = _LONGEST_PLAIN_TEXT if text.isascii() and text.isprintable() else _LONGEST_ODD_TEXT
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def close_names(name: str, known: Iterable[str], *, cutoff: float = 0.7) -> list[str]:
    """The few known names that `name` may be a slip for, nearest first."""
    from difflib import get_close_matches

    return get_close_matches(name[:200], sorted(set(known)), n=3, cutoff=cutoff)


def did_you_mean(candidates: Iterable[str], otherwise: str) -> str:
    listed = ", ".join(candidates)
    return f"Did you mean {listed}?" if listed else otherwise


def with_extra(name: str) -> str:
    """Never `m1nd[name]`: an installer would ask a public index, where that name may be anyone's."""
    return f"install m1nd again from its clone, as '.[{name}]'"
