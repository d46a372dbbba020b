"""`hosts status --check` passes exactly when all that was set up is in place."""

import json
import shutil
from pathlib import Path

import pytest

from m1nd_cli.hosts.ledger import ledger_file


@pytest.fixture
def check(m1nd, project):
    """The parts that each host in need of attention lacks."""

    def run(*arguments):
        report = m1nd("hosts", "status", "--check", "--json", *arguments).report
        lacking = {
            row["host"]: row["missing_parts"] for row in report["hosts"] if row["readiness"] == "attention"
        }
        assert report["ok"] == (report["summary"]["overall_readiness"] == "ready") == (not lacking)
        return lacking

    return run


@pytest.mark.parametrize(
    ("path", "part"),
    [
        (".claude/skills/m1nd-first/SKILL.md", "skills"),
        (".claude/rules/m1nd.md", "rule"),
        (".claude/settings.local.json", "hook"),
    ],
)
def test_a_part_that_is_deleted_or_emptied_fails_until_apply_mends_it(apply, check, m1nd, path, part):
    for spoil in (Path.unlink, lambda file: file.write_text("")):
        apply("claude")
        assert check() == {}
        spoil(Path(path))
        assert check() == check("claude") == {"claude": [part]}
    shown = m1nd("hosts", "status").out
    assert (f"(missing: {part})" in shown, "m1nd hosts apply claude --yes" in shown) == (True, True)


def test_a_hook_of_an_install_that_is_gone_is_missing(apply, check, put):
    apply("claude")
    handler = {"type": "command", "command": "/gone/m1nd hook claude SessionStart"}
    put(".claude/settings.local.json", {"hooks": {"SessionStart": [{"hooks": [handler]}]}})
    assert check() == {"claude": ["hook"]}


@pytest.mark.parametrize(
    "arguments", [(), ("codex", "gemini", "generic"), ("cursor", "generic", "--scope", "user")]
)
def test_all_can_be_ready(apply, check, arguments):
    apply(*arguments)
    assert check() == {}


def test_what_the_user_left_out_is_not_missed_but_what_was_blocked_is(apply, check, put):
    apply("claude", "--no-skills", "--no-hooks")
    assert check() == {}
    put(".claude/settings.local.json", "{")
    assert not apply("claude")["ok"]
    assert check() == {"claude": ["hook"]}
    shutil.rmtree(".claude")
    apply("claude", "--no-skills", "--no-hooks")
    assert check() == {}


def test_a_clone_needs_the_skills_and_rule_but_no_hook(apply, check):
    apply("claude")
    ledger_file().unlink()
    Path(".claude/settings.local.json").unlink()
    assert check() == {}
    shutil.rmtree(".claude")
    assert check() == {"claude": ["skills", "rule"]}


def test_an_entry_that_is_gone_is_missed_among_all(apply, remove, check):
    apply("cursor", "zed")
    shutil.rmtree(".zed")
    assert list(check()) == ["zed"]
    remove("zed")
    assert check() == {}


def test_a_host_that_only_reads_another_s_entry_is_not_judged(apply, check):
    apply("copilot-cli")
    assert check() == {}
    ledger_file().unlink()
    Path("~/.copilot").expanduser().mkdir()
    assert (check(), check("claude")) == ({}, {"claude": ["skills", "rule"]})


def test_a_record_of_the_last_release_is_read_and_a_damaged_one_is_a_finding(apply, check, m1nd):
    apply("claude", "--no-hooks")
    record = json.loads(ledger_file().read_text())
    ledger_file().write_text(json.dumps({key: record[key] for key in ("version", "claims", "made")}))
    assert check() == {}
    ledger_file().write_text("{")
    assert "damaged" in m1nd("hosts", "status", "--check", "--json").failure["next_actions"][-1]
