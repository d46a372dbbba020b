"""An option that would do nothing is refused like any unknown one."""

import json
import subprocess

import pytest

from m1nd_runtime.errors import InvalidInput
from tests.serving import M1ND_MCP, PATIENCE, Wire, environment

EDIT = {"file_path": "shop/tax.py", "new_content": "RATE = 0.19\n"}
STEP = {"action_type": "modify", "file_path": "shop/tax.py"}


def refusal(folder, *flags):
    done = subprocess.run(
        [M1ND_MCP, *flags],
        cwd=folder,
        env=environment(),
        input="",
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize(
    "flag", ["--graph=g", "--plasticity=p", "--domain=code", "--watch-events=e", "--dev"]
)
def test_the_server_refuses_a_flag(repo, flag):
    assert f"unrecognized arguments: {flag}" in refusal(repo.root, flag)


def test_the_server_refuses_a_key_of_its_config(repo):
    repo.write({"server.json": json.dumps({"runtime_dir": "state", "graph_source": "g", "domain": "code"})})
    assert "unknown keys: domain, graph_source. Remove them." in refusal(repo.root, "--config", "server.json")


def test_a_host_entry_s_flags_and_a_config_start_the_server(shop, tmp_path):
    (config := tmp_path / "server.json").write_text(json.dumps({"runtime_dir": str(tmp_path / "own")}))
    with Wire(shop.root, "--stdio", "--no-gui", "--config", config) as server:
        assert server.greet().call("persist", action="status")["graph_path"].startswith(str(tmp_path / "own"))


@pytest.mark.parametrize(
    "line",
    [
        "kickstart --agent-id=me",
        "update apply --no-npm",
        "update verify --channel=beta",
        "update rollback --channel=beta",
        "update rollback --yes",
    ],
)
def test_a_command_refuses_a_flag(m1nd, line):
    done = m1nd(*line.split())
    assert (done.code, f"No such option: {line.split()[-1].partition('=')[0]}" in done.err) == (1, True)


@pytest.mark.parametrize(
    ("tool", "arguments", "complaint"),
    [
        ("persist", {"action": "save"}, "must be one of status, load, checkpoint"),
        ("apply", EDIT | {"description": "why"}, "no parameter 'description'"),
        ("edit_preview", EDIT | {"description": "why"}, "no parameter 'description'"),
        ("apply_batch", {"edits": [EDIT | {"description": "why"}]}, "no field 'description'"),
        ("validate_plan", {"actions": [STEP | {"description": "why"}]}, "no field 'description'"),
        ("federate", {"repos": [{"name": "shop", "path": ".", "adapter": "code"}]}, "no field 'adapter'"),
    ],
)
def test_a_tool_refuses_an_argument(repo, tool, arguments, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        repo.call(tool, **arguments)
