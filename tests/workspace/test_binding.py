import json
import sys

import pytest

from m1nd_runtime.errors import WrongWorkspace
from tests.support import Repo, as_ordinary_user, many_modules, run_m1nd


@pytest.mark.parametrize("where", ["home", "/"])
def test_the_home_folder_and_the_root_are_never_indexed(home, tmp_path, m1nd, monkeypatch, where):
    Repo(home).write({"notes.py": "", ".m1nd/state": ""}).commit()
    monkeypatch.chdir(home if where == "home" else where)
    reply = m1nd("agent", "first-minute").failure
    assert (reply["ok"], reply["trust"]["verdict"], reply["anchors"]) == (False, "needs_ingest", [])
    assert "--repo" in reply["summary"]
    assert (
        m1nd("call", "seek", '{"query": "notes"}').failure["agent_runtime_contract"]["trust_mode"]
        == "needs_ingest"
    )
    assert m1nd("call", "ingest").code == m1nd("call", "view", '{"file_path": "notes.py"}').code == 1
    assert m1nd("kickstart", "--repo", ".").failure["next_action"] == "recovery_required"
    assert not (tmp_path / "state/cache").exists()


def test_a_dotfiles_repository_in_home_does_not_swallow_the_projects_below(home):
    Repo(home).write({".gitignore": "*.py\n"}).commit()
    one, two = (Repo(home / name).write({"a.py": ""}) for name in ("one", "two"))
    assert one.paths() == {"a.py"}
    assert one.runtime().project_id != two.runtime().project_id


@pytest.mark.parametrize(
    "path", ["../secret.txt", "{outside}", "link.txt", "a/../../secret.txt", "..\\secret.txt"]
)
def test_nothing_outside_the_root_is_read(repo, tmp_path, path):
    (tmp_path / "secret.txt").write_text("hidden words")
    (repo.root / "link.txt").symlink_to(tmp_path / "secret.txt")
    path = path.format(outside=tmp_path / "secret.txt")
    for tool in ("view", "surgical_context"):
        with pytest.raises(WrongWorkspace):
            repo.call(tool, file_path=path)
    assert "outside" in repo.call("batch_view", files=[path])["entries"][0]["error"]


def test_another_repository_is_not_mistaken_for_nothing_there(shop, tmp_path):
    reply = shop.call("seek", query="cart", scope=str(tmp_path / "elsewhere"))
    assert (reply["results"], reply["proof_state"]) == ([], "blocked")
    contract = reply["agent_runtime_contract"]
    assert (contract["trust_mode"], contract["workspace_root"]) == ("wrong_workspace_binding", str(shop.root))
    assert shop.call("recovery_playbook", **reply["recovery"]["arguments"])["status"] == "blocked"


def test_a_repository_is_read_and_never_run_or_written(repo, tmp_path):
    mark = tmp_path / "ran"
    trap = f"open({str(mark)!r}, 'w')\n"
    repo.write(many_modules(100) | dict.fromkeys(["signal.py", "pickle.py", "setup.py", "conftest.py"], trap))
    repo.write({".gitattributes": "* filter=trap diff=trap\n"}).commit()
    for key in ("core.fsmonitor", "filter.trap.clean", "diff.trap.textconv", "diff.external", "core.pager"):
        repo.git("config", key, f"{sys.executable} {repo.root}/setup.py")
    repo.write({"big/m1.py": "changed = 1\n"})

    def state():
        return {path: path.stat().st_mtime_ns for path in repo.root.rglob("*")}

    before = state()
    for command in (["agent", "first-minute"], ["call", "audit"], ["doctor"]):
        assert run_m1nd(*command, cwd=repo.root).returncode == 0
    assert not mark.exists()
    assert state() == before


def test_state_goes_to_the_platform_s_folders_unless_it_is_moved(shop, home, tmp_path, monkeypatch, m1nd):
    monkeypatch.delenv("M1ND_HOME")
    shown = m1nd("project", "show", "--repo", shop.root).json
    assert all(shown[key].startswith(str(home)) for key in ("index_folder", "data_folder"))
    assert "cache" in shown["index_folder"].lower()
    m1nd("call", "ingest", "--repo", shop.root, "--runtime-dir", tmp_path / "own")
    assert [file.is_relative_to(tmp_path / "own") for file in tmp_path.rglob("index.db")] == [True]


def test_doctor_reports_a_read_only_data_folder(shop, tmp_path):
    (tmp_path / "state").mkdir(mode=0o500)
    doctor = as_ordinary_user("doctor", "--check", "--json", "--repo", shop.root)
    failed = {check["id"] for check in json.loads(doctor.stdout)["checks"] if check["status"] == "fail"}
    assert (doctor.returncode, failed) == (1, {"data_folder"})
