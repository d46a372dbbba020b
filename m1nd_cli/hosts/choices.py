"""The values of options, apart from the code that uses them, so that help loads quickly."""

from enum import StrEnum


class ConfigScope(StrEnum):
    project = "project"
    user = "user"


class TierChoice(StrEnum):
    core = "core"
    essential = "essential"
    full = "full"
