"""Which build this is, and whether it is the one that the environment asks for."""

import json
import os
from functools import cache

from m1nd_runtime.version import __version__

PROOF_GATE_VARIABLE = "M1ND_PROOF_GATE"
READ_ONLY_VARIABLE = "M1ND_READ_ONLY"


def is_on(variable: str, *, default: bool = False) -> bool:
    value = os.environ.get(variable, "").strip().lower()
    return value not in ("0", "false", "no", "off") if value else default


@cache
def build_commit() -> str | None:
    """The commit is known only for an install from a git address, where the installer records it."""
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        origin = json.loads(distribution("m1nd").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"])
    except (PackageNotFoundError, ValueError, KeyError):
        return None


def version_drift() -> str | None:
    if (expected := os.environ.get("M1ND_EXPECTED_VERSION")) and expected != __version__:
        return f"M1ND_EXPECTED_VERSION is {expected}, but this is m1nd {__version__}."
    if (expected := os.environ.get("M1ND_EXPECTED_SHA")) and expected != build_commit():
        return f"M1ND_EXPECTED_SHA is {expected}, but this build's commit is {build_commit() or 'unknown'}."
    return None
