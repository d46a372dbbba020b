import json

import pytest

from tests.memory.test_staleness import edit
from tests.support import as_ordinary_user


@pytest.fixture
def on_terminal(memory, monkeypatch):
    def run(*arguments):
        with monkeypatch.context() as patched:
            patched.setattr("m1nd_cli.memory.session.wants_json", lambda flag: False)
            patched.setenv("COLUMNS", "200")
            ran = memory(*arguments)
        assert ran.code == 0, ran.err
        return ran.out

    return run


def test_a_person_reads_every_command_and_text_stays_text(memory, on_terminal, shop, tmp_path):
    first = memory(
        "remember", "Tax is 20 percent [bold]\x1b[2J", "-e", "vat", "--cat", "fact", "--tags", "a,b"
    ).json["id"]
    second = on_terminal("remember", "Tax is 25 percent [bold]", "-e", "gone.py")
    assert ("may contradict" in second, "Unresolved evidence gone.py" in second) == (True, True)
    other = second.split()[0]
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    expected = {
        (): "20 percent [bold]\\u001b[2J",
        ("recall", "tax", "percnet"): "STALE",
        ("recall", "weather"): "No memory answers",
        ("show", first[:6]): "+    return 0",
        ("verify",): "Evidence: 1 unresolved, 1 changed.",
        ("conflicts",): "Their numbers differ",
        ("quality",): "m1nd memory verify",
        ("link", first, other, "--type", "causal"): "linked",
        ("related", first): "causal →",
        ("edit", first, "--pin"): "updated",
        ("forget", other, "--reason", "a guess"): f"m1nd memory restore {other}",
        ("list", "--state", "forgotten"): other,
        ("restore", other): "restored",
        ("history", other): "forgotten: a guess",
        ("log", "--limit", "1"): f"{other} v3",
        ("gc",): "Would archive 0",
        ("repair",): "Changes to make",
        ("dream", "--apply"): "Changes made",
        ("status",): "off",
        ("export", tmp_path / "all"): "memories",
        ("import", tmp_path / "all"): "2 unchanged",
        ("store", "list"): "* default",
    }
    for arguments, words in expected.items():
        out = on_terminal(*arguments)
        assert (words in out, "\x1b" in out) == (True, False), (arguments, out)


def test_named_stores_are_apart_and_chosen_by_flag_then_variable_then_use(memory, agent, monkeypatch):
    for name in ("one", "two"):
        memory("store", "create", name)
        memory("remember", f"kiln {name}", "--store", name)

    def seen(*flags):
        return [row["text"] for row in memory("recall", "kiln", *flags).json["results"]]

    assert seen() == []
    memory("store", "use", "one")
    assert seen() == [agent.north(task="kiln")["memory"][0]["claim"]] == ["kiln one"]
    assert "in use" in memory("store", "remove", "one").err
    monkeypatch.setenv("M1ND_MEMORY_STORE", "two")
    assert (seen(), seen("--store", "one")) == (["kiln two"], ["kiln one"])
    assert memory("store", "remove", "one").json["stores"] == ["default", "two"]
    assert "Did you mean two" in memory("list", "--store", "twoo").err
    assert "cannot name" in memory("store", "create", "../up").err


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["remember", " "], "empty"),
        (["remember", "x", "--importance", "9"], "at most 5"),
        (["remember", "x", "--created-at", "last week"], "not a time"),
        (["remember", "x", "--confidence", "2"], "not a confidence"),
        (["show", "nothing"], "no memory"),
        (["import", "nowhere"], "does not exist"),
        (["embed"], "M1ND_EMBED_MODEL"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(memory, arguments, complaint):
    ran = memory(*arguments)
    assert (ran.code, complaint in ran.err, ran.err.count("\n")) == (1, True, 1)
    assert json.loads(memory("list").out)["total"] == 0


def test_a_store_that_is_removed_while_a_variable_hides_it_is_no_longer_chosen(memory, monkeypatch):
    memory("store", "create", "trial")
    memory("store", "use", "trial")
    monkeypatch.setenv("M1ND_MEMORY_STORE", "default")
    memory("store", "remove", "trial")
    monkeypatch.delenv("M1ND_MEMORY_STORE")
    assert memory("store", "list").json["active"] == "default"


@pytest.mark.parametrize("path", ["~no-such-user/x", "x" * 300], ids=["tilde", "long"])
@pytest.mark.parametrize("verb", ["import", "mine"])
def test_an_odd_path_gets_one_line(memory, verb, path):
    ran = memory(verb, path)
    assert (ran.code, ran.err.count("\n"), path in ran.err) == (1, 1, True)


def test_a_file_in_a_closed_folder_is_not_said_to_be_absent(shop, tmp_path):
    (closed := tmp_path / "closed").mkdir(mode=0)
    done = as_ordinary_user("memory", "import", closed / "all.jsonl", "--repo", shop.root)
    assert (done.returncode, "cannot be used (Permission denied)" in done.stderr) == (1, True)
