import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from m1nd_cli.hosts.catalog import HOSTS
from m1nd_cli.hosts.formats.tree import lookup
from m1nd_cli.hosts.ledger import ledger_file
from m1nd_cli.hosts.machine import Machine
from m1nd_runtime.memory.embeddings.embedders import MODEL_VARIABLE
from m1nd_runtime.memory.storage.named_stores import DATABASE_VARIABLE, STORE_VARIABLE
from m1nd_runtime.workspace.binding import Workspace
from m1nd_runtime.workspace.build_version import READ_ONLY_VARIABLE
from tests.support import M1ND, Repo, run_m1nd

VSCODE = "~/.config/Code/User"
# For each host: the file that a plain `apply` writes, the one for --scope user, and the key of its servers.
FILES = {
    "codex": (".codex/config.toml", "~/.codex/config.toml", "mcp_servers"),
    "claude": (".mcp.json", "~/.claude.json", "mcpServers"),
    "gemini": (".gemini/settings.json", "~/.gemini/settings.json", "mcpServers"),
    "antigravity": (None, "~/.gemini/config/mcp_config.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "~/.cursor/mcp.json", "mcpServers"),
    "windsurf": (".devin/mcp_config.json", "~/.config/devin/mcp_config.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", f"{VSCODE}/mcp.json", "servers"),
    "copilot-cli": (".mcp.json", "~/.copilot/mcp-config.json", "mcpServers"),
    "zed": (".zed/settings.json", "~/.config/zed/settings.json", "context_servers"),
    "cline": (None, "~/.cline/data/settings/cline_mcp_settings.json", "mcpServers"),
    "roo": (
        ".roo/mcp.json",
        f"{VSCODE}/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        "mcpServers",
    ),
    "continue": (".continue/mcpServers/m1nd.json", "~/.continue/mcpServers/m1nd.json", "mcpServers"),
    "opencode": ("opencode.json", "~/.config/opencode/opencode.json", "mcp"),
    "amazonq": (".amazonq/mcp.json", "~/.aws/amazonq/mcp.json", "mcpServers"),
    "kiro": (".kiro/settings/mcp.json", "~/.kiro/settings/mcp.json", "mcpServers"),
    "hermes": (None, "~/.hermes/config.yaml", "mcp_servers"),
    "pi": (".pi/mcp.json", "~/.pi/agent/mcp.json", "mcpServers"),
}


def entry(host, path, *before):
    tree = HOSTS[host].syntax.parse(Path(path).expanduser().read_text())
    return lookup(tree, (*before, FILES[host][2], "m1nd"))


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("host", FILES)
def test_a_host_is_wired_once_and_unwired_without_a_trace(
    host, scope, project, apply, remove, status, everything, tmp_path
):
    before = everything()
    assert apply(host, "--scope", scope)["ok"]
    file = (FILES[host][0] if scope == "project" else None) or FILES[host][1]
    written = json.dumps(entry(host, file))
    assert ("m1nd-mcp" in written, str(project.root) in written) == (True, False)
    assert status(host)["state"] in ("written", "awaiting_trust")
    for name in project.git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]:
        assert not any(str(path) in Path(name).read_text() for path in (tmp_path, Path(M1ND).parent))

    wired, again = everything(), apply(host, "--scope", scope)
    assert (again["changed_files"], everything()) == ([], wired)
    assert remove(host, "--scope", scope)["ok"]
    assert everything() == before


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        (
            "claude",
            ".mcp.json",
            '{"mcpServers": {"db": {"env": {"A": "1", "DB_PASSWORD": "plain words"}}}}\n',
        ),
        ("codex", ".codex/config.toml", '[mcp_servers.db]\nenv = { A = "1", DB_PASSWORD = "plain words" }\n'),
    ],
)
def test_a_diff_masks_a_password_that_looks_like_words(m1nd, put, host, file, text):
    put(file, text)
    shown = m1nd("hosts", "apply", host).out
    assert ("DB_PASSWORD" in shown, "plain words" in shown) == (True, False)


def test_without_yes_the_diff_is_shown_and_nothing_is_written(m1nd, put, everything):
    put(".mcp.json", '{\n  "mcpServers": {\n    "db": {"env": {"DB_TOKEN": "hunter2-hunter2"}}\n  }\n}\n')
    before, ran = everything(), m1nd("hosts", "apply", "claude")
    assert ('+      "command": "m1nd-mcp",' in ran.out, "--yes" in ran.out, "hunter2" in ran.out) == (
        True,
        True,
        False,
    )
    assert (everything(), ledger_file().exists()) == (before, False)


