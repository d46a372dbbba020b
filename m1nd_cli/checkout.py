"""The project that a command for setting up means when none is named."""

from pathlib import Path

from m1nd_runtime.workspace.binding import Workspace


def default_project() -> Path:
    """The top of the checkout that the working folder is in, or else that folder."""
    here = Workspace.at(".")
    return here.checkout.top if here.checkout else here.root
