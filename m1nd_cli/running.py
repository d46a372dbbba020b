"""Running a command's work on a project, in this process."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

from m1nd_cli.output import print_error

if TYPE_CHECKING:
    from m1nd_runtime.runtime.call import Call

T = TypeVar("T")


def run_on(repo: str, runtime_dir: str | None, work: Callable[["Call"], T]) -> T:
    """The call is bound to `repo`, whatever the environment says. Print once the progress bar is gone."""
    from m1nd_cli.progress import ProgressBar
    from m1nd_runtime.runtime.call import Call
    from m1nd_runtime.runtime.runtime import Runtime

    runtime = Runtime(repo, runtime_dir=runtime_dir)
    with closing(ProgressBar()) as bar:
        result = Call(runtime, on_progress=bar.update).run(work)
    # These are the notices that the work did not put into its own result.
    for notice in runtime.take_notices():
        print_error(notice)
    return result
