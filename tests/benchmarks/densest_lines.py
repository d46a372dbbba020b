"""How often the lines that `north` points to in a long definition hold the line that a commit changed.

    python -m tests.benchmarks.densest_lines CLONE ... [--commits 600]

A case is a commit with one hunk in one source file, and its message is the query. In place of the
definition stand 200 lines around the hunk, at a seeded offset. Words are not weighed by rarity here.
"""

import argparse
import random
import re
from pathlib import Path

from m1nd_runtime.index.roles import Role, Roles
from m1nd_runtime.retrieval.densest_lines import WINDOW, densest_lines
from m1nd_runtime.retrieval.query import parse_query
from tests.benchmarks.cases import share
from tests.benchmarks.commit_cases import NOT_A_REPORT, TRAILER
from tests.benchmarks.review_commits import git

SPAN = 200


def cases(clone, count):
    roles = Roles(set(git(clone, "ls-files").splitlines()))
    log = git(clone, "log", f"-{count}", "--no-merges", "--name-status", "--format=%x00%h%x01%B%x01")
    for record in log.split("\0")[1:]:
        commit, message, changed = record.split("\x01")
        rows = [row.split("\t") for row in changed.strip().splitlines()]
        sources = [row for row in rows if roles.of(row[-1]) is Role.SOURCE]
        if len(sources) == 1 and sources[0][0] == "M" and not NOT_A_REPORT.search(message):
            path = sources[0][1]
            hunks = re.findall(r"(?m)^@@ -(\d+)", git(clone, "diff", "-U0", f"{commit}^", commit, "--", path))
            lines = git(clone, "show", f"{commit}^:{path}").split("\n") if len(hunks) == 1 else []
            if len(lines) >= SPAN:
                yield TRAILER.sub("", message), lines, max(0, int(hunks[0]) - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=600)
    options = parser.parse_args()
    chance = random.Random(0)
    for clone in options.clones:
        hits = []
        for message, lines, changed in cases(clone, options.commits):
            start = chance.randint(max(0, changed - SPAN + 1), min(changed, len(lines) - SPAN))
            if found := densest_lines(lines[start : start + SPAN], parse_query(message).terms):
                hits.append(changed - start in found)
        print(f"{clone.name}: {share(sum(hits), len(hits) or 1)}, by chance {WINDOW / SPAN:.0%}", flush=True)


if __name__ == "__main__":
    main()
