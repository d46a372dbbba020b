"""Several machines with one database: what they share, what stays their own, and moving in and out."""

import json
import shutil
from pathlib import Path

import pytest

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.storage.postgres.store import PostgresStore
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from m1nd_runtime.workspace.remotes import name_of_remote
from tests.support import SHOP, Repo, as_ordinary_user

pytestmark = pytest.mark.usefixtures("team")


@pytest.fixture
def clone(tmp_path, agent_in):
    """Each has state of its own, as on another machine."""

    def make(name, remote="https://git.example.invalid/acme/{}.git"):
        repo = Repo(tmp_path / name).write(SHOP).commit()
        repo.git("remote", "add", "origin", remote.format(tmp_path.name))
        agent = agent_in(repo)
        agent.runtime = Runtime(repo.root, runtime_dir=tmp_path / f"{name}-state")
        return agent

    return make


def note_file(agent):
    with open_bank(Call(agent.runtime)) as bank:
        (file,) = bank.folder.glob("agent-memory/*.light.md")
    return file


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/Acme/Shop.git",
        "https://me:to@ken@github.com/acme/shop/",
        "git@github.com:acme/shop.git",
        "github.com:/acme/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "git://GitHub.com/acme/shop?token=secret",
    ],
)
def test_every_way_to_a_remote_is_one_namespace(url):
    assert name_of_remote(url, Path("/a")) == "github.com/acme/shop"


def test_a_remote_may_be_a_folder(tmp_path):
    spellings = ("../shop.git", f"{tmp_path}/shop.git/", (tmp_path / "shop/.git").as_uri())
    assert {name_of_remote(each, tmp_path / "clone") for each in spellings} == {f"{tmp_path}/shop"}


def test_clones_share_memory_and_each_judges_it_against_its_own_code(clone):
    ana, ben = clone("ana"), clone("ben", "git@git.example.invalid:acme/{}")
    stranger = clone("other", "git@git.example.invalid:other/{}")
    claim = ana.learn("Tax is a fifth", evidence=["shop/tax.py"])
    assert claim in json.dumps(ben.north(task="change the tax"))
    ben.repo.write({"shop/tax.py": "def vat(amount):\n    return 0\n"})
    assert (ana.show(claim)["stale"], ben.show(claim)["stale"]) == (False, True)
    assert (ben.found("tax"), stranger.found("tax")) == ([claim], [])
    ana.set_context(namespace="billing")
    assert (ana.get_context()["namespace"], ben.get_context()["namespace"]) == ("billing", None)
    assert not list(ana.runtime.folders.data.rglob("memory.db"))


def test_a_fork_can_name_its_team(clone, tmp_path):
    ana, fork = clone("ana"), clone("fork", "https://git.example.invalid/ben/{}")
    fork.repo.git("config", "m1nd.namespace", f"git.example.invalid/acme/{tmp_path.name}")
    claim = ana.learn("Tax is a fifth")
    assert fork.found("tax") == [claim]


def test_named_stores_stay_apart(memory):
    memory("store", "create", "trial")
    memory("remember", "Tax is a fifth", "--store", "trial")
    assert [len(memory("list", *flags).json["results"]) for flags in ((), ("--store", "trial"))] == [0, 1]


def test_memory_follows_a_project_that_is_given_a_remote(shop, memory, agent, tmp_path):
    shop.commit()
    claim = agent.learn("Tax is a fifth")
    shop.git("remote", "add", "origin", f"git@git.example.invalid:acme/{tmp_path.name}")
    assert [row["id"] for row in memory("list").json["results"]] == [claim]
    later = agent.learn("Rent is due")
    assert [row["id"] for row in memory("list").json["results"]] == [later, claim]
    assert memory("status").json["store"].startswith("git.example.invalid/acme/")


def test_each_machine_has_current_note_files_and_a_stale_one_undoes_nothing(clone):
    ana, ben = clone("ana"), clone("ben")
    (claim,) = ana.note("Kiln", "It runs at 900")["ids"]
    file = note_file(ben)
    file.write_text(file.read_text().replace("900", "910"))
    assert ben.show(claim)["text"] == "It runs at 910"
    assert "910" in note_file(ana).read_text()
    ana.note("Kiln", "It runs at 950")
    file.write_text(file.read_text().replace("910", "800"))
    shown = ben.show(claim)
    assert (shown["text"], "not taken in" in shown["notices"][0]) == ("It runs at 950", True)
    assert "950" in file.read_text()
    assert "800" in next(file.parent.glob("*.edited")).read_text()


def test_a_process_without_the_url_says_that_it_is_on_its_own(memory, monkeypatch):
    memory("remember", "Tax is a fifth")
    monkeypatch.delenv("M1ND_DATABASE_URL")
    assert "not the team's" in memory("remember", "Rent is due").json["notices"][0]


@pytest.fixture
def locally(monkeypatch):
    def run(work):
        with monkeypatch.context() as patch:
            patch.delenv("M1ND_DATABASE_URL")
            return work()

    return run


