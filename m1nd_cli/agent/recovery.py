"""`agent recover`, and `agent next --from`: from a failure to the commands that get past it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from m1nd_cli.agent.actions import DIRECT_PROOF, ActionRoute, Trigger, next_action
from m1nd_cli.agent.envelope import WORKSPACE_VARIABLE, CommandOutcome
from m1nd_cli.agent.query_text import echo
from m1nd_cli.agent.routing import Routed
from m1nd_cli.agent.session import AgentSession
from m1nd_cli.shell import command_line

_WRONG_BINDING = "wrong_workspace_binding"
_GENERIC = "generic_recovery"
_CHECK_TRUST = ("prove_scope_with_agent_cli", "run_isolated_trust")
_REINSTALL = ("inspect_install", "plan_update_if_needed", "check_host_wiring", *_CHECK_TRUST)
_PLANS = {
    "transport_closed": ("verify_local_runtime_outside_dead_host", "restart_or_rebind_host", *_CHECK_TRUST),
    _WRONG_BINDING: ("rebind_host_workspace", "use_isolated_cli_bypass_now", *_CHECK_TRUST),
    "blocked_retrieval": (*_CHECK_TRUST, "switch_to_direct_proof"),
    "missing_runtime_or_graph": _REINSTALL,
    "stale_runtime_or_graph": _REINSTALL,
    _GENERIC: (*_CHECK_TRUST, "switch_to_direct_proof"),
}
_KEYWORDS = {
    "transport_closed": ("transport closed",),
    _WRONG_BINDING: (_WRONG_BINDING, "wrong workspace", "outside the bound workspace"),
    "blocked_retrieval": ("blocked", "zero"),
    "missing_runtime_or_graph": ("missing",),
    "stale_runtime_or_graph": ("stale",),
}
_VERDICT_FIELDS = (
    "proof_state",
    "status",
    "trust_mode",
    "verdict",
    "binding_kind",
    "code",
    "error",
    "error_text",
    "message",
    "text",
)
_NESTED_FIELDS = (
    "agent_runtime_contract",
    "context_guard",
    "workspace_binding_mismatch",
    "scope_alignment",
    "trust",
    "error",
)
_ECHOED_JSON_CHARS = 2_000


@dataclass(frozen=True)
class Observation:
    text: str
    from_stdin: bool

    @cached_property
    def payload(self) -> dict[str, Any] | None:
        try:
            parsed = json.loads(self.text, parse_constant=str, parse_float=_finite_or_text)
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) else None

    @property
    def excerpt(self) -> object:
        is_small = len(self.text) <= _ECHOED_JSON_CHARS and self.text.count("{") + self.text.count("[") < 100
        return self.payload if self.payload is not None and is_small else {"text": echo(self.text)}

    @property
    def source(self) -> str:
        return "stdin" if self.from_stdin else "observed_input"

    @cached_property
    def recovery_type(self) -> str:
        if self.text.strip() in _PLANS:
            return self.text.strip()
        # Only a reply's verdicts count, since the source code that it quotes may hold any word.
        evidence = (self.text if self.payload is None else _verdicts(self.payload)).lower()
        return next(
            (kind for kind, keywords in _KEYWORDS.items() if any(word in evidence for word in keywords)),
            _GENERIC,
        )


@dataclass(frozen=True)
class PlanStep:
    action: str
    command: str
    summary: str


@dataclass(frozen=True)
class RecoveryAnswer:
    recovery_type: str
    recovery_plan: list[PlanStep]
    observed: object


def recover(session: AgentSession, observation: Observation) -> CommandOutcome:
    kind = observation.recovery_type
    steps = _steps(session)
    plan = [PlanStep(name, *steps[name]) for name in _PLANS[kind]]
    action = next_action(
        Trigger(kind, observation.source),
        ActionRoute("recover", recovery_type=kind),
        plan[0].command,
        plan[0].summary,
    )
    return CommandOutcome(
        RecoveryAnswer(kind, plan, observation.excerpt), action, next_actions=[step.command for step in plan]
    )


def route_observation(session: AgentSession, observation: Observation) -> CommandOutcome:
    kind = observation.recovery_type
    if kind == _GENERIC and observation.payload and observation.payload.get("switch_to_direct_proof") is True:
        trigger = Trigger("prior_switch_to_direct_proof", "prior_agent_payload")
        action = next_action(
            trigger, ActionRoute(DIRECT_PROOF), *_read_directly(session, observation.payload)
        )
        return CommandOutcome(
            Routed(trigger.kind, observed=observation.excerpt, switch_to_direct_proof=True), action
        )
    # The type stands in for the input, so that the command runs as printed, with nothing piped to it.
    command = session.command("agent", "recover", "--from", kind)
    action = next_action(
        Trigger(kind, observation.source),
        ActionRoute("recover", recovery_type=kind),
        command,
        "Get the recovery plan.",
    )
    return CommandOutcome(Routed(kind, observed=observation.excerpt), action)


def _steps(session: AgentSession) -> dict[str, tuple[str, str]]:
    doctor, scope = session.command("doctor"), session.command("agent", "scope")
    project = session.command("project", "show")
    rebind = (
        f"Set {WORKSPACE_VARIABLE} in the host's config to the root that this prints, then restart the host."
    )
    return {
        "verify_local_runtime_outside_dead_host": (doctor, "Check that m1nd works without the host."),
        "restart_or_rebind_host": (
            project,
            "Restart the host's MCP connection yourself. This shows the root to bind.",
        ),
        "rebind_host_workspace": (project, rebind),
        "use_isolated_cli_bypass_now": (
            session.command("agent", "first-minute"),
            "Work through the CLI meanwhile.",
        ),
        "inspect_install": (doctor, "Check the install and the index."),
        "plan_update_if_needed": (
            command_line("version"),
            "If the host runs another version than this, reinstall.",
        ),
        "check_host_wiring": (project, "Check that the host's config names this root."),
        "prove_scope_with_agent_cli": (scope, "Confirm which repository is bound."),
        "run_isolated_trust": (
            session.command("agent", "trust", "--ensure-ingest"),
            "Bring the index up to date.",
        ),
        "switch_to_direct_proof": _read_directly(session, {}),
    }


def _read_directly(session: AgentSession, earlier: dict[str, Any]) -> tuple[str, str]:
    anchors = earlier.get("anchors")
    first = anchors[0] if isinstance(anchors, list) and anchors else None
    path = first.get("path") if isinstance(first, dict) else earlier.get("selected_file")
    if isinstance(path, str):
        return session.tool_command(
            "view", file_path=path
        ), "Stop searching: read the files, and run their tests."
    return session.tool_command(
        "glob", pattern="*", sort="activation", top_k=30
    ), "Read files directly; this lists the most used."


def _verdicts(payload: dict[str, Any], depth: int = 0) -> str:
    found = [value for name in _VERDICT_FIELDS if isinstance(value := payload.get(name), str)]
    found += [_WRONG_BINDING] if payload.get(_WRONG_BINDING) is True else []
    results = payload.get("results")
    inner = [*(payload.get(name) for name in _NESTED_FIELDS), *(results if isinstance(results, list) else ())]
    found += [_verdicts(each, depth + 1) for each in inner if isinstance(each, dict) and depth < 4]
    return " ".join(found)


def _finite_or_text(number: str) -> float | str:
    return number if abs(float(number)) == float("inf") else float(number)
