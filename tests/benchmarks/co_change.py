"""`predict` on real histories, beside m1nd 1.2's smoothed Jaccard index.

python -m tests.benchmarks.co_change CLONE... [--fit] [--links] [--alpha 0.25] [--run 300]

The latest first-parent commits (half, and at most 1,800) are cut into runs of 300. For each, both methods
know only what came before it, and name one partner for each file of each commit with up to 20 files. A
commit with one file is a miss. Bots' commits are tested like any other.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from m1nd_runtime.history.cache import HistoryCache
from m1nd_runtime.history.commits import read_history
from m1nd_runtime.history.model import Features, name_parts
from m1nd_runtime.history.predict import Predictor
from m1nd_runtime.history.replay import replay
from m1nd_runtime.workspace.binding import Workspace
from tests.support import read_index

MOST_CONFIDENT = 0.135
TESTED, RUN = 1_800, 300


def runs_of(clone, cache, size=RUN):
    """For each run, the history before it and its commits' files, under the names that they had then."""
    workspace = Workspace.at(clone)
    commits = read_history(workspace, cache).commits
    tested = min(TESTED, len(commits) // 2)
    size = min(size, tested)
    for cut in range(len(commits) - tested // size * size, len(commits), size):
        then, later = {}, []
        for commit in commits[cut : cut + size]:
            changes = list(commit.entry.changed())
            then |= {path: then.get(before, before) for _, path, before in changes if path != before}
            if len(changes) <= 20:
                later.append({then.get(path, path) for _, path, _ in changes})
        yield read_history(workspace, cache, head=commits[cut - 1].entry.sha), later


def jaccard(history):
    places = defaultdict(list)
    for commit in history.commits:
        for path in () if commit.is_bulk else commit.files:
            places[path].append(commit.files)

    def best(path):
        both = Counter(other for files in places[path] for other in files if other != path)
        scores = [
            (count / (len(places[path]) + len(places[other]) - count + 2), other)
            for other, count in both.items()
            if other not in history.deleted
        ]
        return max(scores, default=None)

    return best


def precision_of_the_most_confident(rows, count):
    best = sorted(rows, key=lambda row: -row[0])[: max(1, round(count * MOST_CONFIDENT))]
    return mean(hit for _, hit in best)


def measure(clone, cache, alpha, size):
    ours, theirs, acts, everything = [], [], [], []
    for history, later in runs_of(clone, cache, size):
        predictor, baseline = Predictor(history, replay(history), alpha), jaccard(history)
        paths = set().union(*later)
        our_best = {path: predictor.candidates(path, {}, lambda _: True)[:1] for path in paths}
        their_best = {path: baseline(path) for path in paths}
        cases = [(path, files) for files in later for path in sorted(files) if their_best[path]]
        found = [(each, each.path in files) for path, files in cases for each in our_best[path]]
        rows = [(each.confidence, hit) for each, hit in found]
        ours.append(precision_of_the_most_confident(rows, len(cases)))
        their_rows = [(their_best[path][0], their_best[path][1] in files) for path, files in cases]
        theirs.append(precision_of_the_most_confident(their_rows, len(cases)))
        acts += [hit for each, hit in found if each.verdict == "act"]
        everything += rows + [(0.0, False)] * (len(cases) - len(rows))
    return mean(theirs), mean(ours), acts, everything


def report(clones, cache, alpha, size):
    results = {Path(clone).name: measure(clone, cache, alpha, size) for clone in clones}
    theirs, ours, acts, rows = zip(*results.values(), strict=True)
    pooled = [row for each in rows for row in each]
    results["all"] = mean(theirs), mean(ours), [hit for each in acts for hit in each], pooled
    print("| Repository | Predictions | Jaccard | m1nd | `act` given | Promised | Delivered |")
    print("|---" * 7 + "|")
    for name, (theirs, ours, acts, rows) in results.items():
        given = f"{len(acts) / len(rows):.1%} ({len(acts)})"
        delivered = f"{mean(acts):.2f}" if acts else ""
        print(
            f"| {name} | {len(rows)} | {theirs:.2f} | {ours:.2f} | {given} | {1 - alpha:.2f} | {delivered} |"
        )
    print("\n| Mean confidence | Right | Predictions |\n|---|---|---|")
    for fifth in range(5):
        if band := [row for row in pooled if fifth / 5 < row[0] <= (fifth + 1) / 5]:
            confidences, hits = zip(*band, strict=True)
            print(f"| {mean(confidences):.2f} | {mean(hits):.2f} | {len(band)} |")


def fit(clones, cache):
    """Logistic regression on each file's five likeliest partners."""
    import numpy

    rows, hits = [], []
    for clone in clones:
        for history, later in runs_of(clone, cache):
            model = Predictor(history, replay(history), 0.25).model
            partners = {path: model.partners(path, 5) for path in set().union(*later)}
            cases = [(each, files) for files in later for path in files for each in partners[path]]
            rows += [each.features for each, _ in cases]
            hits += [each.path in files for each, files in cases]
    x, y, weights = numpy.array(rows, float), numpy.array(hits, float), numpy.zeros(len(Features._fields))
    for _ in range(20):
        chances = 1 / (1 + numpy.exp(-x @ weights))
        weights += numpy.linalg.solve((x.T * chances * (1 - chances)) @ x, x.T @ (y - chances))
    print(Features(*weights.round(2).tolist()))


def links(clones, cache):
    """How often a file that today's graph ties to a changed one was in the same commit."""
    from m1nd_runtime.history.links import linked_files
    from m1nd_runtime.runtime.runtime import Runtime

    namesakes, others = [], []
    for clone in clones:
        commits = [each for each in read_history(Workspace.at(clone), cache).commits if each.is_evidence]
        paths = {path for commit in commits[-300:] for path in commit.files}
        tied = read_index(
            Runtime(clone), lambda view, paths=paths: {each: linked_files(view, each) for each in paths}
        )
        for commit in commits[-300:]:
            for path in commit.files:
                for other in tied[path]:
                    if name_parts(path)[1] == name_parts(other)[1]:
                        namesakes.append(other in commit.files)
                    else:
                        others.append((other in commit.files, len(tied[path]) ** -0.5))
    hits, expected = map(sum, zip(*others, strict=True))
    print(f"namesakes {mean(namesakes):.2f}; others {hits / expected:.2f} over the root of their number")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+")
    parser.add_argument("--alpha", type=float, default=0.25)
    parser.add_argument("--run", type=int, default=RUN, help="commits predicted from each cut")
    parser.add_argument("--fit", action="store_true", help="print the weights that fit these histories")
    parser.add_argument("--links", action="store_true", help="print what a link in the graph is worth")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cache = HistoryCache(Path(folder))
        if arguments.fit:
            fit(arguments.clones, cache)
        elif arguments.links:
            links(arguments.clones, cache)
        else:
            report(arguments.clones, cache, arguments.alpha, arguments.run)


if __name__ == "__main__":
    main()
