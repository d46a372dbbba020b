import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.memory.test_notes import NOTE
from tests.memory.test_staleness import edit

DEEP = "[" * 600 + "]" * 600
"""JSON's parser reads it, but a walk over it would exhaust the stack."""


@pytest.fixture
def lived_in(agent):
    old = agent.learn(
        "The kiln runs at 900 \u2028\x1b窑", tags=["heat"], evidence=["vat", "gone.py"], confidence=0.123456
    )
    agent.learn("It runs at 950", supersedes=[old], category="fact", created_at="1969-07-20")
    agent.update_node(node_id=old, importance=1, pinned=True, agent_id="bo")
    agent.forget(id=agent.learn("A mistake"), reason="wrong")
    agent.note("Tax", "A fifth", evidence=["shop/tax.py:8"])
    agent.note("Tax", "A fifth, rounded", evidence=["shop/tax.py:8"])
    agent.boot_memory(action="set", key="limits", value={"ratio": 0.123456789})
    agent.set_context(namespace="works", agent_id="cy")
    agent.recall(query="kiln")
    return agent


def test_export_then_import_loses_nothing_and_a_second_import_adds_nothing(lived_in, memory, shop, tmp_path):
    memory("export", file := tmp_path / "all.jsonl")
    exported = memory("export").out
    edit(shop, "shop/tax.py", "amount * RATE", "0")
    memory("store", "create", "copy")
    assert memory("import", file, "--store", "copy", "--dry-run").json["added"] == 5
    assert memory("list", "--store", "copy").json["total"] == 0
    assert [memory("import", file, "--store", "copy").json["unchanged"] for _ in range(2)] == [0, 5]
    assert memory("export", "--store", "copy").out == exported
    assert len(memory("verify", "--store", "copy").json["stale_evidence"]) == 1
    assert "--force" in memory("export", file).err


def test_an_old_export_does_not_undo_later_changes_and_a_newer_one_is_taken(agent, memory, tmp_path):
    kiln = agent.learn("It runs at 900")
    memory("export", tmp_path / "old")
    agent.update_node(node_id=kiln, content="It runs at 950")
    memory("import", tmp_path / "old")
    assert agent.texts(kiln) == ["It runs at 950", "It runs at 900"]
    agent.forget(id=kiln)
    memory("export", tmp_path / "new")
    memory("store", "create", "copy")
    for name in ("old", "new"):
        memory("import", tmp_path / name, "--store", "copy")
    assert [memory("show", kiln, "--store", "copy").json[name] for name in ("state", "version")] == [
        "forgotten",
        3,
    ]


def test_a_newer_export_brings_a_change_that_left_the_words_as_they_were(agent, memory, tmp_path):
    memory("store", "create", "copy")
    for doubt in ("", "Only for stoneware"):
        (claim,) = agent.note("Kiln", "It runs at 900", ambiguity=doubt)["ids"]
        memory("export", tmp_path / "all", "--force")
        memory("import", tmp_path / "all", "--store", "copy")
    assert memory("show", claim, "--store", "copy").json["ambiguity"] == "Only for stoneware"


