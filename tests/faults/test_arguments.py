import json
from contextlib import closing

import pytest

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.tools import all_tools
from m1nd_runtime.wire import wire_size
from tests.faults.arguments import Caller
from tests.faults.sessions import Server
from tests.support import REPLY_CAP


def test_no_generated_call_ends_in_a_traceback_or_passes_the_cap(tmp_path):
    with closing(Caller(tmp_path, seed=1)) as caller:
        caller.call_each_tool(3)
        for tool in all_tools():
            caller.call_with_each_extreme(tool, share=0.03)
    assert caller.failures == []
    assert (caller.answered + caller.refused).keys() == {tool.name for tool in all_tools()}
    assert len(caller.answered) > 0.8 * len(all_tools()), "too many calls end at the argument checks"


def test_a_reply_that_would_pass_the_cap_is_cut_and_says_where(shop, m1nd):
    files = [f"{'窑/' * 300}{n}" for n in range(60)]
    printed = m1nd("call", "am_i_stale", json.dumps({"files": files}), "--repo", shop.root)
    with Server(shop) as server:
        replies = [printed.json, server.call("am_i_stale", files=files)]
    for reply in replies:
        assert (wire_size(reply) <= REPLY_CAP, reply["checked"]) == (True, 60)
        assert "so it was cut: unknown to " in reply["notices"][-1]


def test_a_reply_may_be_as_large_as_was_asked(shop, m1nd):
    shop.write({"long.txt": "a line of text\n" * 4_000})
    asked = {"tool": "view", "arguments": {"file_path": "long.txt", "max_output_chars": "200000"}}
    reply = m1nd("call", "run_tool", json.dumps(asked), "--repo", shop.root).json
    assert (reply["content"].count("a line of text"), "notices" in reply) == (4_000, False)


def test_an_error_that_quotes_a_long_input_keeps_its_start_and_its_way_out(shop):
    with pytest.raises(M1ndError) as raised:
        shop.call("apply", file_path="\x01" * 4_096, new_content="a")
    assert wire_size(str(raised.value)) < REPLY_CAP / 2
    assert "…" in raised.value.cause
    assert "…" not in raised.value.way_out


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("ingest", {"path": "x" * 300, "adapter": "light"}),
        ("apply", {"file_path": f"{'x' * 300}/a.py", "new_content": "a = 1\n"}),
    ],
)
def test_a_name_too_long_for_the_disk_is_an_error_of_ours(shop, tool, arguments):
    with pytest.raises(M1ndError):
        shop.call(tool, **arguments)
