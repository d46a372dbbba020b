"""How term counts are kept in FTS5.

FTS5's own ranking has fixed parameters and cannot weigh query terms. So a file's row holds each term
once with its count attached ("cart:12" in the text, "cart:n2" in defined names, "cart:p" in the path),
and one range scan of the vocabulary returns all that ranking needs to know of a term.
"""

import sqlite3
from collections import Counter
from dataclasses import dataclass, field

from m1nd_runtime.index.words import terms_of
from m1nd_runtime.languages.catalog import module_path


@dataclass
class Postings:
    """Where one term occurs, by file id."""

    text: dict[int, int] = field(default_factory=dict)
    names: dict[int, int] = field(default_factory=dict)
    paths: set[int] = field(default_factory=set)


def content_tokens(text_terms: list[str], name_terms: list[str]) -> str:
    tokens = [f"{term}:{count}" for term, count in Counter(text_terms).items()]
    tokens += [f"{term}:n{count}" for term, count in Counter(name_terms).items()]
    return " ".join(tokens)


def path_tokens(path: str) -> str:
    return " ".join(f"{term}:p" for term in dict.fromkeys(terms_of(module_path(path) or path).split()))


def read_postings(db: sqlite3.Connection, term: str) -> Postings:
    postings = Postings()
    rows = db.execute(
        "SELECT term, group_concat(doc) FROM word_places WHERE term >= ? AND term < ? GROUP BY term",
        (f"{term}:", f"{term};"),
    )
    for token, listed in rows:
        mark, files = token.rpartition(":")[2], map(int, listed.split(","))
        if mark == "p":
            postings.paths.update(files)
        elif mark.startswith("n"):
            postings.names.update(dict.fromkeys(files, int(mark[1:])))
        else:
            postings.text.update(dict.fromkeys(files, int(mark)))
    return postings
