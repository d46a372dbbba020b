import os

import pytest

from m1nd_runtime.workspace.atomic import write_atomically


def test_a_pipe_is_not_replaced_by_a_file(repo):
    os.mkfifo(pipe := repo.root / "pipe")
    (link := repo.root / "link").symlink_to(pipe)
    for file in (pipe, link):
        with pytest.raises(OSError, match="not a regular file"):
            write_atomically(file, b"text")
    assert pipe.is_fifo()
    assert sorted(os.listdir(repo.root)) == ["link", "pipe"]
