"""The hosts that take m1nd's hook, and their names for its two events."""

SESSION_START = "SessionStart"
HOSTS = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
"""Each host maps to its name for the event of a prompt."""


def event_name(host: str, given: str) -> str | None:
    """Return the host's own name for the event, which may be given as `session-start` or `prompt` too."""
    plain = given.lower().replace("-", "").replace("_", "")
    if host.lower() not in HOSTS:
        return None
    if plain == SESSION_START.lower():
        return SESSION_START
    return HOSTS[host.lower()] if plain in ("prompt", *map(str.lower, HOSTS.values())) else None
