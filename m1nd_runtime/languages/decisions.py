"""Where control flow forks, told from a syntax tree of any grammar."""

import re
from functools import cache

from tree_sitter import Node

_BRANCHES = frozenset(
    """if elif elsif else_if unless guard for foreach for_in for_range enhanced_for while until do do_while
    repeat_while loop catch except rescue conditional ternary case when expression_case type_case
    communication_case switch_case switch_label switch_section switch_entry when_entry match_arm
    switch_expression_arm match_conditional""".split()
)
_NODE_SUFFIX = re.compile(r"_(?:statement|expression|clause|modifier|block|loop)$")
_SHORT_CIRCUITS = frozenset({"&&", "||", "??", "and", "or"})


def decision_lines(root: Node) -> list[int]:
    """A line number for each branch, loop, case, handler and short-circuit operator."""
    found = []
    pending = [root]
    while pending:
        node = pending.pop()
        if _is_branch(node.type) if node.is_named else node.type in _SHORT_CIRCUITS:
            found.append(node.start_point[0] + 1)
        pending += node.children
    return sorted(found)


@cache
def _is_branch(node_type: str) -> bool:
    # Ruby's `do` is a body, its `case` holds the `when`s, and Kotlin's `when_expression` holds its entries.
    if node_type in ("do", "do_block", "case", "when_expression", "for_clause"):
        return False
    return node_type in _BRANCHES or _NODE_SUFFIX.sub("", node_type) in _BRANCHES
