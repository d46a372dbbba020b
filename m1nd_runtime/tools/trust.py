"""Tools that say whether m1nd's answers can be relied on, and how to get there."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import IndexWait, Tier, all_tools, listed_tools, tier_named, tool

if TYPE_CHECKING:
    from m1nd_runtime.diagnostics.handshake import Handshake, Selftest
    from m1nd_runtime.diagnostics.health import Health, ReplyDiagnosis
    from m1nd_runtime.diagnostics.persist import Persisted
    from m1nd_runtime.diagnostics.playbook import Playbook
    from m1nd_runtime.diagnostics.selftest import HostTools
    from m1nd_runtime.diagnostics.shown_files import Staleness
    from m1nd_runtime.runtime.call import Call

Scope = Annotated[str | None, About("Your project's absolute path, to check the binding.")]
ToolCount = Annotated[int | None, About("How many m1nd tools your host shows.", 0, listed=False)]
Available = Annotated[tuple[str, ...], About("The m1nd tools that your host shows.", max_items=1000)]
Missing = Annotated[tuple[str, ...], About("m1nd tools that your host hides.")]
ObservedTool = Annotated[str | None, About("The tool whose reply you doubt.", listed=False)]
ProofState = Annotated[str | None, About("The proof_state of a reply you doubt.")]
Candidates = Annotated[int | None, About("How many results it had.", 0, listed=False)]
ErrorText = Annotated[str | None, About("Its error.", max_chars=MAX_QUERY_CHARS)]


def tier_of(call: "Call") -> Tier:
    server = call.caller.server
    return tier_named(server.tool_tier if server else os.environ.get("M1ND_TOOL_TIER"))


def _host_tools(
    call: "Call",
    count: int | None = None,
    available: tuple[str, ...] = (),
    missing: tuple[str, ...] = (),
) -> "HostTools":
    from m1nd_runtime.diagnostics.selftest import HostTools

    return HostTools([each.name for each in listed_tools(tier_of(call))], count, available, missing)


@tool(tier=Tier.ESSENTIAL, example={}, any_binding=True, on_code=False)
def trust_selftest(
    call: "Call",
    scope: Scope = None,
    observed_tool_count: ToolCount = None,
    available_tools: Available = (),
    missing_tools: Missing = (),
    observed_tool: ObservedTool = None,
    observed_proof_state: ProofState = None,
    observed_candidates: Candidates = None,
    error_text: ErrorText = None,
) -> "Selftest":
    """One verdict on whether m1nd's answers can be relied on here. If not, the steps that repair it."""
    from m1nd_runtime.diagnostics.handshake import selftest
    from m1nd_runtime.diagnostics.selftest import ReportedFailure

    return selftest(
        call,
        _host_tools(call, observed_tool_count, available_tools, missing_tools),
        ReportedFailure(observed_tool, observed_proof_state, observed_candidates, error_text),
        scope,
    )


@tool(tier=Tier.ESSENTIAL, example={}, any_binding=True, on_code=False)
def session_handshake(
    call: "Call",
    scope: Scope = None,
    observed_tool_count: ToolCount = None,
    available_tools: Available = (),
    missing_tools: Missing = (),
) -> "Handshake":
    """What this connection is bound to, its trust mode, and what the index does not cover."""
    from m1nd_runtime.diagnostics.handshake import handshake

    return handshake(call, _host_tools(call, observed_tool_count, available_tools, missing_tools), scope)


@tool(tier=Tier.ESSENTIAL, example={"trust_mode": "needs_ingest"}, any_binding=True, on_code=False)
def recovery_playbook(
    call: "Call",
    trust_mode: Annotated[str | None, About("The trust_mode that a reply gave.")] = None,
    scope: Scope = None,
    observed_tool_count: ToolCount = None,
    available_tools: Available = (),
    missing_tools: Missing = (),
    observed_tool: ObservedTool = None,
    observed_proof_state: ProofState = None,
    observed_candidates: Candidates = None,
    error_text: ErrorText = None,
) -> "Playbook":
    """After a blocked reply: the steps back to full trust, in order."""
    from m1nd_runtime.diagnostics.handshake import recovery
    from m1nd_runtime.diagnostics.selftest import ReportedFailure

    return recovery(
        call,
        _host_tools(call, observed_tool_count, available_tools, missing_tools),
        ReportedFailure(observed_tool, observed_proof_state, observed_candidates, error_text),
        scope,
        trust_mode,
    )


@tool(tier=Tier.ESSENTIAL, example={}, any_binding=True, on_code=False, index_wait=IndexWait.BRIEF)
def doctor(
    call: "Call",
    scope: Scope = None,
    observed_tool_count: ToolCount = None,
    available_tools: Available = (),
    missing_tools: Missing = (),
    observed_tool: ObservedTool = None,
    observed_proof_state: ProofState = None,
    observed_candidates: Candidates = None,
    error_text: ErrorText = None,
    agent_id: str | None = None,
) -> "ReplyDiagnosis":
    """The probable causes of an empty, blocked or failed reply, and warnings about this setup."""
    from m1nd_runtime.diagnostics.health import diagnose
    from m1nd_runtime.diagnostics.selftest import ReportedFailure

    return diagnose(
        call,
        _host_tools(call, observed_tool_count, available_tools, missing_tools),
        ReportedFailure(observed_tool, observed_proof_state, observed_candidates, error_text),
        scope,
        agent_id,
    )


@tool(tier=Tier.ESSENTIAL, example={}, any_binding=True, on_code=False, index_wait=IndexWait.BRIEF)
def health(
    call: "Call",
    build_index: Annotated[bool, About("false leaves a new workspace unindexed.", listed=False)] = True,
) -> "Health":
    """The server's version, workspace, graph size, memory and sessions. Answers during a long index too."""
    from m1nd_runtime.diagnostics import health as engine

    return engine.health(
        call, _host_tools(call), tier_of(call).name.lower(), len(all_tools()), may_build=build_index
    )


@tool(tier=Tier.FULL, example={"files": ["shop/cart.py"]}, shows="nothing")
def am_i_stale(
    call: "Call",
    files: Annotated[tuple[str, ...], About("Paths. By default, all that m1nd has shown you.")] = (),
    nodes: Annotated[tuple[str, ...], About("Node ids, which stand for their files.")] = (),
    agent_id: str = "",
) -> "Staleness":
    """Which files have changed or gone since m1nd last showed them to you. Ask before an edit."""
    from m1nd_runtime.diagnostics.shown_files import staleness

    return staleness(call, agent_id, files, nodes)


@tool(tier=Tier.FULL, example={"action": "status"}, writes=True, reads_when={"action": ("status", "load")})
def persist(
    call: "Call",
    action: Annotated[
        Literal["status", "load", "checkpoint"],
        About("load checks every file again; checkpoint keeps a dated copy of the graph, ten at most."),
    ],
) -> "Persisted":
    """Where this project's state is kept. Nothing needs saving: all of it is written as it changes."""
    from m1nd_runtime.diagnostics import persist as engine

    return engine.persist(call, action)