def test_migration_loses_nothing_either_way(agent, memory, locally, shop, monkeypatch, tmp_path):
    def fill():
        first = agent.learn("Tax is a fifth\0 窑", evidence=["vat"], tags=["tax"])
        agent.update_node(node_id=first, content="Tax is a quarter")
        agent.learn("Tax is a tenth", supersedes=[first])
        agent.forget(id=agent.learn("Rent is due"))
        agent.note("Kiln", "It runs at 900")
        agent.found("tax")
        with open_bank(Call(agent.runtime)) as bank:
            bank.store.put_vector(first, "model/2", [0.6, 0.8])
        return memory("export").out

    exported = locally(fill)
    assert "migrate --to postgres" in memory("list").json["notices"][0]
    assert memory("migrate", "--to", "postgres", "--dry-run").json["added"] == 4
    assert memory("list").json["results"] == []
    copied = memory("migrate", "--to", "postgres").json
    assert (copied["added"], copied["versions"], copied["vectors"], copied["verified"]) == (4, 6, 1, True)
    assert memory("export").out == exported
    assert memory("migrate", "--to", "postgres").json["unchanged"] == 4
    monkeypatch.setenv("M1ND_RUNTIME_DIR", str(tmp_path / "another machine"))
    assert memory("migrate", "--to", "sqlite").json["vectors"] == 1
    assert locally(lambda: memory("export").out) == exported
    assert "900" in next((tmp_path / "another machine").glob("*/agent-memory/kiln.light.md")).read_text()


def test_what_was_changed_in_both_stores_is_reported_and_kept(agent, memory, locally):
    both, here = locally(lambda: [agent.learn("Tax is a fifth"), agent.learn("Rent is due")])
    memory("migrate", "--to", "postgres")
    agent.update_node(node_id=both, content="Tax is a tenth")
    agent.note("Kiln", "It runs at 900")
    locally(lambda: [agent.update_node(node_id=each, content=f"{each} changed") for each in (both, here)])
    (rival,) = locally(lambda: agent.note("Kiln", "It runs at 950"))["ids"]
    ran = memory("migrate", "--to", "postgres")
    assert (ran.code, {each["id"] for each in json.loads(ran.out)["conflicts"]}) == (1, {both, rival})
    assert (agent.texts(both)[0], agent.texts(here)[0]) == ("Tax is a tenth", f"{here} changed")


def test_a_copy_that_reads_back_wrong_is_undone(agent, memory, locally, monkeypatch):
    locally(lambda: agent.update_node(node_id=agent.learn("Tax is a fifth"), content="Tax is a tenth"))
    put_all = PostgresStore.put_all
    monkeypatch.setattr(PostgresStore, "put_all", lambda store, versions: put_all(store, versions[1:]))
    assert "did not read back" in memory("migrate", "--to", "postgres").err
    assert memory("list").json["results"] == []


@pytest.fixture
def client(tmp_path):
    """Clients of one starter, on one machine, each cloned to the same path in its turn."""
    starter = Repo(tmp_path / "starter").write(SHOP).commit()

    def make(*commands):
        shutil.rmtree(tmp_path / "client", ignore_errors=True)
        starter.git("clone", "-q", ".", tmp_path / "client")
        repo = Repo(tmp_path / "client")
        for command in commands:
            repo.git(
                *command.format(starter=starter.root, host=f"git@example.invalid:{tmp_path.name}").split()
            )
        return repo

    return make


def known(repo):
    return [row["text"] for row in repo.call("recall", query="kiln")["results"]]


@pytest.mark.parametrize(
    "setup",
    [
        ["remote set-url origin {host}/a"],
        ["remote rename origin upstream", "remote add work {host}/a"],
        ["remote remove origin", "commit --allow-empty -m work"],
    ],
)
def test_clients_of_one_starter_do_not_meet_in_the_database(client, setup):
    client(*setup).call("remember", text="The kiln runs at 900")
    assert known(client()) == []
    assert known(client(*(each.replace("/a", "/b").replace("work", "works") for each in setup))) == []


def test_a_client_cloned_again_has_its_team_s_memory(client):
    client("remote set-url origin {host}/a").call("remember", text="The kiln runs at 900")
    assert known(client("remote set-url origin {host}/a")) == ["The kiln runs at 900"]


def test_adding_the_starter_as_upstream_does_not_publish_private_memory(client):
    repo = client("remote remove origin")
    starter = repo.root.with_name("starter")
    repo.call("remember", text="The kiln runs at 900")
    repo.git("remote", "add", "upstream", starter)
    assert known(repo) == ["The kiln runs at 900"]
    repo.git("clone", "-q", starter, other := repo.root.with_name("other"))
    assert known(Repo(other)) == []


def test_a_change_of_team_says_where_the_memory_stayed(client, tmp_path):
    repo = client("remote set-url origin {host}/a")
    repo.call("remember", text="The kiln runs at 900")
    repo.git("remote", "set-url", "origin", f"git@example.invalid:{tmp_path.name}/renamed")
    (notice,) = repo.call("recall", query="kiln")["notices"]
    assert f"team was example.invalid/{tmp_path.name}/a" in notice
    repo.git("config", "m1nd.namespace", f"example.invalid/{tmp_path.name}/a")
    assert known(repo) == ["The kiln runs at 900"]


def test_the_team_s_memory_is_read_from_a_read_only_home(client, tmp_path):
    repo = client("remote set-url origin {host}/a")
    repo.call("remember", text="The kiln runs at 900")
    shutil.rmtree(tmp_path / "state")
    (tmp_path / "state").mkdir(mode=0o500)
    done = as_ordinary_user("memory", "recall", "kiln", "--repo", repo.root)
    assert "runs at 900" in done.stdout, done.stderr
