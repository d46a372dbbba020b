"""A real PostgreSQL server with pgvector, on loopback, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from m1nd_runtime.memory.storage.postgres.address import parse_address
from m1nd_runtime.memory.storage.postgres.database import Database
from m1nd_runtime.memory.storage.postgres.store import PostgresStore

PASSWORD = "hush@hush/Zq7"


def _programs():
    """Those that .ci/programs/postgres installs, or the machine's own."""
    folders = [
        Path(os.environ.get("POSTGRES_BIN") or Path(tempfile.gettempdir(), "m1nd-test-postgres/bin")),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
        *map(Path, os.get_exec_path()),
    ]
    for folder in folders:
        if (folder / "pg_config").exists() and (folder / "initdb").exists():
            share = subprocess.check_output([folder / "pg_config", "--sharedir"], text=True).strip()
            if Path(share, "extension/vector.control").exists():
                return folder
    pytest.skip("PostgreSQL with pgvector is not installed; see .ci/programs/postgres")


class Server:
    def __init__(self, programs, folder, syncs):
        self.programs, self.folder = programs, folder
        self._syncs = syncs
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        options = "-U owner -A scram-sha-256 --pwfile password -E UTF8 --locale C.UTF-8 --no-sync"
        self._run("initdb", *options.split())

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        options += "" if self._syncs else " -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-t", "120", "-l", "log", "-o", options)

    def stop(self):
        """As a crash would."""
        if (self.folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def url(self, database="postgres", user="owner"):
        return f"postgresql://{user}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        name = f"d{os.urandom(4).hex()}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return name

    def store(self, namespace, site="here", **where):
        return PostgresStore(Database(parse_address(self.url(**where)), namespace), site)


@contextmanager
def postgres_server(*, syncs=False):
    """Only a power cut, or a timed write, needs it to wait for the disk."""
    with tempfile.TemporaryDirectory(prefix="m1nd-pg-") as folder:
        server = Server(_programs(), Path(folder), syncs)
        try:
            server.start()
            yield server
        finally:
            server.stop()
