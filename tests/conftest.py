import json
import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from m1nd_cli.main import run
from tests.support import SHOP, Repo

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Under CI a skip is a failure: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own home, state or git configuration."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(("M1ND_", "GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("REAL_HOME", os.path.expanduser("~"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("M1ND_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text("[user]\nname = m1nd\nemail = m1nd@example.invalid\n")
    return folder


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def shop(tmp_path):
    return Repo(tmp_path / "my shop").write(SHOP)


@pytest.fixture
def settled(monkeypatch):
    """Trust file stamps at once, as m1nd does for files more than a clock tick old."""
    monkeypatch.setattr("m1nd_runtime.workspace.listing.CLOCK_TICK_NS", 0)


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def report(self):
        """JSON that has an `ok`, with which the exit code must agree."""
        assert self.out, self.err
        return self.json if json.loads(self.out)["ok"] else self.failure

    @property
    def failure(self):
        """The JSON of a command that did not do its job."""
        assert self.code == 1, self.out
        return json.loads(self.out)


@pytest.fixture
def m1nd(capsys):
    """The command line, in this process."""

    def invoke(*arguments):
        code = run([str(argument) for argument in arguments])
        return Ran(code, *capsys.readouterr())

    return invoke