def test_a_changed_file_is_backed_up_outside_the_project(apply, put, project):
    original = put(".mcp.json", {"mcpServers": {}}).read_bytes()
    [backup] = [Path(each["backup"]) for each in apply("claude", "--no-hooks")["files"] if "backup" in each]
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (original, 0o600)
    assert not backup.is_relative_to(project.root)


def test_all_is_the_five_and_each_host_that_is_found(m1nd, put, home, bare_machine):
    put(".zed/settings.json", "{}")
    (home / ".hermes").mkdir()
    (bare_machine / "opencode").symlink_to(M1ND)
    listed = {row["host"] for row in m1nd("hosts", "--json").json["hosts"]}
    assert listed == {"codex", "claude", "gemini", "antigravity", "generic", "zed", "hermes", "opencode"}


def test_committed_files_serve_a_clone_and_a_worktree_under_another_home(apply, project, tmp_path):
    apply("claude", "codex", "cursor", "opencode")
    project.commit()
    assert ".claude/settings.local.json" not in project.git("ls-files")
    project.git("clone", "-q", ".", tmp_path / "clone")
    project.git("worktree", "add", "-q", tmp_path / "tree")
    (tmp_path / "other").mkdir()
    stranger = os.environ | {"HOME": str(tmp_path / "other"), "M1ND_HOME": str(tmp_path / "other/state")}
    for copy in (tmp_path / "clone", tmp_path / "tree"):
        done = run_m1nd(
            "hosts",
            "status",
            "claude,codex,cursor,opencode",
            "--probe",
            "--check",
            "--json",
            cwd=copy,
            env=stranger,
        )
        assert done.returncode == 0
        assert {row["probe"]["workspace_root"] for row in json.loads(done.stdout)["hosts"]} == {str(copy)}
    clone = Repo(tmp_path / "clone")
    run_m1nd(
        "hosts", "apply", "claude,codex,cursor,opencode", "--yes", "--no-probe", cwd=clone.root, env=stranger
    )
    assert clone.git("status", "--porcelain") == ""


def test_off_path_the_entry_goes_to_a_private_file_and_says_why(apply, project, bare_machine, status):
    (bare_machine / "m1nd-mcp").unlink()
    report = apply("claude", "codex", "kiro")
    local = entry("claude", "~/.claude.json", "projects", str(project.root))
    assert (local["command"], local["env"]) == (f"{M1ND}-mcp", {"M1ND_WORKSPACE_ROOT": str(project.root)})
    assert "env" not in entry("codex", "~/.codex/config.toml")
    assert not any(map(os.path.exists, (".mcp.json", ".codex", ".kiro/settings")))
    assert "not on PATH" in report["warnings"][0]
    assert [(each["host"], "--pin" in each["description"]) for each in report["blocked_actions"]] == [
        ("kiro", True)
    ]

    (bare_machine / "m1nd-mcp").symlink_to(f"{M1ND}-mcp")
    apply("claude")
    assert (status("claude")["config"]["file"], Path("~/.claude.json").expanduser().exists()) == (
        str(project.root / ".mcp.json"),
        False,
    )


def test_off_path_a_committed_entry_is_not_rewritten(apply, bare_machine):
    apply("codex")
    committed = Path(".codex/config.toml").read_text()
    (bare_machine / "m1nd-mcp").unlink()
    assert "--pin" in apply("codex")["blocked_actions"][0]["description"]
    assert Path(".codex/config.toml").read_text() == committed


def test_pin_and_tier(apply, project, m1nd):
    assert "Do not commit" in apply("cursor", "--pin", "--tier", "core")["warnings"][0]
    pinned = entry("cursor", ".cursor/mcp.json")
    assert pinned["env"] == {"M1ND_WORKSPACE_ROOT": str(project.root), "M1ND_TOOL_TIER": "core"}
    assert m1nd("hosts", "status", "cursor", "--probe", "--json").json["hosts"][0]["probe"]["tool_count"] <= 8
    apply("cursor")
    assert entry("cursor", ".cursor/mcp.json")["env"] == {
        "M1ND_WORKSPACE_ROOT": "${workspaceFolder}",
        "M1ND_TOOL_TIER": "core",
    }
    apply("cursor", "--tier", "essential")
    assert list(entry("cursor", ".cursor/mcp.json")["env"]) == ["M1ND_WORKSPACE_ROOT"]


