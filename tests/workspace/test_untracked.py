"""State inside a checkout: git sees none of it, and git and the index see all of the user's files."""

from contextlib import closing

import pytest

from tests.faults.arguments import Caller
from tests.faults.sessions import Server, Writes
from tests.support import Repo


def untracked(repo):
    return set(repo.git("status", "--porcelain", "--untracked-files=all").splitlines())


def work(repo):
    writes = Writes()
    for kind in Writes.KINDS:
        writes.make(repo, kind)


@pytest.mark.parametrize("variable", ["M1ND_RUNTIME_DIR", "M1ND_HOME", "XDG_DATA_HOME"])
@pytest.mark.parametrize("place", [".m1nd", ".", "shop", "odd [name]/state"])
def test_git_sees_the_user_s_new_files_and_no_state(shop, monkeypatch, variable, place):
    shop.commit()
    if variable.startswith("XDG"):
        monkeypatch.delenv("M1ND_HOME")
    monkeypatch.setenv(variable, str(shop.root / place))
    work(shop)
    assert untracked(shop) == set()
    mine = ["data/load.py", "cache/lru.py", "shop/data/load.py", "shop/new.py"]
    shop.write(dict.fromkeys(mine, ""))
    assert untracked(shop) == {f"?? {each}" for each in mine}
    assert shop.paths() >= set(mine)


def test_the_user_s_own_data_folder_and_its_ignore_file_are_left_as_they_are(shop, monkeypatch):
    shop.write({"my [app]/data/.gitignore": "*.csv\n", "my [app]/data/projects/load.py": ""}).commit()
    monkeypatch.setenv("M1ND_HOME", str(shop.root / "my [app]"))
    with Server(shop) as server:
        work(server)
        shop.write({"my [app]/data/projects/new.py": "def fresh(): ...\n"})
        assert server.call("search", query="def fresh")["total_matches"] == 1
        assert untracked(shop) == {'?? "my [app]/data/projects/new.py"'}
    assert (shop.root / ".git/info/exclude").read_text().count("m1nd's state") == 1


@pytest.mark.parametrize("place", ["state", "."])
def test_state_that_an_earlier_release_left_in_sight_is_ignored_from_the_next_call(shop, monkeypatch, place):
    shop.commit()
    monkeypatch.setenv("M1ND_RUNTIME_DIR", str(shop.root / place))
    work(shop)
    for name in ("cache", "data"):
        (shop.root / place / name / ".gitignore").unlink()
    assert untracked(shop)
    shop.call("recall", query="anything")
    assert untracked(shop) == set()


def test_state_in_a_plain_folder_stays_out_of_a_later_repository(repo, m1nd):
    m1nd("memory", "remember", "Tax is a fifth", "--repo", repo.root, "--runtime-dir", repo.root / "state")
    assert repo.write({"a.py": ""}).commit().git("ls-files") == "a.py\n"


@pytest.mark.parametrize("variable", ["M1ND_RUNTIME_DIR", "M1ND_HOME"])
def test_no_tool_writes_state_that_a_shared_folder_s_rules_miss(tmp_path, monkeypatch, variable):
    """A new kind of state file needs a pattern in `STATE_FILES`."""
    holder = Repo(tmp_path / "holder").write({"a.py": ""}).commit()
    monkeypatch.setenv(variable, str(holder.root))
    with closing(Caller(tmp_path, 1, oddness=[0])) as caller:
        caller.make_things()
        caller.call_each_tool()
        assert list(holder.root.rglob("memory.db"))
        assert untracked(holder) == set()
