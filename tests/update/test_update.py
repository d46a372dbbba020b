import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from m1nd_cli.handshake import call_tool, shake_hands
from m1nd_cli.update.installation import Origin, UpdateFailed
from m1nd_cli.update.releases import available_releases, fetch_wheel
from m1nd_cli.update.restore import restore
from m1nd_runtime.serve.stdio_client import NoAnswer, start_server
from tests.docs.pages import blocks, steps
from tests.serving import environment
from tests.support import M1ND, need
from tests.update.conftest import Install

SKILL = "m1nd-first/SKILL.md"


def ids(report, which):
    return [action["id"] for action in report[f"{which}_actions"]]


def test_from_git_an_update_is_installed_and_undone_and_a_running_server_never_mixes_versions(
    source, install, shop, home
):
    source.tag("2.0.0")
    here = install("pip", f"git+{source.root.as_uri()}")
    here.text("install-skills", "claude")
    installed_skill, before = shop.root / ".claude/skills" / SKILL, here.files()
    assert here.json("update")["install_state"] == "current"

    source.tag(
        "2.1.0", {f"agent_packs/{SKILL}": f"{installed_skill.read_text()}Newer.\n", "m1nd_cli/new/a.py": ""}
    )
    source.tag("2.2.0b1")
    dry_run = here.json("update", "apply")
    assert (dry_run["install_state"], dry_run["target_version"], dry_run["dry_run"]) == (
        "stale",
        "2.1.0",
        True,
    )
    assert (dry_run["registry"]["dist_tags"], here.files()) == (
        {"latest": "2.1.0", "beta": "2.2.0b1"},
        before,
    )

    with start_server([here.server], environment(), folder=shop.root) as running:
        shake_hands(running)
        assert ids(here.json("update", "apply", "--yes"), "applied") == ["runtime-install", "skills-refresh"]
        with pytest.raises(NoAnswer, match="Restart the m1nd server"):
            call_tool(running, "seek", query="value added tax")
    assert (here.version, installed_skill.read_text().endswith("Newer.\n")) == ("2.1.0", True)
    assert json.loads((home / ".m1nd/update-state.json").read_text())["before_version"] == "2.0.0"
    assert here.json("update", "--channel", "beta")["target_version"] == "2.2.0b1"

    shutil.rmtree(source.root)
    assert here.failure("update")["install_state"] == "unknown"
    assert here.json("update", "rollback")["applied_actions"][0]["restored_version"] == "2.0.0"
    assert (here.files(), "Newer." in installed_skill.read_text()) == (before, False)
    assert ids(here.failure("update", "rollback"), "blocked") == ["rollback-state-missing"]


def test_from_an_index_only_when_named_and_a_release_that_fails_is_undone(
    source, install, index, home, tmp_path
):
    url, page = index
    here = install("pip", source.wheel(tmp_path))
    before = here.files()
    assert here.json("pack-routing-check")["ok"]
    source.release("2.1.0").wheel(page)
    source.release("2.2.0b1", {"m1nd_runtime/answers/north.py": "raise SystemError('broken')\n"}).wheel(page)
    unnamed = here.failure("update", "apply", "--yes")
    assert (unnamed["install_state"], unnamed["applied_actions"]) == ("unknown", [])

    failed = here.failure("update", "apply", "--yes", "--channel", "beta", "--index-url", url)
    assert (failed["ok"], ids(failed, "blocked"), ids(failed, "applied")) == (
        False,
        ["smoke-failed"],
        ["runtime-rollback"],
    )
    assert here.files() == before

    assert "2.1.0 is installed and verified" in here.text("update", "apply", "--yes", "--index-url", url)
    shutil.rmtree(here.site / "m1nd_cli")
    [rescue] = home.glob(".m1nd/backups/*/restore.py")
    here.run(here.python, rescue)
    assert here.files() == before


