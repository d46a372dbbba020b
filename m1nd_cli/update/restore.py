"""Copying an installed m1nd aside, and putting the copy back. Neither needs an installer or a network.

This file is saved with each backup and imports nothing of m1nd's, so `python restore.py` there mends an
install that no longer starts.
"""

import csv
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"


def back_up(site: Path, backup: Path) -> None:
    files = [file for file in _installed_files(site) if file.is_file() and file.suffix != ".pyc"]
    (backup / "files").mkdir(parents=True)
    for number, file in enumerate(files):
        shutil.copy2(file, backup / "files" / str(number))
    shutil.copyfile(__file__, backup / "restore.py")
    manifest = {"version": FORMAT_VERSION, "site": str(site), "files": list(map(str, files))}
    (backup / _MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


def restore(backup: Path) -> None:
    manifest = json.loads((backup / _MANIFEST).read_text(encoding="utf-8"))
    if manifest["version"] > FORMAT_VERSION:
        raise ValueError("it was made by a newer m1nd")
    site = Path(manifest["site"])
    copies = {Path(file): backup / "files" / str(number) for number, file in enumerate(manifest["files"])}
    if not copies or not all(copy.is_file() for copy in copies.values()):
        raise ValueError("some of its files are gone")
    present = [*_installed_files(site), *copies]
    # version.py goes first, since running servers watch it to learn that the others are changing.
    present.sort(key=lambda file: file.name != "version.py")
    for file in present:
        _remove(file)
    for folder in sorted({file.parent for file in present if site in file.parent.parents}, reverse=True):
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        with suppress(OSError):
            folder.rmdir()
    for file, copy in copies.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        # The copy gets a new time, so that no process takes the file for the one that it started with.
        shutil.copy(copy, file)


def _installed_files(site: Path) -> list[Path]:
    files = []
    for record in site.glob("m1nd-*.dist-info/RECORD"):
        with record.open(encoding="utf-8", newline="") as rows:
            files += [Path(os.path.normpath(site / row[0])) for row in csv.reader(rows) if row]
    return files


def _remove(file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except PermissionError:
        # Windows lets a running program be renamed, though not deleted.
        file.replace(file.with_name(f"{file.name}.{os.getpid()}.old"))


if __name__ == "__main__":
    restore(Path(__file__).resolve().parent)
    print("m1nd is restored.")
