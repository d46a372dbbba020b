"""How many anchors a formatter's run makes stale, and how many real edits go unnoticed.

    python -m tests.benchmarks.formatters FOLDER GLOB 'FORMATTER ARGUMENTS'

It copies the files, anchors a sample of their symbols, lines and whole files, and runs the formatter on them.
"""

import argparse
import os
import random
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from m1nd_runtime.memory.anchors.anchoring import anchor_all
from m1nd_runtime.memory.anchors.freshness import check_freshness
from m1nd_runtime.memory.anchors.working_tree import WorkingTree
from m1nd_runtime.memory.record import Memory
from m1nd_runtime.runtime.call import Call
from tests.support import Repo


def kind_of(anchor):
    return "symbols" if anchor.symbol else "lines" if anchor.line else "files"


def stale(runtime, anchors, commit=""):
    memory = Memory("", evidence=tuple(anchors), commit=commit)
    findings = Call(runtime).run(lambda call: check_freshness(WorkingTree(call), [memory]))[""].findings
    return [(anchor, found) for anchor, found in zip(anchors, findings, strict=True) if found.is_stale]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("folder", "glob", "formatter"):
        parser.add_argument(name)
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--show", type=int, default=0, help="Print this many of the stale ones.")
    given, chance = parser.parse_args(), random.Random(1)
    sources = sorted(
        each for each in Path(given.folder).glob(given.glob) if 500 < each.stat().st_size < 25_000
    )
    sources = chance.sample(sources, min(given.files, len(sources)))
    files = {f"f{number}/{each.name}": each.read_bytes() for number, each in enumerate(sources)}
    with tempfile.TemporaryDirectory() as folder:
        for role in ("AUTHOR", "COMMITTER"):
            os.environ |= {f"GIT_{role}_NAME": "benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"}
        os.environ["M1ND_HOME"] = f"{folder}/home"
        repo = Repo(Path(folder) / "code").write(files).commit()
        runtime = repo.runtime()
        cited = list(files)
        for path, data in files.items():
            starts = [chance.randint(1, data.count(b"\n") or 1) for _ in range(10)]
            cited += [f"{path}:{start}-{start + chance.choice((0, 3))}" for start in starts]
        found = repo.run(lambda call: anchor_all(WorkingTree(call), cited)).values()
        anchors = list(
            {(each.path, each.line, each.digest): each for each in found if not each.problem}.values()
        )
        unsigned = [replace(each, sketch=tuple(h for h in each.sketch if ":" not in h)) for each in anchors]
        subprocess.run(
            [*shlex.split(given.formatter), *files], cwd=repo.root, capture_output=True, check=False
        )

        totals = Counter(map(kind_of, anchors))

        def report(title, found):
            counts = Counter(kind_of(anchor) for anchor, _ in found)
            print(f"{title:32}", *(f"{kind} {counts[kind]}/{totals[kind]}" for kind in sorted(totals)))

        report("stale", found := stale(runtime, anchors))
        for anchor, finding in found[: given.show]:
            print(anchor.cited, anchor.symbol, finding.diff, sep="\n")
        report("stale, with no signature", stale(runtime, unsigned, repo.git("rev-parse", "HEAD").strip()))
        (repo.root / ".git").rename(Path(folder) / "git")
        report("stale, with no signature or git", stale(runtime, unsigned))

        # Every name that holds an "e" is spelt otherwise.
        repo.write({path: re.sub(rb"e\B", b"ee", (repo.root / path).read_bytes()) for path in files})
        edited = [each for each in anchors if re.search(r"e\B", each.excerpt or "")]
        print("edits missed", len(edited) - len(stale(runtime, edited)), "of", len(edited))
        runtime.release()


if __name__ == "__main__":
    main()
