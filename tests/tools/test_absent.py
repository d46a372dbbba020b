import pytest

from m1nd_runtime.errors import NotFound
from m1nd_runtime.tools import all_tools
from m1nd_runtime.tools.registry import _ABSENT


def test_a_tool_of_the_former_version_is_called_absent_and_never_taken_for_a_slip(repo):
    assert not _ABSENT & {each.name for each in all_tools()}
    with pytest.raises(NotFound, match=r"`drift` is a tool of m1nd 1\.2 .* `help` lists"):
        repo.call("drift")
