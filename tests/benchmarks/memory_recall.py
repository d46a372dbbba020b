"""How much of a question's evidence `recall` puts in its first ten results, on LoCoMo.

    python -m tests.benchmarks.memory_recall locomo10.json [--model Xenova/all-MiniLM-L6-v2] [--postgres]

LoCoMo (Maharana et al. 2024, snap-research/LoCoMo, CC BY-NC 4.0) holds long conversations, and questions
whose evidence turns its authors marked. Each turn of the first five becomes one memory, "Speaker: text",
with its session's time. Category 5, whose questions have no answer, is left out.
"""

import argparse
import json
import os
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing, nullcontext
from datetime import datetime
from itertools import chain
from pathlib import Path
from statistics import mean

from m1nd_runtime.runtime.runtime import Runtime
from tests.postgres import postgres_server
from tests.support import call_tool

CONVERSATIONS = 5
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
ABSENT = json.loads(Path(__file__).with_name("memory_absent.json").read_text())["questions"]


def turns_of(sample):
    talk = sample["conversation"]
    for session in [name for name in talk if re.fullmatch(r"session_\d+", name)]:
        time = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in talk[session]:
            yield turn["dia_id"], f"{turn['speaker']}: {turn['text']}", time.isoformat()


def questions_of(sample):
    known = {turn_id for turn_id, _, _ in turns_of(sample)}
    for each in sample["qa"]:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(each["evidence"]))) & known
        if each["category"] in CATEGORIES and evidence:
            yield each["question"], evidence, each["category"]


def any_word_of(text):
    return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text))


def bm25(sample):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE turns USING fts5(id UNINDEXED, text, tokenize = porter)")
        db.executemany("INSERT INTO turns VALUES (?, ?)", [turn[:2] for turn in turns_of(sample)])
        for question, evidence, _ in questions_of(sample):
            rows = db.execute("SELECT id FROM turns(?) ORDER BY rank LIMIT 10", (any_word_of(question),))
            yield len(evidence & {turn_id for (turn_id,) in rows}) / len(evidence)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="", help="An embedding model, as for M1ND_EMBED_MODEL.")
    parser.add_argument("--postgres", action="store_true", help="Store in a server that this starts.")
    arguments = parser.parse_args()
    with postgres_server() if arguments.postgres else nullcontext() as server:
        os.environ["M1ND_DATABASE_URL"] = server.url() if server else ""
        measure(arguments)


def measure(arguments):
    os.environ["M1ND_EMBED_MODEL"] = arguments.model
    samples = json.loads(arguments.data.read_text())[:CONVERSATIONS]
    shares, empty, silent = defaultdict(list), [], []
    for sample in samples:
        with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as state:
            os.environ["M1ND_HOME"] = state
            runtime = Runtime(project)
            turns = defaultdict(set)
            for turn_id, text, time in turns_of(sample):
                turns[call_tool(runtime, "remember", {"text": text, "created_at": time}).result.id].add(
                    turn_id
                )
            for question, evidence, category in questions_of(sample):
                rows = call_tool(runtime, "recall", {"query": question, "limit": 10}).result.results
                shares[category].append(
                    len(evidence & {each for row in rows for each in turns[row.id]}) / len(evidence)
                )
                empty.append(not rows)
            silent += [not call_tool(runtime, "recall", {"query": each}).result.results for each in ABSENT]
            runtime.release()
    print(f"recall at 10   {mean(chain(*shares.values())):.1%} over {len(empty)} questions")
    for category, name in CATEGORIES.items():
        print(f"  {name:12} {mean(shares[category]):.1%} over {len(shares[category])}")
    print(f"plain BM25     {mean(share for sample in samples for share in bm25(sample)):.1%}")
    print(f"no results for {mean(empty):.1%} of them, and {mean(silent):.1%} of {len(silent)} absent topics")


if __name__ == "__main__":
    main()