def test_notes_can_be_exported_and_read_back(lived_in, memory, tmp_path):
    memory("export", tmp_path / "notes", "--format", "light")
    memory("store", "create", "copy")
    memory("import", tmp_path / "notes", "--store", "copy")
    assert {row["text"] for row in memory("list", "--store", "copy").json["results"]} == {
        "It runs at 950",
        "A fifth, rounded",
        '{"ratio": 0.123456789}',
    }


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('{"text": "cut', "not valid JSON"),
        ("[1]", "not a JSON object"),
        ('{"tags": ["a"]}', "no `text`"),
        ('{"txet": "a"}', "Did you mean text"),
        ('{"text": "a", "importance": NaN}', "`importance`"),
        ('{"text": "a", "kind": "rumour"}', "`kind`"),
        ('{"text": "a", "created_at": "01/02/2024"}', "not a time"),
        ('{"text": "a", "created_at": 99999999999999999999}', "`created_at`"),
        ('{"text": "a", "evidence": [{"path": 1}]}', "`evidence`"),
        ('{"text": "a", "details": {"marker": "x"}}', "`details`"),
        ('{"type": "link", "source": "p", "target": "q", "link_type": "causal"}', "no memory 'p'"),
        ('{"format": "m1nd-memory", "version": 2}', "newer m1nd"),
        ("[" * 9_999, "nested"),
        (f'{{"text": "a", "details": {{"a": {DEEP}}}}}', "nested"),
        (f'{{"type": "setting", "name": "dream:a", "value": "{{\\"a\\": {DEEP}}}"}}', "nested"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_and_nothing_is_imported(memory, tmp_path, line, complaint):
    (tmp_path / "in.jsonl").write_text(f'{{"text": "good"}}\n\n{line}\n{{"text": "fine"}}\n')
    ran = memory("import", tmp_path / "in.jsonl")
    assert (ran.code, "line 3" in ran.err, complaint in ran.err) == (1, True, True)
    assert memory("list").json["total"] == 0


def test_boot_memory_that_is_nested_too_deeply_is_refused(memory, tmp_path):
    (tmp_path / "boot.json").write_text(f'{{"entries": {{"limits": {{"value": {DEEP}}}}}}}')
    assert "entry 'limits': `value` is nested" in memory("import", tmp_path / "boot.json").err


def test_an_import_never_leaves_memories_that_supersede_each_other(agent, memory, tmp_path):
    low, middle = agent.learn("It runs at 900"), agent.learn("It runs at 950")
    agent.link(source=middle, target=low, type="supersedes")
    high = agent.learn("It runs at 990", supersedes=[middle])
    line = {"type": "link", "source": low, "target": high, "link_type": "supersedes"}
    (tmp_path / "links").write_text(json.dumps(line))
    reply = memory("import", tmp_path / "links").json
    assert (reply["links"], "already supersedes" in reply["notices"][0]) == (0, True)
    assert "superseded_by" not in agent.show(high)


def test_an_export_goes_into_a_pipe_and_does_not_replace_it(lived_in, memory, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert memory("export", pipe, "--force").code == 0
        assert (pipe.is_fifo(), reader.read()) == (True, memory("export").out.replace("\\u2028", "\u2028"))


def test_an_export_cut_at_a_line_end_is_noticed(lived_in, memory, tmp_path):
    (tmp_path / "cut").write_text("\n".join(memory("export").out.split("\n")[:3]))
    assert "2 of the" in memory("import", tmp_path / "cut").err
    (tmp_path / "cut").write_text("")
    assert "is empty" in memory("import", tmp_path / "cut").err


ROWS = [
    {
        "content": "Süß glaze",
        "category": "Fact",
        "importance": "4",
        "tags": "a, b",
        "evidence": "vat",
        "created_at": 1767225600,
    },
    {"text": "More"},
]


@pytest.mark.parametrize(
    "data",
    [
        "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-8-sig"),
        "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS).encode("cp1252"),
        "\n".join(json.dumps(row, indent=2) for row in ROWS).encode("utf-16"),
        json.dumps(ROWS, indent=1).encode(),
        "\n".join(["```json", *map(json.dumps, ROWS), "```"]).replace("1767225600", '"1 Jan 2026"').encode(),
    ],
    ids=["bom", "cp1252", "spread", "array", "from a chat"],
)
def test_lines_written_by_hand_are_read_however_they_were_saved(memory, tmp_path, data):
    (tmp_path / "in").write_bytes(data)
    assert [memory("import", tmp_path / "in").json["added"] for _ in range(2)] == [2, 0]
    row = memory("list").json["results"][1]
    assert [row[name] for name in ("text", "kind", "importance", "tags", "created_at")] == [
        "Süß glaze",
        "fact",
        0.8,
        ["a", "b"],
        "2026-01-01T00:00:00Z",
    ]
    assert row["evidence"][0]["symbol"] == "vat"


def test_a_runtime_folder_of_m1nd_1_2(agent, memory, repo):
    entry = {
        "key": "tests",
        "value": {"run": "pytest"},
        "tags": ["ci"],
        "source_refs": ["README.md"],
        "updated_at_ms": 1767225600000,
        "updated_by_agent": "ann",
    }
    repo.write(
        {
            "boot_memory_state.json": json.dumps({"entries": {"tests": entry}}, indent=2),
            "agent-memory/firing.light.md": NOTE,
            "agent-memory/.history/firing.1767000000000.light.md": NOTE.replace("1260", "1200"),
        }
    )
    assert memory("import", repo.root).json["added"] == 4
    assert memory("import", repo.root).json["unchanged"] == 4
    assert agent.boot_memory(action="get", key="tests")["entry"].items() >= entry.items()
    assert agent.texts(agent.found("stoneware")[0]) == [
        "Stoneware needs 1260 degrees.",
        "Stoneware needs 1200 degrees.",
    ]


def test_a_mnemon_database(agent, memory, tmp_path):
    (tmp_path / ".mnemon/data/default").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / ".mnemon/data/default/mnemon.db")) as db:
        db.executescript("""
            CREATE TABLE insights (id, content, category, importance, tags, entities, source, access_count,
                created_at, updated_at, deleted_at, embedding);
            CREATE TABLE edges (source_id, target_id, edge_type, weight, metadata, created_at);
            INSERT INTO insights VALUES
                ('u-1', 'Gas is dear', 'fact', 1, '["cost"]', 'null', 'user', 3,
                    '2025-01-02T03:04:05Z', NULL, NULL, x'00'),
                ('u-2', 'Fire at night', 'decision', 5, '[]', '[]', 'agent', 0,
                    '2025-01-03 00:00:00', NULL, NULL, NULL),
                ('u-3', 'Old gas', 'general', 3, '[]', '[]', 'user', 0,
                    '2025-01-01T00:00:00Z', NULL, '2025-02-01', NULL);
            INSERT INTO edges VALUES ('u-1', 'u-2', 'causal', 0.8, '{}', '');
        """)
    assert memory("import", tmp_path / ".mnemon").json["added"] == 3
    assert [agent.show("u-1")[name] for name in ("importance", "tags", "accesses")] == [0.15, ["cost"], 3]
    assert (agent.found("why fire at night"), agent.show("u-3")["state"]) == (["u-1", "u-2"], "forgotten")


def test_a_mindbank_export(agent, memory, tmp_path):
    node = {
        "workspace_name": "hermes",
        "namespace": "works",
        "node_type": "decision",
        "version": 2,
        "created_at": "2025-01-02T03:04:05.123456789+02:00",
    }
    nodes = [
        node
        | {
            "id": "n-1",
            "label": "Fuel",
            "content": "Use gas",
            "importance": 1,
            "metadata": {"important": True},
        },
        node | {"id": "n-2", "label": "Cost", "content": ""},
    ]
    edges = [{"source_id": "n-1", "target_id": "n-2", "edge_type": "depends_on", "weight": 1.4}]
    (tmp_path / "export.json").write_text(json.dumps({"version": "1.0", "nodes": nodes, "edges": edges}))
    assert [memory("import", tmp_path / "export.json").json["links"] for _ in range(2)] == [1, 0]
    assert [agent.show("n-1")[name] for name in ("importance", "pinned", "created_at", "version")] == [
        1,
        True,
        "2025-01-02T01:04:05Z",
        1,
    ]
    assert agent.dependence(node_id="n-1")["precursors"][0]["text"] == "Cost"
