import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from m1nd_runtime.errors import M1ndError
from m1nd_runtime.memory.notes.light import Note, NoteClaim, one_line, parse, render
from tests.memory.test_staleness import edit

NOTE = """---
Protocol: L1GHT/1.0
Node: Firing
State: verified
Created: 1767225600000
Source-Agent: kilnbot
Color: amber
Depends on:
- Clay
---

# Firing

## Heat

Stoneware needs 1260 degrees.

[⍂ entity: peak]
[𝔻 confidence: high]
[𝔻 evidence: shop/tax.py:8]

The [⍌ event: cooling] takes a day [𝔻 evidence: app/[id].tsx] in winter.
[⟁ depends_on: peak]

## Loose ends

Nobody has tried salt.
"""
PIECES = st.sampled_from(
    [
        "a",
        " ",
        "\n",
        "\n\n",
        "\\",
        "[",
        "]",
        "# ",
        "## ",
        "```",
        "\n```\n",
        "[⍂ entity: x]",
        "[RED",
        "---",
        "窑",
        ":",
    ]
)
TEXTS = st.lists(PIECES, min_size=1, max_size=12).map("".join).map(str.strip).filter(bool)


@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=3), TEXTS)
def test_any_text_survives_being_written_as_a_note(parts, label):
    claims = [NoteClaim(one_line(name), text, evidence=(one_line(cited),)) for name, text, cited in parts]
    note = Note(one_line(label), claims)
    assert parse(render(note), "") == note


@pytest.mark.parametrize(
    "saved", [NOTE.encode(), NOTE.replace("\n", "\r\n").encode("utf-8-sig"), NOTE.encode("utf-16")]
)
def test_an_ingested_note_keeps_all_of_its_prose(agent, shop, saved):
    shop.write({"docs/firing.light.md": saved})
    agent.ingest(path="docs", adapter="light")
    rows = {row.get("label"): row for row in agent.recent()["results"]}
    assert {label: row["text"] for label, row in rows.items()} == {
        "peak": "Stoneware needs 1260 degrees.",
        "cooling": "The cooling takes a day  in winter.",
        "Loose ends": "Nobody has tried salt.",
    }
    assert [rows["peak"][name] for name in ("author", "confidence", "created_at")] == [
        "kilnbot",
        0.9,
        "2026-01-01T00:00:00Z",
    ]
    assert rows["cooling"]["evidence"][0]["cited"] == "app/[id].tsx"
    assert agent.dependence(node_id=rows["cooling"]["id"])["precursors"][0]["id"] == rows["peak"]["id"]
    assert (
        "Color: amber\nDepends on:\n- Clay\n"
        in (agent.runtime.folders.data / "agent-memory/firing.light.md").read_text()
    )


def test_ingesting_again_makes_a_version_of_what_changed_and_hides_no_staleness(agent, shop):
    shop.write({"firing.light.md": NOTE})
    agent.ingest(path="firing.light.md", adapter="light")
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    edit(shop, "firing.light.md", "tried salt", "tried soda")
    agent.ingest(path="firing.light.md", adapter="light")
    peak = agent.show(agent.found("stoneware")[0])
    assert (peak["stale"], peak["version"]) == (True, 1)
    assert agent.texts(agent.found("soda")[0]) == ["Nobody has tried soda.", "Nobody has tried salt."]


def test_a_rewrite_is_reported_and_the_old_text_kept(agent):
    first = agent.memorize(
        node_label="Kiln", claims=[{"label": "claim", "text": "It runs at 900"}, {"label": "fuel"}]
    )
    second = agent.note("Kiln", "It runs at 950")
    assert (first["superseded"], second["superseded"], second["kept"]) == (False, True, first["ids"][1:])
    assert agent.texts(first["ids"][0]) == ["It runs at 950", "It runs at 900"]
    (old,) = Path(second["path"]).with_name(".history").iterdir()
    assert "State: outdated" in old.read_text()
    assert Path(second["path"]).read_text() == second["rendered"]
    assert agent.note("Kiln", "It runs at 950")["superseded"] is False


def test_a_weaker_note_replaces_a_stronger_one_only_once_that_is_stale(agent, shop):
    agent.note("Tax", "A fifth", confidence="high", evidence=["vat"])
    refused = agent.note("Tax", "A quarter", confidence=0.4)
    assert (refused["reason"], refused["claims_written"], agent.found("quarter")) == (
        "would_downgrade",
        0,
        [],
    )
    edit(shop, "shop/tax.py", "amount * RATE", "amount / 4")
    assert agent.note("Tax", "A quarter", confidence=0.4)["superseded"]


def test_distinct_labels_never_share_a_file(agent):
    labels = ["C++", "C#", "窑", "炉", "Kiln", "kiln", "../../up", "!!!", "NUL", "x" * 400]
    paths = [Path(agent.note(label, f"about {number}")["path"]) for number, label in enumerate(labels)]
    assert [parse(path.read_text(), "").label for path in paths] == labels
    assert (len({path.name.lower() for path in paths}), len({path.parent for path in paths})) == (10, 1)
    assert agent.recent()["total"] == 10