def test_what_the_user_added_to_our_entry_is_kept(apply, put):
    text = '[mcp_servers.m1nd]\ncommand = "/old/m1nd-mcp" # mine\nargs = ["--read-only"]\ntimeout = 9\n'
    file = put(".codex/config.toml", text)
    apply("codex")
    assert file.read_text().startswith(text.replace("/old/", ""))


def test_older_and_nested_shapes_of_our_entry_are_updated(apply, put, status):
    put(
        ".zed/settings.json",
        {"context_servers": {"m1nd": {"command": {"path": "/old/m1nd-mcp", "args": []}}}},
    )
    put(
        FILES["cline"][1],
        {"mcpServers": {"m1nd": {"transport": {"type": "stdio", "command": "old"}, "timeout": 5}}},
    )
    put("opencode.jsonc", {"mcp": {"m1nd": {"type": "remote", "url": "http://127.0.0.1:1337/mcp"}}})
    apply("zed", "cline", "opencode")
    assert [status(host)["state"] for host in ("zed", "cline", "opencode")] == ["written"] * 3
    assert set(entry("cline", FILES["cline"][1])) == {"transport", "timeout"}
    assert entry("opencode", "opencode.jsonc") == {
        "type": "local",
        "command": ["m1nd-mcp", "--stdio", "--no-gui"],
    }


def test_removing_one_host_leaves_what_another_uses_even_with_no_record(apply, remove, status):
    apply("codex", "opencode", "claude")
    ledger_file().unlink()
    assert "OpenCode also uses" in remove("codex")["warnings"][0]
    assert [status(host)["state"] for host in ("codex", "opencode")] == ["missing", "written"]
    assert (status("opencode")["agent_pack"]["installed"], "m1nd" in Path("AGENTS.md").read_text()) == (
        True,
        True,
    )
    remove("opencode", "claude")
    assert (list(Path().glob(".*/skills/*")), Path("AGENTS.md").exists()) == ([], False)


def test_a_user_wide_hook_stays_until_the_last_project_goes(apply, remove, tmp_path):
    other = Repo(tmp_path / "other").commit().root
    apply("gemini")
    apply("gemini", "--project", other)
    remove("gemini")
    assert "hook gemini" in Path("~/.gemini/settings.json").expanduser().read_text()
    remove("gemini", "--project", other)
    assert not Path("~/.gemini").expanduser().exists()


def test_remove_everywhere_undoes_every_project_and_scope_and_keeps_the_data(
    apply, remove, project, everything, tmp_path
):
    other, gone = Repo(tmp_path / "other").root, Repo(tmp_path / "gone").root
    data = project.runtime().folders.data
    data.mkdir(parents=True)
    (data / "memory").write_text("kept")
    before = everything()
    apply(*HOSTS, "--prompt-hook")
    apply(*HOSTS, "--scope", "user")
    apply("claude", "codex", "--project", other)
    apply("claude", "--project", gone)
    shutil.rmtree(gone)
    assert remove("--everywhere")["ok"]
    assert (everything(), list(other.iterdir()), gone.exists()) == (before, [], False)
    assert ((data / "memory").read_text(), json.loads(ledger_file().read_text())["claims"]) == ("kept", [])


def test_a_record_of_format_1_is_still_undone(remove, put, project):
    fixture = (Path(__file__).parent / "ledger-v1.json").read_text()
    ledger_file().parent.mkdir(parents=True, exist_ok=True)
    ledger_file().write_text(fixture.replace("/project", str(project.root)))
    put(".mcp.json", {"mcpServers": {"m1nd": {"command": "m1nd-mcp"}}})
    put("AGENTS.md", "Mine.\n\n[//]: # (m1nd:begin)\n\nAn older rule.\n\n[//]: # (m1nd:end)\n")
    remove("--everywhere")
    assert (Path(".mcp.json").exists(), Path("AGENTS.md").read_text()) == (False, "Mine.\n")


@pytest.mark.parametrize(("record", "complaint"), [("{", "damaged"), ('{"version": 99}', "newer")])
def test_a_record_that_cannot_be_read_is_left_alone(m1nd, project, record, complaint):
    ledger_file().parent.mkdir(parents=True, exist_ok=True)
    ledger_file().write_text(record)
    ran = m1nd("hosts", "apply", "claude", "--yes")
    assert (ran.code, complaint in ran.err, ledger_file().read_text()) == (1, True, record)
    assert m1nd("hosts", "status").code == 0


