"""What `recall` finds, and what it wrongly adds, among short notes on code.

    python -m tests.benchmarks.memory_notes [--model Xenova/all-MiniLM-L6-v2] [--misses]

Each set in `memory_notes/` is one project's notes, and queries with the notes that bear on them, all
model-labelled. The notes are stored three minutes apart, by three agents, so a note's neighbours in time are
about other things. "Beside code" is what `north`, `seek` and the others show for the query as a task.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from m1nd_runtime.memory.search.surfacing import memories_for
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import call_tool

SETS = Path(__file__).with_suffix("")
AUTHORS = ("claude", "claude", "default", "codex", "default")
START = datetime(2026, 3, 2, 9)


def by_recall(runtime, query):
    return call_tool(runtime, "recall", {"query": query}).result.results


def beside_code(runtime, query):
    return Call(runtime).run(lambda call: memories_for(call, task=query))


def store(runtime, notes):
    """The name of each note, by its id."""
    names = {}
    for place, (name, text) in enumerate(notes.items()):
        time = START + timedelta(minutes=3 * place)
        note = {"text": text, "created_at": time.isoformat(), "agent_id": AUTHORS[place % len(AUTHORS)]}
        names[call_tool(runtime, "remember", note).result.id] = name
    return names


def report(title, found, queries, order):
    tally = Counter()
    for query, right in queries.items():
        wrong = [name for name in found[query] if name not in right]
        if not right:
            tally.update(absent=1, answered=bool(wrong))
            continue
        near = {order.index(name) + step for name in right for step in (-2, -1, 1, 2)}
        tally.update(
            asked=1,
            first=bool(found[query]) and found[query][0] in right,
            wanted=len(right),
            hits=len(found[query]) - len(wrong),
            shown=len(found[query]),
            wrong=len(wrong),
            neighbours=sum(order.index(name) in near for name in wrong),
        )
    print(title)
    for label, part, whole in (
        ("right notes found", "hits", "wanted"),
        ("a right note first", "first", "asked"),
        ("results that are wrong", "wrong", "shown"),
        ("  and next to a right one", "neighbours", "shown"),
        ("absent topics answered", "answered", "absent"),
    ):
        print(f"  {label:26}{tally[part] / max(tally[whole], 1):6.1%} ({tally[part]}/{tally[whole]})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="", help="An embedding model, as for M1ND_EMBED_MODEL.")
    parser.add_argument("--misses", action="store_true", help="List each query that `recall` gets wrong.")
    arguments = parser.parse_args()
    os.environ.update(M1ND_EMBED_MODEL=arguments.model, M1ND_DATABASE_URL="")
    for file in sorted(SETS.glob("*.json"), reverse=True):
        labelled = json.loads(file.read_text(encoding="utf-8"))
        notes, queries = labelled["notes"], labelled["queries"]
        with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as state:
            os.environ["M1ND_HOME"] = state
            runtime = Runtime(project)
            names = store(runtime, notes)
            for title, ask in (("recall", by_recall), ("beside code", beside_code)):
                found = {query: [names[row.id] for row in ask(runtime, query)] for query in queries}
                report(f"{file.stem}, {len(notes)} notes: {title}", found, queries, list(notes))
                for query, right in queries.items() if arguments.misses and ask is by_recall else ():
                    if set(found[query]) != set(right):
                        print(f"    {query}: wanted {right}, got {found[query]}")
            runtime.release()


if __name__ == "__main__":
    main()
