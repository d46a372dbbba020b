"""Whether a file's risk band foretells its fixes.

python -m tests.benchmarks.trust CLONE...

Code files are judged 200 first-parent commits before the end, and again 400 before. A file counts as fixed
if a fix commit changes it in the 200 that follow.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from m1nd_runtime.history.cache import HistoryCache
from m1nd_runtime.history.commits import History, read_history
from m1nd_runtime.index.roles import Role, Roles
from m1nd_runtime.learning.track_record import TrackRecord
from m1nd_runtime.learning.trust import score_trust
from m1nd_runtime.workspace.binding import Workspace
from tests.benchmarks.cases import share

AHEAD = 200


def main():
    outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for clone in sys.argv[1:]:
            whole = read_history(Workspace.at(clone), HistoryCache(Path(folder)))
            roles = Roles(whole.commit_indexes)
            for cut in (len(whole.commits) - AHEAD, len(whole.commits) - 2 * AHEAD):
                past, later = History(whole.commits[:cut]), whole.commits[cut : cut + AHEAD]
                fixed = {path for each in later if each.is_evidence and each.is_fix for path in each.files}
                record = TrackRecord(None, past)
                for path in past.commit_indexes.keys() - whole.deleted.keys():
                    if roles.of(path) == Role.SOURCE:
                        outcomes[score_trust(record.of_file(path), record.present).band].append(path in fixed)
    print("| Band | Fixed later |\n|---|---|")
    for band, fixed in sorted(outcomes.items(), key=lambda item: -sum(item[1]) / len(item[1])):
        print(f"| `{band}` | {share(sum(fixed), len(fixed))} |")


if __name__ == "__main__":
    main()