def test_several_runs_at_once_lose_nothing(project, tmp_path):
    folders = [Repo(tmp_path / f"p{number}").root for number in range(3)]
    command = [M1ND, "hosts", "apply", "gemini", "hermes", "--yes", "--no-probe"]
    runs = [subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) for folder in folders]
    assert [each.wait() for each in runs] == [0, 0, 0]
    assert Path("~/.gemini/settings.json").expanduser().read_text().count("hook gemini") == 1
    assert {each["project"] for each in json.loads(ledger_file().read_text())["claims"]} == set(
        map(str, folders)
    )


@pytest.mark.parametrize(
    ("variable", "host", "file"),
    [
        ("CODEX_HOME", "codex", "config.toml"),
        ("CLAUDE_CONFIG_DIR", "claude", ".claude.json"),
        ("GEMINI_CLI_HOME", "gemini", ".gemini/settings.json"),
        ("XDG_CONFIG_HOME", "opencode", "opencode/opencode.json"),
        ("CLINE_DIR", "cline", "data/settings/cline_mcp_settings.json"),
        ("HERMES_HOME", "hermes", "config.yaml"),
    ],
)
def test_a_variable_moves_the_user_s_file(apply, monkeypatch, tmp_path, variable, host, file):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    apply(host, "--scope", "user")
    assert entry(host, tmp_path / "moved" / file)


@pytest.mark.parametrize(
    ("platform", "place", "expected"),
    [
        ("darwin", "@vscode", "/h/Library/Application Support/Code/User"),
        ("darwin", "@zed", "/h/.config/zed"),
        ("linux", "@zed", "/xdg/zed"),
        ("win32", "@zed", "/roaming/Zed"),
        ("win32", "@hermes", "/h/AppData/Local/hermes"),
    ],
)
def test_each_system_has_its_own_folders(platform, place, expected):
    machine = Machine(
        Workspace(Path("/p")), Path("/h"), {"XDG_CONFIG_HOME": "/xdg", "APPDATA": "/roaming"}, platform
    )
    assert machine.path(place) == Path(expected)


def test_mcp_config_prints_only_a_snippet_with_full_paths(m1nd, project):
    server = {"command": f"{M1ND}-mcp", "args": ["--stdio", "--no-gui"]}
    assert m1nd("mcp-config").json == {"mcpServers": {"m1nd": server}}
    codex = tomllib.loads(m1nd("mcp-config", "codex", "--project", ".").out)["mcp_servers"]["m1nd"]
    assert (codex["command"], codex["env"]) == (server["command"], {"M1ND_WORKSPACE_ROOT": str(project.root)})


def test_the_plan_s_snippet_is_what_apply_writes(m1nd, apply, everything):
    before, plan = everything(), m1nd("hosts", "plan", "codex", "--tier", "core", "--json").json["plans"][0]
    assert everything() == before
    apply("codex", "--tier", "core")
    assert Path(plan["configure_mcp"]["file"]).read_text() == plan["configure_mcp"]["snippet"]
    assert "[mcp_servers.m1nd]" in m1nd("hosts", "plan", "codex").out


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("apply", "cluade"), "Did you mean claude"),
        (("apply", "emacs"), "use generic"),
        (("aply",), "apply"),
        (("apply", "--pin", "--scope", "user"), "pins no project"),
        (("apply", "--project", "~"), "--scope user"),
        (("apply", "--project", "gone"), "--project"),
        (("apply", "--binary", "gone/m1nd-mcp"), "not a program"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_written(m1nd, everything, arguments, complaint):
    before, ran = everything(), m1nd("hosts", *arguments, "--yes")
    assert (ran.code, ran.out, complaint in ran.err, everything()) == (1, "", True, before)


def test_codex_is_told_to_pass_on_what_chooses_the_memory(apply, project):
    apply("codex")
    passed = tomllib.loads((project.root / ".codex/config.toml").read_text())["mcp_servers"]["m1nd"][
        "env_vars"
    ]
    assert {STORE_VARIABLE, DATABASE_VARIABLE, MODEL_VARIABLE, READ_ONLY_VARIABLE} <= set(passed)
