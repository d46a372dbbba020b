"""The text of documents that are not stored as text. Each comes out as Markdown headings and lines."""

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from m1nd_runtime.languages.catalog import extension_of
from m1nd_runtime.limits import MAX_FILE_BYTES, MAX_READ_BYTES
from m1nd_runtime.workspace.skip_rules import Skip

if TYPE_CHECKING:
    from docx.text.paragraph import Paragraph
    from pypdf import PdfReader

PDF, DOCX = "pdf", "docx"
CONVERTED = {".pdf": PDF, ".docx": DOCX}
"""These formats take the place of a language. The index keeps their text, as converting is slow."""

MAX_PAGES = 1_000
# Reading a page takes time in proportion to its drawing commands. A clock would make indexes differ.
_MAX_DRAWING_BYTES = 16 * 1024 * 1024
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_FIGURE = re.compile(r"(?i)(?:^|[/_])(?:images|img|figures)/.*\.pdf$")
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


class Unconvertible(Exception):
    def __init__(self, skip: Skip) -> None:
        super().__init__(skip)
        self.skip = skip


def converted_format(path: str) -> str | None:
    return CONVERTED.get(extension_of(path))


def is_figure(path: str) -> bool:
    """A PDF among a project's images is a drawing, and not worth the second that converting can take."""
    return _FIGURE.search(path) is not None


def convert(form: str, data: bytes) -> str:
    pieces, size = [], 0
    try:
        for piece in _pdf(data) if form == PDF else _docx(data):
            pieces.append(piece)
            if (size := size + len(piece)) > MAX_FILE_BYTES:
                raise Unconvertible(Skip.TOO_LARGE)
    except Unconvertible:
        raise
    except ImportError:
        raise Unconvertible(Skip.NO_CONVERTER) from None
    # The libraries raise errors of every kind for a damaged file.
    except Exception:
        raise Unconvertible(Skip.CORRUPT) from None
    if not pieces:
        raise Unconvertible(Skip.NO_TEXT)
    return _NOT_TEXT.sub(" ", "\n".join(pieces)).translate(_LIGATURES) + "\n"


def _as_body(text: str) -> str:
    """Only headings may start with a hash."""
    return re.sub(r"(?m)^#", " #", text.strip())


def _pdf(data: bytes) -> Iterator[str]:
    import logging

    from pypdf import PdfReader
    from pypdf.errors import DependencyError, LimitReachedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(io.BytesIO(data))
        # A PDF that only restricts printing or copying opens with an empty password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise Unconvertible(Skip.ENCRYPTED)
        yield from _pages(reader)
    except DependencyError:
        raise Unconvertible(Skip.ENCRYPTED) from None
    except LimitReachedError:
        raise Unconvertible(Skip.TOO_LARGE) from None


def _pages(reader: "PdfReader") -> Iterator[str]:
    if len(reader.pages) > MAX_PAGES:
        raise Unconvertible(Skip.TOO_LARGE)
    drawn = 0
    for page in reader.pages:
        contents = page.get_contents()
        if (drawn := drawn + (0 if contents is None else len(contents.get_data()))) > _MAX_DRAWING_BYTES:
            raise Unconvertible(Skip.TOO_LARGE)
    for number, page in enumerate(reader.pages, 1):
        if text := _as_body(page.extract_text()):
            yield f"# Page {number}\n{text}"


def _unzipped(data: bytes) -> io.BytesIO:
    """Return a copy of the archive without compression.

    Its declared sizes may be false, so each entry is read only up to its declared size.
    """
    import zipfile

    plain = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(plain, "w") as copy:
        if sum(each.file_size for each in archive.infolist()) > MAX_READ_BYTES:
            raise Unconvertible(Skip.TOO_LARGE)
        for name, entry in {each.filename: each for each in archive.infolist()}.items():
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unconvertible(Skip.CORRUPT)
            with archive.open(entry) as part:
                copy.writestr(name, part.read(entry.file_size))
    return plain


def _docx(data: bytes) -> Iterator[str]:
    from docx import Document
    from docx.table import Table

    if not data.startswith(b"PK") and _ENCRYPTED_PACKAGE in data:
        raise Unconvertible(Skip.ENCRYPTED)
    pending = list(Document(_unzipped(data)).iter_inner_content())[::-1]
    levels: dict[str | None, int] = {}
    while pending:
        block = pending.pop()
        if isinstance(block, Table):
            # A merged cell is listed once for each place that it covers.
            cells = {cell._tc: cell for row in block.rows for cell in row.cells}
            pending += [inner for cell in cells.values() for inner in cell.iter_inner_content()][::-1]
        elif text := block.text.strip():
            # Looking up a style costs more than all the rest.
            if (style := block._p.style) not in levels:
                levels[style] = _heading_level(block)
            yield f"{'#' * levels[style]} {' '.join(text.split())}" if levels[style] else _as_body(text)


def _heading_level(paragraph: "Paragraph") -> int:
    name = (paragraph.style and paragraph.style.name) or ""
    found = re.fullmatch(r"(?i)heading (\d)|title", name)
    return min(6, int(found[1] or 1)) if found else 0