def test_an_edit_by_hand_becomes_a_version_and_keeps_its_layout(agent, shop):
    reply = agent.memorize(
        node_label="Tax",
        claims=[{"label": name, "text": f"{name} is 20", "evidence": ["vat"]} for name in ("rate", "cap")],
    )
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    file = Path(reply["path"])
    file.write_text(edited := file.read_text().replace("rate is 20", "rate is 00") + "\n\n")
    assert "edited by hand" in agent.recall(query="rate")["notices"][0]
    assert [(row["text"], row["author"], row["stale"]) for row in map(agent.show, reply["ids"])] == [
        ("rate is 00", "user", False),
        ("cap is 20", "default", True),
    ]
    assert (agent.texts(reply["ids"][0])[1], file.read_text()) == ("rate is 20", edited)


def test_a_bad_edit_is_named_and_neither_side_is_lost(agent):
    file = Path(agent.note("Kiln", "It runs at 900", confidence=0.5)["path"])
    file.write_text(broken := file.read_text().replace("0.5", "very"))
    reply = agent.recall(query="kiln")
    assert (len(reply["results"]), "line 14: 'very' is not a confidence" in reply["notices"][0]) == (1, True)
    agent.note("Kiln", "It runs at 950")
    assert [each.read_text() for each in file.parent.glob("*.edited")] == [broken]


def test_files_and_store_follow_each_other(agent):
    reply = agent.note("Kiln", "It runs at 900")
    file, (claim,) = Path(reply["path"]), reply["ids"]
    agent.forget(id=claim)
    assert not file.exists()
    agent.restore(id=claim)
    shutil.rmtree(file.parent)
    assert (agent.found("kiln"), file.exists()) == ([claim], True)
    renamed = file.rename(file.with_name("oven.light.md"))
    assert (agent.found("kiln"), file.exists()) == ([claim], False)
    renamed.unlink()
    assert (agent.found("kiln"), agent.show(claim)["state"]) == ([], "archived")


def test_a_note_is_copied_only_to_a_note_file_in_the_workspace(agent, shop):
    claims = [{"label": "a"}]
    for path in ("../kiln.light.md", "shop/tax.py"):
        with pytest.raises(M1ndError):
            agent.memorize(node_label="Kiln", claims=claims, output_path=path)
    assert agent.recent()["total"] == 0
    reply = agent.memorize(node_label="Kiln", claims=claims, output_path="notes/kiln.light.md")
    assert (shop.root / "notes/kiln.light.md").read_text() == reply["rendered"]


def test_a_retracted_claim_does_not_come_back_with_its_file(agent, shop):
    shop.write({"firing.light.md": NOTE})
    agent.ingest(path="firing.light.md")
    agent.forget(id=agent.found("salt")[0])
    assert "stays so" in str(agent.ingest(path="firing.light.md")["notices"])
    assert agent.found("salt") == []


def test_a_copy_of_a_note_s_file_is_named_and_changes_nothing(agent):
    reply = agent.note("Kiln", "It runs at 900")
    file, (claim,) = Path(reply["path"]), reply["ids"]
    copy = file.with_name("oven.light.md")
    copy.write_text(file.read_text().replace("900", "950"))
    for _ in range(3):
        notices = agent.recall(query="kiln")["notices"]
    assert (agent.texts(claim), "kiln.light.md" in notices[0]) == (["It runs at 900"], True)
    copy.write_text(copy.read_text().replace("Kiln", "Oven"))
    assert {row["text"] for row in agent.recent()["results"]} == {"It runs at 900", "It runs at 950"}
    copy.write_text(copy.read_text().replace("Oven", "Kiln"))
    assert (agent.recent()["total"], agent.texts(claim)) == (2, ["It runs at 900"])


def test_a_file_that_goes_while_the_folder_is_read_disturbs_no_other(agent, monkeypatch):
    kept, going = (Path(agent.note(label, f"{label} runs hot")["path"]) for label in ("Kiln", "Oven"))
    scan = os.scandir

    def list_then_delete(folder):
        if folder != kept.parent:
            return scan(folder)
        listed = list(scan(folder))
        going.unlink(missing_ok=True)
        return listed

    with monkeypatch.context() as patched:
        patched.setattr(os, "scandir", list_then_delete)
        assert agent.recent()["total"] == 1
    assert list(kept.parent.glob("*.md")) == [kept]


def test_two_files_that_claim_one_note_are_not_ingested_over_each_other(agent, shop):
    shop.write({"notes/a.light.md": NOTE, "notes/b.light.md": NOTE})
    added = agent.ingest(path="notes", adapter="light")["added"]
    shop.write({"notes/b.light.md": NOTE.replace("salt", "soda")})
    with pytest.raises(M1ndError, match="Two different notes are called 'Firing'"):
        agent.ingest(path="notes", adapter="light")
    assert (agent.recent()["total"], agent.found("soda")) == (added, [])
