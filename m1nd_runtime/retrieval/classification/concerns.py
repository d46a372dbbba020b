"""The concerns that a task's words raise, such as security or duplication."""

import re
from enum import StrEnum

from m1nd_runtime.retrieval.classification.reports import HEADLINE_CHARS


class Concern(StrEnum):
    """The values appear in replies, as `task_profile.signals`. The most pressing concern comes first."""

    SECURITY = "taint_or_trust_boundary"
    RUNTIME = "runtime_truth_overlay"
    DUPLICATION = "duplication_or_refactor_surface"
    CO_CHANGE = "hidden_temporal_coupling"
    ARCHITECTURE = "deep_structure_or_architecture"
    ALL_ANALYSES = "explicit_retrobuilder_request"


# Words that any task has, such as "source" and "log", are left out.
_WORDS = {
    Concern.SECURITY: r"security|privacy|taint\w*|auth(?:n|z|enticat\w+|ori[sz]\w+)?|secrets?"
    r"|credentials?|saniti[sz]\w+|sinks?|(?:user|untrusted) input|injection|xss|ssrf|vulnerab\w+",
    Concern.RUNTIME: r"runtime|production|otel|otlp|opentelemetry|spans?|latency|performance"
    r"|logs|deploy\w*|hot ?paths?",
    Concern.DUPLICATION: r"(?:de)?duplicat\w+|clones?|twins?|extract|refactor\w*|clean ?up|copy.past\w+",
    Concern.CO_CHANGE: r"co-?chang\w+|coupl(?:ing|ed)|history|blast radius|changes? together",
    Concern.ARCHITECTURE: r"architectur\w+|audit|^map|map (?:of|the|this|out)|overview|understand"
    r"|system|dependenc(?:y|ies)"
    r"|boundar(?:y|ies)|quality|layer(?:s|ing)",
    Concern.ALL_ANALYSES: r"retrobuilder|advanced graph|superpowers?",
}


def concerns_in(text: str) -> list[Concern]:
    """Only the first line counts, as a pasted report has every word somewhere."""
    headline = text.partition("\n")[0][:HEADLINE_CHARS]
    return [each for each in Concern if re.search(rf"\b(?:{_WORDS[each]})\b", headline, re.IGNORECASE)]
