import json
import sqlite3
from contextlib import closing, suppress

import pytest

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.redaction import MASK, MASKED_NOTICE
from m1nd_runtime.tools.registry import all_tools
from tests.benchmarks.masking import made_up
from tests.redaction.scanning import holders
from tests.support import call_tool

# In one case and without digits, so that it is not split where search terms are stored.
BODY = made_up("«w36»")[0].lower()
TOKEN = f"ghp_{BODY}"


def with_token(schema, text):
    """A value of this schema with the text wherever text can go."""
    if "enum" in schema or schema["type"] not in ("string", "array", "object"):
        return None
    if schema["type"] == "string":
        return text
    if schema["type"] == "array":
        return (item := with_token(schema["items"], text)) and [item]
    fields = {name: with_token(each, text) for name, each in schema.get("properties", {}).items()}
    return {name: each for name, each in fields.items() if each} or {"type": "note", text: 1, "note": text}


def calls_of(tool, ids):
    """Its example, with the token in one argument at a time, and in one field of it at a time."""
    example = {name: ids.get(name, value) for name, value in tool.example.items()}
    for name, schema in (tool.input_schema()["properties"] | {"agent_id": {"type": "string"}}).items():
        for text in (TOKEN, f"{TOKEN} rounds the totals"):
            if value := with_token(schema, text):
                yield example | {name: value}
            given = example.get(name)
            if value and isinstance(given, list) and isinstance(given[0], dict):
                yield from (example | {name: [given[0] | {key: each}]} for key, each in value[0].items())


def new_ids(shop):
    walk = shop.call("perspective_start", query="totals")
    memories = [shop.call("remember", text=text)["id"] for text in ("Round once.", "Tax comes last.")]
    trails = [shop.call("trail_save", label=label)["trail_id"] for label in "ab"]
    return {
        "mission_id": shop.call("mission_start", task="totals")["mission_id"],
        "perspective_id": walk["perspective_id"],
        "route_set_version": walk["route_set_version"],
        "lock_id": shop.call("lock_create", scope="node", root_nodes=["Cart.total"])["lock_id"],
        "trail_ids": trails,
        **dict.fromkeys(("id", "node_id", "source", "source_id"), memories[0]),
        **dict.fromkeys(("target", "target_id"), memories[1]),
    }


# A file's name and the user's own source are what they are, so tools that write those are tested apart.
@pytest.mark.parametrize(
    "tool", [each for each in all_tools() if each.writes and not each.edits_files], ids=lambda each: each.name
)
def test_no_writing_tool_stores_a_token(shop, tmp_path, tool):
    ids = new_ids(shop)
    for arguments in calls_of(tool, ids):
        if tool.name == "mission_close":
            arguments["mission_id"] = shop.call("mission_start", task="totals")["mission_id"]
        with suppress(M1ndError):
            call_tool(shop.runtime(), tool.name, arguments)
    assert holders(tmp_path / "state", [BODY]) == []


def test_a_mission_says_that_it_masked_and_its_id_holds_no_secret(shop):
    started = shop.call("mission_start", task=f"{TOKEN} is refused")
    assert started["mission_id"].endswith("_redacted-is-refused")
    assert started["notices"] == [MASKED_NOTICE]


def test_random_operation_keys_stay_apart(shop):
    first, second = (made_up("«a40»", seed)[0] for seed in (1, 2))
    started = [shop.call("mission_start", task="a", operation_key=key) for key in (first, second, first)]
    assert started[0]["mission_id"] == started[2]["mission_id"] != started[1]["mission_id"]


def test_a_mission_that_was_stored_unmasked_still_opens(shop, tmp_path):
    shop.call("mission_start", task="totals")
    old_id = f"msn_1767225600000_ghp-{BODY[:28]}"
    with closing(sqlite3.connect(next((tmp_path / "state").rglob("missions.db")))) as db, db:
        charter = json.loads(db.execute("SELECT charter FROM missions").fetchone()[0])
        charter |= {"id": old_id, "task": TOKEN, "agent_id": TOKEN}
        db.execute("UPDATE missions SET id = ?, charter = ?", (old_id, json.dumps(charter)))
    closed = shop.call("mission_close", mission_id=old_id, summary=f"It was {TOKEN}", agent_id=TOKEN)
    assert (closed["mission_id"], closed["summary"]) == (old_id, f"It was {MASK}")


def test_feedback_and_locks_keep_no_word_of_a_password(shop, tmp_path):
    query = "totals fail when the password is qzvxkwjtpf"
    shop.call("learn", query=query, feedback="correct", node_ids=["Cart.total"])
    shop.call("lock_create", scope="query_neighborhood", root_nodes=["Cart.total"], query=query)
    assert holders(tmp_path / "state", ["qzvxkwjtpf"]) == []
