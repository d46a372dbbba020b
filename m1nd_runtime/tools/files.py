"""Tools that search, list and read files."""

from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import MAX_QUERY_CHARS, REPLY_CHARS
from m1nd_runtime.tools.common import ByFile, MaxChars, Offset, Scope, TokenBudget, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.retrieval.files import BatchResult, FileView, GlobResult
    from m1nd_runtime.retrieval.search import SearchResult
    from m1nd_runtime.runtime.call import Call


@tool(tier=Tier.ESSENTIAL, rows="results", example={"query": "def total"})
def search(
    call: "Call",
    query: Annotated[str, About("The text or pattern to find.", max_chars=MAX_QUERY_CHARS, allow_blank=True)],
    mode: Annotated[
        Literal["literal", "regex", "semantic"], About("semantic ranks as seek does.")
    ] = "literal",
    scope: Scope = None,
    filename_pattern: Annotated[str | None, About("A glob such as *.py.")] = None,
    top_k: TopK = 50,
    context_lines: Annotated[int, About("Lines to show around each match.", 0, 10)] = 0,
    case_sensitive: Annotated[bool, About("Tell upper case from lower.")] = False,
    invert: Annotated[bool, About("Return the lines that do not match.")] = False,
    count_only: Annotated[bool, About("Return only the totals.")] = False,
    multiline: Annotated[bool, About("Let a regex, and its dot, span lines.")] = False,
    include_set_aside: Annotated[bool, About("Also list vendored, generated and minified files.")] = False,
    group_by_file: ByFile = False,
    token_budget: TokenBudget = None,
    max_output_chars: MaxChars = None,
    offset: Offset = 0,
    verbose: Annotated[bool, About("Add the symbol that holds each match.")] = False,
) -> "SearchResult":
    """Find every line that holds some text or matches a regular expression. Source comes before tests and
    docs, and the total is exact."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.retrieval import search as engine

    request = engine.TextQuery(
        text=query,
        mode=mode,
        scope=scope,
        filename_pattern=filename_pattern,
        case_sensitive=case_sensitive,
        invert=invert,
        multiline=multiline,
        count_only=count_only,
        context_lines=context_lines,
        include_set_aside=include_set_aside,
        by_file=group_by_file,
    )
    return engine.search(
        call, request, Window(top_k, offset, token_budget, max_output_chars), verbose=verbose
    )


@tool(tier=Tier.FULL, rows="files", example={"pattern": "shop/**/*.py"})
def glob(
    call: "Call",
    pattern: Annotated[
        str, About("A glob with *, **, ?, [] and {}. Without a slash it matches names at any depth.")
    ],
    scope: Scope = None,
    top_k: TopK = 200,
    sort: Annotated[
        Literal["path", "activation"], About("activation puts the most used files first.")
    ] = "path",
    offset: Offset = 0,
) -> "GlobResult":
    """List the indexed files whose path matches a glob."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.retrieval import files as engine

    window = Window(top_k, offset)
    return engine.glob(call.snapshot, pattern, scope, window, by_rank=sort == "activation")


@tool(
    tier=Tier.FULL, example={"file_path": "shop/cart.py", "limit": 40}, shows="source", targets=("file_path",)
)
def view(
    call: "Call",
    file_path: Annotated[str, About("A file in the repository.")],
    offset: Annotated[int, About("Lines to skip.", 0)] = 0,
    limit: Annotated[int | None, About("Most lines to return.", 1)] = None,
    max_output_chars: MaxChars = None,
) -> "FileView":
    """Read a file with line numbers, whatever its encoding."""
    from m1nd_runtime.retrieval import files as engine

    return engine.view(
        call.workspace, file_path, offset=offset, limit=limit, chars=max_output_chars or REPLY_CHARS
    )


@tool(tier=Tier.FULL, example={"files": ["shop/cart.py", "tests/*.py"]}, shows="source")
def batch_view(
    call: "Call",
    files: Annotated[tuple[str, ...], About("Paths or globs.")],
    max_lines_per_file: Annotated[int, About("Most lines from each file.", 1)] = 100,
    summary_mode: Annotated[bool, About("Add what each file defines.")] = True,
    max_output_chars: MaxChars = None,
    offset: Offset = 0,
) -> "BatchResult":
    """Read the start of several files in one call. They share the reply's budget."""
    from m1nd_runtime.reply.budget import Window
    from m1nd_runtime.retrieval import files as engine

    window = Window(len(files), offset, max_chars=max_output_chars)
    return engine.batch_view(
        call.snapshot, files, window, lines_per_file=max_lines_per_file, summarise=summary_mode
    )
