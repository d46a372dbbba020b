"""A few rounds of each. tests/benchmarks/faults.py runs many, on both the CLI and the server."""

import pytest

from tests.faults import disasters
from tests.support import as_ordinary_user


@pytest.mark.parametrize(
    ("disaster", "session", "rounds", "must_happen"),
    [
        (disasters.kills, "cli", 3, "acknowledged writes"),
        (disasters.kills, "server", 1, "acknowledged writes"),
        (disasters.full_disk, "server", 4, "calls refused with the cause"),
        (disasters.read_only, "cli", 2, "calls refused with the cause"),
        (disasters.spoiled_caches, "server", 2, "files truncated"),
        (disasters.branch_switches, "server", 1, "switches"),
    ],
)
def test_nothing_is_lost_and_the_next_call_works_or_says_why(
    tmp_path, disaster, session, rounds, must_happen
):
    assert disasters.suffer(disaster, tmp_path, session, 1, rounds)[must_happen]


def test_a_state_folder_that_the_user_may_not_write_is_named(shop):
    shop.call("remember", text="The kiln runs at 900")
    data = shop.runtime().folders.data
    for each in (*data.iterdir(), data):
        each.chmod(0o500)
    done = as_ordinary_user("memory", "remember", "More", "--repo", shop.root)
    assert (done.returncode, f"this user may not write to {data}" in done.stderr) == (1, True)
