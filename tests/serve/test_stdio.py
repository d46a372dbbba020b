import json
import shutil
import subprocess
import sys

import mcp_types as types
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from m1nd_runtime import __version__
from m1nd_runtime.serve.framing import Framing
from m1nd_runtime.serve.listing import tool_list
from m1nd_runtime.serve.settings import MAX_MESSAGE_BYTES
from m1nd_runtime.tools import all_tools
from m1nd_runtime.tools.registry import Tier
from m1nd_runtime.wire import wire_size
from tests.serving import HELLO, M1ND_MCP, PATIENCE, ToolError, Wire, environment, stdio, wait_until
from tests.support import Repo

WITH_UNRULY_TOOLS = (
    sys.executable,
    "-c",
    """
import subprocess, sys, time
from m1nd_cli.server import main
from m1nd_runtime.tools.registry import Tier, tool

@tool(tier=Tier.FULL, example={})
def crash(runtime):
    print("noise", flush=True)
    subprocess.run([sys.executable, "-c", "print('noise')"])
    return 1 / 0

@tool(tier=Tier.FULL, example={})
def leave(runtime):
    sys.exit(3)

@tool(tier=Tier.FULL, example={})
def linger(runtime):
    for done in range(60_000):
        runtime.report("Lingering", done)
        time.sleep(0.01)

@tool(tier=Tier.FULL, example={}, edits_files=True)
def scribble(runtime):
    return {"in": runtime.workspace.root}

main()
""",
)


def run_server(*flags, folder=None, **env):
    return subprocess.run(
        [M1ND_MCP, *flags],
        cwd=folder,
        env=environment(**env),
        input="",
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_the_tool_lists_are_small():
    core, default = tool_list(Tier.CORE), tool_list(Tier.ESSENTIAL)
    assert len(core) <= 8
    assert len(default) <= 27
    assert wire_size({"tools": core}) <= 8_000
    assert wire_size({"tools": default}) <= 24_000
    unlisted = {each.name for each in all_tools()} - {each["name"] for each in tool_list(Tier.FULL)}
    assert unlisted == {
        "starting_files",
        *(each.name for each in all_tools() if each.name.startswith("lock_")),
    }


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_client_of_either_protocol_era_is_served(shop, mode):
    with stdio(shop.root, "--stdio", "--no-gui", "--read-only", mode=mode) as agent:
        assert "north(task)" in agent.client.instructions
        hints = {tool.name: tool.annotations for tool in agent.tools()}
        assert (hints["north"].read_only_hint, hints["mission_start"].destructive_hint) == (True, False)
        assert "view" not in hints
        reply = agent.call("seek", query="vat", top_k="1", node_types='["function"]')
        assert (reply["results"][0]["label"], reply["agent_runtime_contract"]) == (
            "vat",
            {"trust_mode": "full_trust"},
        )
        assert "RATE" in agent.call("view", file_path="shop/tax.py")["content"]
        assert (
            "RATE" in agent.call("run_tool", tool="view", arguments='{"file_path": "shop/tax.py"}')["content"]
        )
        for name, arguments, complaint in [
            ("north", {}, r"`task` is missing. A right call is \{"),
            ("north", {"task": "x", "topk": 1}, "Did you mean top_k"),
            ("run_tool", {"tool": "nroth"}, "Did you mean north"),
            ("mission_start", {"task": "x"}, "read-only"),
            ("run_tool", {"tool": "mission_start", "arguments": {"task": "x"}}, "read-only"),
        ]:
            with pytest.raises(ToolError, match=complaint):
                agent.call(name, **arguments)


def test_nothing_that_a_client_sends_or_a_tool_does_ends_the_server(shop):
    with Wire(shop.root, program=WITH_UNRULY_TOOLS) as server:
        assert server.greet().hello["serverInfo"] == {"name": "m1nd-mcp", "version": __version__}
        for data, code in [
            (b'{"jsonrpc": \n', types.PARSE_ERROR),
            (b"\xff\xfe\0\n", types.PARSE_ERROR),
            (b"[" * 200_000 + b"\n", types.PARSE_ERROR),
            (b"[]\n", types.INVALID_REQUEST),
            (b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}\n', types.INVALID_REQUEST),
            (b"x" * (MAX_MESSAGE_BYTES + 1) + b"\n", types.INVALID_REQUEST),
            (b'{"jsonrpc": "2.0", "id": "\\ud800", "method": "dance"}\n', types.METHOD_NOT_FOUND),
        ]:
            server.send(data)
            assert server.reply()["error"]["code"] == code
        assert "ZeroDivisionError" in server.call("crash")["error"]
        assert "SystemExit" in server.call("leave")["error"]
        assert server.call("seek", query="vat \ud800")["results"]

        number = server.begin("tools/call", name="linger", _meta={"progressToken": 1})
        assert json.loads(server.line())["params"]["message"] == "Lingering"
        server.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}})
        assert server.call("health")["status"] == "ok"


