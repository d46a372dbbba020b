import json

import pytest

from m1nd_cli.memory import view
from tests.serve.test_rest import api
from tests.serving import Owner

RULE = "Never run migrations against the production database by hand"


@pytest.fixture
def archive(memory, tmp_path):
    lines = [
        {"id": "m-rule", "text": RULE, "state": "archived", "change": "archived: expired", "tags": ["ops"]},
        {"id": "m-glaze", "text": "Glaze dries by hand overnight", "state": "archived"},
        {"id": "m-wrong", "text": "The kiln runs at 900", "state": "forgotten"},
        {"id": "m-van", "text": "The van leaves at noon"},
    ]
    (tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert memory("import", tmp_path / "old.jsonl").json["added"] == 4


@pytest.mark.usefixtures("either_store", "archive")
def test_the_archive_s_match_is_named_and_the_advice_works(agent, memory):
    reply = agent.recall(query="can I run a migration by hand in production?")
    assert reply["results"] == []
    assert reply["archived"] == [{"id": "m-rule", "text": RULE, "reason": "archived: expired"}]
    command = reply["filtering_reason"].split("`")[1].split()
    assert command == ["m1nd", "memory", "restore", "m-rule"]
    assert memory(*command[2:]).code == 0
    reply = agent.recall(query="production migrations")
    assert ([row["id"] for row in reply["results"]], "archived" in reply) == (["m-rule"], False)


@pytest.mark.usefixtures("either_store", "archive")
def test_the_archive_is_not_offered_for_other_topics_other_filters_or_what_was_forgotten(agent):
    for asked in (
        {"query": "kubernetes ingress controller logs in production"},
        {"query": "migrations", "tags": ["web"]},
        {"query": "kiln"},
    ):
        reply = agent.recall(**asked)
        assert (reply["results"], "archived" in reply, "archive" in reply["filtering_reason"]) == (
            [],
            False,
            False,
        )
    assert "2 matches" in agent.recall(query="by hand")["filtering_reason"]


@pytest.mark.usefixtures("archive")
def test_rest_and_a_terminal_say_it_too(shop, capsys):
    with Owner(shop.root) as owner, api(owner) as http:
        reply = http.post("/search/hybrid", json={"query": "migrations"}).json()
    view.rows(reply)
    shown = capsys.readouterr().out
    assert ("`m1nd memory restore m-rule`" in shown, RULE in shown) == (True, True)
