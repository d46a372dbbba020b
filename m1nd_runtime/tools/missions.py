"""Tools that keep an investigation honest about what it has proved."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from m1nd_runtime.limits import MAX_QUERY_CHARS
from m1nd_runtime.tools.parameters import About
from m1nd_runtime.tools.registry import Tier, tool

if TYPE_CHECKING:
    from m1nd_runtime.missions.store import Receipt
    from m1nd_runtime.runtime.call import Call

MissionId = Annotated[str, About("From mission_start.", max_chars=200)]
Key = Annotated[str | None, About("A repeat with this key returns the first receipt.", max_chars=200)]
Revision = Annotated[int | None, About("The revision you last saw; refused if the mission has moved on.", 0)]
Summary = Annotated[str | None, About("What was found.", max_chars=2_000)]
Confidence = Annotated[float | None, About("How sure you are.", 0, 1)]

_EXAMPLE = {"mission_id": "msn_1767225600000_totals"}


@tool(
    tier=Tier.ESSENTIAL,
    example={"task": "totals are rounded before tax", "mode": "bug_hunt"},
    writes=True,
    masks=("task",),
    lists_agent_id=True,
)
def mission_start(
    call: "Call",
    task: Annotated[str, About("What to find out.", max_chars=MAX_QUERY_CHARS)],
    repo: Annotated[str, About("The bound repository, or a worktree of it.")] = ".",
    mode: Annotated[
        Literal["review", "bug_hunt", "refactor", "docs_drift", "architecture", "release"], About("Its kind.")
    ] = "review",
    budget: Annotated[Literal["short", "normal", "deep"], About("8, 16 or 32 steps.")] = "normal",
    risk: Annotated[Literal["low", "medium", "high"], About("Of the change.")] = "medium",
    parent_mission_id: Annotated[str | None, About("The mission that this continues.")] = None,
    operation_key: Key = None,
    agent_id: str | None = None,
) -> "Receipt":
    """Begin an investigation that outlives this session, and whose claims need direct evidence
    (mission_verify)."""
    from m1nd_runtime.missions.lifecycle import MissionRequest, start

    request = MissionRequest(
        repo=repo, task=task, mode=mode, budget=budget, risk=risk, parent_id=parent_mission_id or None
    )
    return start(call, request, agent_id, operation_key)


@tool(
    tier=Tier.ESSENTIAL,
    example=_EXAMPLE,
    writes=True,
    reads_when={"last_event": (None,)},
    on_code=False,
    masks=("last_event",),
    lists_agent_id=True,
)
def mission_next(
    call: "Call",
    mission_id: MissionId,
    last_event: Annotated[
        Mapping[str, object] | None, About('What you just did, as {"type":"file_read","path":"a.py"}.')
    ] = None,
    operation_key: Key = None,
    expected_revision: Revision = None,
    agent_id: str | None = None,
) -> "Receipt":
    """Record your last step in a mission, and get the one move to make next."""
    from m1nd_runtime.missions import operations

    options = operations.MoveOptions(agent_id, operation_key, expected_revision)
    return operations.next_step(call, mission_id, options, last_event)


@tool(
    tier=Tier.FULL,
    example=_EXAMPLE | {"event": "file_read:shop/cart.py:12"},
    writes=True,
    on_code=False,
    masks=("event", "payload", "outcome"),
    lists_agent_id=True,
)
def mission_event(
    call: "Call",
    mission_id: MissionId,
    event: Annotated[
        object,
        About(
            "A kind (file_read:PATH:LINE, test_run:NAME, coverage_sweep, hypothesis, seek), or an"
            " object with `type`."
        ),
    ],
    payload: Annotated[object, About("Details, as text or JSON.")] = None,
    outcome: Annotated[
        str | None, About("How it ended. dead_end marks a path not to retry.", max_chars=500)
    ] = None,
    agent_confidence: Confidence = None,
    operation_key: Key = None,
    expected_revision: Revision = None,
    agent_id: str | None = None,
) -> "Receipt":
    """Record a step in a mission. A file that it names is checked and hashed."""
    from m1nd_runtime.missions import operations

    options = operations.MoveOptions(agent_id, operation_key, expected_revision)
    return operations.record_event(
        call, mission_id, options, event, payload=payload, outcome=outcome, agent_confidence=agent_confidence
    )


@tool(
    tier=Tier.FULL,
    example=_EXAMPLE | {"claim": "Totals are rounded once.", "evidence_refs": ["file_read:shop/cart.py:20"]},
    writes=True,
    on_code=False,
    masks=("claim", "evidence_refs"),
    lists_agent_id=True,
)
def mission_verify(
    call: "Call",
    mission_id: MissionId,
    claim: Annotated[str, About("One statement.", max_chars=2_000)],
    evidence_refs: Annotated[
        tuple[str, ...],
        About("file_read:PATH:LINE, test_run:NAME, or an event's id.", max_chars=1_000, max_items=20),
    ] = (),
    confidence: Confidence = None,
    operation_key: Key = None,
    expected_revision: Revision = None,
    agent_id: str | None = None,
) -> "Receipt":
    """Test a claim. Graph results never verify one, nor does a file or line that does not exist."""
    from m1nd_runtime.missions import operations

    options = operations.MoveOptions(agent_id, operation_key, expected_revision)
    return operations.verify_claim(call, mission_id, options, claim, evidence_refs, confidence)


@tool(
    tier=Tier.FULL,
    example=_EXAMPLE | {"recipient_agent_id": "reviewer"},
    writes=True,
    on_code=False,
    masks=("summary",),
    lists_agent_id=True,
)
def mission_handoff(
    call: "Call",
    mission_id: MissionId,
    summary: Summary = None,
    recipient_agent_id: Annotated[
        str | None, About("Who may go on with it. By default, anyone.", max_chars=200)
    ] = None,
    include_events: Annotated[bool, About("Add the latest events.")] = False,
    operation_key: Key = None,
    expected_revision: Revision = None,
    agent_id: str | None = None,
) -> "Receipt":
    """Let another agent go on with a mission: what is verified, what is open, and what not to try again."""
    from m1nd_runtime.missions import operations

    options = operations.MoveOptions(agent_id, operation_key, expected_revision)
    return operations.hand_off(
        call, mission_id, options, summary, recipient_agent_id, include_events=include_events
    )


@tool(
    tier=Tier.ESSENTIAL,
    example=_EXAMPLE | {"summary": "Rounded once."},
    writes=True,
    on_code=False,
    masks=("summary", "gaps", "non_claims"),
    lists_agent_id=True,
)
def mission_close(
    call: "Call",
    mission_id: MissionId,
    summary: Summary = None,
    gaps: Annotated[tuple[str, ...], About("What you did not check.", max_chars=1_000)] = (),
    non_claims: Annotated[tuple[str, ...], About("What you do not claim.", max_chars=1_000)] = (),
    write_light_memory: Annotated[bool, About("Memorize the verified claims.")] = False,
    outcome: Annotated[
        Literal["completed", "unresolved", "declined"] | None,
        About("By default, completed if a verified claim cites an unchanged file.", listed=False),
    ] = None,
    operation_key: Key = None,
    expected_revision: Revision = None,
    agent_id: str | None = None,
) -> "Receipt":
    """End a mission with its proof packet. Claims whose evidence has changed are flagged."""
    from m1nd_runtime.missions import operations
    from m1nd_runtime.missions.packets import Closing

    options = operations.MoveOptions(agent_id, operation_key, expected_revision)
    closing = Closing(summary, outcome, gaps, non_claims, agent_id)
    return operations.close(call, mission_id, options, closing, remember=write_light_memory)