@pytest.mark.parametrize("method", ["pipx", "uv"])
def test_a_tool_install_is_updated_from_its_folder(source, install, method):
    here = install(method, source.root)
    if method == "pipx":
        # As with pipx's uv backend, which puts no pip in the environment.
        (here.site / "no_pip.pth").write_text("import sys; sys.modules['pip'] = None")
    source.release("2.1.0")
    report = here.json("update", "apply", "--yes")
    assert (report["runtime"]["installer"], report["blocked_actions"], here.version) == (method, [], "2.1.0")
    assert "2.1.0" in here.run(*(["uv", "tool", "list"] if method == "uv" else ["pipx", "list", "--short"]))
    here.json("update", "rollback")
    assert here.version == "2.0.0"


def test_a_folder_that_was_pulled_is_offered_though_its_version_is_the_same(source, install):
    here = install("pip", source.root)
    source.write({"notes.txt": "Mine.", "m1nd_cli/__pycache__/main.pyc": ""})
    assert here.json("update")["install_state"] == "current"
    for change in ({"m1nd_cli/new.py": ""}, {"m1nd_cli/new.py": "MENDED = True\n"}):
        source.write(change)
        assert ids(here.json("update"), "planned") == ["runtime-install", "skills-refresh"]
        assert here.json("update", "apply", "--yes")["ok"]
        assert here.json("update")["install_state"] == "current"
    assert (here.site / "m1nd_cli/new.py").read_text() == "MENDED = True\n"


def test_the_manual_s_commands_install_update_and_go_back(source, home, monkeypatch):
    need("uv")
    monkeypatch.setenv("PATH", os.pathsep.join([str(home / ".local/bin"), os.environ["PATH"]]))
    monkeypatch.setenv("UV_PYTHON", sys.executable)

    def run(command):
        return subprocess.check_output(command, shell=True, cwd=source.root, text=True)

    (installing,), updating = (steps(each) for each in blocks("docs/getting-started.md") if not each.is_run)
    run(installing.command)
    Install(next(home.rglob("m1nd/pyvenv.cfg")).parent, source.root)
    source.release("2.1.0")
    versions = [(run(step.command), run("m1nd version").strip())[1] for step in updating]
    assert versions == ["2.0.0", "2.1.0", "2.0.0"]


