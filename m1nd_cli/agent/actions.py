"""The inner envelope, `m1nd-agent-action-envelope-v0`: the one thing to do next."""

from dataclasses import dataclass, field

from m1nd_runtime.wire import INLINE

DIRECT_PROOF = "direct_proof"


@dataclass(frozen=True)
class Trigger:
    kind: str
    source: str
    query: str | None = None


@dataclass(frozen=True)
class ActionRoute:
    kind: str
    tool: str | None = None
    mode: str | None = None
    reason: str | None = None
    recovery_type: str | None = None


@dataclass(frozen=True)
class NextAction:
    kind: str
    subcommand: str | None
    command: str
    summary: str


@dataclass(frozen=True)
class ActionEnvelope:
    schema: str
    trigger: Trigger
    route: ActionRoute
    action: NextAction
    proof_requirements: list[str]
    non_claims: list[str]
    switch_to_direct_proof: bool | None
    hints: object = field(default=None, metadata=INLINE)


def next_action(trigger: Trigger, route: ActionRoute, command: str, summary: str) -> ActionEnvelope:
    """A hand-off to direct proof also carries a command that runs: the first thing to read."""
    is_handoff = route.kind == DIRECT_PROOF
    step = (
        NextAction("handoff", None, command, summary)
        if is_handoff
        else NextAction("run_command", route.kind.replace("_", "-"), command, summary)
    )
    return ActionEnvelope(
        schema="m1nd-agent-action-envelope-v0",
        trigger=trigger,
        route=route,
        action=step,
        proof_requirements=["Read the code, or run it, before you state a conclusion."],
        non_claims=["This is a suggestion; it has not been run."],
        switch_to_direct_proof=True if is_handoff else None,
    )
