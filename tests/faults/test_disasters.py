"""A few rounds of each. tests/benchmarks/faults.py runs many, on both the CLI and the server."""

import random
import shutil

import pytest

from tests.faults import disasters
from tests.faults.sessions import Writes
from tests.support import as_ordinary_user


@pytest.mark.parametrize(
    ("disaster", "session", "rounds", "must_happen"),
    [
        (disasters.kills, "server", 2, "acknowledged writes"),
        (disasters.full_disk, "server", 2, "calls refused with the cause"),
        (disasters.read_only, "cli", 1, "calls refused with the cause"),
        (disasters.first_read_while_read_only, "server", 1, "reads that worked"),
        (disasters.spoiled_caches, "server", 1, "files spoiled"),
        (disasters.branch_switches, "server", 1, "switches"),
    ],
)
def test_nothing_is_lost_and_the_next_call_works_or_says_why(
    tmp_path, disaster, session, rounds, must_happen
):
    assert disasters.suffer(disaster, tmp_path, session, 1, rounds)[must_happen]


def test_a_kill_before_any_step_of_a_note_s_rewriting_or_of_a_first_index_loses_nothing(tmp_path):
    counts = disasters.kills_at_each_step(tmp_path, random.Random(1), ["first", "rewritten_note"])
    assert counts["kills"] > 10


def test_the_record_of_writes_notices_each_kind_of_loss(shop):
    writes = Writes()
    for kind in Writes.KINDS:
        writes.make(shop, kind)
    assert writes.lost(shop) == []
    shutil.rmtree(shop.runtime().folders.data)
    assert writes.lost(shop) == [f"{kind}1" for kind in Writes.KINDS]


def test_a_state_folder_that_the_user_may_not_write_is_named(shop):
    shop.call("remember", text="The kiln runs at 900")
    data = shop.runtime().folders.data
    for each in (*data.iterdir(), data):
        each.chmod(0o500)
    done = as_ordinary_user("memory", "remember", "More", "--repo", shop.root)
    assert (done.returncode, f"this user may not write to {data}" in done.stderr) == (1, True)
