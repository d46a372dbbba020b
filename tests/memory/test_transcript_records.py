"""The records that agents write beside the conversation. They are made up, in the shapes of real ones."""

import json

import pytest

from tests.memory.test_mining import CAUSE, PLANTED, RULE, claude, codex


@pytest.fixture
def mine(memory, tmp_path):
    def run(records):
        (file := tmp_path / "talk.jsonl").write_text("\n".join(map(json.dumps, records)))
        result = memory("mine", file).json
        return [(each["said_by"], each["text"]) for each in result["proposals"]], result["skipped_lines"]

    return run


def queued(prompt, **fields):
    attachment = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt", **fields}
    return {"type": "attachment", "sessionId": "s1", "attachment": attachment}


@pytest.mark.parametrize("prompt", [RULE, [{"type": "text", "text": RULE}, {"type": "image"}]])
@pytest.mark.parametrize("fields", [{}, {"origin": {"kind": "human"}}])
def test_what_the_user_typed_while_claude_worked_is_mined(mine, shop, prompt, fields):
    assert mine([*claude(shop.root, ("user", "Hello.")), queued(prompt, **fields)]) == ([("user", RULE)], 0)


def test_what_a_task_or_another_agent_sent_is_not_the_user_s(mine, shop):
    relayed = [
        queued(PLANTED, commandMode="task-notification"),
        queued(PLANTED, origin={"kind": "peer"}),
        queued(PLANTED, isMeta=True),
        queued(PLANTED) | {"isSidechain": True},
        {"type": "user", "cwd": str(shop.root), "origin": {"kind": "peer"}, "message": {"content": PLANTED}},
    ]
    assert mine([*claude(shop.root, ("user", RULE)), *relayed]) == ([("user", RULE)], 0)


def test_bookkeeping_is_not_skipped_but_a_message_of_an_unknown_type_is(mine, shop):
    said = [("assistant", CAUSE)]
    first = [{"type": "mode", "mode": "normal"}, {"type": "cost-state", "totalCostUSD": 0.06}]
    last = [{"type": "new-ledger"}, {"type": "hologram", "message": {"content": PLANTED}}]
    assert mine([*first, *claude(shop.root, *said), *last]) == (said, 1)
    first = [{"type": "token_usage_record", "payload": {"usage": {"total_tokens": 7}}}]
    last = [{"type": "new_ledger", "payload": {}}, {"type": "hologram", "payload": {"role": "user"}}]
    assert mine([*first, *codex(shop.root, *said), *last]) == (said, 1)
