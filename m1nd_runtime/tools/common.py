"""Parameters that several tools share."""

from typing import Annotated, Literal

from m1nd_runtime.limits import MAX_QUERY_CHARS, MAX_REPLY_CHARS
from m1nd_runtime.tools.parameters import About

Words = Annotated[str, About("Plain words, a name, or a whole bug report.", max_chars=MAX_QUERY_CHARS)]
Scope = Annotated[str | None, About("A folder, file or glob to stay within.")]
TopK = Annotated[int, About("Most results.", 1, 500)]
Offset = Annotated[int, About("A reply's next_offset.", 0)]
TokenBudget = Annotated[int | None, About("Most tokens for the results.", 1)]
MaxChars = Annotated[int | None, About("Most characters for the results.", 1, MAX_REPLY_CHARS, listed=False)]
MinScore = Annotated[float, About("Least score to return.", 0, 1, listed=False)]
ByFile = Annotated[bool, About("One result for each file, with its best symbols.")]
NodeType = Literal[
    "file", "function", "class", "interface", "enum", "type", "module", "variable", "struct", "trait"
]
NodeTypes = Annotated[tuple[NodeType, ...], About("Only nodes of these types.")]
