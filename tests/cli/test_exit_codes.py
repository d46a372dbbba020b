import json
import os
import subprocess

import pytest

from tests.support import M1ND


@pytest.fixture
def call(shop, m1nd):
    shop.write({"old.py": "def weigh(): ...\n"})
    return lambda tool, arguments: m1nd("call", tool, json.dumps(arguments), "--repo", shop.root)


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("impact", {"node_id": "weigh"}, "candidates"),
        ("run_tool", {"tool": "surgical_context", "arguments": {"symbol": "weigh"}}, "candidates"),
        ("seek", {"query": "tax", "scope": "/"}, "recovery"),
        ("north", {"task": "tax", "scope": "/"}, "recovery_playbook"),
        ("trust_selftest", {"scope": "/"}, "recovery_playbook"),
        ("batch_view", {"files": ["shop/tax.py", "gone.py"]}, "entries"),
        ("learn", {"query": "tax", "feedback": "correct", "node_ids": ["vat", "gone"]}, "nodes_not_found"),
        ("runtime_overlay", {"spans": [{"duration_us": "long"}]}, "malformed"),
        ("help", {"tool_name": "seak"}, "suggestions"),
        ("apply", {"file_path": "shop/tax.py", "new_content": ""}, "verification"),
        ("apply_batch", {"edits": [{"file_path": "shop/tax.py", "new_content": ""}]}, "verification"),
        ("boot_memory", {"action": "delete", "key": "never set"}, "status"),
    ],
)
def test_a_tool_that_did_not_do_its_job_exits_1_and_says_why(call, tool, arguments, reason):
    assert call(tool, arguments).failure[reason]


def test_an_empty_or_unwelcome_answer_is_no_failure(call, shop):
    shop.commit()
    assert not call("seek", {"query": "bluetooth firmware"}).json["results"]
    preview = call("edit_preview", {"file_path": "shop/tax.py", "new_content": ""}).json
    assert preview["verification"]["verdict"] == "BROKEN"
    shop.write({"shop/tax.py": ""})
    assert not call("review_changes", {}).json["ok"]


def test_a_refused_claim_and_a_file_that_is_no_transcript_are_failures(call, shop, m1nd):
    def memorize(confidence):
        claims = [{"label": "rate", "text": f"The rate is {confidence}.", "confidence": confidence}]
        return call("memorize", {"node_label": "Tax", "claims": claims})

    assert memorize("high").code == 0
    assert memorize("low").failure["refused"]
    other = shop.write({"a.jsonl": "{}\n"}).root / "a.jsonl"
    assert m1nd("memory", "mine", other, "--repo", shop.root).failure["unreadable"]


def test_arguments_from_standard_input_give_the_same_code(shop):
    line = [M1ND, "call", "help", "-", "--repo", shop.root]
    done = subprocess.run(line, input=b'{"tool_name": "seak"}', capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["found"]) == (1, False)


def test_kickstart_fails_with_nothing_to_index_and_means_the_checkout(repo, shop, m1nd, monkeypatch):
    assert m1nd("kickstart", "--repo", repo.root).failure["next_action"] == "recovery_required"
    whole = m1nd("kickstart", "--repo", shop.commit().root).json
    monkeypatch.chdir(shop.root / "tests")
    assert m1nd("kickstart").json["node_count"] == whole["node_count"]


@pytest.mark.parametrize(
    ("line", "is_broken", "code"),
    [
        ("review --check", False, 0),
        ("review --check", True, 1),
        ("review --check --json", True, 1),
        ("review --check --since nowhere", False, 2),
        ("graph export", False, 0),
        ("call impact {}", False, 1),
        ("version", False, 0),
        ("hook nobody never", False, 0),
    ],
)
def test_a_closed_pipe_does_not_change_the_verdict(shop, line, is_broken, code):
    shop.commit().write({"shop/tax.py": ""} if is_broken else {"new.py": "def new(): ...\n"})
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [M1ND, *line.split()], cwd=shop.root, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
    assert done.returncode == code
