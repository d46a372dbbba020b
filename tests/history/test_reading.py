"""Repositories in every state get a right answer, or `abstain` with the cause."""

import json
import os

import pytest

from tests.history.stories import change, habit, partners, tell
from tests.support import Repo, run_m1nd

EVERY_TOOL = {
    "predict": {"changed_node": "shop/cart.py"},
    "calibrate_predict": {},
    "ghost_edges": {},
    "timeline": {"node": "vat"},
    "trust": {},
    "tremor": {},
    "panoramic": {},
}


def assert_all_say(repo, cause):
    for tool, arguments in EVERY_TOOL.items():
        assert cause in json.dumps(repo.call(tool, **arguments)), tool
    reply = repo.call("predict", changed_node="shop/cart.py")
    assert {reply["verdict"], *(row["verdict"] for row in reply["predictions"])} == {"abstain"}


def newly_read(repo):
    return repo.call("predict", changed_node="api.py")["commits_newly_read"]


def clone(source, folder, *options):
    source.git("config", "uploadpack.allowFilter", "true")
    source.git("clone", "-q", *options, source.root.as_uri(), folder)
    return Repo(folder)


def test_without_a_repository(shop):
    assert_all_say(shop, "not in a git repository")


def test_without_commits(shop):
    shop.git("init", "-q")
    assert_all_say(shop, "no commits yet")


def test_without_git_installed(shop, monkeypatch):
    shop.commit()
    monkeypatch.setenv("PATH", "")
    assert_all_say(shop, "git is not installed")


def test_a_shallow_clone_says_so_and_learns_when_it_is_deepened(shop, tmp_path):
    copy = clone(tell(shop, habit("api.py", "schema.sql")), tmp_path / "copy", "--depth=1")
    assert_all_say(copy, "git fetch --unshallow")
    copy.git("fetch", "-q", "--deepen=8")
    assert "shallow clone, with 8 commits" in copy.call("predict", changed_node="api.py")["note"]
    assert {path: row["co_change_count"] for path, row in partners(copy, "api.py").items()} == {
        "schema.sql": 4
    }
    copy.git("fetch", "-q", "--unshallow")
    assert partners(copy, "api.py")["schema.sql"]["co_change_count"] == 40


def test_a_partial_clone_is_read_without_fetching(repo, tmp_path):
    tell(repo, habit("api.py", "pond.py", times=4))
    repo.git("mv", "pond.py", "lake.py")
    tell(
        repo.write({"lake.py": (repo.root / "lake.py").read_text() + "#\n"}).commit(),
        habit("api.py", "lake.py", times=3),
    )
    copy = clone(repo, tmp_path / "copy", "--filter=blob:none")
    before = copy.git("count-objects", "-v")
    assert partners(copy, "api.py")["lake.py"]["co_change_count"] == 3
    assert copy.call("timeline", node="api.py")["commit_count"] == 7
    assert copy.git("count-objects", "-v") == before


def test_only_new_commits_are_read_even_after_a_switch_or_in_another_worktree(repo, tmp_path):
    tell(repo, habit("api.py", "schema.sql", times=50))
    assert [newly_read(repo), newly_read(repo)] == [101, 0]
    assert newly_read(tell(repo, habit("api.py", times=1))) == 2
    assert newly_read(tell(repo, habit("api.py", times=40))) == 80
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "other", "HEAD~30")
    assert newly_read(Repo(tmp_path / "other")) == 0


def test_a_detached_head_knows_nothing_of_later_commits(repo):
    tell(
        repo,
        [change("api.py", "late.py")]
        + [change("api.py", "early.py")] * 4
        + [change("api.py", "late.py")] * 9,
    )
    assert next(iter(partners(repo, "api.py"))) == "late.py"
    repo.git("checkout", "-q", "HEAD~9")
    assert list(partners(repo, "api.py")) == ["early.py"]


def test_a_rewritten_history_leaves_no_trace(repo):
    tell(repo, [change("api.py"), change("old.py")] + [change("api.py", "old.py")] * 40)
    assert partners(repo, "api.py")["old.py"]["verdict"] == "act"
    repo.git("reset", "-q", "--hard", "HEAD~40")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    rows = partners(tell(repo, [change("api.py", "new.py")] * 4), "api.py")
    assert {path: row["verdict"] for path, row in rows.items()} == {"new.py": "reverify"}


