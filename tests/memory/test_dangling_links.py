import json
import sqlite3
from contextlib import closing


def counts(ran):
    return [ran.json[name] for name in ("added", "links", "dangling_links")]


def test_mnemon_s_edges_to_insights_that_are_gone_are_counted(memory, tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "mnemon.db")) as db:
        db.executescript("""
            CREATE TABLE insights (id, content);
            CREATE TABLE edges (source_id, target_id, edge_type, weight);
            INSERT INTO insights VALUES ('u-1', 'Gas is dear'), ('u-2', 'Fire at night');
            INSERT INTO edges VALUES
                ('u-1', 'gone', 'temporal', 1), ('gone', 'u-2', 'supersedes', 1), ('u-1', 'u-2', 'causal', 1);
        """)
    assert counts(memory("import", file)) == [2, 1, 2]


def test_mindbank_s_edges_that_leave_the_export_are_counted(memory, tmp_path):
    nodes = [{"id": "n-1", "label": "Use gas"}, {"id": "n-2", "label": "Cost"}]
    edges = [{"source_id": "n-1", "target_id": each, "edge_type": "depends_on"} for each in ("n-9", "n-2")]
    (file := tmp_path / "export.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
    assert counts(memory("import", file)) == [2, 1, 1]


def test_an_export_from_which_a_memory_was_removed_imports(agent, memory, tmp_path):
    agent.learn("Gas is dear")
    agent.learn("The van is late")
    file = tmp_path / "export.jsonl"
    assert memory("export", file).code == 0
    file.write_text("\n".join(line for line in file.read_text().splitlines()[1:] if "The van" not in line))
    assert memory("store", "create", "other").code == 0
    assert counts(memory("import", file, "--store", "other")) == [1, 0, 1]