@pytest.mark.parametrize("headers", [b"Content-Length: 40\r\n", b"content-type: x\r\ncontent-length: 40\r\n"])
def test_a_client_that_frames_with_headers_is_refused_and_not_left_waiting(shop, capfd, headers):
    with Wire(shop.root) as server:
        server.send(headers + b'\r\n{"jsonrpc":"2.0","id":9,"method":"ping"}')
        message = server.reply()["error"]["message"]
        assert server.process.wait(PATIENCE) == 1
    assert message.endswith("Send one JSON-RPC message on each line.")
    assert capfd.readouterr().err == f"m1nd-mcp: {message}\n"


@given(st.lists(st.integers(0, 60)), st.integers(1, 50))
def test_messages_are_found_however_the_bytes_arrive(sizes, chunk):
    stream = b"".join(b"x" * size + b"\n" for size in sizes)
    framing = Framing(40)
    found = [
        each for start in range(0, len(stream), chunk) for each in framing.feed(stream[start : start + chunk])
    ]
    assert found == [b"x" * size if size <= 40 else None for size in sizes if size]


def test_the_start_loads_no_engine(shop, tmp_path):
    lines = [{"id": 1, "method": "initialize", "params": HELLO}, {"id": 2, "method": "tools/list"}]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", M1ND_MCP],
        cwd=shop.root,
        env=environment(),
        input="\n".join(json.dumps({"jsonrpc": "2.0", **line}) for line in lines),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, [json.loads(line)["id"] for line in done.stdout.splitlines()]) == (0, [1, 2])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "m1nd_runtime.serve.service" in imported
    assert not imported & {"m1nd_runtime.index.index", "igraph", "tree_sitter", "typer", "git"}
    assert not (tmp_path / "state/cache/projects").exists()


def test_the_server_exits_with_its_parent_though_its_input_stays_open(shop):
    parent = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", M1ND_MCP)
    with Wire(shop.root, program=parent) as host:
        server = psutil.Process(host.greet().call("health")["binding_fingerprint"]["process_id"])
        host.process.kill()
        wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE, 20)


def test_a_version_can_be_pinned_and_bad_flags_are_refused(tmp_path):
    assert run_server("--version").stdout.startswith(f"m1nd-mcp {__version__}")
    refused = run_server(M1ND_EXPECTED_VERSION="1.2.0", M1ND_STRICT_VERSION=1)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    for flags in (
        ["--port", "99999"],
        ["--stdoi"],
        ["--serve", "--attach", "auto"],
        ["--repo", tmp_path / "no"],
    ):
        done = run_server(*flags)
        assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def roots(*folders):
    async def answer(context):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    return answer


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_client_s_roots_beat_the_working_folder(shop, repo, mode):
    with stdio(repo.root, list_roots_callback=roots(shop.root), mode=mode) as agent:
        bound = agent.call("health")["binding_fingerprint"]
    assert (bound["workspace_root"], bound["workspace_root_source"]) == (str(shop.root), "client_roots")


def test_one_server_answers_for_each_worktree(shop, tmp_path):
    shop.commit().git("worktree", "add", "-q", "-b", "fix", "trees/fix")
    fix = Repo(shop.root / "trees/fix").write({"shop/refund.py": "def refund(): ...\n"})
    options = {"env": {"M1ND_WORKSPACE_ROOT": shop.root}, "list_roots_callback": roots(fix.root)}
    with stdio(tmp_path, program=WITH_UNRULY_TOOLS, **options) as agent:
        here, there = (
            agent.call("glob", pattern="**/refund.py", **root) for root in ({}, {"root": str(shop.root)})
        )
        assert (here["total_matches"], here["worktree"]) == (1, {"root": str(fix.root), "branch": "fix"})
        assert (there["total_matches"], there["worktree"]["branch"]) == (0, "main")
        with pytest.raises(ToolError, match=r"`root` is missing.*several worktrees"):
            agent.call("scribble")
        assert agent.call("scribble", root=str(fix.root / "shop"))["in"] == str(fix.root)
        shutil.rmtree(fix.root)
        with pytest.raises(ToolError, match="does not exist any more"):
            agent.call("glob", pattern="*")
        assert "worktree" not in agent.call("glob", pattern="*", root=str(shop.root))
