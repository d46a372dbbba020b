"""A soak of kills, full disks, spoiled caches, branch switches, generated calls and fuzzed readers.

    python -m tests.benchmarks.faults [PART ...] [--rounds 40] [--seed 1]

It needs Linux, with `unshare`. Everything happens in temporary folders. It exits 1 if any part fails.
"""

import argparse
import os
import random
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

from m1nd_runtime.tools import all_tools
from tests.faults import disasters, readers
from tests.faults.arguments import Caller


@contextmanager
def isolated():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (home := folder / "home").mkdir()
        (home / ".gitconfig").write_text("[user]\nname = m1nd\nemail = m1nd@example.invalid\n")
        variables = {"HOME": str(home), "M1ND_HOME": str(folder / "state"), "GIT_CONFIG_NOSYSTEM": "1"}
        with mock.patch.dict(os.environ, variables | {"PATH": os.environ["PATH"]}, clear=True):
            yield folder


def generated_calls(folder, seed, rounds):
    with closing(Caller(folder, seed)) as caller:
        for tool in all_tools():
            caller.make_things()
            caller.call_with_each_extreme(tool)
        for _ in range(rounds):
            caller.call_each_tool(3)
    assert not caller.failures, list({each.kind: each for each in caller.failures}.values())
    return {
        "calls answered": caller.answered.total(),
        "calls refused": caller.refused.total(),
        "replies cut by the last guard": caller.cut.total(),
        "tools that answered": len(caller.answered),
    }


def fuzzed_readers(folder, seed, rounds):
    counts, dice = Counter(), random.Random(seed)
    for name, reader in readers.READERS.items():
        for _ in range(rounds * 25):
            counts["accepted" if readers.read(name, readers.mangled(reader.sample, dice)) else "refused"] += 1
        # These two are parsed by libraries, which are quadratic in a dotted key's or a flow's depth.
        for _ in range(0 if name in ("toml", "yaml") else rounds):
            stretched = readers.stretch(reader.sample, dice)
            assert not readers.grows_too_fast(name, stretched), (name, stretched)
            counts["stretched"] += 1
    return counts


def suffering(disaster, session, share=1.0):
    return lambda folder, seed, rounds: disasters.suffer(
        disaster, folder, session, seed, max(1, round(rounds * share))
    )


PARTS = {
    f"{each.__name__}:{session}": suffering(each, session)
    for each in (
        disasters.kills,
        disasters.full_disk,
        disasters.read_only,
        disasters.first_read_while_read_only,
        disasters.spoiled_caches,
        disasters.branch_switches,
    )
    for session in disasters.SESSIONS
} | {
    "every_tool_without_room": suffering(disasters.every_tool_without_room, "cli", 0.25),
    "every_tool_on_damaged_stores": suffering(disasters.every_tool_on_damaged_stores, "cli", 0.25),
    "each_step": lambda folder, seed, rounds: disasters.kills_at_each_step(folder, random.Random(seed)),
    "generated_calls": generated_calls,
    "fuzzed_readers": fuzzed_readers,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"starts of these names: {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chosen = [name for name in PARTS if name.startswith(tuple(options.parts) or "")]
    if not chosen:
        parser.error("no part has that name")
    failed = 0
    for name in chosen:
        try:
            with isolated() as folder:
                counts = PARTS[name](folder, options.seed, options.rounds)
            print(f"{name}: {', '.join(f'{count} {what}' for what, count in sorted(counts.items()))}")
        except (Exception, readers.TooSlow):
            failed += 1
            print(f"{name}: FAILED\n{traceback.format_exc(limit=-3)}")
        sys.stdout.flush()
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
