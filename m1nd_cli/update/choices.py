"""The values of options, apart from the code that uses them, so that help loads quickly."""

from enum import StrEnum


class Channel(StrEnum):
    latest = "latest"
    beta = "beta"


class Transport(StrEnum):
    stdio = "stdio"
    http = "http"
