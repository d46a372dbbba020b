"""A piece of code with its surroundings, and the commands that test it."""

from dataclasses import replace

from m1nd_runtime.graph.references import Ambiguous
from m1nd_runtime.impact.test_selection.ranking import suggest_tests
from m1nd_runtime.index.snapshot import Snapshot
from m1nd_runtime.retrieval import context
from m1nd_runtime.wire import wire_size

_TESTS = 3
_TESTS_SHARE = 0.15


def surgical_context(
    snapshot: Snapshot, target: context.ContextRequest, chars: int
) -> context.SurgicalContext | Ambiguous:
    node = context.locate(snapshot, target, chars)
    if isinstance(node, Ambiguous):
        return node
    if not target.include_tests:
        return context.surgical_context(snapshot, node, target, chars)
    tests = suggest_tests(snapshot, node, _TESTS)
    while tests and wire_size(tests) > chars * _TESTS_SHARE:
        tests.pop()
    return replace(
        context.surgical_context(snapshot, node, target, chars - wire_size(tests)), suggested_tests=tests
    )
