"""Tools that tell what a change would break."""

from typing import TYPE_CHECKING, Annotated, Literal, NotRequired, TypedDict

from m1nd_runtime.limits import MAX_REPLY_CHARS, REPLY_CHARS
from m1nd_runtime.tools.common import Offset, TopK
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.answers.impact import ImpactReply
    from m1nd_runtime.answers.review import ReviewReply
    from m1nd_runtime.answers.trace import TraceReply
    from m1nd_runtime.graph.references import Ambiguous
    from m1nd_runtime.impact.plan import PlanVerdict
    from m1nd_runtime.runtime.call import Call

UnlistedMaxChars = Annotated[
    int | None, About("Most characters for the lists.", 1, MAX_REPLY_CHARS, listed=False)
]


@tool(tier=Tier.CORE, example={"node_id": "Cart.total"})
def impact(
    call: "Call",
    node_id: Annotated[str, About("A name, dotted name, path, path:line or node id.")],
    direction: Annotated[
        Literal["reverse", "forward", "both"], About("reverse: its users. forward: what it uses.")
    ] = "reverse",
    max_hops: Annotated[int, About("1 for direct users.", 1, 10)] = 5,
    only: Annotated[
        Literal["blast_radius", "possible_callers", "mentions", "tests", "docs_to_update"] | None,
        About("Return just this list."),
    ] = None,
    offset: Offset = 0,
    max_nodes: Annotated[int | None, About("Most rows to return.", 1, 10_000, listed=False)] = None,
    include_causal_chains: Annotated[bool, About("Spell out the longest ways there.", listed=False)] = True,
    max_output_chars: UnlistedMaxChars = None,
    verbose: Annotated[
        bool, About("Add node_id, type and signal_strength to each row.", listed=False)
    ] = False,
) -> "ImpactReply | Ambiguous":
    """Before an edit or rename: what uses a symbol or file, the unresolved uses and text mentions of its
    name, and the tests to run, with commands."""
    from m1nd_runtime.answers import impact as engine
    from m1nd_runtime.impact.report import ImpactRequest
    from m1nd_runtime.reply.paging import Pages

    pages = Pages("blast_radius", only, offset, max_nodes, max_output_chars or REPLY_CHARS)
    return engine.impact(
        call, node_id, ImpactRequest(direction, max_hops, include_causal_chains, verbose), pages
    )


@tool(tier=Tier.CORE, example={"since": "main"})
def review_changes(
    call: "Call",
    since: Annotated[str | None, About("Compare with the merge base of this git ref, not with HEAD.")] = None,
    only: Annotated[
        Literal[
            "dangling",
            "misfit_calls",
            "changed_symbols",
            "dependents",
            "possible_callers",
            "mentions",
            "hits",
            "tests",
            "changed_files",
            "architecture_violations",
            "docs_to_update",
        ]
        | None,
        About("Return just this list."),
    ] = None,
    offset: Offset = 0,
    max_output_chars: UnlistedMaxChars = None,
) -> "ReviewReply":
    """After editing: the symbols that the working tree changes, who depends on them, the uses left dangling
    by a removal or rename, and the tests to run."""
    from m1nd_runtime.answers import review as engine
    from m1nd_runtime.reply.paging import Pages

    return engine.review_changes(
        call, since, Pages("changed_symbols", only, offset, chars=max_output_chars or REPLY_CHARS)
    )


class PlannedAction(TypedDict):
    action_type: Literal["modify", "create", "delete", "rename", "test"]
    file_path: str
    symbol: NotRequired[Annotated[str, About("If not the whole file.")]]
    depends_on: NotRequired[tuple[str, ...]]


@tool(tier=Tier.ESSENTIAL, example={"actions": [{"action_type": "modify", "file_path": "shop/tax.py"}]})
def validate_plan(
    call: "Call",
    actions: Annotated[tuple[PlannedAction, ...], About("The steps, in order.")],
    include_test_impact: Annotated[bool, About("Add coverage and the tests to run.", listed=False)] = True,
    include_risk_score: Annotated[bool, About("Add a rough risk.", listed=False)] = True,
    scope: Annotated[str | None, About("A folder, file or glob to look for gaps in.", listed=False)] = None,
    offset: Annotated[int, About("Gaps to skip: a reply's next_offset.", 0, listed=False)] = 0,
) -> "PlanVerdict":
    """Check a plan of edits: the dependent files that it leaves out, and the tests to run."""
    from m1nd_runtime.answers import validate_plan as engine
    from m1nd_runtime.impact.plan import PlannedEdit

    steps = [
        PlannedEdit(each["action_type"], each["file_path"], each.get("symbol"), each.get("depends_on", ()))
        for each in actions
    ]
    return engine.validate_plan(
        call, steps, scope, offset, with_tests=include_test_impact, with_risk=include_risk_score
    )


@tool(tier=Tier.ESSENTIAL, example={"error_text": 'File "shop/tax.py", line 8, in vat'})
def trace(
    call: "Call",
    error_text: Annotated[str, About("The whole stack trace.", max_chars=MAX_REPLY_CHARS)],
    language: Annotated[
        Literal["python", "javascript", "typescript", "rust", "go", "java", "kotlin", "scala", "jvm"] | None,
        About("Detected if absent.", listed=False),
    ] = None,
    window_hours: Annotated[float, About("How long an edit makes a file suspect.", 0, listed=False)] = 24.0,
    top_k: TopK = 10,
    offset: Annotated[int, About("Suspects to skip: a reply's next_offset.", 0, listed=False)] = 0,
) -> "TraceReply":
    """Map a Python, JavaScript, Rust, Go or JVM stack trace, also from another machine, to the code most
    likely at fault."""
    from m1nd_runtime.answers import trace as engine
    from m1nd_runtime.reply.budget import Window

    return engine.trace(call, error_text, language, window_hours, Window(top_k, offset))
