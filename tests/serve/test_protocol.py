"""What differs between MCP's revisions, with the SDK's client."""

from contextlib import ExitStack

import mcp_types as types
import pytest
from mcp import MCPError

from tests.serving import Owner, ToolError, connected, stdio

MODES = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


def roots_from(folders):
    async def answer(context):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    return answer


def bound(agent):
    return agent.call("health")["binding_fingerprint"]["workspace_root"]


@MODES
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_a_change_of_roots_is_seen_by_the_next_call(shop, repo, tmp_path, mode):
    folders = []
    (start := tmp_path / "start").mkdir()
    with stdio(start, list_roots_callback=roots_from(folders), mode=mode) as agent:
        for roots in ([shop.root], [repo.root], [], [shop.root]):
            folders[:] = roots
            if mode == "legacy":
                agent.portal.call(agent.client.send_roots_list_changed)
            assert bound(agent) == str(roots[0] if roots else start)


def test_a_bridge_passes_a_change_of_roots_on(shop, tmp_path):
    shop.commit().git("worktree", "add", "-q", "-b", "fix", tmp_path / "fix")
    folders = [shop.root]
    options = {"list_roots_callback": roots_from(folders), "mode": "2026-07-28"}
    with Owner(shop.root), stdio(shop.root, "--attach", "auto", **options) as agent:
        assert agent.call("seek", query="vat")["worktree"]["branch"] == "main"
        folders[:] = [tmp_path / "fix"]
        assert agent.call("seek", query="vat")["worktree"]["branch"] == "fix"


def test_roots_that_stay_the_same_leave_an_ingested_project_bound(shop, home):
    with stdio(home, list_roots_callback=roots_from([home]), mode="2026-07-28") as agent:
        agent.call("ingest", path=str(shop.root))
        assert bound(agent) == str(shop.root)


@MODES
def test_an_unknown_tool_is_an_error_of_the_protocol(shop, mode):
    with Owner(shop.root) as owner, ExitStack() as clients:
        for client in (
            stdio(shop.root, mode=mode),
            connected(f"{owner.url}/mcp", mode=mode),
            stdio(shop.root, "--attach", "auto", mode=mode),
            stdio(shop.root, "--attach", "auto", "--read-only", mode=mode),
        ):
            agent = clients.enter_context(client)
            for name, words in [("nroth", "Did you mean north"), ("窑 x", "no tool '窑 x'")]:
                with pytest.raises(MCPError, match=words) as refusal:
                    agent.call(name)
                assert refusal.value.code == -32602
            # These tools exist, so their failures are results, which the model gets to read.
            with pytest.raises(ToolError, match="Did you mean north"):
                agent.call("run_tool", tool="nroth")
            with pytest.raises(ToolError, match="nothing"):
                agent.call("view", file_path="nothing.py")
        assert owner.log == []
