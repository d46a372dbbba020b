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
    assert write("bo", {"label": "gotcha", "text": "Cookies need SameSite"})["ids"] == [bos]
    assert (agent.texts(anns), agent.recent()["total"]) == ([RESET["text"]], 3)


def test_saying_the_same_is_one_claim_and_takes_nothing_from_it(agent, write):
    (tokens,) = write("ann", TOKENS)["ids"]
    assert write("bo", {"label": "lifetime", "text": "tokens last an hour."})["ids"] == [tokens]
    row = agent.show(tokens)
    assert (row["label"], row["author"], row["confidence"], len(row["evidence"])) == ("tokens", "ann", 0.9, 1)
    assert write("ann", TOKENS | {"label": "ttl"})["ids"] == [tokens]
    assert write("ann", TOKENS | {"label": "ttl", "text": "Sixty minutes"})["ids"] == [tokens]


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