def test_a_workspace_below_the_root_sees_only_its_own_files(repo):
    tell(repo, habit("app/api.py", "app/db/schema.sql", "secret.txt", "apple/x.py", times=5))
    app = Repo(repo.root / "app")
    assert list(partners(app, "api.py")) == ["db/schema.sql"]
    timeline = app.call("timeline", node="api.py")
    assert (timeline["commit_count"], timeline["changes"][0]["lines_added"]) == (5, 1)
    assert "secret" not in json.dumps([timeline, app.call("ghost_edges")])


@pytest.mark.parametrize(
    ("name", "shown"),
    [(name, name) for name in ("庭/süß pie.py", 'a\tb\n"c".py', "-rf *.py", ":(top)x.py")]
    + [(os.fsdecode(b"caf\xe9.py"), "caf\\xe9.py")],
)
def test_odd_names(repo, name, shown):
    tell(repo, habit("api.py", name, times=3, message="\x1b[31m\x01 fix é"))
    assert list(partners(repo, "api.py")) == [shown]
    assert list(partners(repo, shown)) == ["api.py"]
    assert repo.call("timeline", node=shown)["commit_count"] == 3


def test_a_damaged_cache_is_read_again(repo):
    tell(repo, habit("api.py", "schema.sql", times=5))
    expected = partners(repo, "api.py")
    (cache,) = (repo.runtime().folders.cache / "history").glob("*.db")
    for damage in (lambda data: data.replace(b"schema.sql", b"scheme.sql"), lambda data: data[:5000]):
        cache.write_bytes(damage(cache.read_bytes()))
        assert partners(repo, "api.py") == expected


def test_nothing_that_the_repository_configures_is_run_or_obeyed(shop, tmp_path):
    tell(
        shop.write({".gitattributes": "* diff=spy filter=spy\n"}), habit("shop/tax.py", "schema.sql", times=5)
    )
    signed = shop.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (tmp_path / "signed").write_text(signed)
    shop.git("update-ref", "HEAD", shop.git("hash-object", "-w", "-t", "commit", tmp_path / "signed").strip())
    spy = tmp_path / "spy"
    spy.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    spy.chmod(0o755)
    programs = "diff.spy.textconv diff.spy.command diff.external filter.spy.clean filter.spy.smudge"
    for key in f"{programs} core.fsmonitor core.pager gpg.program".split():
        shop.git("config", key, spy)
    for setting in "log.showSignature=true color.ui=always log.follow=true log.diffMerges=off".split():
        shop.git("config", *setting.split("="))
    for tool, arguments in EVERY_TOOL.items():
        shop.call(tool, **arguments)
    assert partners(shop, "shop/tax.py")["schema.sql"]["co_change_count"] == 5
    assert shop.call("timeline", node="shop/tax.py")["changes"][0]["lines_added"] == 1
    assert not (tmp_path / "ran").exists()
    shop.git("log", "-1")
    assert (tmp_path / "ran").exists(), "the trap must work"


def test_a_git_hook_s_environment_does_not_lead_to_another_repository(repo, tmp_path):
    tell(repo, habit("api.py", "schema.sql", times=3))
    other = Repo(tmp_path / "other").commit().root / ".git"
    hook = {"GIT_DIR": str(other), "GIT_OBJECT_DIRECTORY": str(other / "objects")}
    done = run_m1nd(
        "call", "predict", '{"changed_node":"api.py"}', "--repo", repo.root, env=os.environ | hook
    )
    assert json.loads(done.stdout)["predictions"][0]["file_path"] == "schema.sql"


def test_a_question_about_all_of_history_reads_past_the_recent_commits(repo, monkeypatch):
    monkeypatch.setattr("m1nd_runtime.history.loading.RECENT_COMMITS", 10)
    tell(repo, habit("api.py", "schema.sql", times=15))
    assert newly_read(repo) == 10
    assert repo.call("timeline", node="api.py", depth="all")["commit_count"] == 15
