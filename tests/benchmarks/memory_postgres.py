"""Whether a large PostgreSQL store is read through its indexes, and what calls cost beside SQLite's.

    python -m tests.benchmarks.memory_postgres locomo10.json [--memories 100000]

It starts a server of its own, with default settings. Each memory is two random LoCoMo sentences, and
reaches the server by the copy that `m1nd memory migrate` makes. Its vector is the sum of a random vector
for each of its terms; these are loaded in bulk. Scans and rows are the server's own counts.
"""

import argparse
import json
import os
import random
import re
import tempfile
import time
import zlib
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import mean, median

import numpy
import psycopg

from m1nd_runtime.memory.banks import Banks
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.memory.storage.store import ONLY_ACTIVE
from m1nd_runtime.memory.transfer.migration import migrate
from m1nd_runtime.memory.words import terms_of
from m1nd_runtime.runtime.call import Call
from m1nd_runtime.runtime.runtime import Runtime
from tests.benchmarks.memory_recall import CONVERSATIONS, questions_of, turns_of
from tests.benchmarks.memory_scale import milliseconds
from tests.postgres import postgres_server
from tests.support import Repo, call_tool

CALLS = 40
WIDTH = 384
MODEL = f"projection/{WIDTH}"
COUNTERS = """SELECT 'SEQUENTIAL ' || relname, seq_scan FROM pg_stat_user_tables WHERE n_live_tup > 1000
UNION ALL SELECT indexrelname, idx_scan FROM pg_stat_user_indexes
UNION ALL SELECT 'rows', sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::bigint FROM pg_stat_user_tables"""


@cache
def term_vector(term):
    return numpy.random.default_rng(zlib.crc32(term.encode())).standard_normal(WIDTH, "float32")


def vector_of(text):
    total = sum(map(term_vector, terms_of(text) or [""]))
    return total / numpy.linalg.norm(total)


def load_vectors(server, vectors):
    index = f"vectors_by_meaning_{WIDTH}"
    ((definition,),) = server.sql(f"SELECT pg_get_indexdef('m1nd.{index}'::regclass)")
    ((space,),) = server.sql("SELECT id FROM m1nd.spaces")
    with psycopg.connect(server.url(), autocommit=True) as db:
        db.execute(f"DROP INDEX m1nd.{index}; SET maintenance_work_mem = '512MB'")
        with db.cursor().copy("COPY m1nd.vectors FROM STDIN (FORMAT BINARY)") as rows:
            rows.set_types(["int4", "text", "text", "int4", "int4", "bytea"])
            for number, vector in enumerate(vectors):
                sent = WIDTH.to_bytes(2, "big") + bytes(2) + vector.astype(">f4").tobytes()
                rows.write_row((space, f"m{number}", MODEL, WIDTH, WIDTH, sent))
        db.execute(definition)
        db.execute("ANALYZE m1nd.vectors")


def observe(server, runtime, name, work, inputs):
    def counters():
        # A connection reports its counts when it ends.
        runtime.release()
        time.sleep(1)
        return Counter(dict(server.sql(COUNTERS)))

    before = counters()
    cost = median(milliseconds(work, each) for each in inputs)
    used = counters() - before
    rows = used.pop("rows") / len(inputs)
    print(f"{name:10} {cost:6.1f} ms, {rows:6.0f} rows a call; scans: {dict(used.most_common())}", flush=True)


def measure(server, runtime, sentences, questions, count):
    dice = random.Random(0)
    texts = [" ".join(dice.sample(sentences, 2)) for _ in range(count + CALLS)]
    own = runtime.keep(Banks).store(runtime.folders.data)
    own.put_all([Memory(text, f"m{n}", created_at=60_000 * n) for n, text in enumerate(texts[:count])])
    os.environ["M1ND_DATABASE_URL"] = server.url()
    took = milliseconds(lambda: migrate(Call(runtime), to_database=True, dry_run=False))
    print(f"copied and verified {count} memories in {took / 1000:.0f} s", flush=True)
    words = sorted({word for each in sentences for word in re.findall(r"[a-z]{8,}", each)})
    slips = [word[:2] + word[3] + word[2] + word[4:] for word in dice.sample(words, CALLS)]
    calls = [("recall", "query", questions), ("recall", "query", slips), ("remember", "text", texts[count:])]
    for name, (tool, parameter, inputs) in zip(("recall", "misspelt", "remember"), calls, strict=True):

        def call(text, tool=tool, parameter=parameter):
            call_tool(runtime, tool, {parameter: text})

        observe(server, runtime, name, call, inputs)
        os.environ["M1ND_DATABASE_URL"] = ""
        print(f"  SQLite   {median(milliseconds(call, each) for each in inputs):6.1f} ms", flush=True)
        os.environ["M1ND_DATABASE_URL"] = server.url()
    vectors = numpy.array([vector_of(text) for text in texts[:count]])
    load_vectors(server, vectors)
    shares = []

    def nearest(text):
        store = runtime.keep(Banks).team(runtime.folders.data).store
        shares.append((text, store.nearest(MODEL, vector_of(text).tolist(), ONLY_ACTIVE, 40)))

    observe(server, runtime, "nearest", nearest, questions)
    found = [
        mean(f"m{n}" in ids for n in numpy.argsort(-(vectors @ vector_of(text)))[:10]) for text, ids in shares
    ]
    print(f"its 40 hold {mean(found):.1%} of the exact nearest 10")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    arguments = parser.parse_args()
    samples = json.loads(arguments.data.read_text())[:CONVERSATIONS]
    turns = [text.partition(": ")[2] for sample in samples for _, text, _ in turns_of(sample)]
    sentences = [each for text in turns for each in re.split(r"(?<=[.!?]) ", text) if len(each) > 25]
    questions = random.Random(0).sample([each[0] for one in samples for each in questions_of(one)], CALLS)
    with tempfile.TemporaryDirectory() as scratch, postgres_server(syncs=True) as server:
        os.environ["M1ND_HOME"] = f"{scratch}/state"
        runtime = Runtime(Repo(f"{scratch}/project").commit().root)
        measure(server, runtime, sentences, questions, arguments.memories)
        runtime.release()


if __name__ == "__main__":
    main()
