"""Memory stays in its project while clones of one starter come and go."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from m1nd_runtime.memory.storage.related_stores import memory_kept_apart
from m1nd_runtime.workspace import git
from m1nd_runtime.workspace.inode import inode_mark
from tests.faults.sessions import Server
from tests.support import CHECKOUT, Repo

FACT = "The kiln runs at 900"


class World:
    def __init__(self, folder):
        self.folder = folder
        starter = Repo(folder / "remotes/starter").write({"app.py": "x = 1\n"}).commit()
        starter.commit("second")
        for name in "ab":
            starter.git("clone", "-q", ".", starter.root.with_name(name))
            Repo(starter.root.with_name(name)).commit(f"work of {name}")

    def url(self, name):
        return (self.folder / "remotes" / name).as_uri()

    def clone(self, name, at, *commands, flags=()):
        Repo(self.folder).git("clone", "-q", *flags, self.url(name), self.folder / at)
        repo = Repo(self.folder / at)
        for command in commands:
            repo.git(*command.format(**{each: self.url(each) for each in ("a", "b", "starter")}).split())
        return repo

    def client_a(self, at="client"):
        return taught(self.clone("starter", at, "remote set-url origin {a}"))


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture(params=["with times of birth", "without"])
def any_disk(request, monkeypatch):
    if request.param == "without":
        monkeypatch.setattr("m1nd_runtime.workspace.state.project_locations.inode_mark", lambda folder: None)


def taught(repo, text=FACT):
    repo.call("remember", text=text)
    return repo


def known(repo):
    return sorted(row["text"] for row in repo.call("recall", query="kiln")["results"])


def said(repo):
    return " ".join(repo.call("recall", query="kiln").get("notices") or ())


def delete(repo):
    shutil.rmtree(repo.root)


@pytest.mark.usefixtures("any_disk")
@pytest.mark.parametrize("b_at", ["client", "elsewhere"])
@pytest.mark.parametrize("flags", [(), ("--depth=1",)])
def test_the_next_client_gets_nothing_and_the_first_gets_its_own_back(world, b_at, flags):
    delete(world.client_a())
    b = world.clone("starter", b_at)
    assert known(b) == []
    b.git("remote", "set-url", "origin", world.url("b"))
    taught(b, "B has no kiln")
    again = world.clone("a", "again", flags=flags)
    assert f"took over the memory of the one that was at {world.folder / 'client'}" in said(again)
    assert (known(again), said(again), known(b)) == ([FACT], "", ["B has no kiln"])


@pytest.mark.usefixtures("any_disk")
def test_a_shallow_clone_at_the_old_path_takes_over(world):
    delete(world.client_a())
    assert known(world.clone("a", "client", flags=["--depth=1"])) == [FACT]


@pytest.mark.usefixtures("any_disk")
@pytest.mark.parametrize(
    ("change", "heir"),
    [
        (["remote set-url origin {a}"], "a"),
        (["remote rename origin upstream", "remote add origin {a}"], "a"),
        (["remote rename origin template", "remote add origin {a}"], "a"),
        (["remote rename origin upstream", "remote add work {a}"], "a"),
        (["remote rename origin github"], "starter"),
        (["remote add upstream {a}"], "starter"),
        (["remote add client {a}"], None),
        (["remote set-url --push origin {a}"], None),
        (["remote remove origin"], None),
    ],
)
def test_memory_follows_a_change_of_remote_and_goes_to_the_last_one_seen(world, change, heir):
    repo = taught(world.clone("starter", "client"))
    for command in change:
        repo.git(*command.format(a=world.url("a")).split())
    assert known(repo) == [FACT]
    delete(repo)
    for name in sorted(("starter", "a"), key=lambda each: each == heir):
        assert known(world.clone(name, f"new-{name}")) == ([FACT] if name == heir else [])


def test_spellings_of_one_remote_agree_and_its_credentials_are_not_stored(world, tmp_path):
    first, *others = [
        "https://me:hunter2secret@example.invalid/Acme/shop.git",
        "git@example.invalid:acme/shop",
        "ssh://git@example.invalid:2222/acme/shop.git/",
    ]
    repo = taught(world.clone("starter", "client", f"remote set-url origin {first}"))
    assert not any(b"hunter2secret" in file.read_bytes() for file in (tmp_path / "state").rglob("*.db*"))
    for url in others:
        delete(repo)
        assert known(world.clone("starter", "client", f"remote set-url origin {url}")) == [FACT]


def test_a_living_clone_is_named_in_an_empty_reply_and_the_advice_works(world, m1nd):
    first, second = world.client_a(), world.clone("a", "second")
    assert known(second) == []
    assert f"which is at {first.root}" in said(second)
    assert (memory_kept_apart(first.runtime()), "900" in said(second)) == (None, False)
    command = re.search(r"`m1nd (.+)`", said(second))[1]
    assert m1nd(*command.split(), "--repo", second.root).code == 0
    assert (known(second), memory_kept_apart(second.runtime())) == ([FACT], None)


def test_the_likeliest_of_several_projects_is_named_first(world):
    world.client_a()
    taught(world.clone("b", "other"))
    assert re.findall(r"is at \S+/(\w+)", said(world.clone("a", "second"))) == ["client", "other"]


def test_doctor_says_how_to_link_a_project_that_may_be_the_same(world, m1nd):
    first = world.client_a().runtime().project_id
    checks = json.loads(m1nd("doctor", "--json", "--repo", world.clone("a", "second").root).out)["checks"]
    (found,) = [each for each in checks if each["id"] == "project"]
    assert (found["status"], f"`m1nd project link {first}`" in found["fix"]) == ("warn", True)


def test_an_unrelated_project_at_the_same_path_is_not_offered(world):
    delete(world.client_a())
    assert said(Repo(world.folder / "client").write({"other.py": ""}).commit("unrelated")) == ""


def test_a_history_that_was_begun_anew_is_offered_its_memory(world):
    repo = world.client_a()
    shutil.rmtree(repo.root / ".git")
    assert "project link" in said(repo.commit("anew"))


def test_of_two_gone_clones_with_memory_neither_is_chosen_but_the_one_at_this_path(world):
    clones = [world.client_a("one"), taught(world.clone("a", "two"), "The kiln is cold")]
    empty = world.clone("a", "empty")
    for repo in (*clones, empty):
        known(repo)
    for repo in (*clones, empty):
        delete(repo)
    third = world.clone("a", "empty")
    assert (known(third), said(third).count("which was at")) == ([], 2)
    assert known(world.clone("a", "two")) == ["The kiln is cold"]


@pytest.mark.usefixtures("any_disk")
def test_a_move_keeps_memory_and_a_copy_starts_apart(world):
    moved = Repo(world.client_a().root.rename(world.folder / "moved"))
    assert (known(moved), said(moved)) == ([FACT], "")
    copy = Repo(shutil.copytree(moved.root, world.folder / "copy"))
    assert (known(copy), known(moved)) == ([], [FACT])


def test_a_checkout_that_was_renamed_unseen_is_not_gone(world):
    old = Repo(world.client_a().root.rename(world.folder / "client.old"))
    assert (known(world.clone("a", "client")), known(old)) == ([], [FACT])


def test_a_checkout_that_comes_back_has_its_memory_and_is_apart_from_its_successor(world):
    away = Repo(world.client_a().root.rename(Repo(world.folder / "drive").root / "client"))
    heir = world.clone("a", "client")
    assert known(heir) == [FACT]
    assert "a copy of its own" in said(away)
    taught(away, "Ana owns the kiln")
    assert (known(away), known(heir)) == (["Ana owns the kiln", FACT], [FACT])


def test_a_checkout_that_comes_back_gets_nothing_of_a_successor_with_another_remote(world):
    away = Repo(world.client_a().root.rename(Repo(world.folder / "drive").root / "client"))
    known(heir := world.clone("a", "client"))
    heir.git("remote", "set-url", "origin", world.url("b"))
    taught(heir, "B has no kiln")
    assert (known(away), "project link" in said(away)) == ([], True)


def test_clones_that_take_turns_at_one_path_as_in_containers_share_one_memory(world):
    parked = Repo(world.folder / "parked").root
    world.client_a().root.rename(parked / "first")
    taught(world.clone("a", "client"), "Ana owns the kiln").root.rename(parked / "second")
    assert known(Repo((parked / "first").rename(world.folder / "client"))) == ["Ana owns the kiln", FACT]


def test_a_worktree_has_its_checkout_s_memory_and_shows_its_remote(world):
    repo = taught(world.clone("starter", "client", f"worktree add -q {world.folder / 'fix'}"))
    repo.git("remote", "set-url", "origin", world.url("a"))
    assert known(Repo(world.folder / "fix")) == [FACT]
    delete(repo)
    assert (known(world.clone("starter", "b")), known(world.clone("a", "again"))) == ([], [FACT])


def test_without_a_remote_the_history_must_hold_the_last_commit_seen(world):
    repo = taught(world.clone("starter", "client", "remote remove origin"))
    known(repo.commit("work of a"))
    shutil.copytree(repo.root, world.folder / "backups/client")
    delete(repo)
    assert known(world.clone("starter", "client", "remote remove origin")) == []
    assert known(world.clone("starter", "with-remote")) == []
    assert "same history" in said(Repo(world.folder / "backups/client"))


def test_without_git_the_same_names_are_not_enough(repo):
    delete(taught(repo.write({"README": "Ana's", "app.py": ""})))
    other = Repo(repo.root).write({"README": "Ben's", "app.py": ""})
    assert (known(other), "project link" in said(other)) == ([], True)


def test_a_plain_folder_that_is_emptied_and_cloned_into_is_another_project(world):
    repo = taught(Repo(world.folder / "client").write({"notes.txt": ""}))
    (repo.root / "notes.txt").unlink()
    assert known(world.clone("b", "client")) == []


def test_a_clone_that_git_cannot_read_takes_nothing_over(world, monkeypatch):
    delete(taught(world.clone("starter", "client", "remote remove origin")))
    repo = world.clone("b", "client")
    monkeypatch.setenv("PATH", "")
    assert known(repo) == []


def test_unlink_undoes_a_taking_over_and_the_right_clone_still_gets_it(world, m1nd):
    delete(world.client_a())
    wrong = world.clone("a", "wrong")
    assert "project unlink" in m1nd("project", "show", "--repo", wrong.root).json["notices"][0]
    assert m1nd("project", "unlink", "--repo", wrong.root).code == 0
    assert (known(wrong), known(world.clone("a", "right"))) == ([], [FACT])


def test_the_first_minute_tells_of_a_taking_over_even_after_work_that_nobody_saw(world, m1nd):
    delete(world.client_a())
    again = world.clone("a", "again")
    again.export()
    assert "took over" in m1nd("agent", "first-minute", "--repo", again.root, "--json").out


def test_a_server_sees_a_change_of_remote_another_clone_at_its_path_and_a_link(world, m1nd):
    repo = world.clone("starter", "client")
    with Server(repo) as server:
        server.call("remember", text=FACT)
        repo.git("remote", "set-url", "origin", world.url("a"))
        server.call("recall", query="kiln")
        delete(repo)
        world.clone("starter", "client")
        assert server.call("recall", query="kiln")["results"] == []
        m1nd("project", "link", world.clone("a", "again").root, "--repo", repo.root)
        assert len(server.call("recall", query="kiln")["results"]) == 1


def test_a_server_tells_of_a_taking_over_once(world):
    delete(world.client_a())
    with Server(world.clone("a", "again")) as server:
        replies = [server.call("seek", query="app") for _ in range(2)]
    assert json.dumps(replies).count("took over") == 1


def test_a_known_checkout_is_identified_without_git_or_a_write(world, monkeypatch):
    runtime = world.client_a().commit("more").runtime()
    before = (runtime.workspace.checkout, runtime.registry.file.read_bytes())
    monkeypatch.setattr(git, "run_git", None)
    assert runtime.project_id
    assert (runtime.workspace.checkout, runtime.registry.file.read_bytes()) == before


def test_cloning_for_every_job_does_not_grow_the_registry_without_end(world):
    repo = world.client_a()
    for _ in range(12):
        delete(repo)
        assert known(world.clone("a", "client")) == [FACT]
    with closing(sqlite3.connect(repo.runtime().registry.file)) as db:
        assert db.execute("SELECT count(*) FROM anchors").fetchone() == (9,)


def in_the_first_format(*repos):
    """Replace the registry with the rows that the first format had for these checkouts."""
    rows = [
        (
            *(each.runtime().project_id, bytes(each.root)),
            *(inode_mark(each.root), inode_mark(each.root / ".git"), git.root_commit(each.root)),
        )
        for each in repos
    ]
    (file := repos[0].runtime().registry.file).unlink()
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript((CHECKOUT / "tests/workspace/registry-v1.sql").read_text())
        db.executemany("INSERT INTO anchors VALUES (NULL, ?, ?, ?, ?, ?, x'')", rows)


def test_the_first_format_keeps_each_checkout_s_memory_and_learns_every_remote_at_once(world):
    a, b = world.client_a(), taught(world.clone("b", "b", flags=["--depth=1"]), "B has no kiln")
    in_the_first_format(a, b)
    assert known(Repo(b.root.rename(world.folder / "moved"))) == ["B has no kiln"]
    delete(a)
    assert (known(world.clone("starter", "client")), known(world.clone("a", "again"))) == ([], [FACT])


@pytest.mark.parametrize(("name", "flags"), [("starter", []), ("a", []), ("a", ["--depth=1"])])
def test_a_checkout_that_went_before_its_remote_was_seen_is_offered_and_not_given(world, name, flags):
    in_the_first_format(a := world.client_a())
    former = a.runtime().registry.projects()[-1].id
    delete(a)
    new = world.clone(name, "client", flags=flags)
    assert (known(new), f"`m1nd project link {former}`" in said(new)) == ([], True)
