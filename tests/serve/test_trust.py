"""Each verdict comes from a real condition, and its playbook is followed, as written, back to full trust."""

from contextlib import ExitStack

import pytest

from m1nd_runtime.diagnostics.playbook import PROJECT_PLACEHOLDER
from tests.serving import ToolError, stdio
from tests.support import Repo


class Host:
    """Follows a playbook: it calls the steps' tools, and restarts the server where a step sets a variable."""

    def __init__(self, stack, project):
        self._stack, self._project = stack, str(project)

    def start(self, folder, **env):
        self._stack.close()
        self._folder, self._env = folder, env
        self.agent = self._stack.enter_context(stdio(folder, env=env))
        self.call = self.agent.call
        return self

    def follow(self, playbook):
        for step in playbook["steps"]:
            if "env" in step:
                self.start(self._folder, **self._env | self._filled(step["env"]))
            if "tool" in step:
                reply = self.call(step["tool"], **self._filled(step["arguments"]))
        return reply["verdict"]

    def _filled(self, values):
        return {
            name: self._project if value == PROJECT_PLACEHOLDER else value for name, value in values.items()
        }


@pytest.fixture
def host(shop):
    with ExitStack() as stack:
        yield Host(stack, shop.root)


def test_a_server_in_the_home_folder_indexes_nothing_until_it_is_given_a_project(host, shop, home, tmp_path):
    (home / "secret.py").write_text("def total(): ...\n")
    host.start(
        home, OLDPWD=shop.root, PWD=shop.root, M1ND_WORKSPACE_ROOT="${workspaceFolder}", M1ND_TOOL_TIER="core"
    )
    reply = host.call("seek", query="total")
    assert (reply["results"], reply["agent_runtime_contract"]["trust_mode"]) == ([], "needs_ingest")
    packet = host.call("north", task="total")
    assert (packet["needs"], packet["proof_state"]) == ("needs_ingest", "blocked")
    assert not list((tmp_path / "state").rglob("index.db"))
    limited = host.call("trust_selftest", available_tools=["north", "seek"])
    assert limited["verdict"] == "orientation_only"
    assert host.follow(packet["recovery_playbook"]) == "full_trust"
    assert host.call("seek", query="total")["results"][0]["file_path"] == "shop/cart.py"
    assert host.follow(limited["recovery_playbook"]) == "full_trust"


def test_another_repository(host, shop, tmp_path):
    other = Repo(tmp_path / "other").write({"kiln.py": "def fire(): ...\n"})
    reply = host.start(shop.root, M1ND_WORKSPACE_ROOT=other.root).call(
        "seek", query="total", scope=str(shop.root)
    )
    assert reply["agent_runtime_contract"]["trust_mode"] == "wrong_workspace_binding"
    with pytest.raises(ToolError, match="not a worktree"):
        host.call("seek", query="total", root=str(shop.root))
    spare = Repo(tmp_path / "spare").write({"glaze.py": "def glaze(): ...\n"})
    host.call("federate", repos=[{"name": "spare", "path": str(spare.root)}])
    assert host.call("seek", query="glaze", root="spare")["results"][0]["file_path"] == "glaze.py"
    playbook = host.call(reply["recovery"]["suggested_tool"], **reply["recovery"]["arguments"])
    assert playbook["next_action"] == "select_or_bind_workspace"
    assert host.follow(playbook) == "full_trust"


@pytest.mark.parametrize(
    ("bound", "kind", "files"),
    [("shop", "nested_workspace_binding", 8), ("shop/tax.py", "file_level_binding", 1)],
)
def test_a_part_of_the_repository(host, shop, bound, kind, files):
    host.start(shop.commit().root, M1ND_WORKSPACE_ROOT=shop.root / bound)
    packet = host.call("north", task="vat")
    assert (packet["binding"]["binding_kind"], packet["binding"]["graph_state"]["file_count"]) == (
        kind,
        files,
    )
    assert any("subfolder" in gap or "one file" in gap for gap in packet["honest_gaps"])
    reply = host.call("trust_selftest", scope=str(shop.root))
    mismatch = reply["session_handshake"]["context_guard"]["workspace_binding_mismatch"]
    assert (reply["verdict"], mismatch["binding_kind"], mismatch["partial_scope"]) == (
        "wrong_workspace_binding",
        kind,
        True,
    )
    assert host.follow(reply["recovery_playbook"]) == "full_trust"
    assert host.call("glob", pattern="tests/*", root=str(shop.root))["total_matches"] == 1


def test_a_blocked_reply_on_a_filled_graph_and_a_host_that_hides_tools(host, shop, tmp_path):
    blocked = host.start(shop.root, M1ND_EXPECTED_VERSION="1.2.0").call(
        "seek", query="vat", scope=str(tmp_path)
    )
    reply = host.call("trust_selftest", observed_tool="seek", observed_proof_state=blocked["proof_state"])
    assert (reply["verdict"], reply["status"]) == ("stale_binding_suspected", "warn")
    assert "1.2.0" in reply["binding_fingerprint"]["binary_drift"]
    assert "1.2.0" in host.call("doctor")["warnings"][0]
    assert host.follow(reply["recovery_playbook"]) == "full_trust"

    def shown():
        return [f"mcp__m1nd__{tool.name}" for tool in host.agent.tools()]

    assert host.call("trust_selftest", available_tools=shown())["verdict"] == "full_trust"
    reply = host.call("trust_selftest", available_tools=shown()[:8])
    assert reply["verdict"] == "degraded_host_tool_surface"
    assert "ingest" in reply["session_handshake"]["tool_surface"]["missing_required_tools"]
    assert host.follow(reply["recovery_playbook"]) == "full_trust"
    assert host.call("trust_selftest", available_tools=shown()[:8])["verdict"] == "full_trust"


def test_am_i_stale_compares_with_what_this_agent_was_shown(host, shop):
    host.start(shop.root)
    for name in ("tax", "scale", "utils"):
        host.call("view", file_path=f"shop/{name}.py", agent_id="ada")
    shop.write({"shop/tax.py": "def vat(amount): ...\n"})
    (shop.root / "shop/scale.py").unlink()
    host.call("view", file_path="shop/tax.py", agent_id="bo")
    host.call("seek", query="vat", agent_id="ada")
    reply = host.call("am_i_stale", agent_id="ada")
    assert reply["stale"] == [
        {"path": "shop/scale.py", "reason": "missing"},
        {"path": "shop/tax.py", "reason": "changed"},
    ]
    assert "shop/utils.py" in reply["fresh"]
    assert host.call("am_i_stale", agent_id="bo")["stale"] == []
    host.call("view", file_path="shop/tax.py", agent_id="ada")
    reply = host.call(
        "am_i_stale", agent_id="ada", nodes=["file::shop/tax.py::fn::vat"], files=["nowhere.py"]
    )
    assert (reply["fresh"], reply["unknown"]) == (["shop/tax.py"], ["nowhere.py"])
