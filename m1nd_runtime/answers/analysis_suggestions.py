"""Which of the RETROBUILDER analyses a task's words call for."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_HEADLINE_CHARS = 300


class _Signal(NamedTuple):
    name: str
    words: str
    tools: str
    supporting: str
    intent: str
    risk: str
    use_when: str


# The first that matches gives the intent. Words that any task has, such as source and log, are left out.
_SIGNALS = (
    _Signal(
        name="taint_or_trust_boundary",
        words=r"security|privacy|taint\w*|auth(?:n|z|enticat\w+|ori[sz]\w+)?|secrets?|credentials?|saniti[sz]\w+"
        r"|sinks?|(?:user|untrusted) input|injection|xss|ssrf|vulnerab\w+",
        tools="taint_trace",
        supporting="trust type_trace validate_plan",
        intent="security_taint_audit",
        risk="high",
        use_when="input may reach a dangerous call",
    ),
    _Signal(
        name="runtime_truth_overlay",
        words=r"runtime|production|otel|otlp|opentelemetry|spans?|latency|performance"
        r"|logs|deploy\w*|hot ?paths?",
        tools="runtime_overlay",
        supporting="trace impact panoramic",
        intent="runtime_overlay_audit",
        risk="high",
        use_when="you have spans from a real run",
    ),
    _Signal(
        name="duplication_or_refactor_surface",
        words=r"(?:de)?duplicat\w+|clones?|twins?|extract|refactor\w*|clean ?up|copy.past\w+",
        tools="twins refactor_plan",
        supporting="impact validate_plan surgical_context_v2",
        intent="duplication_refactor",
        risk="high",
        use_when="code is to be merged or split",
    ),
    _Signal(
        name="hidden_temporal_coupling",
        words=r"co-?chang\w+|coupl(?:ing|ed)|history|blast radius|changes? together",
        tools="ghost_edges",
        supporting="timeline impact",
        intent="hidden_coupling_audit",
        risk="medium",
        use_when="files may depend on each other without an import",
    ),
    _Signal(
        name="deep_structure_or_architecture",
        words=r"architectur\w+|audit|^map|map (?:of|the|this|out)|overview|understand"
        r"|system|dependenc(?:y|ies)"
        r"|boundar(?:y|ies)|quality|layer(?:s|ing)",
        tools="ghost_edges twins refactor_plan",
        supporting="layers layer_inspect xray_orient panoramic",
        intent="deep_architecture",
        risk="medium",
        use_when="the question is about the whole design",
    ),
    _Signal(
        name="explicit_retrobuilder_request",
        words=r"retrobuilder|advanced graph|superpowers?",
        tools="ghost_edges taint_trace twins refactor_plan runtime_overlay",
        supporting="layers impact validate_plan",
        intent="deep_architecture",
        risk="medium",
        use_when="they were asked for",
    ),
)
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
    """Goes by the first line, as a pasted report has every word somewhere."""
    headline = query.strip().partition("\n")[0][:_HEADLINE_CHARS]
    matching = [each for each in _SIGNALS if re.search(rf"\b(?:{each.words})\b", headline, re.IGNORECASE)]
    if not matching:
        return None
    first = matching[0]
    main = list(dict.fromkeys(name for each in matching for name in each.tools.split()))
    supporting = dict.fromkeys(name for each in matching for name in each.supporting.split())
    use_when = f"Use when {', or '.join(each.use_when for each in matching)}."
    return Capabilities(
        TaskProfile(first.intent, first.risk, [each.name for each in matching]),
        [AnalysisSuggestion(first.risk, main, list(supporting), use_when)],
        AnalysisPlaybook([_STEPS[name] for name in main]),
    )
