"""Localisation cases, and the trees that they run on."""

import json
from collections import defaultdict
from pathlib import Path

from m1nd_runtime.runtime.runtime import Runtime
from tests.support import read_index


def load_cases(file):
    """One JSON object a line, with `release` (such as `django==4.0`), `query` and `file`."""
    return [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines() if line.strip()]


def tree_of(trees, release):
    """`django==4.0` is the folder `django-4.0`, in any case."""
    wanted = release.replace("==", "-").lower()
    for folder in Path(trees).iterdir():
        if folder.name.lower() == wanted:
            return folder
    raise SystemExit(f"{trees} has no folder {wanted}. Unpack the release there.")


def for_each_case(cases, trees, measure):
    """`measure(snapshot, case)` for every case, in order, opening each tree's index once."""
    by_release = defaultdict(list)
    for number, case in enumerate(cases):
        by_release[case["release"]].append(number)
    results = {}
    for release, numbers in by_release.items():
        results |= read_index(
            Runtime(tree_of(trees, release)),
            lambda snapshot, numbers=numbers: {
                number: measure(snapshot, cases[number]) for number in numbers
            },
        )
    return [results[number] for number in range(len(cases))]


def share(count, total):
    return f"{count / total:.1%} ({count}/{total})"
