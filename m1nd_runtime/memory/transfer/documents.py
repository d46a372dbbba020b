"""A project's memories as one document, for those who cannot name a file on this machine."""

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.transfer.exporting import json_lines
from m1nd_runtime.memory.transfer.importing import Imported, read_data, store_incoming
from m1nd_runtime.runtime.runtime import Runtime


def exported(runtime: Runtime) -> str:
    with open_bank(runtime) as bank:
        return "".join(f"{line}\n" for line in json_lines(bank))


def imported(runtime: Runtime, data: bytes, author: str, *, dry_run: bool) -> Imported:
    runtime.check_writable("An import")
    incoming = read_data(data, "The body")
    # A call that meets a long index update runs again, so it must be past that before it writes.
    runtime.catch_up()
    runtime.before_long_update = None
    with open_bank(runtime, embeddings=True) as bank:
        return store_incoming(bank, incoming, author, dry_run)
