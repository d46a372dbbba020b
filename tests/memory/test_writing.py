import time

import pytest

from m1nd_runtime.errors import InvalidInput, NotFound
from m1nd_runtime.redaction import redact

pytestmark = pytest.mark.usefixtures("either_store")

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "a1B2" * 9
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEAsesame12345\nabcd\n-----END RSA PRIVATE KEY-----"


def links(agent, memory_id, link_type):
    return [
        (row["id"], row["direction"])
        for row in agent.neighbors(node_id=memory_id, edge_type=link_type)["results"]
    ]


def test_a_correction_is_stored_and_the_old_fact_is_only_pointed_at(agent):
    old = agent.learn("The kiln runs at 900")
    reply = agent.remember(text="The kiln runs at 950, not 900")
    assert (reply["action"], [(each["id"], each["relation"]) for each in reply["candidates"]]) == (
        "added",
        [(old, "conflict")],
    )
    assert set(agent.found("kiln")) == {old, reply["id"]}
    assert agent.conflicts()["total"] == agent.conflicts(action="detect")["total"] == 1
    agent.link(source=old, target=reply["id"], type="superseded_by")
    assert agent.conflicts()["total"] == 0
    with pytest.raises(InvalidInput, match="neither would be left"):
        agent.link(source=old, target=reply["id"], type="supersedes")
    agent.remember(text="The kiln runs at 900", supersedes=[reply["id"]])
    assert agent.found("kiln")[0] == old


def test_a_wrong_id_in_supersedes_stores_nothing(agent):
    with pytest.raises(NotFound, match="no memory"):
        agent.remember(text="The kiln runs at 950", supersedes=["m000000"])
    assert agent.recent()["total"] == 0


def test_recalled_text_stored_back_is_one_memory_and_no_more_trusted(agent):
    (claim,) = agent.note("Kiln", "The kiln runs at 900", evidence=["vat"])["ids"]
    before = agent.show(claim)
    for _ in range(20):
        text = agent.recall(query="kiln")["results"][0]["text"]
        assert (
            agent.remember(
                text=f"{text.upper()}.", category="fact", importance=5, evidence=["shop/tax.py:6"]
            )["action"]
            == "skipped"
        )
    after = agent.show(claim)
    assert agent.recent()["total"] == 1
    assert [after.get(name) == before.get(name) for name in ("version", "importance", "epistemic_label")] == [
        True
    ] * 3


def test_a_repeat_says_that_it_does_not_raise_the_importance(agent):
    kiln = agent.learn("The kiln runs at 900")
    assert "notices" not in agent.remember(text="The kiln runs at 900")
    assert f"edit {kiln} --pin" in agent.remember(text="The kiln runs at 900", importance=5)["notices"][0]


def test_a_symbol_can_be_cited_beside_a_folder_of_its_name(agent, shop):
    shop.write({"vat/rates.txt": "20"})
    (found,) = agent.show(agent.learn("Tax is a fifth", evidence=["vat"]))["evidence"]
    assert (found["status"], found["path"]) == ("unchanged", "shop/tax.py")
    assert "is a folder" in str(agent.remember(text="A shop", evidence=["shop"])["unresolved_evidence"])


def test_another_author_or_new_evidence_confirms_once_each(agent):
    def say(author, **more):
        return agent.create_node(label="Kiln", type="fact", content="It runs at 900", agent_id=author, **more)

    replies = [
        say("ann"),
        say("ann"),
        say("bo"),
        say("bo"),
        say("default"),
        say("ann", evidence=["vat"]),
        say("cy"),
    ]
    assert [
        each["action"] for each in replies
    ] == "added skipped reinforced skipped skipped reinforced reinforced".split()
    row = agent.show(replies[0]["id"])
    assert (row["confirmed_by"], row["epistemic_label"], row["importance"]) == (
        ["bo", "ann", "cy"],
        "observed",
        0.59,
    )
    assert say("ann", namespace="other")["action"] == "added"
    agent.update_node(node_id=row["id"], content="It runs at 950")
    assert "confirmed_by" not in agent.show(row["id"])


def test_changes_are_versions_and_forgetting_is_undone_with_the_links(agent):
    kiln, gas = agent.learn("The kiln runs at 900"), agent.learn("Gas is dear")
    agent.link(source=gas, target=kiln[:7], type="supports")
    agent.update_node(node_id=kiln, content="The kiln runs at 950", agent_id="bo")
    assert agent.history(node_id=kiln)["versions"][0]["changed"] == ["author", "text"]
    assert agent.evolution(node_id=kiln)["stage"] == "evolving"
    agent.delete_node(node_id=kiln)
    assert agent.found("kiln") == links(agent, gas, "supports") == []
    with pytest.raises(InvalidInput, match="restore"):
        agent.update_node(node_id=kiln, content="x")
    agent.restore(id=kiln, version=1)
    assert (agent.found("900")[0], links(agent, gas, "supports")) == (kiln, [(kiln, "out")])
    assert [text[-3:] for text in agent.texts(kiln)] == ["900", "950", "950", "900"]


def test_a_write_makes_its_own_links(agent):
    cause = agent.learn("Gas prices doubled for KilnWorks")
    effect = agent.learn("We fire at night because gas prices are lower")
    same = agent.learn("Gas prices doubled for KilnWorks again", created_at="2020-01-01")
    assert links(agent, effect, "causal")[0] == links(agent, effect, "temporal")[0] == (cause, "in")
    assert links(agent, same, "entity") == links(agent, same, "semantic") == [(cause, "out")]
    assert links(agent, same, "temporal") == []


