"""What `Snapshot.keep_across_edits` holds lasts through an edit, and no longer than it is true."""

import pytest

from m1nd_runtime.runtime.runtime import Runtime
from tests.support import read_index


def of_the_list(snapshot):
    return object()


def of_the_tests(snapshot):
    return object()


@pytest.mark.parametrize(
    ("files", "survivors"),
    [
        ({"a.py": "def a(): return 2\n"}, (True, True)),
        ({"test_a.py": "def test_b(): ...\n"}, (True, False)),
        ({"b.py": ""}, (False, False)),
        ({"vendor/b.py": ""}, (False, False)),
        ({"a.py": "# @generated\n"}, (False, False)),
        ({"tool": "#!/usr/bin/python\n"}, (False, False)),
    ],
)
def test_it_is_dropped_by_just_the_changes_that_bear_on_it(repo, files, survivors):
    def kept(snapshot):
        return (
            snapshot.keep_across_edits(of_the_list),
            snapshot.keep_across_edits(of_the_tests, lambda file: file.role == "test"),
        )

    repo.write({"a.py": "def a(): ...\n", "test_a.py": "def test_a(): ...\n", "tool": "text\n"})
    runtime = Runtime(repo.root, stays_warm=True)
    before = read_index(runtime, kept)
    repo.write(files)
    # A call that asks for nothing kept must not hide the change from the next.
    read_index(runtime, lambda snapshot: None)
    after = read_index(runtime, kept)
    runtime.release()
    assert tuple(one is other for one, other in zip(before, after, strict=True)) == survivors
