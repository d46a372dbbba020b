"""Which formats can be read here, and which documents could not be."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata

from m1nd_runtime.documents.library import FORMATS, Library, format_of
from m1nd_runtime.documents.summary import SkippedDocument
from m1nd_runtime.errors import with_extra
from m1nd_runtime.index.conversion import MAX_PAGES, is_figure
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.skip_rules import Skip

_DISTRIBUTIONS = {"markdown": "markdown-it-py", "pdf": "pypdf", "docx": "python-docx"}
_INSTALL = f"To read it, {with_extra('documents')}."
_WAYS_OUT = {
    Skip.CORRUPT: "It is damaged, or not what its name says. Export it again; with Git LFS, pull it.",
    Skip.PARSER_FAILED: "It is not a whole notebook of format 4. Open it in Jupyter and save it.",
    Skip.ENCRYPTED: "Save a copy without a password.",
    Skip.NO_TEXT: "It holds only pictures. Run OCR on it, if they show text.",
    Skip.NO_CONVERTER: _INSTALL,
    Skip.TOO_LARGE: f"Split it, or strip its images: the limits are {MAX_FILE_BYTES // 2**20} MiB"
    f" and {MAX_PAGES} pages.",
    Skip.UNREADABLE: "Check its permissions.",
    Skip.BINARY: "It is not text. Export it again.",
}


@dataclass(frozen=True)
class Provider:
    format: str
    available: bool
    reader: str
    documents: int
    install_hint: str | None


def providers(library: Library) -> list[Provider]:
    counts = Counter(each.format for each in library.documents())
    return [_provider(form, counts[form]) for form in FORMATS]


def _provider(form: str, count: int) -> Provider:
    if not (name := _DISTRIBUTIONS.get(form)):
        return Provider(form, True, "built in", count, None)
    try:
        return Provider(form, True, f"{name} {metadata.version(name)}", count, None)
    except metadata.PackageNotFoundError:
        return Provider(form, False, name, count, _INSTALL)


def skipped_documents(library: Library, is_wanted: Callable[[str], bool] = bool) -> list[SkippedDocument]:
    return [
        SkippedDocument(path, why, _WAYS_OUT[why])
        for path, why in library.snapshot.skipped.items()
        if why in _WAYS_OUT
        and format_of(path) not in (None, "json")
        and is_wanted(path)
        and not is_figure(path)
    ]
