"""Which of the deeper analyses, such as `twins` and `taint_trace`, suit a task."""

from dataclasses import dataclass
from typing import NamedTuple

from m1nd_runtime.retrieval.classification import Concern, classify


class _Advice(NamedTuple):
    tools: str
    supporting: str
    intent: str
    risk: str
    use_when: str


_ADVICE = {
    Concern.SECURITY: _Advice(
        tools="taint_trace",
        supporting="trust type_trace validate_plan",
        intent="security_taint_audit",
        risk="high",
        use_when="input may reach a dangerous call",
    ),
    Concern.RUNTIME: _Advice(
        tools="runtime_overlay",
        supporting="trace impact panoramic",
        intent="runtime_overlay_audit",
        risk="high",
        use_when="you have spans from a real run",
    ),
    Concern.DUPLICATION: _Advice(
        tools="twins refactor_plan",
        supporting="impact validate_plan surgical_context_v2",
        intent="duplication_refactor",
        risk="high",
        use_when="code is to be merged or split",
    ),
    Concern.CO_CHANGE: _Advice(
        tools="ghost_edges",
        supporting="timeline impact",
        intent="hidden_coupling_audit",
        risk="medium",
        use_when="files may depend on each other without an import",
    ),
    Concern.ARCHITECTURE: _Advice(
        tools="ghost_edges twins refactor_plan",
        supporting="layers layer_inspect xray_orient panoramic",
        intent="deep_architecture",
        risk="medium",
        use_when="the question is about the whole design",
    ),
    Concern.ALL_ANALYSES: _Advice(
        tools="ghost_edges taint_trace twins refactor_plan runtime_overlay",
        supporting="layers impact validate_plan",
        intent="deep_architecture",
        risk="medium",
        use_when="they were asked for",
    ),
}
_STEPS = {
    "taint_trace": "Call taint_trace with the handlers as entry_nodes, and read each of the leaks.",
    "runtime_overlay": "Call runtime_overlay with spans or an otlp_path, and read the hottest nodes.",
    "ghost_edges": "Call ghost_edges, then timeline on a pair that surprises you.",
    "twins": "Call twins, and compare both sides of a pair before merging them.",
    "refactor_plan": "Call refactor_plan on one folder or file, then impact on its interface edges.",
}


@dataclass(frozen=True)
class TaskProfile:
    primary_intent: str
    risk_level: str
    signals: list[str]
    evidence_mode: str = "graph_orientation_then_direct_proof"
    schema: str = "m1nd-agent-task-profile-v0"


@dataclass(frozen=True)
class AnalysisSuggestion:
    priority: str
    tools: list[str]
    supporting_tools: list[str]
    use_when: str
    stop_rule: str = "Stop at the first lead that you can confirm in the source or with a test."
    non_claims: tuple[str, ...] = ("These tools give leads, not proof.",)
    family_id: str = "retrobuilder"
    schema: str = "m1nd-agent-capability-suggestion-v0"


@dataclass(frozen=True)
class AnalysisPlaybook:
    steps: list[str]
    id: str = "retrobuilder-deep-structure-v0"
    schema: str = "m1nd-agent-playbook-suggestion-v0"


@dataclass(frozen=True)
class Capabilities:
    task_profile: TaskProfile
    capability_suggestions: list[AnalysisSuggestion]
    playbook: AnalysisPlaybook


def suggest_capabilities(query: str) -> Capabilities | None:
    concerns = classify(query).concerns
    if not concerns:
        return None
    matching = [_ADVICE[each] for each in concerns]
    first = matching[0]
    main = list(dict.fromkeys(name for each in matching for name in each.tools.split()))
    supporting = dict.fromkeys(name for each in matching for name in each.supporting.split())
    use_when = f"Use when {', or '.join(each.use_when for each in matching)}."
    return Capabilities(
        TaskProfile(first.intent, first.risk, [each.value for each in concerns]),
        [AnalysisSuggestion(first.risk, main, list(supporting), use_when)],
        AnalysisPlaybook([_STEPS[name] for name in main]),
    )
