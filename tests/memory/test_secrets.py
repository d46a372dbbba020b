"""Secrets that a name points to, and those that a release with weaker rules has stored."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.record import Anchor, Link, Memory
from m1nd_runtime.memory.storage.sqlite_store import SqliteStore
from m1nd_runtime.redaction import MASK
from m1nd_runtime.runtime.call import Call
from tests.redaction.scanning import holders

VALUE = "Yw7aLabelVal93kQ"
PASSWORD, LICENCE, PIN = "hunterTwo9x", "Qq9lic77x-code", "cGluLTQ3MTEtMDgxNQ"
OLD_TEXT = f"The kiln database password is {PASSWORD}"
SECRET_YAML = f"kind: Secret\ndata:\n  door: {PIN}\n"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memorize", {"node_label": "Staging", "claims": [{"label": "db_password", "text": VALUE}]}),
        ("memorize", {"node_label": "DB password", "claims": [{"label": "staging", "text": VALUE}]}),
        ("memorize", {"node_label": "DB password", "claims": [{"label": VALUE}]}),
        ("memorize", {"node_label": "S", "title": "API token", "claims": [{"label": "a", "text": VALUE}]}),
        ("create_node", {"label": "db_password", "type": "fact", "content": VALUE}),
        ("create_node", {"label": "db_password", "type": "fact", "content": "Staging's", "summary": VALUE}),
        ("remember", {"text": VALUE, "tags": ["db_password"]}),
        ("remember", {"text": VALUE, "entities": ["DB_PASSWORD"]}),
    ],
)
def test_a_value_beside_a_secret_s_name_is_masked(agent, tool, arguments):
    reply = getattr(agent, tool)(**arguments)
    assert (reply["redacted"], VALUE in json.dumps(reply)) == (True, False)
    assert holders(agent.runtime.folders.data, [VALUE]) == []


def test_a_named_secret_is_masked_in_an_update_an_import_and_an_edited_note(agent, memory, tmp_path):
    node = agent.create_node(label="db_password", type="fact", content="It is in the vault")["id"]
    agent.update_node(node_id=node, content=VALUE)
    (tmp_path / "in.jsonl").write_text(json.dumps({"label": "api_token", "text": VALUE}))
    memory("import", tmp_path / "in.jsonl")
    file = Path(agent.note("Staging", "It is in the vault", label="db_password")["path"])
    file.write_text(file.read_text().replace("It is in the vault", VALUE))
    assert [row["text"] for row in agent.recent()["results"]] == [MASK] * 3
    assert holders(agent.runtime.folders.data, [VALUE]) == []


@pytest.mark.parametrize("text", ["It is rotated every month", "bcrypt", "settings.DB_PASSWORD", "$DB_PASS"])
def test_what_is_said_about_a_secret_is_kept(agent, text):
    assert agent.texts(agent.note("Password", text, label="db_password")["ids"][0]) == [text]


def store_unmasked(store):
    excerpts = {".env": f"LICENSE_CODE={LICENCE}", "door.yaml": f"door: {PIN}", "shop/tax.py": "RATE = 0.2"}
    evidence = tuple(
        Anchor(path, path=path, line=1, length=1, excerpt=text) for path, text in excerpts.items()
    )
    store.put(Memory(OLD_TEXT, id="mfirst", entities=(PASSWORD,), evidence=evidence))
    store.put(Memory(OLD_TEXT, id="mfirst", entities=(PASSWORD,), evidence=evidence, version=2))
    store.put(Memory(f"For kiln backups the password is {PASSWORD}", id="msecond"))
    store.put_link(Link("mfirst", "msecond", "entity", 1.0, "auto", PASSWORD))
    store.put_link(Link("mfirst", "msecond", "contradicts", 1.0, "manual", f"password: {PASSWORD}"))


@pytest.fixture
def old_store(agent, shop):
    shop.write({".env": f"LICENSE_CODE={LICENCE}\n", "door.yaml": SECRET_YAML})
    with open_bank(Call(agent.runtime)) as bank:
        store_unmasked(bank.store)
        return bank.store


def leaked(*replies):
    return [each for each in (PASSWORD, LICENCE, PIN) if each in json.dumps(replies, default=str)]


@pytest.mark.usefixtures("either_store", "old_store")
def test_no_reply_or_export_hands_out_what_was_stored_unmasked(agent, memory, tmp_path):
    memory("export", tmp_path / "out/all.jsonl")
    memory("export", tmp_path / "out", "--format", "light")
    exports = [file.read_text() for file in (tmp_path / "out").iterdir()]
    replies = [
        agent.recall(query="kiln"),
        agent.north(task="kiln database"),
        agent.show("mfirst"),
        agent.history(node_id="mfirst"),
        agent.remember(text="The kiln database password is rotated"),
        agent.conflicts(),
        agent.cross_verify(),
        agent.memory_analytics(),
        agent.jspace(),
        memory("log").json,
        memory("purge", "mfirst").json,
    ]
    assert leaked(exports, replies) == []
    assert agent.show("mfirst")["text"] == f"The kiln database password is {MASK}"
    assert "RATE = 0.2" in (tmp_path / "out/all.jsonl").read_text()


@pytest.mark.usefixtures("either_store")
def test_excerpts_of_credential_files_leave_the_store_and_the_text_stays(agent, old_store):
    agent.recall(query="kiln")
    versions = old_store.histories(["mfirst"], unmasked=True)["mfirst"]
    assert [[anchor.excerpt for anchor in each.evidence] for each in versions] == [
        [None, None, "RATE = 0.2"]
    ] * 2
    assert (versions[-1].text, holders(agent.runtime.folders.data, [LICENCE, PIN])) == (OLD_TEXT, [])


@pytest.mark.usefixtures("old_store")
def test_a_purge_still_finds_the_text_as_it_was_stored(agent, memory):
    assert memory("purge", "mfirst", "msecond", "--yes").json["still_in"] == []
    assert holders(agent.runtime.folders.data, [PASSWORD]) == []


@pytest.mark.usefixtures("old_store")
def test_a_copy_to_the_team_s_database_is_masked(agent, memory, request):
    request.getfixturevalue("team")
    assert [memory("migrate", "--to", "postgres").json["added"] for _ in range(2)] == [2, 0]
    with open_bank(Call(agent.runtime)) as bank:
        copies = bank.store.histories(bank.store.all_ids(), unmasked=True)
        assert (len(copies), leaked(copies, list(bank.store.all_links()))) == (2, [])


def test_a_store_that_cannot_be_scanned_masks_every_read(tmp_path):
    with closing(SqliteStore(tmp_path / "memory.db")) as store:
        store_unmasked(store)
        first = store.get(["mfirst"])["mfirst"]
    assert (PASSWORD in repr(first), first.evidence[0].excerpt) == (False, None)
