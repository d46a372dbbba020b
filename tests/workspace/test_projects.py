import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from m1nd_runtime.errors import StateError
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import CHECKOUT, Repo, run_m1nd


def project(folder):
    return Runtime(folder).project_id


@pytest.fixture
def checkout(repo):
    return repo.write({"src/a.py": "x = 1\n"}).commit()


def test_worktrees_and_subfolders_share_a_project_but_not_an_index(checkout, tmp_path):
    checkout.git("worktree", "add", "-q", tmp_path / "fix")
    runtimes = [Runtime(folder) for folder in (checkout.root, tmp_path / "fix", checkout.root / "src")]
    assert len({runtime.folders.data for runtime in runtimes}) == 1
    assert len({runtime.index.folder for runtime in runtimes}) == 3


def test_a_checkout_keeps_its_project_when_moved_or_given_a_remote(checkout, tmp_path):
    before = project(checkout.root)
    checkout.git("remote", "add", "origin", "https://example.invalid/shop.git")
    assert project(checkout.root) == before
    assert project(checkout.root.rename(tmp_path / "renamed")) == before


def test_a_move_to_another_disk_is_recognised_by_the_history(repo, tmp_path):
    repo.git("init", "-q")
    before = project(repo.root)
    project(repo.write({"a.py": ""}).commit().root)
    shutil.copytree(repo.root, tmp_path / "copy")
    shutil.rmtree(repo.root)
    assert project(tmp_path / "copy") == before


def test_a_plain_folder_keeps_its_project_through_a_move_and_git_init(repo, tmp_path):
    before = project(repo.write({"a.py": ""}).root)
    moved = Repo(repo.root.rename(tmp_path / "moved"))
    assert project(moved.root) == before
    assert project(moved.commit().root) == before


def test_a_rewritten_history_is_still_the_same_project(checkout):
    before = project(checkout.root)
    checkout.git("commit", "-q", "--amend", "-m", "another root")
    assert project(checkout.root) == before


def test_namesakes_and_living_clones_stay_apart(checkout, tmp_path):
    checkout.git("clone", "-q", ".", tmp_path / "clone")
    folders = [
        checkout.root,
        tmp_path / "clone",
        Repo(tmp_path / "east/shop").root,
        Repo(tmp_path / "west/shop").root,
    ]
    assert len({project(folder) for folder in folders}) == 4


def test_a_new_folder_does_not_inherit_a_deleted_one_by_its_inode(tmp_path):
    seen = set()
    for number in range(5):
        folder = Repo(tmp_path / f"scratch{number}").root
        seen.add(project(folder))
        folder.rmdir()
    assert len(seen) == 5


def test_an_unrelated_repository_at_the_same_path_is_another_project(checkout, tmp_path):
    before = project(checkout.root)
    moved = checkout.root.rename(tmp_path / "moved")
    assert project(Repo(checkout.root).write({"other.py": ""}).commit("unrelated").root) != before
    assert project(moved) == before


def test_folders_that_swap_places_keep_their_projects(tmp_path):
    p, q = (Repo(tmp_path / name).write({"a.py": ""}).root for name in "pq")
    before = [project(q), project(p)]
    backup = p.rename(tmp_path / "p.bak")
    assert [project(q.rename(p)), project(backup)] == before


def test_a_moved_checkout_keeps_its_project_when_a_clone_takes_its_place(checkout, tmp_path):
    before = project(checkout.root)
    moved = Repo(checkout.root.rename(tmp_path / "moved"))
    moved.git("clone", "-q", ".", checkout.root)
    assert project(checkout.root) != project(moved.root) == before


@pytest.mark.parametrize(("first_has_git", "second_has_git"), [(True, False), (False, True), (False, False)])
def test_what_replaces_a_deleted_project_does_not_inherit_it(repo, first_has_git, second_has_git):
    repo.write({"README": "", "till.py": ""})
    before = project(repo.commit().root if first_has_git else repo.root)
    shutil.rmtree(repo.root)
    other = Repo(repo.root).write({"README": "", "kiln.py": ""})
    assert project(other.commit().root if second_has_git else other.root) != before


def test_a_plain_folder_restored_from_a_backup_keeps_its_project(shop, tmp_path):
    before = project(shop.root)
    shutil.copytree(shop.root, tmp_path / "backup")
    shutil.rmtree(shop.root)
    assert project(shutil.copytree(tmp_path / "backup", shop.root)) == before


def test_link_joins_a_clone_and_can_be_undone(checkout, tmp_path, m1nd):
    checkout.git("clone", "-q", ".", tmp_path / "clone")
    linked = m1nd("project", "link", checkout.root, "--repo", tmp_path / "clone").json
    assert linked["project_id"] == project(tmp_path / "clone") == project(checkout.root)
    m1nd("project", "link", linked["former_project_id"], "--repo", tmp_path / "clone")
    assert project(tmp_path / "clone") == linked["former_project_id"] != project(checkout.root)
    assert "project list" in m1nd("project", "link", "no-such-id", "--repo", checkout.root).err


def test_processes_that_start_together_agree_on_the_id(checkout):
    with ThreadPoolExecutor(5) as threads:
        runs = list(threads.map(lambda _: run_m1nd("project", "show", "--repo", checkout.root), range(5)))
    assert len({json.loads(run.stdout)["project_id"] for run in runs}) == 1


def test_a_registry_of_the_first_format_opens(tmp_path, m1nd):
    (tmp_path / "state/data").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "state/data/projects.db")) as db:
        db.executescript((CHECKOUT / "tests/workspace/registry-v1.sql").read_text())
    assert m1nd("project", "list").json["projects"] == [
        {"id": "3f0c1f0e-6a51-4c0b-9d53-0d5f6c1b7a11", "paths": ["/srv/shop", "/srv/shop-clone"]}
    ]


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_an_unusable_registry_is_left_alone_and_code_questions_still_work(checkout, fault):
    project(checkout.root)
    file = checkout.runtime().registry.file
    if fault == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    with pytest.raises(StateError, match=fault):
        project(checkout.root)
    reply = checkout.call("search", query="x = 1")
    assert (reply["total_matches"], fault in reply["notices"][0]) == (1, True)
    assert file.read_bytes() == before