def test_dependence_names_what_rests_on_nothing(agent):
    top, ground, guess = (
        agent.learn("We round once"),
        agent.learn("Tax is a fifth", evidence=["vat"]),
        agent.learn("Auditors mind"),
    )
    agent.create_edge(source_id=top, target_id=ground, edge_type="depends_on")
    agent.create_edge(source_id=guess, target_id=top, edge_type="supports")
    agent.create_edge(source_id=agent.learn("Tills agree"), target_id=ground, edge_type="depends_on")
    reply = agent.dependence(query="round once")
    assert (reply["influence_modes"], reply["critical_depth"]) == ({"depends_on": 1, "supports": 1}, 1)
    assert ([each["id"] for each in reply["blind_spots"]], reply["coverage"]) == ([guess], 0.667)


@pytest.mark.parametrize("value", ["pytest -q", {"ratio": 0.123456789, "none": None}, [1, 2], 0, False, ""])
def test_boot_memory_gives_back_any_json(agent, value):
    agent.boot_memory(action="set", key="k", value="old")
    entry = agent.boot_memory(action="set", key="k", value=value, source_refs=["vat"], agent_id="ann")[
        "entry"
    ]
    assert agent.boot_memory(action="get", key="k")["entry"] == entry
    assert (entry["value"], entry["updated_by_agent"], agent.texts(entry["id"])[-1]) == (value, "ann", "old")
    assert "value" not in agent.boot_memory(action="list")["entries"][0]
    agent.boot_memory(action="delete", key="k")
    assert (
        agent.boot_memory(action="get", key="k")["status"],
        agent.boot_memory(action="status")["count"],
    ) == ("missing", 0)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"use {TOKEN} here", "a1B2"),
        (f"key:\n{PEM}\nend", "sesame"),
        (PEM[:-35], "sesame"),
        ("curl -H 'Authorization: Bearer sesame'", "sesame"),
        ("send bearer sesame.0123456789", "sesame"),
        ("sk-" + "proj-sesame_abcdefghij-klmnop", "sesame"),
        ("AKIA" + "SESAME0123456789", "SESAME"),
        ("glpat" + "-sesame-0123456789abcd", "sesame"),
        ("eyJhbGciOi.eyJsesame12.signature", "sesame"),
        ("postgres://ann:ses@me@db/shop", "ses@me"),
        ('{"api_key": "open sesame"}', "sesame"),
        ("DB_PASSWORD=sesame", "sesame"),
        ("Password: sesame42 for now", "sesame"),
    ],
)
def test_secrets_are_masked(text, secret):
    assert secret not in (masked := redact(text))
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "The token: keep it short",
        "token: identifier",
        "token = issue(user)",
        "password=$DB_PASSWORD",
        "Bearer tokens expire",
        "https://host:8080/a@b",
        "task-0123456789abcdefghijklmnop",
        "if token == other",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "piece",
    ["token=", "a", "://a:", "-----BEGIN PRIVATE KEY-----", "sk-", "eyJ-", "bearer ", "aB", "a_", "a/"],
)
def test_no_text_makes_a_write_slow(agent, piece):
    began = time.process_time()
    agent.remember(text=piece * (49_000 // len(piece)))
    assert time.process_time() - began < 5


def test_no_write_path_lets_a_secret_reach_the_disk(agent, shop, memory, tmp_path):
    shop.write({"deploy.py": f"def deploy():\n    return '{TOKEN}'\n"})
    one, other = agent.learn("one"), agent.learn("other")
    (tmp_path / "in.jsonl").write_text(f'{{"id": "x", "text": "b", "history": [{{"text": "{TOKEN}"}}]}}\n')
    shop.write({"in.light.md": f"# {TOKEN}\n\n{TOKEN}\n"})
    replies = [
        agent.remember(text=f"a {TOKEN}", tags=[TOKEN], entities=[TOKEN], source=TOKEN, evidence=[TOKEN]),
        agent.create_node(label=TOKEN, type="fact", summary=PEM),
        agent.update_node(node_id=one, content=PEM),
        agent.memorize(node_label=TOKEN, claims=[{"label": TOKEN, "text": PEM, "ambiguity": TOKEN}]),
        agent.boot_memory(action="set", key="deploy", value={"password": "sesame", "all": [TOKEN]}),
        agent.link(source=one, target=other, note=TOKEN),
        agent.forget(id=other, reason=TOKEN),
        memory("import", tmp_path / "in.jsonl").json,
        memory("import", shop.root / "in.light.md").json,
    ]
    (by_hand := next(agent.runtime.folders.data.rglob("agent-memory")) / "mine.light.md").write_text(
        f"Deploy with {TOKEN}\n"
    )
    replies.append(agent.recall(query="deploy"))
    assert ["masked" in str(each["notices"]) for each in replies] == [True] * 10
    quiet = agent.learn("It deploys", evidence=["deploy"])
    agent.set_context(namespace=TOKEN, agent_id="bo")
    shop.write({"deploy.py": f"def deploy():\n    return ['{TOKEN}']\n"})
    kept = str([replies, agent.show(quiet)]).encode()
    kept += b"".join(
        bytes(file) + file.read_bytes() for file in agent.runtime.folders.data.rglob("*") if file.is_file()
    )
    assert by_hand.exists()
    assert [secret for secret in (b"a1b2", b"sesame") if secret in kept.lower()] == []
