"""Command lines that run as printed."""

import os
import shlex
import shutil
import sys
import sysconfig

AS_MODULE = (sys.executable, "-P", "-m", "m1nd_cli")
"""This install, without its script. -P keeps a project's own modules from shadowing m1nd's."""


def own_executable() -> str | None:
    """This install's `m1nd` script."""
    if os.path.basename(sys.argv[0]).removesuffix(".exe") == "m1nd":
        return shutil.which(os.path.abspath(sys.argv[0]))
    return shutil.which("m1nd", path=sysconfig.get_path("scripts"))


def is_first_on_path() -> bool:
    own, found = own_executable(), shutil.which("m1nd")
    return own is not None and found is not None and os.path.samefile(own, found)


def own_program() -> list[str]:
    """The words that start this install from any folder, whatever is on the PATH."""
    own = own_executable()
    return [own] if own else list(AS_MODULE)


def command_line(*arguments: str) -> str:
    """Quote a command for a POSIX shell. It says a bare `m1nd` only where that finds this very install."""
    program = ["m1nd"] if is_first_on_path() else own_program()
    return shlex.join([*program, *arguments])
