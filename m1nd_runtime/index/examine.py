"""Looking at one file that may have changed: read it, judge it, and extract it unless that is cached."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from m1nd_runtime.index.conversion import Unconvertible, convert, converted_format, is_figure
from m1nd_runtime.index.extraction import Extraction, extract
from m1nd_runtime.index.notebooks import NOTEBOOK, sources_only
from m1nd_runtime.index.storage.extraction_cache import ExtractionCache
from m1nd_runtime.languages.catalog import extension_of, language_of
from m1nd_runtime.limits import MAX_FILE_BYTES
from m1nd_runtime.workspace.skip_rules import Skip, skip_for_content
from m1nd_runtime.workspace.text import FileTooLarge, decode, mask_credentials, read_bytes


class ExamineRequest(NamedTuple):
    path: str
    forced: bool
    indexed_digest: str | None
    mapped: str | None = None
    """The language that the project's config gives it."""


class Examined(NamedTuple):
    """With neither `skipped` nor `extraction`, the content is what the index already holds."""

    path: str
    digest: str | None = None
    skipped: Skip | None = None
    language: str | None = None
    guessed_encoding: str | None = None
    extraction: Extraction | None = None
    was_cached: bool = False
    is_masked: bool = False
    """A masked file's extraction is not cached, because masking depends on the file's name too."""


def content_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def examine(root: Path, cache: ExtractionCache, request: ExamineRequest) -> Examined:
    path = request.path
    try:
        data = read_bytes(f"{root}/{path}", MAX_FILE_BYTES)
    except OSError as error:
        return Examined(path, skipped=Skip.TOO_LARGE if isinstance(error, FileTooLarge) else Skip.UNREADABLE)
    digest = content_digest(data)
    if digest == request.indexed_digest:
        return Examined(path, digest)
    if is_figure(path) and not request.forced:
        return Examined(path, digest, Skip.BINARY)
    if form := converted_format(path):
        return _document(cache, path, digest, form, data)
    text = decode(data)
    if text is None:
        return Examined(path, digest, Skip.BINARY)
    if not request.forced and (skip := skip_for_content(path, text.content)):
        return Examined(path, digest, skip)
    language = language_of(path, text.content, request.mapped)
    content = mask_credentials(path, text.content)
    is_masked = content != text.content
    if language is None and extension_of(path) == ".ipynb":
        if (sources := sources_only(content)) is None:
            return Examined(path, digest, Skip.PARSER_FAILED)
        language, content = NOTEBOOK, sources
    cached = None if is_masked else cache.get(cache.key(digest, language))
    try:
        extraction = cached or extract(content, language)
    # One file that trips a reader must not cost the user the whole index; it is named as skipped.
    except Exception:
        return Examined(path, digest, Skip.PARSER_FAILED)
    return Examined(
        path=path,
        digest=digest,
        skipped=None,
        language=language,
        guessed_encoding=text.guessed_encoding,
        extraction=extraction,
        was_cached=cached is not None,
        is_masked=is_masked,
    )


def _document(cache: ExtractionCache, path: str, digest: str, form: str, data: bytes) -> Examined:
    cached = cache.get(cache.key(digest, form))
    try:
        extraction = cached or extract(convert(form, data), form)
    except Unconvertible as error:
        return Examined(path, digest, error.skip)
    return Examined(
        path=path,
        digest=digest,
        skipped=None,
        language=form,
        guessed_encoding=None,
        extraction=extraction,
        was_cached=cached is not None,
    )


def parser_crashed(root: Path, request: ExamineRequest) -> Examined:
    """Mark the file as skipped, keeping its digest so that the same content is not parsed again."""
    try:
        return Examined(
            request.path, content_digest(read_bytes(root / request.path, MAX_FILE_BYTES)), Skip.PARSER_FAILED
        )
    except OSError:
        return Examined(request.path, skipped=Skip.UNREADABLE)
