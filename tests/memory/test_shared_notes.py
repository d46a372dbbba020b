"""Several writes, and several authors, under one label."""

from pathlib import Path

import pytest

from tests.memory.test_notes import NOTE

pytestmark = pytest.mark.usefixtures("either_store")

TOKENS = {"label": "tokens", "text": "Tokens last an hour", "evidence": ["vat"], "confidence": "high"}
RESET = {"label": "reset", "text": "A reset mails a link"}
LOCKOUT = {"label": "lockout", "text": "Five failures lock the account", "confidence": "low"}


@pytest.fixture
def write(agent):
    return lambda author, *claims, **more: agent.memorize(
        node_label="Auth", claims=list(claims), agent_id=author, **more
    )


def standing(agent):
    return {row["text"]: row["author"] for row in agent.recent()["results"]}


@pytest.mark.parametrize("second", ["ann", "bo"])
def test_claims_that_a_note_does_not_speak_of_stay(agent, write, second):
    first = write("ann", TOKENS, RESET, state="verified")
    reply = write(second, LOCKOUT)
    assert (reply["kept"], reply["superseded"], reply["claims_written"]) == (first["ids"], False, 1)
    assert standing(agent) == {TOKENS["text"]: "ann", RESET["text"]: "ann", LOCKOUT["text"]: second}
    assert [agent.show(each)["version"] for each in first["ids"]] == [1, 1]
    text = Path(reply["path"]).read_text()
    assert text == reply["rendered"]
    assert text.index("Tokens") < text.index("A reset") < text.index("Five")


def test_only_the_claim_that_would_be_weakened_is_refused(agent, write):
    (tokens,) = write("ann", TOKENS)["ids"]
    reply = write("bo", {"label": "tokens", "text": "Tokens last a day", "confidence": "low"}, LOCKOUT)
    assert (reply["reason"], reply["refused"], reply["claims_written"]) == ("would_downgrade", [tokens], 1)
    assert set(standing(agent)) == {TOKENS["text"], LOCKOUT["text"]}


def test_a_claim_stays_verified_beside_weaker_ones_and_through_an_edit_of_the_file(agent, write):
    write("ann", RESET, state="verified")
    file = Path(write("bo", LOCKOUT)["path"])
    assert "State: authored" in file.read_text()
    file.write_text(file.read_text().replace("Five", "Six"))
    assert write("bo", RESET | {"text": "A reset mails a code"})["reason"] == "would_downgrade"
    assert standing(agent) == {RESET["text"]: "ann", "Six failures lock the account": "user"}


def test_another_author_can_correct_a_claim_but_not_overwrite_it_by_chance(agent, write):
    (tokens,) = write("ann", TOKENS)["ids"]
    assert write("bo", TOKENS | {"text": "Tokens last two hours"})["ids"] == [tokens]
    (anns,) = write("ann", RESET | {"label": "gotcha"})["ids"]
    (bos,) = write("bo", LOCKOUT | {"label": "gotcha"})["ids"]
    assert write("bo", {"label": "gotcha", "text": "Ten failures lock the account"})["ids"] == [bos]
    assert (agent.texts(anns), agent.recent()["total"]) == ([RESET["text"]], 3)


UNRELATED = [
    ("gotcha", "Migrations must run before the web pods start.", "The CDN caches index.html for an hour."),
    ("gotcha", "Redis needs a password", "Postgres needs a password"),
    ("rule", "Never commit secrets", "Never commit lockfiles"),
    ("rule", "Use pnpm", "Use tabs"),
    ("Lessons learned", "The staging database is reset every night", "The staging database needs the VPN"),
    ("db", "The staging database is reset every night", "The staging database needs the VPN"),
    ("tokens", "Tokens last an hour", "Tokens are signed with the tenant's key"),
    ("c1", "Helm values live in the infra repo.", "窑炉用水降温"),
    ("deploy", "It runs at 900", "deploy"),
]
CORRECTED = [
    ("gotcha", "The CDN caches index.html for an hour.", "The CDN caches index.html for ten minutes."),
    ("gotcha", "Migrations must run before the web pods start.", "Run migrations before starting web pods."),
    ("rule", "The cache is shared", "The cache is no longer shared"),
    ("rule", "Totals are rounded once", "Totals are rounded once, after tax and before discounts"),
    ("store", "Sessions are kept in Redis", "Sessions are kept in Memcached"),
    ("rate", "The rate is high.", "The rate is low."),
    ("runner", "nose", "pytest"),
    ("ttl", "30 days", "two weeks"),
    ("fuel", "", "The kiln burns wood"),
]


@pytest.mark.parametrize(("label", "first", "second"), UNRELATED)
def test_other_text_under_an_equal_label_adds_a_claim(agent, label, first, second):
    one, two, again = (agent.note("Deploy", text, label=label) for text in (first, second, first))
    assert (set(standing(agent)), two["superseded"]) == ({first, second}, False)
    assert (again["ids"], two["kept"]) == (one["ids"], one["ids"])
    assert one["ids"][0] in two["next_action"]


