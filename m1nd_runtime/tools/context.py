"""Tools that show one piece of code with its surroundings."""

from typing import TYPE_CHECKING, Annotated

from m1nd_runtime.limits import REPLY_CHARS
from m1nd_runtime.tools.common import MaxChars
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.retrieval.context import SurgicalContext, SurgicalContextV2
    from m1nd_runtime.runtime.call import Call

FilePath = Annotated[
    str | None, About("A file, or path:line for the symbol there. Give this, symbol, or both.")
]
Symbol = Annotated[str | None, About("A name, a dotted name or a node id.")]
Radius = Annotated[int, About("How many steps to follow.", 1, 3)]
IncludeTests = Annotated[bool, About("Include the tests that use it.")]


@tool(
    tier=Tier.FULL,
    example={"file_path": "shop/cart.py", "symbol": "Cart.total"},
    shows="source",
    targets=("file_path",),
)
def surgical_context(
    call: "Call",
    file_path: FilePath = None,
    symbol: Symbol = None,
    radius: Radius = 1,
    include_tests: IncludeTests = True,
    max_output_chars: MaxChars = None,
) -> "SurgicalContext | Ambiguous":
    """The source of a file or symbol with its callers, callees and tests, and the uses of its name that
    could not be resolved."""
    from m1nd_runtime.answers import context
    from m1nd_runtime.retrieval.context import ContextRequest

    request = ContextRequest(file_path, symbol, radius, include_tests)
    return context.surgical_context(call, request, max_output_chars or REPLY_CHARS)


@tool(
    tier=Tier.CORE,
    example={"file_path": "shop/cart.py", "symbol": "Cart.total"},
    shows="source",
    targets=("file_path",),
)
def surgical_context_v2(
    call: "Call",
    file_path: FilePath = None,
    symbol: Symbol = None,
    radius: Radius = 1,
    include_tests: IncludeTests = True,
    max_connected_files: Annotated[int, About("Most other files to show.", 0, 50)] = 3,
    max_lines_per_file: Annotated[int | None, About("Lines from each; else a signature or a use.", 1)] = None,
    max_output_chars: MaxChars = None,
    agent_id: str = "default",
) -> "SurgicalContextV2 | Ambiguous":
    """What to read before an edit: the source of a file or symbol, with excerpts of what it calls,
    what calls it and what tests it."""
    from m1nd_runtime.answers import context
    from m1nd_runtime.retrieval.context import ContextRequest

    return context.surgical_context_v2(
        call,
        ContextRequest(file_path, symbol, radius, include_tests),
        max_output_chars or REPLY_CHARS,
        most_files=max_connected_files,
        lines_per_file=max_lines_per_file,
        agent_id=agent_id,
    )
