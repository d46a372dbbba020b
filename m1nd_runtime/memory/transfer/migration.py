"""Moving a project's memory between this machine's store and the team's database."""

import os

from m1nd_runtime.memory.banks import Banks, open_bank
from m1nd_runtime.memory.storage.named_stores import DATABASE_VARIABLE, TEAM_MARK
from m1nd_runtime.memory.transfer.copying import Copied, copy_store
from m1nd_runtime.runtime.call import Call


def migrate(call: Call, *, to_database: bool, dry_run: bool) -> Copied:
    banks = call.runtime.keep(Banks)
    folder = banks.stores.folder(banks.chosen)
    team = banks.team(folder)
    was_in_use = os.path.exists(folder / TEAM_MARK)
    team.join(call.notify, None)
    # Opening each takes in what was edited by hand, and afterwards writes the files of the copied notes.
    with open_bank(call, local=True) as own, open_bank(call) as shared:
        source, target = (own, shared) if to_database else (shared, own)
        copied = copy_store(source.store, target.store, call.report, dry_run=dry_run)
    with open_bank(call, local=not to_database):
        pass
    if not (was_in_use if dry_run else to_database):
        (folder / TEAM_MARK).unlink(missing_ok=True)
    if not (to_database or dry_run):
        call.notify(f"m1nd uses this copy once {DATABASE_VARIABLE} is unset.")
    return copied
