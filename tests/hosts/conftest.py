import json
import os
import re
import shutil
from pathlib import Path

import pytest

from m1nd_cli.hosts import machine
from tests.support import M1ND

# Whatever moves a host's folder would lead a test out of its temporary home.
HOST_VARIABLES = set(re.findall(r'"\$(\w+)', Path(machine.__file__).read_text()))


@pytest.fixture(autouse=True)
def bare_machine(home, tmp_path, monkeypatch):
    """No host is installed, and PATH holds git and this m1nd. Returns that folder."""
    for name in list(os.environ):
        if name in HOST_VARIABLES or name.endswith(("_ROOT", "_PROJECT_DIR")) or name == "VIRTUAL_ENV":
            monkeypatch.delenv(name)
    programs = tmp_path / "bin"
    programs.mkdir()
    for program in filter(None, [M1ND, f"{M1ND}-mcp", *map(shutil.which, ("git", "setpriv"))]):
        (programs / Path(program).name).symlink_to(program)
    monkeypatch.setenv("FULL_PATH", os.environ["PATH"])
    monkeypatch.setenv("PATH", str(programs))
    return programs


@pytest.fixture
def project(shop, bare_machine, monkeypatch):
    monkeypatch.chdir(shop.root)
    return shop.commit()


@pytest.fixture
def apply(m1nd, project):
    return lambda *arguments: m1nd("hosts", "apply", *arguments, "--yes", "--no-probe", "--json").report


@pytest.fixture
def remove(m1nd, project):
    return lambda *arguments: m1nd("hosts", "remove", *arguments, "--yes", "--json").report


@pytest.fixture
def status(m1nd, project):
    return lambda host, *flags: m1nd("hosts", "status", host, *flags, "--json").json["hosts"][0]


@pytest.fixture
def everything(project, home):
    """Every file and folder in the project and the home folder, with each file's bytes."""

    def look():
        paths = [*project.root.rglob("*"), *home.rglob("*")]
        kept = [path for path in paths if ".git" not in path.parts or path.name == "exclude"]
        return {path: path.is_file() and path.read_bytes() for path in kept}

    return look


@pytest.fixture
def put(project):
    def write(path, content):
        file = project.root / os.path.expanduser(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) + "\n" if isinstance(content, dict) else content
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    return write
