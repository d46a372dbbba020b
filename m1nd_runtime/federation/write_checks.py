"""What an edit of this repository would break in the other members of its federation."""

from collections.abc import Iterator

from m1nd_runtime.federation.view import FederatedView
from m1nd_runtime.graph.users import AMBIGUOUS, constructed_by, constructs
from m1nd_runtime.impact.changes.call_checks import Diagnostic
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.impact.changes.verification import FederatedChecks
from m1nd_runtime.index.snapshot import Node
from m1nd_runtime.languages.facts import Relation


def check_other_members(
    view: FederatedView, after: Overlay, changed_signatures: list[Node]
) -> FederatedChecks:
    broken: list[Diagnostic] = []
    risks = list(_users(view, changed_signatures))
    for repo, name, use in view.dangling_uses({path: after.bindings(path) for path in after.contents}):
        message = f"`{name}` meant {use.target.node_id}, which is gone"
        fault = Diagnostic("dangling_use", use.source.path, use.line, message, repo)
        (risks if use.resolution == AMBIGUOUS else broken).append(fault)
    return FederatedChecks(broken, risks, view.gaps)


def _users(view: FederatedView, changed_signatures: list[Node]) -> Iterator[Diagnostic]:
    snapshot = view.snapshots[view.home]
    for node in changed_signatures:
        classes = constructed_by(snapshot, node) if constructs(snapshot, node) else []
        for repo, use in view.users(view.home, [node, *classes]):
            if use.relation == Relation.CALLS or (use.target == node and use.relation != Relation.IMPORTS):
                message = f"this relies on the former signature of {node.label}"
                yield Diagnostic("possible_caller", use.source.path, use.line, message, repo)
