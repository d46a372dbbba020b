"""`m1nd review --check` on commits that were really merged, where every failure is presumed false.

    python -m tests.benchmarks.review_commits CLONE ... [--commits 100] [OPTION ...]

Each commit is checked out in a scratch clone and reviewed against its first parent.

--removals      takes only commits that delete or rename a source file, or delete a line that defines a name.
--signatures    takes only commits that rewrite a line that defines a name, and counts `misfit_calls` too.
--half-applied  also reviews each commit that removes or renames a symbol with one more file put back as it
                was: one that the commit changed, and that had a resolved use of the symbol. That must fail.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from m1nd_runtime.impact.changes.dangling_uses import dangling_uses
from m1nd_runtime.impact.changes.diff import diff_against
from m1nd_runtime.impact.changes.overlay import Overlay
from m1nd_runtime.impact.changes.review import Reviewer
from m1nd_runtime.impact.changes.symbols import changed_symbols
from m1nd_runtime.languages.catalog import code_title, extension_of
from m1nd_runtime.reply.paging import Pages
from m1nd_runtime.runtime.runtime import Runtime
from tests.support import read_index

DEFINITION = re.compile(
    r"(?m)^([-+])\s*(?:(?:export|async|pub|public|static|const(?= enum)) )*"
    r"(?:def|class|function|fn|func|interface|enum|struct|type) (\w+)"
)


def git(folder, *arguments):
    return subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, check=True, text=True, errors="replace"
    ).stdout


def removes_something(clone, commit):
    gone = git(clone, "diff", "--name-only", "--no-renames", "--diff-filter=D", f"{commit}^", commit).split(
        "\n"
    )
    found = DEFINITION.findall(git(clone, "diff", "-U0", f"{commit}^", commit, "--", ":!*.md", ":!*.rst"))
    names = {name for sign, name in found if sign == "-"} - {name for sign, name in found if sign == "+"}
    return any(code_title(extension_of(path)) for path in gone) or any(
        not name.startswith("test") for name in names
    )


def redefines_something(clone, commit):
    found = DEFINITION.findall(git(clone, "diff", "-U0", f"{commit}^", commit, "--", ":!*.md", ":!*.rst"))
    return any(("+", name) in found and not name.startswith("test") for sign, name in found if sign == "-")


def misfit_calls(snapshot):
    return Reviewer(snapshot, diff_against(snapshot, "HEAD^")).review(Pages("", "misfit_calls")).misfit_calls


def chosen_commits(clone, count, is_wanted):
    chosen = []
    for commit in git(clone, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        if len(chosen) < count and (not is_wanted or is_wanted(clone, commit)):
            chosen.append(commit)
    return chosen[::-1]


def stale_file(snapshot, before, after):
    """A changed file that imported, by name, something that the commit took out of another file."""
    gone = {
        each.old.node_id
        for each in changed_symbols(before, after)
        if each.old and each.change in ("removed", "renamed")
    }
    for path, former in before.contents.items():
        if gone and former and path in after.languages:
            imports = [use for use in before.uses(path) if use.relation == "imports"]
            if any(
                each.node_id in gone for outcome in before.resolve(path, imports) for each in outcome.targets
            ):
                return path
    return None


def review(snapshot, half_applied):
    diff = diff_against(snapshot, "HEAD^")
    before, after = Overlay(snapshot, diff.former), Overlay(snapshot, {})
    path = stale_file(snapshot, before, after) if half_applied else None
    half = dangling_uses(before, Overlay(snapshot, {path: diff.former[path]})) if path else []
    return dangling_uses(before, after), path, any(row.resolution == "exact" for row in half)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--removals", dest="wanted", action="store_const", const=removes_something)
    parser.add_argument("--signatures", dest="wanted", action="store_const", const=redefines_something)
    parser.add_argument("--half-applied", action="store_true")
    options = parser.parse_args()
    for clone in options.clones:
        counts = Counter()
        with tempfile.TemporaryDirectory() as scratch:
            tree = f"{scratch}/tree"
            git(scratch, "clone", "-q", "--shared", clone.resolve(), tree)
            for commit in chosen_commits(tree, options.commits, options.wanted):
                git(tree, "checkout", "-q", "--force", commit)
                runtime = Runtime(tree, runtime_dir=f"{scratch}/state")
                dangling, stale, caught = read_index(
                    runtime, lambda snapshot: review(snapshot, options.half_applied)
                )
                exact = [row for row in dangling if row.resolution == "exact"]
                counts.update(
                    commits=1,
                    failed=bool(exact),
                    warned=bool(dangling) and not exact,
                    half_applied=bool(stale),
                    caught=caught,
                )
                if options.wanted is redefines_something:
                    misfits = read_index(runtime, misfit_calls)
                    counts.update(with_misfit_calls=bool(misfits))
                    for row in misfits[:3]:
                        print(" ", commit[:10], f"{row.file_path}:{row.line}", row.message)
                for row in (exact or dangling)[:3]:
                    print(" ", commit[:10], row.resolution, f"{row.file_path}:{row.line}", row.was, row.doubt)
                if stale and not caught:
                    print(f"  {commit[:10]} not caught with {stale} put back")
        print(clone.name, dict(counts), flush=True)


if __name__ == "__main__":
    main()
