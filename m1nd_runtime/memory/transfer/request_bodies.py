"""Export and import by the body of a request, for callers who cannot name a file on this machine."""

from m1nd_runtime.memory.banks import open_bank
from m1nd_runtime.memory.transfer.exporting import json_lines
from m1nd_runtime.memory.transfer.importing import Imported, read_data, store_incoming
from m1nd_runtime.runtime.call import Call


def exported(call: Call) -> str:
    with open_bank(call) as bank:
        return "".join(f"{line}\n" for line in json_lines(bank))


def imported(call: Call, data: bytes, author: str, *, dry_run: bool) -> Imported:
    call.check_writable("An import")
    incoming = read_data(data, "The body")
    call.prepare_to_write()
    with open_bank(call, embeddings=True) as bank:
        return store_incoming(bank, incoming, author, dry_run)