def test_restart_installs_a_checkout_and_stops_only_this_install_s_servers(
    source, install, shop, tmp_path, monkeypatch
):
    here = install("pip", source.wheel(tmp_path))
    source.release("2.0.1", {"requires.txt": "new-need\n"})
    with zipfile.ZipFile(tmp_path / "new_need-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("new_need-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: new-need\nVersion: 1\n")
        wheel.writestr("new_need-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("new_need-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with (
        start_server([here.server], environment(), folder=shop.root) as ours,
        start_server([f"{M1ND}-mcp"], environment(), folder=shop.root) as theirs,
    ):
        shake_hands(ours)
        shake_hands(theirs)
        assert "not a checkout of m1nd" in here.failure("restart", "--source", shop.root, "--yes")["error"]
        planned = here.json("restart", "--source", source.root)
        assert (len(planned["visible_runtime_processes"]), here.version) == (1, "2.0.0")
        done = here.json("restart", "--source", source.root, "--yes")
        assert (done["after_version"], len(done["actions"]["stopped_processes"])) == ("m1nd-mcp 2.0.1", 1)
        assert (here.site / "new_need-1.dist-info").is_dir()
        assert theirs.request("ping", {}) == {}
        with pytest.raises(NoAnswer, match="ended"):
            ours.request("ping", {})


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_verify_asks_a_real_question(m1nd, transport):
    assert "answers north" in m1nd("update", "verify", "--transport", transport).out


def test_verify_can_fail(m1nd):
    assert "does not work" in m1nd("update", "verify", "--binary", shutil.which("true")).out
    assert not m1nd("update", "verify", "--binary", shutil.which("true"), "--json").failure["ok"]
    assert m1nd("smoke", "--binary", shutil.which("true")).code == 1


def test_an_index_offers_only_wheels_that_suit_and_are_not_withdrawn(index):
    url, page = index
    (page / "index.html").write_text(
        '<a href="m1nd-3.0.0-py3-none-any.whl#sha256=ab">a</a>'
        '<a href="m1nd-4.0.0-py3-none-any.whl" data-yanked>b</a>'
        '<a href="m1nd-5.0.0-py3-none-any.whl" data-requires-python="&gt;=9">c</a>'
        '<a href="m1nd-6.0.0.tar.gz">d</a><a href="other-7.0.0-py3-none-any.whl">e</a>'
    )
    assert [(str(each.version), each.sha256) for each in available_releases(Origin("index", url))] == [
        ("3.0.0", "ab")
    ]


def test_an_index_s_json_page_is_read_too(index, monkeypatch):
    url, page = index
    monkeypatch.setattr(
        SimpleHTTPRequestHandler, "guess_type", lambda *_: "application/vnd.pypi.simple.v1+json"
    )
    files = [
        {"url": "m1nd-3.0.0-py3-none-any.whl", "hashes": {"sha256": "ab"}, "requires-python": None},
        {"url": "m1nd-4.0.0-py3-none-any.whl", "hashes": {}, "yanked": "broken"},
    ]
    (page / "index.html").write_text(json.dumps({"files": files}))
    [release] = available_releases(Origin("index", url))
    assert (release.source, release.sha256) == (f"{url}/m1nd/m1nd-3.0.0-py3-none-any.whl", "ab")


@pytest.mark.parametrize(("fragment", "complaint"), [("", "some other package"), ("#sha256=00", "checksum")])
def test_a_stranger_s_or_a_changed_wheel_is_never_installed(index, tmp_path, fragment, complaint):
    url, page = index
    with zipfile.ZipFile(page / "m1nd-9.0.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("m1nd/__init__.py", "")
    (page / "index.html").write_text(f'<a href="m1nd-9.0.0-py3-none-any.whl{fragment}">a</a>')
    with pytest.raises(UpdateFailed, match=complaint):
        fetch_wheel(available_releases(Origin("index", url))[0], tmp_path)


def test_offline_is_unknown_and_no_password_is_printed(m1nd):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ran = m1nd(
            "update", "--index-url", f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}", "--json"
        )
    assert (ran.failure["install_state"], "hunter2" in ran.out) == ("unknown", False)


def test_a_followed_branch_offers_its_new_commits_and_no_tags(repo):
    repo.write({"m1nd_runtime/version.py": '__version__ = "2.0.0"\n'}).commit()
    origin = Origin("git", repo.root.as_uri(), "main", repo.git("rev-parse", "HEAD").strip())
    repo.git("tag", "v9.0.0")
    assert [(str(each.version), each.is_changed) for each in available_releases(origin)] == [("2.0.0", False)]
    repo.commit()
    assert [(each.source[-5:], each.is_changed) for each in available_releases(origin)] == [("@main", True)]


def test_a_backup_of_format_1_is_restored_and_an_incomplete_one_changes_nothing(tmp_path):
    site, backup = tmp_path / "site", tmp_path / "backup"
    (backup / "files").mkdir(parents=True)
    manifest = (Path(__file__).parent / "manifest-v1.json").read_text()
    (backup / "manifest.json").write_text(manifest.replace("/site", str(site)))
    with pytest.raises(ValueError, match="gone"):
        restore(backup)
    (backup / "files/0").write_text("old")
    restore(backup)
    assert (site / "m1nd_runtime/version.py").read_text() == "old"


def test_no_module_is_imported_from_another_version(source):
    program = """
import os
from m1nd_runtime.workspace.installation import guard_imports
guard_imports()
os.utime("m1nd_runtime/version.py", (0, 0))
import m1nd_runtime.limits
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=source.root, capture_output=True, text=True)
    assert "Replaced: m1nd was updated" in done.stderr
