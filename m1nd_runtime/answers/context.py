"""A piece of code with its surroundings, and the commands that test it."""

from dataclasses import replace

from m1nd_runtime.graph.references import Ambiguous
from m1nd_runtime.retrieval import context
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.wire import wire_size
from m1nd_runtime.workspace.build_version import PROOF_GATE_VARIABLE, is_on

_TESTS = 3
_TESTS_SHARE = 0.15


def surgical_context(
    call: Call, request: context.ContextRequest, chars: int
) -> context.SurgicalContext | Ambiguous:
    from m1nd_runtime.impact.test_selection.ranking import suggest_tests

    snapshot = call.snapshot
    node = context.locate(snapshot, request, chars)
    if isinstance(node, Ambiguous):
        return node
    if not request.include_tests:
        return context.surgical_context(snapshot, node, request, chars)
    tests = suggest_tests(snapshot, node, _TESTS)
    while tests and wire_size(tests) > chars * _TESTS_SHARE:
        tests.pop()
    return replace(
        context.surgical_context(snapshot, node, request, chars - wire_size(tests)), suggested_tests=tests
    )


def surgical_context_v2(
    call: Call,
    request: context.ContextRequest,
    chars: int,
    *,
    most_files: int,
    lines_per_file: int | None,
    agent_id: str,
) -> context.SurgicalContextV2 | Ambiguous:
    """With the proof gate on, an agent may edit a file only after this has shown it."""
    found = context.surgical_context_v2(
        call.snapshot, request, chars, most_files=most_files, lines_per_file=lines_per_file
    )
    if is_on(PROOF_GATE_VARIABLE) and isinstance(found, context.SurgicalContextV2):
        from m1nd_runtime.edits.checked_writes import note_shown

        note_shown(call, agent_id, found.source.file_path)
    return found
