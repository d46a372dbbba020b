import json
import os
import socket
import stat
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from mcp import MCPError

from m1nd_runtime.errors import InvalidInput
from m1nd_runtime.serve.instances import live_instances, stop_instance
from m1nd_runtime.serve.settings import MAX_MESSAGE_BYTES
from m1nd_runtime.serve.unix_socket import bind_socket
from tests.serving import HELLO, M1ND_MCP, PATIENCE, Owner, ToolError, connected, environment, stdio
from tests.support import Repo


def web(owner, **headers):
    return httpx.Client(base_url=owner.url, headers=headers, trust_env=False, timeout=PATIENCE)


def refusal(folder, *flags):
    done = subprocess.run(
        [M1ND_MCP, *flags],
        cwd=folder,
        env=environment(),
        input="",
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_many_clients_share_one_owner_and_lose_no_write(shop, tmp_path):
    with Owner(shop.root, "--event-log", tmp_path / "events") as owner, web(owner) as http:
        mission = http.post("/api/tools/mission_start", json={"task": "vat"}).json()["mission_id"]

        def work(number):
            with connected(f"{owner.url}/mcp", mode=["legacy", "auto"][number % 2]) as agent:
                for turn in range(4):
                    shop.write({f"own{number}.py": f"def f{number}_{turn}(): ...\n"})
                    assert agent.call("search", query=f"f{number}_{turn}")["total_matches"] == 1
                    agent.call("mission_next", mission_id=mission, last_event={"type": "seek"})

        with ThreadPoolExecutor(6) as threads:
            list(threads.map(work, range(6)))
        assert http.post("/api/tools/mission_close", json={"mission_id": mission}).json()["event_count"] == 24
        assert http.get("/api/health").json()["queries_processed"] == 50
        assert http.get("/api/tools").json()["tools"][0]["inputSchema"]["type"] == "object"

        with http.stream("GET", "/api/events") as stream:
            lines = stream.iter_lines()
            next(lines)
            shop.write({"shop/tax.py": "RATE = 1\n"})
            event = json.loads(
                next(line for line in lines if line.startswith("data: ") and "graph_" in line)[6:]
            )
            assert (event["event_type"], event["root"]) == ("graph_changed", str(shop.root))
            assert f"in use by the m1nd owner of {shop.root}" in refusal(
                shop.root, "--serve", "--port", owner.port
            )
            (instance,) = live_instances()
            assert stop_instance(instance)
        assert (owner.process.wait(20), owner.log) == (0, [])
    assert (tmp_path / "events").read_text().count('"tool_result"') == 50


def test_the_owner_turns_strangers_and_bad_requests_away(shop):
    assert "M1ND_API_KEY" in refusal(shop.root, "--serve", "--port", "0", "--bind", "0.0.0.0")
    key = {"M1ND_API_KEY": "sesame"}
    with Owner(shop.root, env=key) as owner, web(owner, Authorization="Bearer sesame") as http:
        for path in ("/mcp", "/api/health", "/api/events", "/api/tools/health"):
            for headers, status in [
                ({"Host": "rebound.example"}, 403),
                ({"Host": "127.0.0.1.rebound.example"}, 403),
                ({"Origin": "http://page.example"}, 403),
                ({"Origin": "http://127.0.0.1:1"}, 403),
                ({"Origin": "null"}, 403),
                ({"Authorization": "Bearer sesam"}, 401),
                ({"Authorization": ""}, 401),
            ]:
                assert http.post(path, headers=headers).status_code == status
        json_headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        for path in ("/mcp", "/api/tools/health"):
            assert http.post(path, content=b"{", headers=json_headers).status_code == 400
            assert (
                http.post(path, content=b" " * (MAX_MESSAGE_BYTES + 1), headers=json_headers).status_code
                == 413
            )
        assert http.post("/api/tools/nroth").status_code == 404
        assert http.get("/api/health", headers={"Origin": owner.url}).json()["status"] == "ok"
        with (
            stdio(shop.root, env={"M1ND_ATTACH_URL": owner.url}) as agent,
            pytest.raises(ToolError, match="API_KEY"),
        ):
            agent.call("run_tool", tool="health")
        with stdio(shop.root, "--attach", owner.url, env=key) as agent:
            assert agent.call("health")["binding_fingerprint"]["process_id"] == owner.process.pid


def test_a_bridge_survives_its_owner_s_restart(shop):
    assert "No m1nd owner is running" in refusal(shop.root, "--attach", "auto")
    shop.write({"notes.md": "one\u2028two\n"})
    with Owner(shop.root) as first, stdio(shop.root / "shop", "--attach", "auto", mode="legacy") as agent:
        heard = []

        async def listen(*progress):
            heard.append(progress)

        mission = agent.call("mission_start", on_progress=listen, task="vat")["mission_id"]
        assert heard
        assert "north" in [tool.name for tool in agent.tools()]
        assert "one\u2028two" in agent.call("view", file_path="notes.md")["content"]
        with pytest.raises(MCPError, match="no tool '窑'"):
            agent.call("窑")
        first.process.kill()
        with ThreadPoolExecutor(1) as thread:
            first.process.wait()
            during = thread.submit(agent.call, "mission_close", mission_id=mission)
            with Owner(shop.root):
                # On a loaded machine the new owner may take longer to start than a bridge waits.
                late = "does not answer" in str(during.exception())
                packet = agent.call("mission_close", mission_id=mission) if late else during.result()
                assert packet["mission_id"] == mission
                (bridge,) = [each for each in live_instances() if each.mode == "bridge"]
                if os.path.exists(maps := f"/proc/{bridge.pid}/maps"):
                    assert not any(
                        name in Path(maps).read_text() for name in ("index.db", "igraph", "tree_sitter")
                    )


def test_a_bridge_from_another_workspace_is_told_so(shop, tmp_path):
    other = Repo(tmp_path / "other").write({"kiln.py": "def vat(): ...\n"}).commit()
    shop.commit().git("worktree", "add", "-q", "-b", "fix", tmp_path / "fix")
    with Owner(shop.root) as owner:
        with stdio(other.root, "--attach", owner.url) as agent:
            reply = agent.call("seek", query="vat")
            assert (reply["results"], reply["agent_runtime_contract"]["trust_mode"]) == (
                [],
                "wrong_workspace_binding",
            )
            assert agent.call("north", task="vat")["binding"]["trust_mode"] == "wrong_workspace_binding"
            with pytest.raises(ToolError, match=f"you work in {other.root}"):
                agent.call("mission_start", task="vat")
            assert agent.call("seek", query="vat", root=str(shop.root))["results"]
        with stdio(tmp_path / "fix", "--attach", "auto") as agent:
            assert agent.call("seek", query="vat")["worktree"]["branch"] == "fix"


def test_the_socket_is_private_and_speaks_lines(shop):
    # A socket's path may have about 100 bytes, which pytest's folders exceed.
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/m1nd.sock"
        bind_socket(path).close()
        with Owner(shop.root, "--socket", path) as owner, socket.socket(socket.AF_UNIX) as line:
            assert stat.S_IMODE(os.stat(path).st_mode) == 0o600
            with pytest.raises(InvalidInput, match="in use by another server"):
                bind_socket(path)
            with socket.socket(socket.AF_UNIX) as framed:
                framed.settimeout(20)
                framed.connect(path)
                framed.sendall(b"Content-Length: 2\r\n\r\n{}")
                with framed.makefile("rb") as replies:
                    assert "on each line" in json.loads(replies.read())["error"]["message"]
            line.connect(path)
            call = {"name": "seek", "arguments": {"query": "vat"}}
            messages = [
                {"id": 1, "method": "initialize", "params": HELLO},
                {"id": 2, "method": "tools/call", "params": call},
            ]
            line.sendall(
                b"oops\n"
                + b"".join(json.dumps({"jsonrpc": "2.0", **each}).encode() + b"\n" for each in messages)
            )
            with line.makefile("rb") as replies:
                broken, _, found = (json.loads(replies.readline()) for _ in range(3))
            assert (broken["error"]["code"], "shop/tax.py" in found["result"]["content"][0]["text"]) == (
                -32700,
                True,
            )
            owner.process.terminate()
            assert (owner.process.wait(20), os.path.exists(path)) == (0, False)
        Path(path).write_text("mine")
        with pytest.raises(InvalidInput, match="left alone"):
            bind_socket(path)


def test_the_agent_commands_answer_alike_through_another_process(shop, m1nd, monkeypatch, repo):
    def ask(*arguments):
        reply = m1nd("agent", *arguments, "--repo", shop.root).json
        results = [
            {name: value for name, value in each.items() if name != "elapsed_ms"} for each in reply["results"]
        ]
        return reply, (reply["summary"], reply.get("anchors"), results)

    assert "No m1nd owner" in m1nd("agent", "trust", "--shared-runtime", "--repo", shop.root).err
    assert (
        "did not answer as an MCP server"
        in m1nd("agent", "trust", "--binary", "false", "--repo", shop.root).err
    )
    with Owner(shop.root) as owner, web(owner) as http:
        monkeypatch.setenv("M1ND_WORKSPACE_ROOT", str(repo.root))
        assert (
            m1nd("agent", "trust", "--shared-runtime", "--repo", shop.root).json["trust"]["verdict"]
            == "needs_ingest"
        )
        for question in [
            ("first-minute",),
            *(("orient", "--query", "total", "--tool", tool) for tool in ("seek", "search", "activate")),
            ("orient", "--query", "shop/*.py"),
            ("context", "--query", "no_such_name Cart.total"),
        ]:
            assert ask(*question, "--shared-runtime")[1] == ask(*question)[1]
        assert http.get("/api/health").json()["queries_processed"] > 12
    reply, answer = ask("first-minute", "--query", "rounded total", "--binary", M1ND_MCP)
    assert answer == ask("first-minute", "--query", "rounded total")[1]
    assert (reply["runtime"]["binary"], "--binary" in reply["next_actions"][0]) == (M1ND_MCP, True)
    assert (
        m1nd("kickstart", "--repo", shop.root, "--binary", M1ND_MCP).json["next_action"] == "ready_to_query"
    )
