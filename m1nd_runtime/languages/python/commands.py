"""What the commands that are suggested for a Python project have in common."""

import shutil

PYTEST_SETTINGS = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
"""The files that configure pytest, in its order, each with the text that it must hold."""


def interpreter() -> str:
    """Debian and macOS have no `python` of their own, and Windows often has no `python3`."""
    return "python" if shutil.which("python") else "python3"
