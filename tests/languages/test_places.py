import re

import pytest

from m1nd_runtime.languages.syntax import parse_tree
from m1nd_runtime.languages.syntax_context import is_never_a_member


@pytest.mark.parametrize(
    ("grammar", "source", "expected"),
    [
        ("rust", "fn f(add: bool) { let mut add = Bag::add; bag.add(); }", [True, True, False, False]),
        ("rust", "mod m { fn add() {} fn f() { let x = add; } }", [False, False]),
        ("go", "func f(x, add int) { var add = bag.add; _ = Bag{add: 1} }", [True, True, False, False]),
        ("javascript", "function f(add) { bag.add(add) }", [True, False, True]),
    ],
)
def test_a_local_is_told_from_a_member_of_its_name(grammar, source, expected):
    root = parse_tree(grammar, source.encode())
    found = [is_never_a_member(grammar, root, *word.span()) for word in re.finditer("add", source)]
    assert found == expected
