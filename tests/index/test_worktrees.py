"""A new worktree starts from a sibling's index, and the index of a deleted one goes by itself."""

import shutil

import pytest

from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import Repo, read_index


@pytest.fixture
def second(shop, tmp_path):
    shop.commit().export()
    shop.git("worktree", "add", "-q", tmp_path / "second")
    return Repo(tmp_path / "second")


def work_done(repo):
    return repo.read(lambda snapshot: (snapshot.changes.parsed, snapshot.changes.resolved))


def test_a_second_worktree_reads_and_links_only_what_differs(shop, second):
    before = shop.export()
    second.write({"extra.py": "def extra(): ...\n"})
    assert work_done(second) == (1, 1)
    assert second.export() == second.cold_export() != before
    assert shop.export() == before


def test_uncommitted_work_of_the_first_does_not_show_in_the_second(shop, second):
    committed = shop.export()
    shop.write({"draft.py": "def draft(): ...\n"}).export()
    assert second.export() == committed


def test_a_worktree_with_other_files_starts_from_nothing(second):
    second.git("rm", "-qr", ".")
    second.write({"other.py": "def other(): ...\n"})
    assert second.read(lambda snapshot: (snapshot.changes.added, snapshot.changes.removed)) == (1, 0)


def test_damage_that_a_sibling_hides_is_not_inherited(shop, second):
    expected, file = shop.export(), shop.runtime().index.file
    with open(file.path, "r+b") as index:
        index.seek(file.path.stat().st_size // 2 // 4096 * 4096)
        index.write(b"\xff" * 40_000)
    (file.path.parent / "seal").write_text(file._mark())
    assert second.export() == expected


def test_any_question_prunes_the_index_of_a_deleted_worktree(shop, second):
    second.export()
    folder = second.runtime().index.folder
    shop.export()
    assert folder.exists()
    shop.git("worktree", "remove", second.root)
    assert work_done(shop) == (0, 0)
    assert not folder.exists()


def test_a_new_index_prunes_those_of_deleted_projects_and_leaves_their_data(shop, repo):
    shop.export()
    folders = shop.runtime().folders
    folders.data.mkdir(parents=True, exist_ok=True)
    (folders.data / "kept").write_text("the user's")
    repo.write({"a.py": ""})
    shutil.rmtree(shop.root)
    repo.export()
    assert not folders.cache.exists()
    assert (folders.data / "kept").read_text() == "the user's"


def test_a_root_that_was_away_keeps_all_but_its_index(shop, repo, tmp_path):
    shop.write({"docs/a.md": "# A\n"}).commit().call("auto_ingest_start", roots=["docs"])
    folder = shop.runtime().index.folder
    shop.root.rename(tmp_path / "away")
    repo.write({"a.py": ""}).export()
    assert not folder.exists()
    (tmp_path / "away").rename(shop.root)
    assert shop.call("auto_ingest_status")["running"]


def test_a_root_that_cannot_be_examined_is_not_taken_for_deleted(shop, second):
    second.export()
    folder = second.runtime().index.folder
    shutil.rmtree(second.root)
    second.root.symlink_to(second.root)
    shop.export()
    assert folder.exists()


def test_a_server_does_not_take_a_copy_of_its_old_index_for_its_own(shop, second, settled):
    def lines(snapshot):
        return {file.path: file.lines for file in snapshot.files.values()}

    second.export()
    warm = Runtime(shop.root, stays_warm=True)
    shop.write({"shop/utils.py": "a = 1\n"})
    read_index(warm, lines)
    shutil.rmtree(warm.index.folder)
    shop.write({"shop/utils.py": "a = 1\n" * 50})
    assert read_index(warm, lines) == shop.read_cold(lines)


@pytest.mark.parametrize("is_first", [True, False])
def test_an_index_that_is_deleted_under_a_call_is_built_again(shop, is_first):
    if not is_first:
        shop.export()
    shop.write({"late.py": "def late(): ...\n"})
    runtime = shop.runtime()
    doomed = [runtime.index.project_cache]
    asking = Call(runtime, on_progress=lambda progress: doomed and shutil.rmtree(doomed.pop()))
    assert asking.run(lambda call: call.snapshot.nodes_named("late"))
    assert not doomed
