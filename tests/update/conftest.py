"""Real installs of this code in environments of their own, which borrow the test run's dependencies."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support import CHECKOUT, Repo
from tests.update import backend

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "m1nd"
dynamic = ["version"]
"""


class Source(Repo):
    def release(self, version, files=()):
        return self.write({"m1nd_runtime/version.py": f'__version__ = "{version}"\n', **dict(files)})

    def tag(self, version, files=()):
        self.release(version, files).commit().git("tag", f"v{version}")

    def wheel(self, folder):
        return folder / backend.build_wheel(folder, source=self.root)


class Install:
    def __init__(self, prefix, folder):
        self.prefix, self.folder = prefix, folder
        self.python, self.server = prefix / "bin/python", prefix / "bin/m1nd-mcp"
        [self.site] = prefix.glob("lib/python*/site-packages")
        (self.site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, *command, code=0):
        done = subprocess.run(
            list(map(str, command)), cwd=self.folder, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == code, done.stderr
        return done.stdout

    def text(self, *arguments):
        return self.run(self.prefix / "bin/m1nd", *arguments)

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def failure(self, *arguments):
        return json.loads(self.run(self.prefix / "bin/m1nd", *arguments, "--json", code=1))

    @property
    def version(self):
        return self.text("--version").strip()

    def files(self):
        found = [*self.site.rglob("*"), *self.prefix.glob("bin/m1nd*")]
        return {
            file: file.read_bytes()
            for file in found
            if file.is_file() and file.suffix not in (".pyc", ".lock")
        }


@pytest.fixture(autouse=True)
def no_public_index(home, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("PIP", "UV_"))]:
        monkeypatch.delenv(name)
    settings = {
        "PIP_NO_INDEX": "1",
        "PIP_NO_COMPILE": "0",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_OFFLINE": "1",
    }
    for name, value in {**settings, "PIP_CONFIG_FILE": os.devnull, "NO_PROXY": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    programs = tmp_path / "bin"
    programs.mkdir()
    for program in filter(
        None, (shutil.which(name, path=sysconfig.get_path("scripts")) for name in ("uv", "pipx"))
    ):
        (programs / Path(program).name).symlink_to(program)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([str(programs), os.defpath, os.path.dirname(shutil.which("git") or "")])
    )


@pytest.fixture
def source(tmp_path):
    copy = Source(tmp_path / "source")
    for package in backend.PACKAGES:
        shutil.copytree(CHECKOUT / package, copy.root / package, ignore=shutil.ignore_patterns("__pycache__"))
    files = {"pyproject.toml": PYPROJECT, "backend.py": Path(backend.__file__).read_text()}
    return copy.release("2.0.0", files)


@pytest.fixture
def install(tmp_path, home, shop):
    def install_with(method, what):
        if method == "pip":
            venv.create(tmp_path / "env", symlinks=True)
            made = Install(tmp_path / "env", shop.root)
            made.run(made.python, "-m", "pip", "install", "--ignore-installed", what)
            return made
        if not (shutil.which("uv") and shutil.which(method)):
            pytest.skip(f"{method} is not installed; .ci/programs/hosts installs it")
        command = ["uv", "tool", "install"] if method == "uv" else ["pipx", "install", "--backend", "uv"]
        subprocess.run([*command, "--python", sys.executable, what], check=True, cwd=tmp_path)
        return Install(next(home.rglob("m1nd/pyvenv.cfg")).parent, shop.root)

    return install_with


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def index(tmp_path):
    """A package index on loopback: its URL, and the folder of its m1nd page."""
    folder = tmp_path / "index/m1nd"
    folder.mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", folder
        server.shutdown()
