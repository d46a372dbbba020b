"""What `recall` and `remember` cost in a large store, beside a bare FTS5 query of the same text.

    python -m tests.benchmarks.memory_scale locomo10.json [--memories 100000] [--keep FOLDER]

Each memory is two sentences drawn at random from LoCoMo's first five conversations. The bare query ORs the
text's words over a plain FTS5 table of the same memories, and takes the best ten. It is also run without
stop words, and on rare words only, where it costs next to nothing. The calls are made in this process,
in a git checkout, and each write waits for the disk.
"""

import argparse
import json
import os
import random
import re
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.transfer.importing import read_data, store_incoming
from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from tests.benchmarks.memory_recall import CONVERSATIONS, any_word_of, questions_of, turns_of
from tests.support import Repo, call_tool

CALLS = 60


def milliseconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - began) * 1000


def fill(runtime, bare, texts):
    start = 1_700_000_000_000
    lines = [json.dumps({"text": text, "created_at": start + 60_000 * n}) for n, text in enumerate(texts)]
    began = time.process_time()
    with open_bank(Call(runtime)) as bank:
        added = store_incoming(bank, read_data("\n".join(lines).encode(), "made"), "user", False).added
    print(f"imported {added} memories in {time.process_time() - began:.0f} s of CPU")
    with bare:
        bare.execute("CREATE VIRTUAL TABLE bare USING fts5(text)")
        bare.executemany("INSERT INTO bare VALUES (?)", [(text,) for text in texts])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="Build the store here, or use the one that is here.")
    arguments = parser.parse_args()
    os.environ["M1ND_DATABASE_URL"] = ""
    samples = json.loads(arguments.data.read_text())[:CONVERSATIONS]
    turns = [text.partition(": ")[2] for sample in samples for _, text, _ in turns_of(sample)]
    sentences = [each for text in turns for each in re.split(r"(?<=[.!?]) ", text) if len(each) > 25]
    counts = Counter(word for each in sentences for word in re.findall(r"[a-z]{5,}", each))
    rare = sorted(word for word, count in counts.items() if count == 1)
    dice = random.Random(0)
    questions = dice.sample(
        [question for sample in samples for question, _, _ in questions_of(sample)], CALLS
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        runtime = Runtime(Repo(folder / "project").commit().root, runtime_dir=folder / "state")
        with closing(sqlite3.connect(folder / "bare.db")) as bare:
            if not bare.execute("SELECT 1 FROM sqlite_master").fetchone():
                fill(runtime, bare, [" ".join(dice.sample(sentences, 2)) for _ in range(arguments.memories)])
            # A kept store has had the last run's writes, and a repeat would be cheaper than a new memory.
            dice.seed()
            prose = [" ".join(dice.sample(sentences, 2)) for _ in range(CALLS)]
            rarities = [" ".join(dice.sample(rare, 3)) for _ in range(2 * CALLS)]
            measure(runtime, bare, "recall", "questions", questions)
            measure(runtime, bare, "recall", "rare words", rarities[:CALLS])
            measure(runtime, bare, "remember", "prose", prose)
            measure(runtime, bare, "remember", "rare words", rarities[CALLS:])
        runtime.release()


def measure(runtime, bare, tool, name, texts):
    def query(text):
        bare.execute("SELECT text FROM bare(?) ORDER BY rank LIMIT 10", (any_word_of(text),)).fetchall()

    call_tool(runtime, "recall", {"query": "warm"})
    rows = [
        (
            milliseconds(call_tool, runtime, tool, {"query" if tool == "recall" else "text": text}),
            milliseconds(query, text),
            milliseconds(query, " ".join(filter(terms_of, text.split())) or text),
        )
        for text in texts
    ]
    ours, whole, lean = (median(column) for column in zip(*rows, strict=True))
    within = sum(row[0] <= 5 * row[2] + 10 for row in rows)
    print(
        f"{tool:9}{name:11} {ours:5.1f} ms; bare {whole:5.1f} ms, without stop words {lean:5.1f} ms;"
        f" {within} of {len(rows)} calls within 5 times the latter plus 10 ms"
    )


if __name__ == "__main__":
    main()
