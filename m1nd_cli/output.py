"""Writing to stdout and stderr. Text from a repository never reaches a terminal as control codes."""

import os
import re
import sys
from typing import TYPE_CHECKING, Literal

from m1nd_runtime.wire import to_json

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# C0 and C1 controls, and the marks that reorder or break lines.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Controls become escapes, which also mean the same inside a JSON string."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def wants_json(flag: bool) -> bool:
    return flag or not sys.stdout.isatty()


def print_json(value: object) -> None:
    """JSON is indented for a person, and compact for an agent, which pays for every token."""
    print(escape_controls(to_json(value, indent=2 if sys.stdout.isatty() else None)))


def print_error(message: str) -> None:
    print("m1nd:", escape_controls(message).replace("\n", " "), file=sys.stderr)


def console() -> "Console":
    from rich.console import Console

    # rich would keep bold and dim, which are escape codes too.
    colors: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    return Console(highlight=False, markup=False, emoji=False, color_system=colors)


def styled(*parts: str | tuple[str, str]) -> "Text":
    """Join plain strings and (string, style) pairs. No markup is read from either."""
    from rich.text import Text

    return Text.assemble(
        *(
            escape_controls(part) if isinstance(part, str) else (escape_controls(part[0]), part[1])
            for part in parts
        )
    )


def say(*parts: str | tuple[str, str]) -> None:
    """Print one line and never wrap it, so that a path or a command in it can be copied."""
    console().print(styled(*parts), soft_wrap=True)


def say_next(actions: list[str]) -> None:
    for action in actions:
        say(("Next: ", "bold"), action)
