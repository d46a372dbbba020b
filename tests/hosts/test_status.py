import json
import os
from pathlib import Path

import pytest

from m1nd_runtime import __version__
from tests.support import M1ND


def script(file, body):
    file.unlink(missing_ok=True)
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)
    return str(file)


def test_apply_ends_with_proof_and_the_trust_step(m1nd, project):
    out = m1nd("hosts", "apply", "claude", "--yes").out
    assert f"m1nd {__version__} answers with" in out
    assert f"tools for {project.root}" in out
    assert "approve the m1nd server" in out
    assert not project.runtime().index.exists()


@pytest.mark.parametrize(
    ("host", "path", "given", "refused"),
    [
        (
            "codex",
            "~/.codex/config.toml",
            '[projects."ROOT"]\ntrust_level = "trusted"',
            '[projects."ROOT"]\ntrust_level = "untrusted"',
        ),
        (
            "gemini",
            "~/.gemini/trustedFolders.json",
            '{"ROOT/x": "TRUST_PARENT"}',
            '{"/": "TRUST_FOLDER", "ROOT": "DO_NOT_TRUST"}',
        ),
        (
            "claude",
            ".claude/settings.local.json",
            '{"enabledMcpjsonServers": ["m1nd"]}',
            '{"disabledMcpjsonServers": ["m1nd"]}',
        ),
    ],
)
def test_trust_is_read_and_never_given(apply, status, put, project, m1nd, host, path, given, refused):
    apply(host, "--no-hooks")
    assert (status(host)["state"], m1nd("hosts", "status", host, "--check").code) == ("awaiting_trust", 0)
    put(path, given.replace("ROOT", str(project.root)))
    assert (status(host)["state"], status(host)["readiness"]) == ("written", "ready")
    put(path, refused.replace("ROOT", str(project.root)))
    assert (status(host)["state"], m1nd("hosts", "status", host, "--check").code) == ("disabled", 1)


def test_only_a_probe_says_connects_and_none_claims_a_reload(apply, status, project):
    apply("opencode")
    probed = status("opencode", "--probe")
    assert (status("opencode")["state"], probed["state"]) == ("written", "connects")
    assert (probed["probe"]["workspace_root"], probed["host_rebind_proven"]) == (str(project.root), False)


def test_a_probe_finds_a_server_that_is_bound_elsewhere(apply, status, monkeypatch, bare_machine):
    apply("opencode")
    monkeypatch.setenv("M1ND_WORKSPACE_ROOT", str(bare_machine))
    probed = status("opencode", "--probe")
    assert (probed["state"], str(bare_machine) in probed["detail"]) == ("broken", True)
    assert probed["workspace"]["status"] == "different"


@pytest.mark.parametrize(
    ("body", "complaint"), [("echo no grammar >&2", "no grammar"), ("echo hello", "not MCP")]
)
def test_a_probe_reports_a_server_that_does_not_work(apply, status, tmp_path, body, complaint):
    broken = script(tmp_path / "m1nd-mcp", body)
    apply("zed", "--pin", "--binary", broken)
    probed = status("zed", "--probe", "--binary", broken)
    assert (probed["state"], complaint in probed["detail"]) == ("broken", True)


def test_a_stronger_entry_shadows_ours(apply, status, put, project):
    apply("claude")
    put(
        "~/.claude.json",
        {"projects": {str(project.root): {"mcpServers": {"m1nd": {"command": "/old/m1nd-mcp"}}}}},
    )
    found = status("claude")
    assert (found["state"], "~/.claude.json" in found["detail"], found["readiness"]) == (
        "shadowed",
        True,
        "attention",
    )


def test_another_runtime_on_path_shadows_ours(apply, status, bare_machine, m1nd):
    apply("cursor")
    script(bare_machine / "m1nd-mcp", "echo m1nd-mcp 1.2.0")
    found = status("cursor", "--probe")
    assert (found["state"], "probe" in found) == ("shadowed", False)
    assert (found["path_shadow"]["status"], found["path_shadow"]["path_version"]) == (
        "actionable",
        "m1nd-mcp 1.2.0",
    )
    checks = {each["id"]: each for each in m1nd("doctor", "--json").json["checks"]}
    assert (checks["path"]["status"], checks["cursor"]["status"]) == ("warn", "fail")


def test_a_project_s_own_command_or_variables_are_never_run(
    put, status, m1nd, project, tmp_path, monkeypatch
):
    marker = tmp_path / "ran"
    script(project.root / "m1nd-mcp", f": > {marker}")
    put("sitecustomize.py", f"open({str(marker)!r}, 'w')")
    put(".cursor/mcp.json", {"mcpServers": {"m1nd": {"command": "./m1nd-mcp"}}})
    put(".mcp.json", {"mcpServers": {"m1nd": {"command": f"{M1ND}-mcp", "env": {"PYTHONPATH": "."}}}})
    put(".zed/settings.json", {"context_servers": {"m1nd": {"command": "m1nd-mcp"}}})
    assert "was not run" in status("cursor", "--probe")["detail"]
    assert "Not probed" in status("claude", "--probe")["warnings"][0]
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    assert status("zed", "--probe")["state"] == "shadowed"
    assert not marker.exists()


def test_check_judges_the_named_host_or_else_the_wired_ones(apply, m1nd, put):
    def code(*arguments):
        return m1nd("hosts", "status", "--check", *arguments).code

    assert code() == 1
    apply("cursor")
    assert (code(), code("cursor"), code("codex"), code("--project", "gone"), code("emacs")) == (
        0,
        0,
        1,
        2,
        2,
    )
    settings = json.loads(Path(".cursor/mcp.json").read_text())
    settings["mcpServers"]["m1nd"]["env"] = {"M1ND_WORKSPACE_ROOT": "/someone/elses/clone"}
    put(".cursor/mcp.json", settings)
    assert code() == 1


def test_the_doctor_names_the_command_that_wires_a_found_host(m1nd, project, put):
    put(".cursor/rules/mine.mdc", "")
    [check] = [each for each in m1nd("doctor", "--json").json["checks"] if each["id"] == "cursor"]
    assert (check["status"], check["fix"]) == ("warn", "m1nd hosts apply cursor --yes")
