"""Checks that the tests of several languages share."""

import json
import random
from pathlib import Path

from m1nd_runtime.index.extraction import extract
from m1nd_runtime.index.storage.packing import unpack
from tests.support import short


def summaries(repo):
    return repo.read(lambda snapshot: {(node.path, node.name): node.summary for node in snapshot.all_nodes()})


def imports_of(repo, path):
    edges = [row for row in map(json.loads, repo.export()) if row.get("relation") == "imports"]
    return sorted(short(edge["target"]) for edge in edges if short(edge["source"]) == path)


def assert_survives_mangling(language, test_file, rounds=60):
    """The samples of a test file, cut and garbled, must still give symbols that lie within the text."""
    samples = "\n".join(Path(test_file).read_text().split('"""')[1::2]).split("#- ")
    chance = random.Random(language)
    for _ in range(rounds):
        text = "\n".join(each.partition("\n")[2] for each in chance.sample(samples, 3))
        for _ in range(6):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice("(){}[].,:=<>'?\n ") + text[at + chance.randrange(12) :]
        extraction = extract(text, language)
        assert all(1 <= row[2] <= row[3] <= extraction.lines for row in unpack(extraction.symbols))
