"""The work of `m1nd call`, and a way to it that imports no typer.

With the pydantic that it loads, typer takes longer to start than most tools take to answer.
"""

import json
from typing import NamedTuple

from m1nd_cli.output import print_json
from m1nd_cli.running import run_on
from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.wire import has_failed

_VALUE_FLAGS = {"--repo": "repo", "--project": "repo", "--runtime-dir": "runtime_dir"}


class CallRequest(NamedTuple):
    tool: str
    arguments: str = "{}"
    repo: str = "."
    runtime_dir: str | None = None


def plain_call(line: list[str]) -> CallRequest | None:
    """The result is None for other commands, and for help, standard input or a mistake, which typer reads."""
    if line[:1] != ["call"]:
        return None
    words, flags = [], {}
    remaining = iter(line[1:])
    for word in remaining:
        if word in _VALUE_FLAGS:
            if (value := next(remaining, None)) is None:
                return None
            flags[_VALUE_FLAGS[word]] = value
        elif word != "--json":
            words.append(word)
    is_plain = 1 <= len(words) <= 2 and not any(word.startswith("-") for word in words)
    return CallRequest(*words)._replace(**flags) if is_plain else None


def run_call(request: CallRequest) -> int:
    """Print the reply, and return the exit code."""
    from m1nd_runtime.tools import dispatch, find_tool
    from m1nd_runtime.tools.capping import within_cap

    example = json.dumps(find_tool(request.tool).example)
    try:
        parsed = json.loads(request.arguments)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"The arguments are not valid JSON ({error}).", f"Pass an object: '{example}'."
        ) from error
    if not isinstance(parsed, dict):
        raise InvalidInput("The arguments are not a JSON object.", f"Pass one such as '{example}'.")
    reply = run_on(request.repo, request.runtime_dir, lambda call: dispatch(call, request.tool, parsed))
    print_json(within_cap(reply, request.tool, parsed))
    return int(has_failed(reply))
