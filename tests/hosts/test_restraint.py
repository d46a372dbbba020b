"""What `hosts apply` and `hosts remove` leave alone."""

import shlex
from pathlib import Path

import pytest

from tests.hosts.test_status import script
from tests.support import Repo


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()} - {".gitconfig"}


@pytest.mark.parametrize("is_wired", [False, True])
def test_a_server_that_does_not_start_changes_nothing(m1nd, apply, everything, tmp_path, is_wired):
    if is_wired:
        apply("claude", "codex")
    before, broken = everything(), script(tmp_path / "m1nd-mcp", "echo no grammar >&2")
    report = m1nd("hosts", "apply", "claude", "zed", "--pin", "--binary", broken, "--yes", "--json").failure
    assert ["no grammar" in each["description"] for each in report["blocked_actions"]] == [True, True]
    assert (everything(), report["files"]) == (before, [])


def test_arguments_that_the_server_refuses_are_not_written(m1nd, project, monkeypatch):
    monkeypatch.setenv("M1ND_MCP_ARGS", "--no-such-flag")
    assert m1nd("hosts", "apply", "cursor", "--yes").code == 1
    assert not Path(".cursor").exists()


def test_an_entry_that_is_not_run_still_has_its_program_tried(m1nd, put, tmp_path):
    entry = put(".cursor/mcp.json", {"mcpServers": {"m1nd": {"command": "m1nd-mcp", "env": {"A": "b"}}}})
    before, broken = entry.read_text(), script(tmp_path / "m1nd-mcp", "exit 3")
    assert m1nd("hosts", "apply", "cursor", "--pin", "--binary", broken, "--yes").code == 1
    assert entry.read_text() == before


def test_skills_that_cannot_be_installed_are_a_failure(m1nd, put):
    put(".claude/skills", "a file")
    assert "is not a folder" in m1nd("install-skills", "claude", "--json").failure[0]["error"]


def test_in_a_subfolder_the_checkout_is_meant(m1nd, apply, remove, project, monkeypatch):
    monkeypatch.chdir("shop")
    before = files_in(Path())
    assert m1nd("hosts", "apply", "claude").out.startswith(f"In {project.root}\n")
    apply("claude")
    m1nd("install-skills")
    assert (files_in(Path()), Path("../.mcp.json").exists(), Path("../.m1nd").exists()) == (
        before,
        True,
        True,
    )
    assert m1nd("hosts", "status", "--check").code == 0
    assert m1nd("hosts", "plan", "--json").json["project_dir"] == str(project.root)
    assert [each["detail"] for each in m1nd("doctor", "--json").json["checks"] if each["id"] == "claude"] == [
        ".mcp.json awaits the host's trust prompt"
    ]
    remove("claude")
    assert not Path("../.mcp.json").exists()


def test_a_subfolder_that_was_wired_by_itself_is_named_on_removal(m1nd, apply, remove, monkeypatch):
    monkeypatch.chdir("shop")
    apply("cursor", "--project", ".")
    [advice] = remove("cursor")["next_actions"]
    assert Path(".cursor/mcp.json").exists()
    m1nd(*shlex.split(advice.partition(": m1nd ")[2]))
    assert not Path(".cursor").exists()


@pytest.mark.parametrize("is_on_path", [True, False])
@pytest.mark.parametrize("scope", ["project", "user"])
def test_all_writes_nothing_user_wide_for_absent_hosts(
    m1nd, apply, put, home, bare_machine, scope, is_on_path
):
    put(".clinerules/team.md", "")
    put(".hermes.md", "")
    if not is_on_path:
        (bare_machine / "m1nd-mcp").unlink()
    report = apply("--scope", scope)
    assert m1nd("install-skills", "all", "--scope", scope).code == 0
    assert (report["ok"], files_in(home)) == (True, set())
    assert "Cline is not installed" in " ".join(report["warnings"])
    assert Path(".codex/config.toml").exists() == (is_on_path and scope == "project")


def test_a_host_that_is_installed_or_named_gets_its_user_wide_files(apply, home, bare_machine):
    script(bare_machine / "codex", "exit 0")
    apply("all", "antigravity")
    assert files_in(home) == {".codex/hooks.json", ".gemini/config/mcp_config.json"}


def test_a_folder_that_m1nd_made_does_not_pass_for_a_host(apply, home):
    (home / ".cursor").mkdir()
    for _ in range(2):
        apply("--scope", "user")
    assert ((home / ".claude/skills").exists(), (home / ".claude.json").exists()) == (True, False)


def test_everywhere_spares_what_git_tracks_and_says_how_to_remove_it(
    m1nd, apply, remove, project, home, tmp_path, monkeypatch
):
    other = Repo(tmp_path / "other").write({"a.py": ""}).commit()
    apply("claude", "codex")
    apply("claude", "--project", other.root)
    project.commit()
    monkeypatch.chdir(tmp_path)
    assert f"that git tracks in {project.root}" in m1nd("hosts", "remove", "--everywhere").out
    report = remove("--everywhere")
    [kept] = report["kept"]
    assert (kept["checkout"], str(project.root / ".mcp.json") in kept["files"]) == (str(project.root), True)
    assert (project.git("status", "--short"), other.git("status", "--short"), files_in(home)) == (
        "",
        "",
        set(),
    )
    assert not (project.root / ".claude/settings.local.json").exists()
    m1nd(*shlex.split(report["next_actions"][-1].partition(": m1nd ")[2]))
    assert not (project.root / ".mcp.json").exists()


def test_everywhere_spares_a_checkout_that_git_will_not_speak_of(apply, remove, project):
    apply("cursor")
    project.commit().write({".git/index": "damaged"})
    assert (remove("--everywhere")["files"], Path(".cursor/mcp.json").exists()) == ([], True)