@pytest.mark.parametrize(("label", "first", "second"), CORRECTED)
def test_a_rewording_or_correction_is_a_new_version(agent, label, first, second):
    one, two = (agent.note("Deploy", text, label=label) for text in (first, second))
    assert (two["ids"], agent.texts(one["ids"][0])) == (one["ids"], [second, first or label])


def test_replace_and_an_edit_of_the_file_can_rewrite_a_claim_wholly(agent, write):
    reply = write("ann", RESET | {"label": "gotcha"})
    assert write("ann", LOCKOUT | {"label": "gotcha"}, replace=True)["ids"] == reply["ids"]
    file = Path(reply["path"])
    file.write_text(file.read_text().replace(LOCKOUT["text"], "Cookies need SameSite"))
    assert agent.texts(reply["ids"][0]) == ["Cookies need SameSite", LOCKOUT["text"], RESET["text"]]


def test_an_imported_export_does_not_overwrite_a_claim_of_its_label(agent, memory, tmp_path):
    memory("store", "create", "other")
    agent.note("Auth", RESET["text"], label="gotcha")
    memory("store", "use", "other")
    agent.note("Auth", LOCKOUT["text"], label="gotcha")
    memory("export", tmp_path / "other.jsonl")
    memory("store", "use", "default")
    assert [memory("import", tmp_path / "other.jsonl").json["added"] for _ in range(2)] == [1, 0]
    assert set(standing(agent)) == {RESET["text"], LOCKOUT["text"]}


def test_saying_the_same_is_one_claim_and_takes_nothing_from_it(agent, write):
    (tokens,) = write("ann", TOKENS)["ids"]
    assert write("bo", {"label": "lifetime", "text": "Tokens last an hour."})["ids"] == [tokens]
    row = agent.show(tokens)
    assert (row["label"], row["author"], row["confidence"], len(row["evidence"])) == ("tokens", "ann", 0.9, 1)
    assert write("ann", TOKENS | {"label": "ttl"})["ids"] == [tokens]
    assert write("ann", TOKENS | {"label": "ttl", "text": "Tokens last sixty minutes"})["ids"] == [tokens]


def test_claims_that_share_a_label_are_told_apart_by_their_text(agent, write):
    one, two = (each | {"label": "rule"} for each in (RESET, LOCKOUT))
    ids = write("ann", one, two)["ids"]
    assert write("ann", two | {"text": "Six failures lock the account"})["ids"] == ids[1:]
    write("ann", {"label": "rule", "text": "Cookies need SameSite"})
    assert (agent.texts(ids[0]), agent.recent()["total"]) == ([RESET["text"]], 3)


def test_a_claim_is_removed_on_purpose_by_replace_forget_or_its_file(agent, write):
    tokens, reset = write("ann", TOKENS, RESET)["ids"]
    (lockout,) = write("bo", LOCKOUT)["ids"]
    reply = write("ann", TOKENS, replace=True)
    assert (reply["retired"], reply["kept"]) == ([reset], [lockout])
    agent.restore(id=reset)
    agent.forget(id=tokens)
    file = Path(reply["path"])
    file.write_text(file.read_text().replace("A reset mails a link\n\n[⍂ entity: reset]", ""))
    assert list(standing(agent)) == [LOCKOUT["text"]]


def test_a_claim_can_depend_on_one_from_an_earlier_write(agent, write):
    (tokens,) = write("ann", TOKENS)["ids"]
    (reset,) = write("bo", RESET | {"depends_on": ["tokens"]})["ids"]
    assert [row["id"] for row in agent.neighbors(node_id=reset, edge_type="depends_on")["results"]] == [
        tokens
    ]


def test_an_imported_note_joins_the_one_of_its_label(agent, shop, memory):
    reply = agent.note("Firing", "The door must be bricked up")
    shop.write({"firing.light.md": NOTE})
    assert memory("import", shop.root / "firing.light.md").json["added"] == 3
    assert memory("import", shop.root / "firing.light.md").json["unchanged"] == 3
    agent.note("Firing", "The door must be sealed")
    text = Path(reply["path"]).read_text()
    assert (agent.recent()["total"], "Color: amber" in text, "sealed" in text) == (4, True, True)


def test_claims_that_only_a_note_s_history_has_are_not_imported_as_current(agent, repo, memory):
    former = NOTE.replace("verified", "outdated") + "\n## Gone\n\nWood is the fuel.\n"
    repo.write({"agent-memory/firing.light.md": NOTE, "agent-memory/.history/firing.1.light.md": former})
    memory("import", repo.root)
    assert (agent.recent()["total"], "Wood is the fuel." in standing(agent)) == (3, False)
