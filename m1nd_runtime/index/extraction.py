"""All that can be known of a file from its text and its language alone."""

from functools import cache
from typing import NamedTuple

from m1nd_runtime.index.conversion import CONVERTED
from m1nd_runtime.index.declarations import published
from m1nd_runtime.index.notebooks import NOTEBOOK
from m1nd_runtime.index.passages import cut_passages, is_field, merge_definitions
from m1nd_runtime.index.storage.packing import pack, pack_bindings, pack_uses
from m1nd_runtime.index.storage.postings import content_tokens
from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import CATALOG, CONFIG, languages, manifests
from m1nd_runtime.languages.facts import MANIFEST_TEXT, Binding, BindingForm, Facts
from m1nd_runtime.workspace.text import split_lines


class Extraction(NamedTuple):
    """One file's facts. The worker packs the bulky parts, so that the process that stores them need not."""

    lines: int
    length: int
    """The number of terms."""
    summary: str
    problem: str | None
    is_plain_text: bool
    """The file is in a known language but could not be parsed, so only its words are indexed."""
    symbols: bytes
    passages: bytes
    tokens: bytes
    bindings: bytes
    uses: bytes
    published: list[tuple[str, str]]


def extract(content: str, language: str | None) -> Extraction:
    if language == CATALOG:
        return _nothing()._replace(lines=content.count("\n") + (content[-1:] not in "\n"))
    if language is not None and language in languages():
        # Importing the parsers is slow, and many updates read no source file.
        from m1nd_runtime.languages.parsing import PlainTextFacts, parse

        facts = parse(languages()[language], content)
        is_plain_text = isinstance(facts, PlainTextFacts)
    else:
        facts, is_plain_text = _facts_of_non_code(content, language), False
    lines = split_lines(content)
    symbols = merge_definitions(facts.definitions)
    passages = cut_passages(lines, facts.definitions, symbols)
    terms = " ".join([passage.terms for passage in passages]).split()
    names = terms_of(
        " ".join([row.qualified.rpartition(".")[2] for row in symbols if not is_field(row)])
    ).split()
    return Extraction(
        lines=len(lines),
        length=len(terms),
        summary=facts.summary,
        problem=facts.problem,
        is_plain_text=is_plain_text,
        symbols=pack(list(map(tuple, symbols))),
        passages=pack(list(map(tuple, passages))),
        tokens=pack(content_tokens(terms, names)),
        bindings=pack_bindings(facts.bindings),
        uses=pack_uses(facts.uses),
        published=list(published(facts.bindings)),
    )


@cache
def _nothing() -> Extraction:
    return extract("", None)


def _facts_of_non_code(content: str, language: str | None) -> Facts:
    if language is None or language == NOTEBOOK:
        return Facts()
    text = {("", MANIFEST_TEXT): [Binding(BindingForm.ALIAS, (content,), "")]}
    if language in CONVERTED.values():
        return Facts(bindings=text)
    if language == CONFIG:
        from m1nd_runtime.languages.mapping import read_mapping

        return Facts(problem=read_mapping(content).fault)
    manifest = manifests()[language]
    fault = manifest.fault(content) if manifest.fault else None
    return Facts(bindings=text, problem=fault and f"{fault}; imports that depend on it may not resolve")
