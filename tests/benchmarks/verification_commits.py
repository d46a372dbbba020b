"""The verdicts on commits that were really merged, each taken as one batch. Every BROKEN is presumed false.

python -m tests.benchmarks.verification_commits CLONE ... [--commits 100]

Only commits that change source files and delete none are taken, since a batch cannot delete.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from m1nd_runtime.impact.changes.verification import verify
from m1nd_runtime.languages.catalog import code_title, extension_of
from m1nd_runtime.runtime.runtime import Runtime
from tests.benchmarks.review_commits import git
from tests.support import read_index


def batches(clone):
    for commit in git(clone, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        fields = git(clone, "diff", "--name-status", "--no-renames", "-z", f"{commit}^", commit).split("\0")
        changes = dict(zip(fields[1::2], fields[::2], strict=False))
        has_code = any(code_title(extension_of(path)) for path in changes)
        if has_code and len(changes) <= 200 and set(changes.values()) <= {"A", "M"}:
            yield commit, list(changes)


def measure(clone, folder, count):
    root, verdicts = folder / "tree", Counter()
    git(clone, "clone", "-q", "--shared", clone, root)
    for _, (commit, paths) in zip(range(count), batches(clone), strict=False):
        git(root, "checkout", "-qf", f"{commit}^")
        texts = {path: git(root, "show", f"{commit}:{path}") for path in paths}
        contents = {path: text for path, text in texts.items() if "\0" not in text}
        runtime = Runtime(root, runtime_dir=folder / "state")
        found = read_index(runtime, lambda snapshot, contents=contents: verify(snapshot, contents))
        verdicts[found.verdict] += 1
        for each in (found.broken or ())[:3]:
            print(f"  {commit[:8]} {each.kind} {each.file_path}:{each.line} {each.message}", flush=True)
    print(f"{clone.name}: {dict(verdicts)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    options = parser.parse_args()
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as folder:
            measure(clone.resolve(), Path(folder), options.commits)


if __name__ == "__main__":
    main()
